"""Hermes's history, `state.db`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from vecmem.core import fields
from vecmem_adapters.machine import homes
from vecmem_adapters.readers.dialects.base import (
    Context,
    Listed,
    Origin,
    Session,
    by_words,
    parsed,
    word_in,
)
from vecmem_adapters.readers.reading import Source
from vecmem_adapters.readers.speech import ASSISTANT, USER, said
from vecmem_adapters.readers.sqlite import Database, Row, columns, select
from vecmem_adapters.readers.turns import Turn

UNATTENDED = ("subagent", "cron")  # the sources of sessions that no person is in
_JSON_CONTENT = "\0json:"  # how Hermes stores a message that has an image
_ONE_BURST = 0.05  # seconds within which Hermes writes the rows of a compaction
_SESSION = "id cwd source git_branch model_config"


def profiles() -> list[Path]:
    root = homes.hermes_root()
    return [root, *sorted(root.glob("profiles/*/"))]


def databases() -> list[Path]:
    return [folder / "state.db" for folder in profiles()]


def _content(row: Row) -> Any:
    if isinstance(row["content"], str) and row["content"].startswith(_JSON_CONTENT):
        with suppress(ValueError):
            return json.loads(row["content"].removeprefix(_JSON_CONTENT))
    return row["content"]


def _was_taken_back(row: Row) -> bool:
    """By /undo or /retry. Compaction makes rows inactive too, but those were said."""
    return row.get("active") == 0 and not row.get("compacted")


def _turns(rows: list[Row]) -> Iterator[Turn]:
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
        if not text or text.startswith("[CONTEXT ") or _was_taken_back(row):
            continue
        if earlier and any(abs(at - other) < _ONE_BURST for other in earlier + summaries):
            continue
        if row.get("compacted"):
            retired.setdefault((row["role"], text), []).append(at)
        yield Turn(row["role"], text, row.get("timestamp"), name=str(row["id"]))


def _session(db: Database, id: str) -> Session:
    header = next(iter(select(db, "sessions", _SESSION, "WHERE id = ?", id)), {})
    spoken = "WHERE session_id = ? AND role IN (?, ?) ORDER BY id"
    wanted = "id role content timestamp active compacted"
    rows = select(db, "messages", wanted, spoken, id, USER, ASSISTANT)
    names = {str(row["id"]) for row in rows if not _was_taken_back(row)}
    parent = word_in(parsed(header.get("model_config")).get("_branched_from"))
    context = Context(
        id, word_in(header.get("cwd")), branch=word_in(header.get("git_branch")), parent=parent
    )
    return Session(
        "hermes",
        context,
        list(_turns(rows)),
        lambda first: Origin(by_words, partial(_session, db, parent)) if parent else None,
        # A retry rewrites the session, and every row gets a new id.
        is_stray=lambda name: name.partition("#")[0] not in names,
    )


def holds(db: Database) -> bool:
    return {"session_id", "role", "content"} <= set(columns(db, "messages"))


def _state(db: Database, id: str) -> list[Any]:
    query = "SELECT count(*), max(id), total(length(content)) FROM messages WHERE session_id = ?"
    return list(db.execute(query, (id,)).get)


def listed(db: Database, source: Source) -> Iterator[Listed]:
    latest = dict(db.execute("SELECT session_id, max(timestamp) FROM messages GROUP BY 1"))
    for header in select(db, "sessions", "id source", "ORDER BY rowid"):
        if header.get("source") not in UNATTENDED and header["id"] in latest:
            id, at = str(header["id"]), fields.number(latest[header["id"]])
            yield Listed(id, partial(_state, db, id), at, partial(_session, db, id))
