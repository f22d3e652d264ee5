"""Bring a memory's chunks and triggers into step with its row, inside a transaction."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vecmem.core.records import TEXT_ROLES, Place, Record, Role
from vecmem.embedding.pieces import Pieces
from vecmem.memories import triggering
from vecmem.store import checksums, chunks, outdated
from vecmem.store.chunks import Chunk
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.text.chunks import chunk_spans
from vecmem.workspace.model import stored_model

if TYPE_CHECKING:
    from vecmem.privacy.vault import Vault

_INDEXED = ("text", "title", "cues", "lessons")


def differ(old: Row, new: Row) -> bool:
    """Whether two states of a memory are indexed differently."""
    changed = any(getattr(old, name) != getattr(new, name) for name in _INDEXED)
    return changed or (old.thread is None) != (new.thread is None)


def _brought_vectors(sql: Sql, record: Record, passages: list[Chunk]) -> tuple[bytes, ...]:
    """A record's own vectors, if they are this model's and one for each passage."""
    vectors, model = record.vectors or (), stored_model(sql)
    if not (model and model.fingerprint == record.model and len(vectors) == len(passages)):
        return ()
    if len(passages) > 1:
        # An export of schema 1 cut notes as turns are cut, and may agree in number by chance.
        older = chunk_spans(record.text)
        if len(older) == len(passages) and older != [(c.start, c.stop) for c in passages]:
            return ()
    return vectors if all(len(vector) == 4 * model.dimensions for vector in vectors) else ()


def _reusable(sql: Sql, old: Row, stored: list[Chunk]) -> dict[tuple[Role, str], Chunk]:
    """The plain chunks by the text that their vectors were made from."""
    plain = [chunk for chunk in stored if chunk.place != Place.SEALED]
    if outdated.remove(sql, old.key):  # schema 1 embedded a passage just as it stood
        return {(c.role, old.text[c.start : c.stop]): c for c in plain}
    pieces = Pieces(old)
    return {(c.role, pieces.text(c.role, c.start, c.stop)): c for c in plain}


def index(
    sql: Sql, row: Row, vault: Vault | None, record: Record | None = None, old: Row | None = None
) -> None:
    """Make a row findable by keyword at once. `old` is the row that its chunks were made for.

    A chunk whose text is unchanged keeps its vector. The others wait for theirs, unless the
    record brings them.
    """
    pieces, stored = Pieces(row), chunks.of_memories(sql, [row.key]) if old else []
    reusable = _reusable(sql, old, stored) if old else {}
    if vault or (old and (old.thread is None) != (row.thread is None)):
        reusable.clear()
    current: list[Chunk] = []
    for chunk in pieces.chunks():
        text = pieces.text(chunk.role, chunk.start, chunk.stop) if reusable else ""
        if known := reusable.pop((chunk.role, text), None):
            chunk = chunk._replace(key=known.key, place=known.place, archive=known.archive)
            if chunk != known:
                chunks.amend(sql, known, chunk)
        elif vault:
            hidden = chunk._replace(place=Place.SEALED, terms="")
            chunks.add(sql, hidden, sealed=vault.seal_chunk(row.key, chunk.terms))
        else:
            chunk = chunk._replace(key=chunks.add(sql, chunk))
        current.append(chunk)
    kept = {chunk.key for chunk in current}
    chunks.remove(sql, [chunk for chunk in stored if chunk.key not in kept])
    named = triggering.index(sql, row)
    checksums.put(sql, row.key, None if vault else checksums.of(row, current, named))

    if record and record.vectors and not vault:
        passages = [chunk for chunk in current if chunk.role in TEXT_ROLES]
        vectors = _brought_vectors(sql, record, passages)
        chunks.make_hot(sql, {c.key: vector for c, vector in zip(passages, vectors, strict=False)})
