"""Other programs' SQLite files: Hermes's history and ForgetForge's store."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import apsw

from vecmem.core import clock, fields
from vecmem.core.errors import VecmemError, invalid
from vecmem.core.records import Kind
from vecmem.formats.items import Bookmark, Item, to_item
from vecmem.text.speech import keepable
from vecmem_adapters.readers.reading import Reading, Source
from vecmem_adapters.readers.speech import ASSISTANT, USER, parts, said
from vecmem_adapters.readers.turns import Conversation, Turn

Row = dict[str, Any]
_BUSY_MILLISECONDS = 5_000
_JSON_CONTENT = "\0json:"  # how Hermes stores a message that has an image
_ONE_BURST = 0.05  # seconds within which Hermes writes the rows of a compaction
_EXPLICIT_BOOST = 0.45  # ForgetForge's count is a sum of boosts
_MOST_USES = 1_000


def _open(path: Path) -> apsw.Connection:
    # Even a read-only connection would leave -wal and -shm files beside a closed database.
    in_use = any(Path(f"{path}-{suffix}").exists() for suffix in ("wal", "journal"))
    connection = apsw.Connection(
        f"{path.as_uri()}?{'mode=ro' if in_use else 'immutable=1'}",
        flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI,
    )
    connection.set_busy_timeout(_BUSY_MILLISECONDS)
    return connection


def _columns(db: apsw.Connection, table: str) -> list[str]:
    return [str(name) for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def _rows(db: apsw.Connection, table: str, wanted: str, rest: str = "", *given: Any) -> list[Row]:
    """Whichever of the wanted columns this version has."""
    names = [name for name in _columns(db, table) if name in wanted.split()]
    found = db.execute(f"SELECT {', '.join(names)} FROM {table} {rest}", given) if names else ()
    return [dict(zip(names, row, strict=True)) for row in found]


def _content(row: Row) -> Any:
    if isinstance(row["content"], str) and row["content"].startswith(_JSON_CONTENT):
        with suppress(ValueError):
            return json.loads(row["content"].removeprefix(_JSON_CONTENT))
    return row["content"]


def _hermes_turns(rows: list[Row]) -> Iterator[Turn]:
    """Compaction retires a session's rows, then writes some of them again around its summary."""
    summaries = [
        fields.number(row.get("timestamp"))
        for row in rows
        if str(row["content"]).startswith("[CONTEXT ")
    ]
    retired: dict[tuple[str, str], list[float]] = {}
    for row in rows:
        text, at = said(row["role"], _content(row)), fields.number(row.get("timestamp"))
        earlier = retired.get((row["role"], text))
        if not text or text.startswith("[CONTEXT "):
            continue
        if earlier and any(abs(at - other) < _ONE_BURST for other in earlier + summaries):
            continue
        if row.get("compacted"):
            retired.setdefault((row["role"], text), []).append(at)
        yield Turn(row["role"], text, row.get("timestamp"), name=str(row["id"]))


def _hermes_session(
    reading: Reading, source: Source, db: apsw.Connection, session: Row, since: float
) -> Iterator[Item]:
    id, where = str(session["id"]), "WHERE session_id = ?"
    key = reading.bookmark_key(f"{source.name}#{id}")
    extent = (
        f"SELECT count(*), max(id), total(length(content)), max(timestamp) FROM messages {where}"
    )
    count, *state, latest = db.execute(extent, (id,)).get
    if not count or fields.number(latest) < since:
        return
    if reading.memory.bookmark(key) == json.dumps([count, *state]):
        reading.unchanged += 1
        return
    folder = str(session.get("cwd") or "")
    project = reading.project_at(folder)
    if reading.leaves_out(project, folder):
        return
    spoken = f"{where} AND role IN (?, ?) ORDER BY id"
    rows = _rows(db, "messages", "id role content timestamp compacted", spoken, id, USER, ASSISTANT)
    names = {str(row["id"]) for row in rows}
    conversation = Conversation(
        reading,
        "hermes",
        id,
        project,
        source.name,
        # A retry rewrites the session, and every row gets a new id.
        is_stray=lambda name: name.partition("#")[0] not in names,
    )
    for turn in _hermes_turns(rows):
        yield from conversation.from_transcript(turn)
    yield Item(Bookmark(key, json.dumps([count, *state])), source.name)


def _forgetforge_uses(row: Row) -> list[Row]:
    """Its log of uses is trimmed, so they are worked out from the count."""
    weight = fields.number(row.get("retrieval_count")) / _EXPLICIT_BOOST
    if not weight > 0:
        return []
    count, at = max(1, round(min(weight, _MOST_USES))), row.get("last_recall_at")
    return [{"at": at or row.get("created_at"), "weight": weight / count}] * count


def _forgetforge_tags(written: Any) -> Any:
    with suppress(ValueError, TypeError):
        if isinstance(listed := json.loads(written), list):
            return listed
    return written if written is None or "," in str(written) else str(written).split()


def _forgetforge(reading: Reading, source: Source, db: apsw.Connection) -> Iterator[Item]:
    rows = _rows(db, "memories", " ".join(_columns(db, "memories")), "ORDER BY rowid")
    memories = [row for row in rows if row.get("node_type", "memory") == "memory"]
    successors: dict[Any, list[Row]] = {}
    for edge in _rows(db, "graph_edges", "src_id dst_id", "WHERE rel = 'supersedes'"):
        successors.setdefault(edge["dst_id"], []).append({"id": edge["src_id"]})
    for row in memories:
        expired = 0 < fields.number(row.get("expire_at")) < clock.now()
        record = {
            "project": reading.inferred(None),
            "kind": Kind.PROCEDURAL if row.get("is_procedural") else Kind.SEMANTIC,
            "created_at": row.get("created_at"),
            "source": "forgetforge",
            "tags": _forgetforge_tags(row.get("domain_tags")),
            "importance": row.get("importance"),
            "pinned": True if row.get("keep_forever") else None,
            "forgotten": bool(row.get("forget_requested")) or expired,
            "use_log": _forgetforge_uses(row),
            "superseded_by": successors.get(row["id"]),
        }
        for number, text in enumerate(parts(keepable(str(row["content"] or ""))), 1):
            id = row["id"] if number == 1 else f"{row['id']}#{number}"
            if text:
                yield to_item(record | {"id": id, "text": text}, source.name)
            else:
                yield Item(f"left out {id!r}: it is blank or private", source.name)
    if others := len(rows) - len(memories):
        yield Item(f"left out {others:,} graph nodes that are not memories", source.name)


def read_database(
    reading: Reading, source: Source, *, since: float = 0, session: str | None = None
) -> Iterator[Item]:
    """`since` and `session` narrow down Hermes's history."""
    if source.content is not None:
        raise invalid("a database cannot be read from a pipe", "give its path")
    try:
        with closing(_open(source.path)) as db:
            if {"id", "content", "retrieval_count"} <= set(_columns(db, "memories")):
                yield from _forgetforge(reading, source, db)
            elif {"session_id", "role", "content"} <= set(_columns(db, "messages")):
                for each in _rows(db, "sessions", "id cwd source", "ORDER BY rowid"):
                    if session in (None, each["id"]) and each.get("source") != "subagent":
                        yield from _hermes_session(reading, source, db, each, since)
            else:
                raise VecmemError(
                    "unsupported",
                    "this database is neither Hermes's history nor a ForgetForge store",
                    "for another vecmem store, import what `vecmem export` writes",
                )
    except (apsw.Error, UnicodeDecodeError) as error:
        raise VecmemError("io_error", f"the database cannot be read: {error}") from None
