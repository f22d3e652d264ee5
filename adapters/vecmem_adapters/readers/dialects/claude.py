"""Claude Code's transcripts."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from vecmem.core.errors import VecmemError
from vecmem.formats.aliases import OTHER_NAMES
from vecmem_adapters.readers.dialects.base import (
    Context,
    Dialect,
    Json,
    Origin,
    Session,
    by_name,
    object_in,
    objects_in,
    word_in,
)
from vecmem_adapters.readers.json_lines import Cursor, values
from vecmem_adapters.readers.reading import Source
from vecmem_adapters.readers.speech import ASSISTANT, USER, said
from vecmem_adapters.readers.turns import UUID_LENGTH, Turn

_OWN_LINES = ("file-history-snapshot", "queue-operation", "progress", "summary")
_FLAGS = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage")
_REFUSALS = ("The user doesn't want to proceed", "Permission for this tool use was denied")
_FEEDBACK = ("the user said:", "following reason for the rejection:")
_AFTER_FEEDBACK = "\n\nNote: The user's next message"
_LINES_BEFORE_A_TURN = 200


def _feedback(line: Json) -> list[str]:
    """What the person typed when they refused a tool, or answered the agent's questions."""
    found = []
    for block in objects_in(object_in(line.get("message")).get("content")):
        content = block.get("content")
        text = word_in(content) or "".join(word_in(b.get("text")) for b in objects_in(content))
        if block.get("is_error") and text.startswith(_REFUSALS):
            typed = next((text.partition(lead)[2] for lead in _FEEDBACK if lead in text), "")
            found.append(typed.partition(_AFTER_FEEDBACK)[0])
    result = object_in(line.get("toolUseResult"))
    answers = object_in(result.get("answers")) if "questions" in result else {}
    return found + [f"{question} {word_in(answer)}" for question, answer in answers.items()]


class Claude(Dialect):
    host = "claude-code"

    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, source)
        self._seen: set[str] = set()
        self._queued: list[Turn] = []
        self._absorbed: list[Turn] = []
        self._copies = 0
        self._opened = ""

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        kind = line.get("type")
        if kind in (USER, ASSISTANT):
            return isinstance(line.get("message"), dict)
        # Each release adds kinds of line, and other programs' records have sessions too.
        is_a_record = kind != "system" and not line.keys().isdisjoint(OTHER_NAMES["text"])
        return kind in _OWN_LINES or bool(kind and "sessionId" in line and not is_a_record)

    @property
    def is_settled(self) -> bool:
        return not (self._queued or self._absorbed)

    def _queue(self, line: Json) -> None:
        """In older releases the queue is the only record of a prompt typed during a turn."""
        operation, at = line.get("operation"), line.get("timestamp")
        text = said(USER, line.get("content"))
        if operation == "enqueue":
            self._queued.append(Turn(USER, text, at, self.context.exchange, f"queued-{at}"))
        elif operation == "popAll":
            self._queued.clear()
        elif self._queued:
            turn = next((each for each in self._queued if each.text == text), self._queued[0])
            self._queued.remove(turn)
            if operation == "remove" and turn.text and "reason" not in line:
                self._absorbed.append(turn)

    def _note(self, line: Json) -> None:
        context = self.context
        context.thread = context.thread or word_in(line.get("sessionId"))
        context.folder = context.folder or word_in(line.get("cwd"))
        context.branch = context.branch or word_in(line.get("gitBranch"))
        if line.get("type") == USER and not line.get("isSidechain"):
            context.exchange = word_in(line.get("promptId")) or context.exchange
        self._opened = self._opened or word_in(line.get("timestamp"))
        asked_in = line.get("requestSessionId") or object_in(line.get("forkedFrom")).get(
            "sessionId"
        )
        self._copies += asked_in not in (None, context.thread)

    def _spoken(self, line: Json) -> Turn | None:
        kind, message = line.get("type"), object_in(line.get("message"))
        if any(map(line.get, _FLAGS)) or message.get("model") == "<synthetic>":
            return None
        if kind == "attachment":  # a prompt typed during a turn has no line of its own
            line = line | object_in(line.get("attachment"))
            if line["type"] != "queued_command" or line.get("commandMode", "prompt") != "prompt":
                return None
            kind, message = USER, {"content": line.get("prompt")}
        elif kind not in (USER, ASSISTANT):
            return None
        origin = object_in(line.get("origin")).get("kind", "human")
        if kind == USER and (line.get("promptSource") == "system" or origin != "human"):
            return None
        content = message.get("content")
        if kind == USER and isinstance(content, list):
            content = [*_feedback(line), *content]
        turn = self._turn(kind, content, line.get("timestamp"), line.get("uuid"))
        if turn is None or turn.name in self._seen:
            return None
        self._seen.add(turn.name)
        return turn

    def read(self, line: Json) -> Iterator[Turn]:
        self._note(line)
        if line.get("type") == "queue-operation":
            self._queue(line)
        elif line.get("type") == ASSISTANT:
            yield from self._absorbed
            self._absorbed = []
        elif line.get("type") == "attachment":
            typed = said(USER, object_in(line.get("attachment")).get("prompt"))
            self._absorbed = [each for each in self._absorbed if each.text != typed]
        if turn := self._spoken(line):
            self._absorbed = [each for each in self._absorbed if each.text != turn.text]
            yield turn

    def origin(self, first: Turn) -> Origin | None:
        if len(first.name) != UUID_LENGTH:
            return None
        return Origin(by_name, lambda: _parent(self.source, first.name))

    def age(self, turns: list[Turn], shared: int) -> tuple[int, str, str]:
        """Of two transcripts that begin with so many turns in common, the lesser is the parent.

        Newer releases mark the replies that they copy. Otherwise the file that was opened first is
        taken, or else the one that went on first.
        """
        return self._copies, self._opened, str(turns[shared].at) if shared < len(turns) else ""


