"""Queries that compare the rows with what is derived from them, and that reset the latter."""

from __future__ import annotations

from collections.abc import Iterable

from vecmem.store.database import Sql, column, keys_json, one


def structural_faults(sql: Sql) -> list[str]:
    found = [line for line in column(sql, "PRAGMA integrity_check(10)") if line != "ok"]
    return found + column(
        sql,
        """SELECT DISTINCT "table" || ' refers to missing ' || parent FROM pragma_foreign_key_check""",
    )


def words_agree(sql: Sql, part: str) -> bool:
    """Whether a keyword index holds just the terms of its chunks, by a sum over both."""
    vocabulary = f"temp.{part}_vocabulary"
    sql.execute(
        f"CREATE VIRTUAL TABLE IF NOT EXISTS {vocabulary} USING fts5vocab (main, {part}_words, instance)"
    )
    indexed = sum(map(hash, sql.execute(f"SELECT term, doc FROM {vocabulary}")))
    sql.execute(f"DROP TABLE {vocabulary}")
    chunks = sql.execute(f"SELECT key, terms FROM {part}_chunks")
    return indexed == sum(hash((term, key)) for key, terms in chunks for term in set(terms.split()))


def indexed_bits(sql: Sql) -> Iterable[tuple[int, bytes, int, int]]:
    """Each chunk's key, bits and labels, as sqlite-vec has them."""
    return sql.execute("SELECT rowid, bits, project, turn FROM hot_index")


def unplaced_chunks(sql: Sql) -> list[int]:
    """Chunks whose place is none at all, or a file that is not registered."""
    return column(
        sql,
        """SELECT key FROM chunks WHERE place NOT IN ('hot', 'archived', 'pending', 'sealed')
            OR (place = 'archived' AND coalesce(archive, 0) NOT IN (SELECT key FROM archives))""",
    )


_LOGGED = "(SELECT count(*), total(weight) FROM uses WHERE memory = memories.key)"


def miscounted_uses(sql: Sql) -> int:
    query = "SELECT count(*) FROM memories WHERE use_count != (SELECT count(*) FROM uses WHERE memory = memories.key)"
    return int(one(sql, query))


def recount_uses(sql: Sql) -> None:
    sql.execute(
        f"UPDATE memories SET (use_count, use_weight) = {_LOGGED} WHERE (use_count, use_weight) != {_LOGGED}"
    )


def reset(sql: Sql, memories: Iterable[int], lost: Iterable[int]) -> None:
    """Drop these memories' chunks, and make the lost ones pending. The indexes need a rebuild."""
    sql.execute("REINDEX")
    sql.execute(
        "DELETE FROM chunks WHERE memory IN (SELECT value FROM json_each(?))"
        " OR memory NOT IN (SELECT key FROM memories)",
        (keys_json(memories),),
    )
    sql.execute(
        "UPDATE chunks SET place = 'pending', archive = NULL WHERE key IN (SELECT value FROM json_each(?))",
        (keys_json(lost),),
    )
    sql.execute(
        "DELETE FROM vectors WHERE chunk NOT IN (SELECT key FROM chunks WHERE place = 'hot')"
    )
    for table in ("revisions", "uses", "triggers", "checksums"):
        sql.execute(f"DELETE FROM {table} WHERE memory NOT IN (SELECT key FROM memories)")
