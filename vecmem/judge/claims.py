"""Cut a note into claims: its sentences, list items and table rows, each under its headings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from vecmem.text.outline import TRAIL, Outline, is_aside

LONGEST_CLAIM = 600  # characters; more than that without a stop is a log or a list of data
_LONGEST_SETTING = 160
_REACH = 20_000  # characters of a huge note that are read before a passage, and after it
_NEIGHBOURS = 8  # claims on each side, among which a claim's look-alikes are sought

_FENCE = re.compile(r"[ \t>]*(`{3,}|~{3,})")
_HEADING = re.compile(r" {0,3}#{1,6}[ \t]")
_MARKER = re.compile(r"[ \t>]*(?:(?:[-*+•]|(?P<step>\d{1,3})[.)])[ \t]+(?:\[[ xX]\][ \t]+)?)?")
_SENTENCE_END = re.compile(
    r"`[^`]*`|(?P<end>(?<!\b[ei]\.[ge])(?<!\bvs)[.!?][*_\"')]*(?=\s+[^\sa-z\d→(])|[。！？])"
)
_MARKUP = re.compile(r"\*\*|(?<!\w)__|__(?!\w)|\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
_EXAMPLE = re.compile("examples?:", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]{2,5}|\d", re.ASCII)


@dataclass(frozen=True, eq=False)
class Claim:
    """`text` is the words of `span`, without markup."""

    text: str
    span: tuple[int, int]
    paragraph: tuple[int, int]  # the span of its paragraph, item or row
    headings: str  # the last two, and the line that leads into its list
    opening: str  # the first sentence of its paragraph, if it is a later one
    label: str  # the number of its step, or the first cell of its row

    @cached_property
    def sketch(self) -> frozenset[str]:
        """Pieces of its words, which are quick to make and to compare."""
        text = self.text.lower()
        pairs = (text[at : at + 2] for at, letter in enumerate(text) if not letter.isascii())
        return frozenset((*_WORD.findall(text), *(() if text.isascii() else pairs)))

    def overlap(self, other: Claim) -> float:
        return 2 * len(self.sketch & other.sketch) / (len(self.sketch) + len(other.sketch) or 1)


@dataclass
class _Block:
    start: int
    stop: int
    indent: int
    label: str
    is_item: bool


def _blocks(text: str, outline: Outline) -> Iterator[_Block]:
    """Paragraphs, items and rows. Code samples, headings and a table's header are none."""
    block: _Block | None = None
    fence = ""
    lines = list(re.finditer(r"[^\n]*\n|[^\n]+", text))
    for number, found in enumerate(lines):
        line, start = found.group().rstrip(), found.start()
        marker, stop = _MARKER.match(line), start + len(line)
        assert marker  # it matches nothing, too
        body, was_fenced = line[marker.end() :], bool(fence)
        if (ticks := _FENCE.match(line)) and ticks[1][0] not in line[ticks.end() :]:
            fence = "" if fence and ticks[1].startswith(fence) else fence or ticks[1]
        is_title = start == 0 and bool(outline.above(0))
        says = not (was_fenced or fence or is_title or _HEADING.match(line) or is_aside(body))
        is_item, is_row = bool(marker.group().strip(" \t>")), body.startswith("|")
        # A line of its own after a full stop, or with a label, is no wrapped sentence.
        wraps = block and not (is_item or is_row or re.match(r"[*\w ]{1,30}:[* ]", body))
        if block and says and wraps:
            block.stop = stop
            continue
        if block:
            yield block
        indent, block = len(line) - len(line.lstrip()), None
        if says and is_row:
            below = lines[number + 1].group() if number + 1 < len(lines) else ""
            if not re.match(r"\s*\|[ :]*-+[ :]*\|", below):
                yield _Block(start + marker.end(), stop, indent, body.split("|")[1].strip(), True)
        elif says:
            block = _Block(start + marker.end(), stop, indent, marker["step"] or "", is_item)
    if block:
        yield block


def _plain(text: str) -> str:
    text = _MARKUP.sub(lambda found: found[1] or "", text)
    if text.startswith("|"):
        text = text.strip("| ").replace("|", ":", 1).replace("|", ",")
    return " ".join(text.split())


def _sentences(text: str, block: _Block) -> Iterator[tuple[int, int]]:
    start = block.start
    if text[start] != "|":
        for found in _SENTENCE_END.finditer(text, block.start, block.stop):
            if found["end"]:
                yield start, found.end()
                start = found.end()
    yield start, block.stop


@lru_cache(maxsize=512)
def _claims(text: str, title: str, offset: int) -> tuple[Claim, ...]:
    outline, found = Outline(text), []
    leads: list[tuple[int, int, str]] = []  # what each list hangs from: its indent, place and words
    for block in _blocks(text, outline):
        above = outline.above(block.start) or ((title,) if title else ())
        heading_at = block.start - outline.since_heading(block.start)
        leads = [
            (indent, at, words)
            for indent, at, words in leads
            if block.is_item and indent < block.indent and at >= heading_at
        ]
        trail = [*above[-2:], *(words for _, _, words in leads[-1:])]
        headings = TRAIL.join(_plain(name[:_LONGEST_SETTING]) for name in trail)
        opening = said = ""
        for start, stop in _sentences(text, block):
            start = stop - len(text[start:stop].lstrip())
            said = _plain(text[start:stop]) if stop - start <= LONGEST_CLAIM else ""
            if said and not (said.endswith((":", "?", "？")) or _EXAMPLE.match(said)):
                span = offset + start, offset + stop
                paragraph = offset + block.start, offset + block.stop
                label = _plain(block.label).casefold()
                found.append(Claim(said, span, paragraph, headings, opening, label))
            opening = opening or said[:_LONGEST_SETTING]
        if block.is_item or said.endswith(":"):
            leads.append((block.indent if block.is_item else -1, block.start, said))
    return tuple(found)


@dataclass(frozen=True)
class Passage:
    """The part of a note that is to be judged. The rest of the note is its setting."""

    note: str
    start: int = 0
    stop: int | None = None
    title: str = ""

    @property
    def span(self) -> tuple[int, int]:
        return self.start, len(self.note) if self.stop is None else self.stop

    @property
    def text(self) -> str:
        return self.note[self.start : self.stop]

    @cached_property
    def around(self) -> tuple[Claim, ...]:
        """The claims of its note."""
        # In steps, so that the passages of a huge note share what has been read.
        first = max(0, self.start // _REACH - 1) * _REACH
        first = self.note.find("\n", first, self.start) + 1 or first if first else 0
        last = (self.span[1] // _REACH + 2) * _REACH
        return _claims(self.note[first:last], self.title, first)

    @cached_property
    def claims(self) -> list[Claim]:
        start, stop = self.span
        return [c for c in self.around if c.span[0] < stop and start < c.span[1]]

    @cached_property
    def said(self) -> frozenset[str]:
        return frozenset(claim.text for claim in self.around)

    def beside(self, claim: Claim) -> list[Claim]:
        """The other claims near one of its own."""
        at = self.around.index(claim)
        near = self.around[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS + 1]
        return [other for other in near if other is not claim]
