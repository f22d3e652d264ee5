"""Gemini CLI's sessions, which are logs to replay, and its list of prompts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from glob import escape
from pathlib import Path
from typing import Any

from vecmem.formats.items import Item
from vecmem_adapters.machine import homes
from vecmem_adapters.readers.dialects.base import (
    Context,
    Dialect,
    Json,
    Session,
    object_in,
    objects_in,
    parsed,
    word_in,
)
from vecmem_adapters.readers.json_lines import Cursor
from vecmem_adapters.readers.reading import Source
from vecmem_adapters.readers.speech import ASSISTANT, USER, said
from vecmem_adapters.readers.turns import UNNAMED, Turn

_SPEAKERS = {"user": USER, "gemini": ASSISTANT}
_FILES, _END_OF_FILES = "--- Content from referenced files ---", "--- End of content ---"
_COMMAND = r"[/?][\w:-]*(?:\s|$)"  # but not a path, such as /usr/bin
_SNAPSHOT = "<state_snapshot>"
_HOSTS_WORDS = ("Got it. Thanks for the additional context!", "System: Please continue.")


def _chats(project: Path, thread: str) -> list[Path]:
    return sorted(project.glob(f"chats/session-*{escape(thread[:8])}.json*"))


def session_files(thread: str = "") -> list[Path]:
    projects = sorted(homes.gemini().glob("tmp/*/"))
    return [path for project in projects for path in _chats(project, thread)]


def prompt_lists() -> list[Path]:
    return sorted(homes.gemini().glob("tmp/*/logs.json"))


def _folder(project: Path) -> str:
    """A session does not hold its working folder. Older releases name `project` by its hash."""
    from hashlib import sha256

    if root := homes.peek(project / ".project_root", str.strip):
        return str(root)
    listed = object_in(homes.peek(project.parent.parent / "projects.json", parsed)).get("projects")
    for folder, name in (object_in(listed) | {str(Path.cwd()): None}).items():
        if project.name in (name, sha256(folder.encode(errors="replace")).hexdigest()):
            return folder
    return ""


def text_parts(content: Any) -> list[str]:
    """Of a string, a part or a list of either, as the Gemini API has them."""
    return [
        word_in(part) or word_in(object_in(part).get("text"))
        for part in (content if isinstance(content, list) else [content])
        if not object_in(part).get("thought")
    ]


def typed(content: Any) -> list[str]:
    """Without the files that an @ drew in."""
    before, found, rest = "\0".join(text_parts(content)).partition(_FILES)
    after = rest.rpartition(_END_OF_FILES)[2] if found and _END_OF_FILES in rest else ""
    return f"{before}\0{after}".split("\0")


def prompt(text: str) -> str:
    """What was typed, of a prompt that a hook is given as one string."""
    return "\n\n".join(typed(text))


def _words(message: Json) -> str:
    speaker = _SPEAKERS.get(word_in(message.get("type")))
    if speaker == USER:
        text = said(USER, typed(message.get("displayContent") or message.get("content")))
        text = "" if re.match(_COMMAND, text) else text
    else:
        text = said(speaker, "".join(text_parts(message.get("content")))) if speaker else ""
    return "" if text in _HOSTS_WORDS or text.startswith(_SNAPSHOT) else text


class Gemini(Dialect):
    """What a rewind took back is left out. What only a compression dropped was said, and is kept."""

    host = "gemini"
    appends = False

    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, source)
        self._said: dict[str, Turn] = {}  # by id, in order, and with those that hold no words
        self._since_snapshot: list[str] | None = None
        self._copies: set[str] = set()

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        return line.keys() >= {"sessionId", "projectHash"} or (
            line.get("type") == "gemini" and line.keys() >= {"id", "content"}
        )

    def _message(self, message: Json) -> None:
        id = str(message.get("id"))
        if id not in self._said:
            if _SNAPSHOT in "".join(text_parts(message.get("content"))):
                self._since_snapshot = []
            if self._since_snapshot is not None:
                self._since_snapshot.append(id)
        at = self._said[id].at if id in self._said else message.get("timestamp")
        speaker = _SPEAKERS.get(word_in(message.get("type")), "")
        self._said[id] = Turn(speaker, _words(message), at or self.context.started, name=id)

    def _rewind(self, id: Any) -> None:
        ids = list(self._said)
        for undone in ids[ids.index(id) if id in ids else 0 :]:
            del self._said[undone]

    def _compressed(self, dropped: set[str], written: list[str]) -> None:
        """A compression writes the latest messages again, under new ids."""
        before = {self._said[id][:2] for id in dropped & self._said.keys()}
        self._copies |= {id for id in written if id in self._said and self._said[id][:2] in before}
        self._since_snapshot = None

    def _patch(self, patch: Json) -> None:
        """A prompt is patched into the form that the model saw, which is not what was typed."""
        for update in (patch, *objects_in(patch.get("updates"))):
            turn = self._said.get(word_in(update.get("id")))
            if turn and turn.speaker == ASSISTANT and (text := _words(update | {"type": "gemini"})):
                self._said[turn.name] = turn._replace(text=text)
        if isinstance(removed := patch.get("removeIds"), list):
            self._compressed(set(map(str, removed)), self._since_snapshot or [])

    def _replace_all(self, messages: list[Json]) -> None:
        ids, known = [str(message.get("id")) for message in messages], set(self._said)
        for message in messages:
            self._message(message)
        self._compressed(known - set(ids), [id for id in ids if id not in known])

    def read(self, line: Json) -> Iterator[Turn]:
        context = self.context
        if "$rewindTo" in line:
            self._rewind(line["$rewindTo"])
        elif "$patch" in line:
            self._patch(object_in(line["$patch"]))
        elif "id" in line:
            self._message(line)
        else:
            header = object_in(line.get("$set")) or line
            context.thread = context.thread or word_in(header.get("sessionId"))
            context.started = context.started or word_in(header.get("startTime"))
            context.subagent |= header.get("kind") == "subagent"
            if "messages" in header:
                self._replace_all(objects_in(header["messages"]))
        return iter(())

    def finish(self) -> Iterator[Turn]:
        chats = self.source.path.parent
        self.context.subagent |= chats.parent.name == "chats"
        self.context.folder = _folder(chats.parent) if chats.name == "chats" else ""
        return (turn for id, turn in self._said.items() if turn.text and id not in self._copies)


class GeminiPrompts(Dialect):
    """`logs.json` outlives the sessions whose prompts it lists, and is read for those that are gone."""

    host = "gemini"
    appends = False
    empty = "it lists only commands, or prompts whose sessions are in the folder chats"

    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, source)
        self._threads: dict[str, list[Turn]] = {}

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        return line.keys() >= {"sessionId", "messageId", "message"}

    def read(self, line: Json) -> Iterator[Turn]:
        if text := _words({"type": line.get("type"), "content": line.get("message")}):
            # Named as a hook's turns are, so that the session itself would find them by their words.
            name = f"{UNNAMED}prompt-{line.get('messageId')}"
            turn = Turn(USER, text, line.get("timestamp"), name=name)
            self._threads.setdefault(word_in(line.get("sessionId")), []).append(turn)
        return iter(())

    def sessions(self, cursor: Cursor) -> Iterator[Session]:
        problems = [each for each in self._turns(cursor) if isinstance(each, Item)]
        yield Session(self.host, self.context, problems)
        project = self.source.path.parent
        folder = _folder(project)
        for thread, turns in self._threads.items():
            if thread and not _chats(project, thread):
                yield Session(self.host, Context(thread, folder), turns, is_stray=lambda name: True)
