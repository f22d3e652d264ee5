"""Notes that repeat or contradict each other. These are the checks that need the model."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from vecmem.text.safe import one_line
from vecmem_adapters.claude_memory.findings import Finding, Flaw
from vecmem_adapters.claude_memory.notes import Note

if TYPE_CHECKING:
    from vecmem import Vecmem

PASSAGE_CHARACTERS = 300
_SHORTEST_BYTES = 12
# These tell the story behind a rule, in words that seem to repeat it or to deny it.
_BACKGROUND = re.compile(r"^(?:why|how to apply)\s*:.*", re.IGNORECASE | re.MULTILINE | re.DOTALL)


class Passage(NamedTuple):
    file: str
    line: int
    paragraph: int  # the line that its paragraph starts on
    text: str


def passages(note: Note) -> list[Passage]:
    from semantic_text_splitter import TextSplitter

    splitter = TextSplitter(PASSAGE_CHARACTERS)
    found = []
    for block in note.blocks:
        # An entry of the index is meant to repeat the note that it links to.
        if block.kind != "p" or (note.is_index and block.links):
            continue
        text = _BACKGROUND.sub("", block.text)
        for offset, piece in splitter.chunk_indices(text.replace("\n", " ")):
            if len(piece.encode()) >= _SHORTEST_BYTES and not piece.endswith(":"):
                line = block.line + text.count("\n", 0, offset)
                found.append(Passage(note.file, line, block.line, piece))
    if not found and (description := note.description):
        line = note.header.count("\n", 0, note.header.find("description")) + 1
        found.append(Passage(note.file, line, line, one_line(description, PASSAGE_CHARACTERS)))
    return found


def overlaps(notes: Sequence[Note], memory: Vecmem) -> Iterator[Finding]:
    found = [passage for note in notes for passage in passages(note)]
    if len(found) < 2:
        return
    reported = set()
    for pair in memory.compare([passage.text for passage in found]):
        first, second = sorted((found[pair.first], found[pair.second]))
        if (first.file, first.paragraph) == (second.file, second.paragraph):
            continue
        if (second, pair.relation) in reported:  # five copies are four findings, not ten
            continue
        reported.add((second, pair.relation))
        this = f'"{one_line(second.text, 80)}"'
        other = f'{one_line(first.file)}:{first.line} "{one_line(first.text, 80)}"'
        if pair.relation == "contradicts":
            kind, message = Flaw.CONTRADICTION, f"{this} may contradict {other} ({pair.reason})"
            step = "find out which is true now, and correct the other"
        else:
            kind, message = Flaw.REPEAT, f"{this} repeats {other}"
            step = "keep it in one place, and link to that"
        yield Finding(second.file, second.line, kind, message, step)
