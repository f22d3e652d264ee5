"""The lines of Claude Code, Codex and OpenClaw transcripts, and which of them hold speech."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from vecmem.core.repositories import normal_origin
from vecmem_adapters.readers.speech import ASSISTANT, USER, said
from vecmem_adapters.readers.turns import Turn

Json = dict[str, Any]


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _word(value: Any) -> str:
    return value if isinstance(value, str) else ""


@dataclass
class Context:
    """What earlier lines have established. It is bookmarked, so it holds nothing that was said."""

    thread: str = ""
    folder: str = ""
    remote: str = ""  # these two tell whose worktree the folder was, once it is gone
    branch: str = ""
    exchange: str = ""
    started: str = ""
    messages: int = 0
    has_events: bool = False
    subagent: bool = False


class Dialect:
    """Reads one transcript, a line at a time."""

    host = ""

    def __init__(self, context: Context) -> None:
        self.context = context

    def read(self, line: Json) -> Turn | None:
        raise NotImplementedError

    def finish(self) -> Iterator[Turn]:
        """Turns that could not be judged before the end."""
        return iter(())

    def _turn(self, speaker: str, content: Any, line: Json, name: Any = None) -> Turn | None:
        context = self.context
        context.messages += 1
        text, at = said(speaker, content), line.get("timestamp") or context.started
        name = _word(name) or str(context.messages)
        return Turn(speaker, text, at, context.exchange, name) if text else None


class Claude(Dialect):
    host = "claude-code"
    _FLAGS = ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._seen: set[str] = set()

    def read(self, line: Json) -> Turn | None:
        context, kind, message = self.context, line.get("type"), _object(line.get("message"))
        context.thread = context.thread or _word(line.get("sessionId"))
        context.folder = context.folder or _word(line.get("cwd"))
        context.branch = context.branch or _word(line.get("gitBranch"))
        if kind == USER and not line.get("isSidechain"):
            context.exchange = _word(line.get("promptId")) or context.exchange
        if any(map(line.get, self._FLAGS)) or message.get("model") == "<synthetic>":
            return None
        if kind == "attachment":  # a prompt typed during a turn has no line of its own
            line = line | _object(line.get("attachment"))
            if line["type"] != "queued_command" or line.get("commandMode", "prompt") != "prompt":
                return None
            kind, message = USER, {"content": line.get("prompt")}
        elif kind not in (USER, ASSISTANT):
            return None
        origin = _object(line.get("origin")).get("kind", "human")
        if kind == USER and (line.get("promptSource") == "system" or origin != "human"):
            return None
        turn = self._turn(kind, message.get("content"), line, line.get("uuid"))
        if turn is None or turn.name in self._seen:
            return None
        self._seen.add(turn.name)
        return turn


class Codex(Dialect):
    """Each message is there twice. Events have no boilerplate, so they are read where they exist."""

    host = "codex"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._responses: list[tuple[str, Json, Json]] = []
        self._last: tuple[str, str, str] | None = None

    def read(self, line: Json) -> Turn | None:
        context, kind = self.context, line.get("type")
        payload = _object(line.get("payload")) or line  # the oldest form has no envelope
        if not context.thread and kind in ("session_meta", None):
            context.thread = _word(payload.get("id"))
            context.started = _word(payload.get("timestamp"))
            git = _object(payload.get("git"))
            context.branch = _word(git.get("branch"))
            context.remote = normal_origin(_word(git.get("repository_url"))) or ""  # no password
            context.subagent = "subagent" in _object(payload.get("source"))
        if kind in ("session_meta", "turn_context"):
            context.folder = context.folder or _word(payload.get("cwd"))
        if kind in ("event_msg", "turn_context"):
            context.exchange = _word(payload.get("turn_id")) or context.exchange
        if kind == "event_msg":
            return self._event(line, payload)
        if payload.get("type") == "message" and payload.get("role") in (USER, ASSISTANT):
            self._hold(line, payload)
        return None

    def _hold(self, line: Json, payload: Json) -> None:
        if self.context.has_events or _object(line.get("metadata")).get("compaction_output"):
            return
        if not self.context.folder and payload["role"] == USER:
            blocks = payload.get("content")
            for block in blocks if isinstance(blocks, list) else ():
                if (text := _word(_object(block).get("text"))).startswith("<environment_context>"):
                    self.context.folder = text.partition("<cwd>")[2].partition("</cwd>")[0]
        self._responses.append((self.context.exchange, line, payload))

    def _event(self, line: Json, payload: Json) -> Turn | None:
        item = _object(payload.get("item")) if payload.get("type") == "item_completed" else payload
        kind = _word(item.get("type"))
        if kind in ("user_message", "UserMessage"):
            speaker = USER
        elif kind in ("agent_message", "AgentMessage"):
            speaker = ASSISTANT
        else:
            return None
        self.context.has_events = True
        self._responses.clear()
        turn = self._turn(speaker, item.get("message") or item.get("content"), line)
        last, self._last = self._last, turn and (speaker, turn.text, kind)
        if last and self._last and last[:2] == self._last[:2] and last[2] != kind:
            self._last = None  # versions between the two dialects write both
            return None
        return turn

    def finish(self) -> Iterator[Turn]:
        answered = any(payload["role"] == ASSISTANT for _, _, payload in self._responses)
        if self.context.exchange and not (answered or self.context.messages):
            return  # the first prompt of a live rollout, whose event is about to follow
        for exchange, line, payload in self._responses:
            if turn := self._turn(payload["role"], payload.get("content"), line):
                yield turn._replace(exchange=exchange)


class OpenClaw(Dialect):
    host = "openclaw"

    def read(self, line: Json) -> Turn | None:
        message = _object(line.get("message"))
        if line.get("type") == "session" and not self.context.thread:
            self.context.thread, self.context.folder = _word(line.get("id")), _word(line.get("cwd"))
        if line.get("type") != "message" or message.get("role") not in (USER, ASSISTANT):
            return None
        return self._turn(message["role"], message.get("content"), line, line.get("id"))


_CODEX_LINES = ("session_meta", "response_item", "event_msg", "turn_context")
_CLAUDE_LINES = ("file-history-snapshot", "queue-operation", "progress", "summary")


def dialect_of(line: Any) -> type[Dialect] | None:
    """The host that wrote a line, if the line shows it."""
    if not isinstance(line, dict) or "text" in line:
        return None
    kind = line.get("type")
    if (kind in _CODEX_LINES and "payload" in line) or "record_type" in line:
        return Codex
    if line.keys() >= {"id", "timestamp", "instructions"} or (kind == "message" and "role" in line):
        return Codex
    if kind == "session" or (kind == "message" and "message" in line):
        return OpenClaw
    if kind in _CLAUDE_LINES or (kind and "sessionId" in line):
        return Claude
    return Claude if kind in (USER, ASSISTANT) and "message" in line else None
