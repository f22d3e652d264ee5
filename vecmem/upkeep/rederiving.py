"""Whether a memory's chunks are those that its text gives today."""

from __future__ import annotations

from vecmem.core.records import TEXT_ROLES
from vecmem.embedding.pieces import Pieces
from vecmem.store.chunks import Chunk
from vecmem.store.memories import Row
from vecmem.text.word_forms import without_roots


def is_cut_right(row: Row, stored: list[Chunk], older_rules: bool) -> bool:
    """Whether the passages cover the text, each cue has its chunk, and all have their terms."""
    passages, at = [chunk for chunk in stored if chunk.role in TEXT_ROLES], 0
    for chunk in passages:
        if row.text[at : chunk.start].strip():
            return False
        at = chunk.stop
    if not passages or row.text[at:].strip():
        return False
    pieces = Pieces(row)
    cues = {(chunk.role, chunk.start) for chunk in stored if chunk.role not in TEXT_ROLES}
    if cues != set(pieces.cues()):
        return False
    return older_rules or all(
        without_roots(c.terms) == without_roots(pieces.terms(c.role, c.start, c.stop))
        for c in stored
    )
