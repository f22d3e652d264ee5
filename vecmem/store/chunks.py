"""Chunks, and the keyword indexes that must move in step with them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from vecmem.core.records import Place, Role
from vecmem.store import meta, schema, vectors
from vecmem.store.database import Sql, about_how_many, column, keys_json, one, rows

NOTE_WORDS, LIVE_WORDS, ARCHIVED_WORDS = "note_words", "live_words", "archived_words"
_LEARNING = "place = 'pending' AND role IN ('learnt', 'unhelpful')"
WORD_INDEXES = ("note", "live", "archived")
# A memory counts as pending while any of its chunks is, and so on down this list.
_PRECEDENCE = (Place.SEALED, Place.PENDING, Place.ARCHIVED, Place.HOT)
_NAMED = {str(place): place for place in Place}


class Chunk(NamedTuple):
    key: int
    memory: int
    start: int
    stop: int
    place: Place
    archive: int | None
    terms: str
    role: Role


def _select(sql: Sql, where: str, parameters: tuple[str | int, ...]) -> list[Chunk]:
    query = (
        f"SELECT key, memory, start, stop, place, archive, terms, role FROM chunks WHERE {where}"
    )
    return [Chunk._make(row) for row in sql.execute(query, parameters)]


def of_memories(sql: Sql, memories: Iterable[int]) -> list[Chunk]:
    where = "memory IN (SELECT value FROM json_each(?)) ORDER BY memory, start, key"
    return _select(sql, where, (keys_json(memories),))


def by_keys(sql: Sql, keys: Iterable[int]) -> list[Chunk]:
    return _select(sql, "key IN (SELECT value FROM json_each(?)) ORDER BY key", (keys_json(keys),))


def keys_in_place(sql: Sql, place: Place, limit: int = -1) -> list[int]:
    """Newest first."""
    query = "SELECT key FROM chunks WHERE place = ? ORDER BY key DESC LIMIT ?"
    return column(sql, query, (str(place), limit))


def with_a_chunk_in(sql: Sql, memories: Iterable[int], *places: Place) -> list[int]:
    """Those of these memories that have a chunk in any of these places, in the order given."""
    query = f"""SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM chunks
        INDEXED BY chunks_by_memory WHERE memory = value AND place IN ({", ".join("?" * len(places))}))"""
    return column(sql, query, (keys_json(memories), *map(str, places)))


def in_archive(sql: Sql, archive: int) -> list[Chunk]:
    return _select(sql, "archive = ? ORDER BY key", (archive,))


def count(sql: Sql, *places: Place) -> int:
    where = f"WHERE place IN ({', '.join('?' * len(places))})" if places else ""
    return int(one(sql, f"SELECT count(*) FROM chunks {where}", tuple(map(str, places))))


def about_how_many_of_notes(sql: Sql, place: Place) -> int:
    query = (
        """SELECT key FROM chunks INDEXED BY chunks_of_notes WHERE role != 'turn' AND place = ?"""
    )
    return about_how_many(sql, query, (str(place),))


def any_of_notes(sql: Sql, *places: Place) -> bool:
    query = f"""SELECT 1 FROM chunks INDEXED BY chunks_of_notes
        WHERE role != 'turn' AND place IN ({", ".join("?" * len(places))}) LIMIT 1"""
    return bool(one(sql, query, tuple(map(str, places))))


def any_in(sql: Sql, *places: Place) -> bool:
    query = f"SELECT 1 FROM chunks WHERE place IN ({', '.join('?' * len(places))}) LIMIT 1"
    return bool(one(sql, query, tuple(map(str, places))))


def places_in_use(sql: Sql) -> set[Place]:
    query = """SELECT column1 FROM (VALUES (?), (?), (?), (?))
        WHERE EXISTS (SELECT 1 FROM chunks WHERE place = column1)"""
    return {_NAMED[name] for name in column(sql, query, tuple(_NAMED))}


def sealed(sql: Sql, memories: Iterable[int] | None = None) -> list[tuple[int, int, bytes]]:
    """Each sealed chunk's key, memory and encrypted content."""
    if memories is None:
        return rows(sql, "SELECT key, memory, sealed FROM chunks WHERE place = 'sealed'")
    query = (
        "SELECT key, memory, sealed FROM chunks WHERE memory IN (SELECT value FROM json_each(?))"
    )
    return rows(sql, query, (keys_json(memories),))


def reseal(sql: Sql, key: int, content: bytes) -> None:
    sql.execute("UPDATE chunks SET sealed = ? WHERE key = ?", (content, key))


