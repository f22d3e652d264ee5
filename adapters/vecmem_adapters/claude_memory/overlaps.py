"""Notes that repeat or contradict each other. These are the checks that need the model."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from vecmem.text.outline import Outline
from vecmem.text.safe import one_line
from vecmem_adapters.claude_memory.findings import Finding, Flaw
from vecmem_adapters.claude_memory.notes import BACKGROUND, Note

if TYPE_CHECKING:
    from vecmem import Comparison, Vecmem

_SHORTEST_BYTES = 12
_LONG = 100  # bytes of a list item that is worth keeping in one place, wherever it stands
_INDEX_ENTRY = re.compile(r"^.*(?:\]\(|\[\[).*$", re.MULTILINE)


def _own_words(note: Note) -> str:
    """The text, with each line where it was, but without what is meant to repeat other text."""

    def blank(found: re.Match[str]) -> str:
        return "\n" * found.group().count("\n")

    body = BACKGROUND.sub(blank, note.text[len(note.header) :])
    if note.is_index:
        body = _INDEX_ENTRY.sub(blank, body)
    if not body.strip() and note.description:
        above = note.header.count("\n", 0, note.header.find("description"))
        return "\n" * above + " ".join(note.description.split())
    return "\n" * note.header.count("\n") + body


def _is_worth_merging(pair: Comparison, texts: Sequence[str]) -> bool:
    """Short items come again in the lists of a healthy folder: a file's name, a step of a check."""
    places = (texts[pair.first], *pair.first_span), (texts[pair.second], *pair.second_span)
    size = min(len(text[start:stop].encode()) for text, start, stop in places)
    if size < _SHORTEST_BYTES:
        return False
    if pair.first == pair.second:
        outline = Outline(texts[pair.first])
        return outline.above(pair.first_span[0]) == outline.above(pair.second_span[0])
    is_most_of_a_file = any(2 * (stop - start) > len(text.strip()) for text, start, stop in places)
    is_sentence = all(text[stop - 1] in ".。" for text, _, stop in places)
    return is_most_of_a_file or is_sentence or size >= _LONG


def overlaps(notes: Sequence[Note], memory: Vecmem) -> Iterator[Finding]:
    texts = [_own_words(note) for note in notes]
    if sum(len([line for line in text.split("\n") if line.strip()]) for text in texts) < 2:
        return
    reported = set()
    for pair in memory.compare(texts, paragraphs=True):
        (first_line, first), (line, second) = (
            (texts[at].count("\n", 0, start) + 1, one_line(texts[at][start:stop], 80))
            for at, (start, stop) in (
                (pair.first, pair.first_span),
                (pair.second, pair.second_span),
            )
        )
        file, other = (
            notes[pair.second].file,
            f'{one_line(notes[pair.first].file)}:{first_line} "{first}"',
        )
        if pair.relation == "contradicts":
            kind = Flaw.CONTRADICTION
            message = f'"{second}" may contradict {other} ({pair.reason})'
            step = "find out which is true now, and correct the other"
        elif _is_worth_merging(pair, texts):
            kind, message = Flaw.REPEAT, f'"{second}" repeats {other}'
            step = "keep it in one place, and link to that"
        else:
            continue
        if (file, line, kind) not in reported:
            reported.add((file, line, kind))
            yield Finding(file, line, kind, message, step)
