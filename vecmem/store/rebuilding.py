"""Replace damaged b-trees, which SQLite can neither drop nor empty, since that walks them.

The schema is pointed at new pages instead, in one transaction. A VACUUM then drops the old ones.
"""

from __future__ import annotations

from contextlib import suppress

import apsw

from vecmem.core.errors import VecmemError
from vecmem.store import chunks, vectors
from vecmem.store.database import Database, Sql, one, rows

_VIRTUAL = ("hot_index", *(f"{part}_words" for part in chunks.WORD_INDEXES))
# Tables that a repair fills again, or that only save work, each with those that refer to it.
_REPLACEABLE = {
    "archives": (),
    "bookmarks": (),
    "checksums": (),
    "chunks": ("vectors", "staged_vectors"),
    "injected": (),
    "injections": ("injected",),
    "outdated": (),
    "sessions": ("shown",),
    "shown": (),
    "staged_vectors": (),
    "triggers": (),
    "undo_steps": (),
    "vectors": (),
}


def _can_be_read(sql: Sql, table: str) -> bool:
    try:
        for _ in sql.execute(f'SELECT * FROM "{table}" NOT INDEXED'):
            pass
    except (apsw.CorruptError, UnicodeError):
        return False
    return True


def unreadable_tables(sql: Sql) -> list[str]:
    """Among the ordinary ones. A virtual table, with the tables that hold it, is always derived."""
    tables = rows(sql, "SELECT name FROM sqlite_schema WHERE type = 'table'")
    return [n for (n,) in tables if not n.startswith(_VIRTUAL) and not _can_be_read(sql, n)]


def _empty_root(sql: Sql, name: str, *, by_rowid: bool) -> int:
    """The root page of a new table. One without rowids has the same kind of tree as an index."""
    columns = "(x)" if by_rowid else "(x PRIMARY KEY) WITHOUT ROWID"
    sql.execute(f'CREATE TABLE "spare_{name}" {columns}')
    return int(one(sql, "SELECT rootpage FROM sqlite_schema WHERE name = ?", (f"spare_{name}",)))


def _replace(sql: Sql, emptied: set[str]) -> None:
    trees = rows(sql, "SELECT type, name, tbl_name, sql FROM sqlite_schema WHERE rootpage")
    roots = [
        (_empty_root(sql, name, by_rowid=kind == "table" and "WITHOUT ROWID" not in text), name)
        for kind, name, table, text in trees
        if name in emptied or (kind == "index" and not table.startswith(_VIRTUAL))
    ]
    sql.pragma("writable_schema", "ON")
    try:
        sql.executemany("UPDATE sqlite_schema SET rootpage = ? WHERE name = ?", roots)
        for prefix in ("spare_", *_VIRTUAL):
            sql.execute("DELETE FROM sqlite_schema WHERE tbl_name GLOB ? || '*'", (prefix,))
    finally:
        sql.pragma("writable_schema", "RESET")
    sql.execute("REINDEX")
    chunks.rebuild_words(sql)
    vectors.empty_index(sql)


def renew(db: Database) -> None:
    """Give every index and every unreadable table new pages. The caller derives their rows again."""
    with db.read_afresh() as sql:
        unreadable = unreadable_tables(sql)
    if lost := [table for table in unreadable if table not in _REPLACEABLE]:
        raise VecmemError(
            "corrupt", f"{db.path} is damaged in what cannot be rebuilt: {', '.join(lost)}"
        )
    with suppress(VecmemError):  # this alone mends the list of free pages, which is needed next
        db.vacuum(db.wait)
    db.close()
    try:
        with db.write() as sql:
            _replace(sql, {each for table in unreadable for each in (table, *_REPLACEABLE[table])})
    finally:
        db.close()  # a connection may remember the virtual tables that were taken from under it
    db.vacuum(db.wait)
