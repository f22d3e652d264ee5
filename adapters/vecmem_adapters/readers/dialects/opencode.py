"""OpenCode's history: its database, what `opencode export` prints, and the older `storage/` folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from vecmem.core import clock, fields
from vecmem_adapters.machine import homes
from vecmem_adapters.readers.dialects.base import (
    Context,
    Dialect,
    Json,
    Listed,
    Origin,
    Session,
    by_words,
    object_in,
    objects_in,
    parsed,
    word_in,
)
from vecmem_adapters.readers.reading import Source
from vecmem_adapters.readers.speech import ASSISTANT, USER, said
from vecmem_adapters.readers.sqlite import Database, Row, columns, select
from vecmem_adapters.readers.turns import Turn, time_of

_QUOTED = r'(?s)"((?:[^"\\]|\\.)*+)"'
_LONGEST_REPLY_SECONDS = 3600  # an unfinished one that is older was cut off, and stays as it is
_TABLES = ("message", "part", "session_message")

Message = tuple[Json, Iterable[Json]]  # its info, and its parts


def _data() -> Path:
    return homes.folder("XDG_DATA_HOME", "~/.local/share") / "opencode"


def databases() -> list[Path]:
    named = _data() / os.path.expanduser(os.environ.get("OPENCODE_DB") or "opencode.db")
    return list(dict.fromkeys((named, *sorted(_data().glob("opencode*.db")))))


def session_files() -> list[Path]:
    return sorted(_data().glob("storage/session/*/*.json"))


def unquoted(prompt: str) -> str:
    """`opencode run` puts quotes around a prompt of several words."""
    found = re.fullmatch(_QUOTED, prompt)
    return found[1].replace('\\"', '"') if found and " " in prompt else prompt


def _created(info: Json) -> Any:
    return object_in(info.get("time")).get("created")


def _is_being_written(info: Json) -> bool:
    if object_in(info.get("time")).get("completed") or info.get("error"):
        return False
    return abs(clock.now() - fields.number(_created(info)) / 1000) < _LONGEST_REPLY_SECONDS


def _words(speaker: str, parts: Iterable[Json]) -> str:
    texts = [
        word_in(part.get("text"))
        for part in parts
        if part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored"))
    ]
    return said(speaker, [unquoted(text) for text in texts] if speaker == USER else texts)


def _turns(session: Json, messages: list[Message]) -> Iterator[Turn]:
    undone = object_in(session.get("revert")).get("messageID")
    for number, (info, parts) in enumerate(messages, 1):
        speaker = info.get("role")
        if undone and info.get("id") == undone:
            return
        if speaker == ASSISTANT and number == len(messages) and _is_being_written(info):
            return
        is_spoken = speaker == USER or (speaker == ASSISTANT and info.get("summary") is not True)
        if is_spoken and (text := _words(str(speaker), parts)):
            yield Turn(str(speaker), text, _created(info), name=str(info.get("id") or number))


def _describe(context: Context, session: Json) -> None:
    context.thread, context.folder = word_in(session.get("id")), word_in(session.get("directory"))
    context.subagent = bool(session.get("parentID") or session.get("parent_id"))


class OpenCodeExport(Dialect):
    host = "opencode"
    appends = False

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        return "id" in object_in(line.get("info")) and isinstance(line.get("messages"), list)

    def read(self, line: Json) -> Iterator[Turn]:
        _describe(self.context, session := object_in(line.get("info")))
        messages: list[Message] = [
            (object_in(message.get("info")), objects_in(message.get("parts")))
            for message in objects_in(line.get("messages"))
        ]
        return _turns(session, messages)


def _files(folder: Path) -> Iterator[Json]:
    return (object_in(homes.peek(path, parsed)) for path in sorted(folder.glob("*.json")))


class OpenCodeStorage(Dialect):
    """A session's own file, which leads to a file for each message and for each of its parts."""

    host = "opencode"
    appends = stands_alone = False
    empty = "no message of this OpenCode session is in the folders message and part beside it"

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        return word_in(line.get("id")).startswith("ses") and line.keys() >= {"directory", "time"}

    def read(self, line: Json) -> Iterator[Turn]:
        _describe(self.context, line)
        storage = self.source.path.parent.parent.parent
        infos = list(_files(storage / "message" / Path(self.context.thread).name))
        infos.sort(key=lambda info: fields.number(_created(info) or 0))
        parts = (_files(storage / "part" / Path(word_in(info.get("id"))).name) for info in infos)
        return _turns(line, list(zip(infos, parts, strict=True)))


