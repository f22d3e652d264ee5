"""Keep a block from saying one thing twice."""

from __future__ import annotations

from array import array
from dataclasses import dataclass
from operator import mul

from vecmem.core.records import Role
from vecmem.recall.excerpts import Span
from vecmem.store import chunks, vectors
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.workspace.model import stored_model

# The judge takes a hook some milliseconds to load, so it is asked only about two that are close.
_CLOSE, _SAME_WORDS = 0.65, 0.6
# Lower than for a warning: what is left out here is still stored, and both answer one prompt.
_LIKELY = 0.3


@dataclass(frozen=True)
class _Fact:
    id: str
    text: str
    words: frozenset[str]
    vector: array[float] | None


class Facts:
    """What a block says so far."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql
        self._told: list[_Fact] = []

    def _fact(self, row: Row, span: Span | None) -> _Fact:
        own = [c for c in chunks.of_memories(self._sql, [row.key]) if c.role == Role.PASSAGE]
        part = next((c for c in own if span and c.start <= span[0] < c.stop), None)
        if len(own) == 1:
            part = own[0]
        text = row.text[part.start : part.stop] if part else row.text
        vector = vectors.fetch(self._sql, [part.key]).get(part.key) if part else None
        text = f"{row.title}\n\n{text}" if row.title else text
        words = frozenset(text.lower().split())
        return _Fact(row.id, text, words, array("f", vector) if vector else None)

    def _restates(self, old: _Fact, new: _Fact) -> bool:
        similarity = None
        if old.vector and new.vector and (model := stored_model(self._sql)):
            similarity = model.similarity(sum(map(mul, old.vector, new.vector)))
        shared = len(old.words & new.words) / (len(old.words | new.words) or 1)
        if (similarity or 0) < _CLOSE and shared < _SAME_WORDS:
            return False
        from vecmem.judge.repeats import restates

        return restates(old.text, new.text, similarity, bar=_LIKELY)

    def told_by(self, row: Row, span: Span | None) -> str | None:
        """The id of a note in the block that says what this one does. From now on this one counts."""
        if row.thread is not None:
            return None
        new = self._fact(row, span)
        first = next((old.id for old in self._told if self._restates(old, new)), None)
        # A third wording may be nearer to this one than to the first.
        self._told.append(_Fact(first or new.id, new.text, new.words, new.vector))
        return first
