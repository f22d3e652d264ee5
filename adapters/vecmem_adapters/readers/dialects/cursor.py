"""Cursor's agent transcripts, and the chats in its editor's database."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache, partial
from glob import escape
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from vecmem.core import fields
from vecmem_adapters.machine import homes
from vecmem_adapters.machine.claude_folders import folder_named
from vecmem_adapters.readers import layouts
from vecmem_adapters.readers.dialects.base import (
    Context,
    Dialect,
    Json,
    Listed,
    Session,
    object_in,
    objects_in,
    parsed,
    word_in,
)
from vecmem_adapters.readers.json_lines import Cursor as Offset
from vecmem_adapters.readers.reading import Source
from vecmem_adapters.readers.speech import ASSISTANT, USER, said
from vecmem_adapters.readers.sqlite import Database, DatabaseError, columns, open_database
from vecmem_adapters.readers.turns import UUID_LENGTH, Turn, is_unnamed

_TIMESTAMP = r"<timestamp>([^<>]{0,80})</timestamp>"
_HIDDEN_REASONING = "[REDACTED]"
_SPEAKERS = {1: USER, 2: ASSISTANT}
_UNDER_A_PREFIX = "FROM cursorDiskKV WHERE key > ?1 || ':' AND key < ?1 || ';'"
_FROM_EDITOR = "bubble-"  # one chat may be in both places, under other names for its turns


def session_files(thread: str = "") -> list[Path]:
    name, projects = escape(thread) or "*", homes.cursor() / "projects"
    patterns = (f"*/agent-transcripts/{name}/*.jsonl", f"*/agent-transcripts/{name}.jsonl")
    return sorted(path for pattern in patterns for path in projects.glob(pattern))


def databases() -> list[Path]:
    return [layouts.editor_data("Cursor") / "User/globalStorage/state.vscdb"]


class Cursor(Dialect):
    """Its lines have no id, time or folder, but for a time in some prompts."""

    host = "cursor"

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        has_content = "content" in object_in(line.get("message"))
        return line.get("role") in (USER, ASSISTANT) and has_content and "type" not in line

    def _begin(self) -> None:
        context, path = self.context, self.source.path
        if self.source.content is None:
            context.started = str(int(path.stat().st_mtime))
        if len(path.stem) == UUID_LENGTH:
            context.thread = path.stem
        context.subagent = path.parent.name == "subagents"
        for folder in path.parents[:3]:
            if folder.name == "agent-transcripts":
                context.folder = folder_named(folder.parent.name) or f"/{folder.parent.name}"

    def _typed(self, text: str) -> str:
        before, found, query = text.partition("<user_query>")
        if stamp := re.search(_TIMESTAMP, before):
            self.context.started = stamp[1]
        if found and "</user_query>" in query:
            return query.rpartition("</user_query>")[0]
        return re.sub(_TIMESTAMP, "", text)

    def read(self, line: Json) -> Iterator[Turn | None]:
        if (speaker := line.get("role")) not in (USER, ASSISTANT):
            return
        if not self.context.messages:
            self._begin()
        content = object_in(line.get("message")).get("content")
        texts = [word_in(b.get("text")) for b in objects_in(content) if b.get("type") == "text"]
        texts = texts or [word_in(content)]
        if speaker == USER:
            yield self._turn(USER, self._typed("\n\n".join(texts)), None)
        else:
            texts = [text.rstrip().removesuffix(_HIDDEN_REASONING) for text in texts]
            yield self._turn(ASSISTANT, texts, None)

    def sessions(self, cursor: Offset) -> Iterator[Session]:
        for session in super().sessions(cursor):
            session.is_stray = lambda name: is_unnamed(name) or name.startswith(_FROM_EDITOR)
            yield session


def _value(db: Database, table: str, key: str) -> Json:
    return parsed(db.execute(f"SELECT value FROM {table} WHERE key = ? LIMIT 1", (key,)).get)


def _path_in(uri: str) -> str:
    """`file:///c%3A/shop` is c:/shop."""
    with suppress(ValueError):
        return re.sub(r"^/(?=\w:)", "", unquote(urlsplit(uri).path))
    return ""


def _workspaces(user: Path) -> dict[str, str]:
    """The folder of each chat, which only its workspace's own database lists."""
    folders = {}
    for path in user.glob("workspaceStorage/*/state.vscdb"):
        settings = object_in(homes.peek(path.with_name("workspace.json"), parsed))
        with suppress(DatabaseError), closing(open_database(path)) as db:
            for chat in objects_in(
                _value(db, "ItemTable", "composer.composerData").get("allComposers")
            ):
                folders[word_in(chat.get("composerId"))] = _path_in(word_in(settings.get("folder")))
    return folders


def _turns(db: Database, id: str, chat: Json) -> Iterator[Turn]:
    at, headers = chat.get("createdAt"), objects_in(chat.get("fullConversationHeadersOnly"))
    bubbles = (
        header | _value(db, "cursorDiskKV", f"bubbleId:{id}:{word_in(header.get('bubbleId'))}")
        for header in headers
    )
    for number, bubble in enumerate(bubbles if headers else objects_in(chat.get("conversation"))):
        at = bubble.get("createdAt") or at
        speaker = _SPEAKERS[bubble["type"]] if bubble.get("type") in (1, 2) else None
        if speaker and (text := said(speaker, word_in(bubble.get("text")))):
            yield Turn(speaker, text, at, name=f"{_FROM_EDITOR}{bubble.get('bubbleId') or number}")


def holds(db: Database) -> bool:
    return bool(columns(db, "cursorDiskKV"))


def listed(db: Database, source: Source) -> Iterator[Listed]:
    """A chat that also has an agent transcript is read from that."""
    workspaces = cache(partial(_workspaces, source.path.parent.parent))
    is_own = source.path in databases()
    transcribed = {path.stem for path in session_files()} if is_own else set()

    def load(id: str) -> Session:
        chat = _value(db, "cursorDiskKV", f"composerData:{id}")
        uri = object_in(object_in(chat.get("workspaceIdentifier")).get("uri"))
        folder = word_in(uri.get("fsPath")) or workspaces().get(id, "")
        return Session(
            Cursor.host,
            Context(id, folder, subagent=bool(chat.get("subagentInfo"))),
            _turns(db, id, chat),
            is_stray=lambda name: not name.startswith(_FROM_EDITOR),
        )

    def state(id: str, size: int) -> list[Any]:
        bubbles = f"SELECT count(*), total(octet_length(value)) {_UNDER_A_PREFIX}"
        return [*db.execute(bubbles, (f"bubbleId:{id}",)).get, size]

    for (key,) in db.execute(f"SELECT key {_UNDER_A_PREFIX}", ("composerData",)).fetchall():
        id, chat = str(key).partition(":")[2], _value(db, "cursorDiskKV", str(key))
        if chat and id not in transcribed:
            at = fields.number(chat.get("lastUpdatedAt") or chat.get("createdAt")) / 1000
            yield Listed(id, partial(state, id, len(str(chat))), at, partial(load, id))
