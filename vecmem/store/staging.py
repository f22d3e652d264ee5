"""The next model's vectors, kept apart from the active one's until they are all there."""

from __future__ import annotations

from vecmem.store import meta
from vecmem.store.database import Sql, column


def begin(sql: Sql, fingerprint: str | None) -> None:
    """Keep what an interrupted switch to the same model left, and drop any other's."""
    if meta.get(sql, meta.STAGED) != fingerprint:
        sql.execute("DELETE FROM staged_vectors")
        meta.put(sql, meta.STAGED, fingerprint)


def missing(sql: Sql) -> list[int]:
    query = "SELECT key FROM chunks WHERE place != 'sealed' AND key NOT IN (SELECT chunk FROM staged_vectors)"
    return column(sql, f"{query} ORDER BY key")


def add(sql: Sql, vectors: dict[int, bytes]) -> None:
    query = "INSERT OR REPLACE INTO staged_vectors SELECT key, ?2 FROM chunks WHERE key = ?1"
    sql.executemany(query, list(vectors.items()))


def promote(sql: Sql) -> None:
    """A chunk stored too late to be staged becomes pending. The indexes need a rebuild."""
    sql.execute("""
        DELETE FROM vectors;
        INSERT INTO vectors SELECT chunk, vector FROM staged_vectors;
        UPDATE chunks SET archive = NULL, place = iif(key IN (SELECT chunk FROM vectors), 'hot', 'pending')
            WHERE place != 'sealed';
        DELETE FROM archives;
        DELETE FROM staged_vectors""")
    meta.put(sql, meta.STAGED, None)
