"""Hermes's history, in its `state.db`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from vecmem.core import fields
from vecmem.formats.items import Bookmark, Item
from vecmem_adapters.readers.reading import Reading, Source
from vecmem_adapters.readers.speech import ASSISTANT, USER, said
from vecmem_adapters.readers.sqlite import Database, Row, columns, select
from vecmem_adapters.readers.turns import Conversation, Turn

_JSON_CONTENT = "\0json:"  # how Hermes stores a message that has an image
_ONE_BURST = 0.05  # seconds within which Hermes writes the rows of a compaction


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
    reading: Reading, source: Source, db: Database, session: Row, since: float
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
    rows = select(
        db, "messages", "id role content timestamp compacted", spoken, id, USER, ASSISTANT
    )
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


def holds(db: Database) -> bool:
    return {"session_id", "role", "content"} <= set(columns(db, "messages"))


def read(
    reading: Reading, source: Source, db: Database, since: float, session: str | None
) -> Iterator[Item]:
    for each in select(db, "sessions", "id cwd source", "ORDER BY rowid"):
        if session in (None, each["id"]) and each.get("source") != "subagent":
            yield from _hermes_session(reading, source, db, each, since)
