"""A note's structure: its headings, and the passages that stand under them."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from vecmem.text.chunks import chunk_spans

PASSAGE_BYTES = 360  # about one thought: a paragraph, or a few items of a list
TRAIL = " › "  # between the headings that an imported section stood under
_SHORTEST_BYTES = 25
_MOST_PASSAGES = 2_000  # roughly; a longer note has longer ones
_LONGEST_HEADING = 300

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+\S")
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)])[ \t]|\|")
_LINK_OR_DATE = (
    r"\[\[[^\[\]\n]{1,200}\]\]|\[[^\[\]\n]{0,200}\]\([^()\s]{1,500}\)|https?://\S+|\d{4}-\d\d-\d\d"
)


class _Block(NamedTuple):
    """A heading, a paragraph, an item of a list, a row of a table, or a block of code."""

    start: int
    stop: int
    level: int | None  # of a heading; 0 for a note's own first line
    after_gap: bool


def is_aside(line: str) -> bool:
    """A line that says nothing alone: links or a date with at most a label, a rule, a closing tag."""
    if len(line) > 1_000:
        return False
    rest, links = re.subn(_LINK_OR_DATE, " ", line)
    letters = sum(len(c.encode()) for c in rest if c.isalpha())
    if links:
        return letters <= 14 and len(re.findall(r"[^\W\d_]+", rest)) <= 2
    return not any(map(str.isalnum, line)) or bool(re.fullmatch(r"\s*</[\w-]+>\s*", line))


def without_asides(text: str) -> str:
    """A text that has nothing else keeps them."""
    if "\n" not in text:
        return text
    return "\n".join(line for line in text.split("\n") if not is_aside(line)) or text


def opens_with_title(text: str) -> bool:
    """Whether the first line is short, set apart from the rest, and no sentence."""
    found = re.match(rf"([^\n]{{1,{_LONGEST_HEADING}}})\n[ \t\r]*\n\s*\S", text)
    if not found or _ITEM.match(text) or _FENCE.match(text):
        return False
    return TRAIL in found[1] or not found[1].rstrip().endswith(tuple(".!?:,;。！？"))


def opens_with_heading(text: str) -> bool:
    return "\n" in text and bool(_HEADING.match(text) or opens_with_title(text))


def _blocks(text: str) -> Iterator[_Block]:
    block: _Block | None = None
    fence, gap = "", False
    for found in re.finditer(r"[^\n]+\n?|\n", text):
        line, start = found.group().rstrip(), found.start()
        if not line:
            gap = not fence
            continue
        marker, level = _FENCE.match(line), None
        if not fence and len(line) <= _LONGEST_HEADING and (heading := _HEADING.match(line)):
            level = len(heading[1])
        elif start == 0 and opens_with_title(text):
            level = 0
        opens = not fence and (gap or marker or level is not None or _ITEM.match(line))
        if block and block.level is None and not opens:
            block = _Block(block.start, start + len(line), None, block.after_gap)
        else:
            if block:
                yield block
            block = _Block(start, start + len(line), level, gap)
        if marker and not fence and marker[1][0] not in line[marker.end() :]:
            fence = marker[1]
        elif marker and fence and marker[1].startswith(fence):
            fence = ""
        gap = False
    if block:
        yield block


class Outline:
    """Any text has one. Markdown's headings count, and so does a first line that is a title."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._blocks = list(_blocks(text)) if "\n" in text else [_Block(0, len(text), None, False)]
        self._headings = [block for block in self._blocks if block.level is not None]
        self._starts = [block.start for block in self._headings]
        self._trails: list[tuple[str, ...]] = []
        above: dict[int, list[str]] = {}
        for start, stop, level, _ in self._headings:
            above = {depth: names for depth, names in above.items() if depth < (level or 0)}
            above[level or 0] = re.sub(r"^ *#+[ \t]+|[ \t]#+$", "", text[start:stop]).split(TRAIL)
            self._trails.append(tuple(name.strip() for names in above.values() for name in names))

    def above(self, offset: int) -> tuple[str, ...]:
        """The headings over this place, the outermost first."""
        at = bisect_right(self._starts, offset)
        return self._trails[at - 1] if at else ()

    def since_heading(self, offset: int) -> int:
        """How many characters this place is past the last heading, or past the start."""
        at = bisect_right(self._starts, offset)
        return offset - (self._starts[at - 1] if at else 0)

    def body_start(self, start: int, stop: int) -> int:
        """Where a passage's own words begin, after the headings that open it."""
        for at in range(bisect_left(self._starts, start), len(self._starts)):
            heading = self._headings[at]
            if heading.stop >= stop or self._text[start : heading.start].strip():
                break
            start = heading.stop
        return stop - len(self._text[start:stop].lstrip())

    def passages(self) -> list[tuple[int, int]]:
        """The start and end of each. A heading, a lead-in or an aside is never one by itself."""
        text = self._text
        if len(text.encode()) <= PASSAGE_BYTES:
            return [(0, len(text))]
        shortest = max(_SHORTEST_BYTES, len(text) // _MOST_PASSAGES)
        spans: list[tuple[int, int]] = []
        said = 0  # the bytes of the last passage that are neither headings nor asides
        leads_in = False
        for block in self._blocks:
            words = text[block.start : block.stop]
            size, aside = len(words.encode()), block.level is None and is_aside(words)
            fits = block.level is None and not block.after_gap and said + size <= PASSAGE_BYTES
            # A paragraph that is only a little too long reads better whole.
            cuts = [(0, len(words))]
            if size > 1.5 * PASSAGE_BYTES:
                cuts = chunk_spans(words, PASSAGE_BYTES)
            pieces = [(block.start + start, block.start + stop) for start, stop in cuts]
            has_room = spans and spans[-1][1] - spans[-1][0] < 2 * PASSAGE_BYTES
            if has_room and (said < shortest or leads_in or aside or fits):
                spans[-1] = spans[-1][0], pieces.pop(0)[1]
            else:
                said = 0
            spans += pieces
            if block.level is None and not aside:
                said += size
            short = said < PASSAGE_BYTES / 2
            leads_in = block.level is not None or (short and words.endswith((":", ":**")))
        return spans or [(0, PASSAGE_BYTES // 4)]