def places(sql: Sql, memories: Iterable[int] | None = None) -> dict[int, Place]:
    """Where each memory's vectors are. One that is learning a cue does not count as pending."""
    query, parameters = (f"SELECT memory, place FROM chunks WHERE NOT ({_LEARNING})", [])
    if memories is not None:
        query += " AND memory IN (SELECT value FROM json_each(?))"
        parameters.append(keys_json(memories))
    found: dict[int, Place] = {}
    for memory, name in rows(sql, query, parameters):
        place = _NAMED[name]
        found[memory] = (
            min(place, found[memory], key=_PRECEDENCE.index) if memory in found else place
        )
    return found


def _words_table(role: Role, place: Place) -> str | None:
    if place == Place.SEALED:
        return None
    if role != Role.TURN:
        return NOTE_WORDS
    return ARCHIVED_WORDS if place == Place.ARCHIVED else LIVE_WORDS


def _index(sql: Sql, chunk: Chunk) -> None:
    if table := _words_table(chunk.role, chunk.place):
        sql.execute(f"INSERT INTO {table} (rowid, terms) VALUES (?, ?)", (chunk.key, chunk.terms))


def _unindex(sql: Sql, chunk: Chunk) -> None:
    if table := _words_table(chunk.role, chunk.place):
        query = f"INSERT INTO {table} ({table}, rowid, terms) VALUES ('delete', ?, ?)"
        sql.execute(query, (chunk.key, chunk.terms))


def add(sql: Sql, chunk: Chunk, sealed: bytes | None = None) -> int:
    """Gives its key; the one that it came with is ignored."""
    sql.execute(
        "INSERT INTO chunks (memory, start, stop, place, terms, role, sealed)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        (
            chunk.memory,
            chunk.start,
            chunk.stop,
            str(chunk.place),
            chunk.terms,
            str(chunk.role),
            sealed,
        ),
    )
    key = sql.last_insert_rowid()
    _index(sql, chunk._replace(key=key))
    return key


def amend(sql: Sql, old: Chunk, new: Chunk) -> None:
    """Give a chunk another span or other terms. It keeps its vector."""
    if old.terms != new.terms:
        _unindex(sql, old)
        _index(sql, new)
    query = "UPDATE chunks SET start = ?, stop = ?, terms = ? WHERE key = ?"
    sql.execute(query, (new.start, new.stop, new.terms, old.key))


def remove(sql: Sql, gone: list[Chunk]) -> None:
    """Take chunks out of every index."""
    for chunk in gone:
        _unindex(sql, chunk)
    vectors.remove(sql, [chunk.key for chunk in gone if chunk.place == Place.HOT])
    if any(chunk.place == Place.SEALED for chunk in gone):
        meta.stamp_sealed(sql)
    sql.executemany("DELETE FROM chunks WHERE key = ?", [(chunk.key,) for chunk in gone])


def move(sql: Sql, moved: list[Chunk], place: Place, archive: int | None = None) -> None:
    """Record a new place. Moving to the hot index goes through `make_hot`."""
    crossing = sorted(
        c for c in moved if _words_table(c.role, c.place) != _words_table(c.role, place)
    )
    for chunk in crossing:
        _unindex(sql, chunk)
    for chunk in crossing:
        _index(sql, chunk._replace(place=place))
    vectors.remove(sql, [chunk.key for chunk in moved if chunk.place == Place.HOT])
    sql.execute(
        "UPDATE chunks SET place = ?, archive = ? WHERE key IN (SELECT value FROM json_each(?))",
        (str(place), archive, keys_json(chunk.key for chunk in moved)),
    )


def make_hot(sql: Sql, embedded: dict[int, bytes]) -> int:
    """Put vectors in the hot index, passing over chunks that are gone or there already."""
    due = [c for c in by_keys(sql, embedded) if c.place in (Place.PENDING, Place.ARCHIVED)]
    if due:
        move(sql, due, Place.HOT)
        vectors.add(sql, {chunk.key: embedded[chunk.key] for chunk in due})
    return len(due)


def rebuild_words(sql: Sql) -> None:
    """Make the keyword indexes anew. A deleted word stays in an FTS5 index until then."""
    for part in WORD_INDEXES:
        sql.execute(f"DROP TABLE IF EXISTS {part}_words; {schema.words_table(part)}")
        sql.execute(f"INSERT INTO {part}_words ({part}_words) VALUES ('rebuild')")
        sql.execute(schema.few_segments(part))


def merge_words(sql: Sql) -> None:
    """Make each index of live words one segment, which halves the time of a search by keyword."""
    for table in (NOTE_WORDS, LIVE_WORDS):
        sql.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
