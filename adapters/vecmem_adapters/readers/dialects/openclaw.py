"""OpenClaw's history: session files, or the same lines as rows of SQLite."""

from __future__ import annotations

import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from vecmem.core import fields
from vecmem.core.errors import VecmemError, invalid
from vecmem.formats.items import Item
from vecmem.text import decoding
from vecmem_adapters.readers import layouts
from vecmem_adapters.readers.dialects.base import (
    Context,
    Json,
    Listed,
    Origin,
    Session,
    by_name,
    object_in,
    objects_in,
    parsed,
    word_in,
)
from vecmem_adapters.readers.dialects.pi import Pi, is_session_line
from vecmem_adapters.readers.json_lines import decompressed
from vecmem_adapters.readers.reading import Source
from vecmem_adapters.readers.speech import USER
from vecmem_adapters.readers.sqlite import Database, Row, columns, select
from vecmem_adapters.readers.turns import Turn

SILENCES = ("HEARTBEAT_OK", "NO_REPLY")  # replies that the person is never shown
_TIMERS = ("[cron:", "[OpenClaw cron wake]", "[OpenClaw heartbeat poll]", "Read HEARTBEAT.md if")
_NOBODYS = (":cron:", ":subagent:", ":hook:")  # in the key of a session that no person is in


def session_files(thread: str = "") -> list[Path]:
    """With those that a reset put aside, but not those that were deleted."""
    return [
        path
        for home in layouts.openclaw_homes()
        for path in sorted(home.glob("agents/*/sessions/*.jsonl*"))
        if thread in path.name and (path.suffix == ".jsonl" or ".jsonl.reset." in path.name)
        if ".trajectory." not in path.name
    ]


def databases() -> list[Path]:
    pattern = "agents/*/agent/openclaw-agent.sqlite"
    return [path for home in layouts.openclaw_homes() for path in sorted(home.glob(pattern))]


class OpenClaw(Pi):
    host = "openclaw"
    _last = ""

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        return is_session_line(line)

    def _is_spoken(self, message: Json, turn: Turn) -> bool:
        if object_in(message.get("provenance")).get("kind", "external_user") != "external_user":
            return False
        model = message.get("model")
        is_echo = model == "delivery-mirror" and turn.text == self._last
        return not (is_echo or model == "gateway-injected" or turn.text in SILENCES)

    def read(self, line: Json) -> Iterator[Turn | None]:
        message = object_in(line.get("message"))
        if message.get("role") == USER:
            content = message.get("content")
            texts = [content, *(block.get("text") for block in objects_in(content))]
            self.context.unattended = any(word_in(text).startswith(_TIMERS) for text in texts)
        for turn in super().read(line):
            if turn and not self.context.unattended and self._is_spoken(message, turn):
                self._last = turn.text
                yield turn


def _unpacked(blob: bytes) -> bytes:
    try:
        with decompressed(io.BytesIO(blob)) as plain:
            return plain.read(decoding.MAX_FILE_BYTES)
    except (VecmemError, TypeError):
        return b""


def _events(db: Database, id: str) -> Iterator[Any]:
    """A session's lines. After a reset they may be only in its archive."""
    where = "WHERE session_id = ? AND reason = 'reset' ORDER BY created_at"
    for row in select(db, "session_transcript_archives", "encoding archive_blob", where, id):
        blob = row["archive_blob"]
        yield from (_unpacked(blob) if row["encoding"] == "zstd" else blob).splitlines() or [b""]
    where = "WHERE session_id = ? ORDER BY seq"
    for row in select(db, "transcript_events", "event_json event_zstd", where, id):
        yield row["event_json"] or _unpacked(row.get("event_zstd") or b"")


def _session(db: Database, source: Source, id: str) -> Session:
    reader = OpenClaw(Context(), source)
    context, turns, damaged = reader.context, dict[str, Turn](), 0
    for event in map(parsed, _events(db, id)):
        damaged += not event
        turns |= {turn.name: turn for turn in reader.read(event) if turn}
    context.thread = id
    problem = invalid(f"events of session {id} are not valid JSON: {damaged:,}")
    problems = [Item(problem, source.name)] if damaged else []
    origin = Origin(by_name, partial(_session, db, source, context.parent))
    return Session(
        reader.host,
        context,
        [*turns.values(), *problems],
        lambda first: origin if context.parent else None,
    )


def holds(db: Database) -> bool:
    return {"session_id", "seq", "event_json"} <= set(columns(db, "transcript_events"))


def _is_nobodys(window: Row) -> bool:
    key = f":{window.get('session_key')}"
    return bool(window.get("spawned_by")) or any(mark in key for mark in _NOBODYS)


def listed(db: Database, source: Source) -> Iterator[Listed]:
    archives = select(
        db,
        "session_transcript_archives",
        "session_id session_key created_at",
        "WHERE reason = 'reset'",
    )
    windows = select(db, "session_windows", "session_id session_key spawned_by")
    left_out = {row["session_id"] for row in (*windows, *archives) if _is_nobodys(row)}
    extents: dict[Any, Any] = {row["session_id"]: (0, 0, row.get("created_at")) for row in archives}
    latest = "max(created_at)" if "created_at" in columns(db, "transcript_events") else "0"
    query = f"SELECT session_id, count(*), max(seq), {latest} FROM transcript_events GROUP BY 1"
    extents |= {id: (count, last, at) for id, count, last, at in db.execute(query).fetchall()}
    for id, extent in extents.items():
        if id not in left_out:
            load = partial(_session, db, source, str(id))
            yield Listed(str(id), partial(list, extent), fields.number(extent[-1]) / 1000, load)