def _first_name(path: Path) -> str:
    reader = Claude.of(path)
    with suppress(OSError, VecmemError), closing(values(reader.source, Cursor())) as lines:
        for _, line in islice(lines, _LINES_BEFORE_A_TURN):
            for turn in reader.read(object_in(line)):
                return turn.name
    return ""


@lru_cache(maxsize=4)
def _families(folder: Path, changed: int) -> dict[str, list[Path]]:
    """A folder's transcripts by their first turn, which a fork shares with its parent."""
    families: dict[str, list[Path]] = {}
    for path in sorted(filter(os.path.isfile, folder.glob("*.jsonl"))):
        families.setdefault(_first_name(path), []).append(path)
    return families


def _read(path: Path) -> tuple[Claude, Session, list[Turn]]:
    reader = Claude.of(path)
    session = next(reader.sessions(Cursor()))
    session.turns = turns = [turn for turn in session.turns if isinstance(turn, Turn)]
    return reader, session, turns


def _parent(source: Source, first: str) -> Session | None:
    """A fork does not name its parent, which is the older neighbour that shares most with it."""
    best, most, folder = None, 0, source.path.parent
    with suppress(OSError, VecmemError):
        family = [] if source.content else _families(folder, folder.stat().st_mtime_ns).get(first)
        if not family or family == [source.path]:
            return None
        own, _, own_turns = _read(source.path)
        own_turns = [turn for turn in own_turns if len(turn.name) == UUID_LENGTH]
        names = {turn.name for turn in own_turns}
        for other, session, turns in map(_read, family):
            turns = [turn for turn in turns if len(turn.name) == UUID_LENGTH]
            shared = sum(turn.name in names for turn in turns)
            is_older = other.age(turns, shared) < own.age(own_turns, shared)
            if is_older and shared > most and other.context.thread != own.context.thread:
                best, most = session, shared
    return best