class OpenCodePiece(Dialect):
    """A part has an `id` and a `text`, and would otherwise pass for a record."""

    host = "opencode"
    has_text = True
    empty = "it is one piece of an OpenCode conversation: import the whole storage folder"

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        keys = line.keys()
        return keys >= {"sessionID", "messageID", "type"} or keys >= {"sessionID", "role", "time"}

    def read(self, line: Json) -> Iterator[Turn]:
        return iter(())


def _info(row: Row) -> Json:
    return {"time": {"created": row.get("time_created")}} | parsed(row["data"]) | {"id": row["id"]}


def _older_messages(db: Database, id: str) -> list[Message]:
    def parts(message: str) -> Iterator[Json]:
        rows = select(db, "part", "data", "WHERE message_id = ? ORDER BY id", message)
        yield from (parsed(row["data"]) for row in rows)

    where = "WHERE session_id = ? ORDER BY time_created, id"
    rows = select(db, "message", "id time_created data", where, id)
    return [(_info(row), parts(row["id"])) for row in rows]


def _newer_messages(db: Database, id: str) -> list[Message]:
    order = "seq" if "seq" in columns(db, "session_message") else "time_created, id"
    where = f"WHERE session_id = ? AND type IN ('user', 'assistant') ORDER BY {order}"
    rows = select(db, "session_message", "id type time_created data", where, id)
    return [
        (info, [{"type": "text", "text": info.get("text")}, *objects_in(info.get("content"))])
        for info in (_info(row) | {"role": row["type"]} for row in rows)
    ]


def _all_turns(db: Database, id: str, session: Json) -> list[Turn]:
    """A release between the two sets of tables may write a message to both."""
    older = list(_turns(session, _older_messages(db, id)))
    known = {turn[:2] for turn in older}
    newer = [turn for turn in _turns(session, _newer_messages(db, id)) if turn[:2] not in known]
    if older and newer:
        return sorted(older + newer, key=lambda turn: fields.number(turn.at or 0))
    return older or newer


def _parent(db: Database, id: str, forked_at: float) -> Session | None:
    """A fork names no parent, but its copies keep their times. Take the one that shares most."""
    query = """SELECT theirs.session_id FROM session JOIN message AS theirs ON session_id = session.id
        WHERE session.time_created < ?2 AND theirs.time_created IN
            (SELECT time_created FROM message WHERE session_id = ?1 AND time_created < ?2)
        GROUP BY 1 ORDER BY count(*) DESC, session.time_created LIMIT 1"""
    found = columns(db, "message") and db.execute(query, (id, forked_at)).get
    return _session(db, found) if found else None


def _session(db: Database, id: str) -> Session:
    wanted = "id parent_id directory revert time_created"
    header = next(iter(select(db, "session", wanted, "WHERE id = ?", id)), {})
    _describe(context := Context(), header)
    began = fields.number(header.get("time_created"))

    def origin(first: Turn) -> Origin | None:
        is_fork = fields.number(first.at) < began
        return Origin(_by_time, partial(_parent, db, id, began)) if is_fork else None

    turns = _all_turns(db, id, {"revert": parsed(header.get("revert"))})
    return Session("opencode", context, turns, origin)


def _by_time(turn: Turn) -> tuple[Any, ...]:
    at = time_of(turn.at)
    return by_words(turn), at and round(at.timestamp(), 3)


def holds(db: Database) -> bool:
    has_messages = any("data" in columns(db, table) for table in _TABLES)
    return has_messages and {"id", "directory"} <= set(columns(db, "session"))


def _state(db: Database, id: str, tables: dict[str, str], is_reverted: bool) -> list[Any]:
    query = "SELECT count(*), max({}), total(octet_length(data)) FROM {} WHERE session_id = ?"
    extents = [db.execute(query.format(time, table), (id,)).get for table, time in tables.items()]
    return [*extents, is_reverted]


def listed(db: Database, source: Source) -> Iterator[Listed]:
    tables = {
        table: "time_updated" if "time_updated" in names else "0"
        for table in _TABLES
        if {"session_id", "data"} <= set(names := columns(db, table))
    }
    for row in select(db, "session", "id parent_id time_updated revert", "ORDER BY rowid"):
        if not row.get("parent_id"):
            id, at = str(row["id"]), fields.number(row.get("time_updated")) / 1000
            yield Listed(
                id,
                partial(_state, db, id, tables, bool(row.get("revert"))),
                at,
                partial(_session, db, id),
            )
