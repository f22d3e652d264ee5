"""Codex's rollouts."""

from __future__ import annotations

from collections.abc import Iterator
from glob import escape
from pathlib import Path
from typing import Any, NamedTuple

from vecmem.core.repositories import normal_origin
from vecmem_adapters.machine import homes
from vecmem_adapters.readers.dialects.base import (
    Context,
    Dialect,
    Json,
    Origin,
    by_words,
    object_in,
    objects_in,
    word_in,
)
from vecmem_adapters.readers.reading import Source
from vecmem_adapters.readers.speech import ASSISTANT, USER, said
from vecmem_adapters.readers.turns import Turn

FOLDERS = ("sessions", "archived_sessions")
_OWN_LINES = ("session_meta", "response_item", "event_msg", "turn_context")
_SPEAKERS = {"user_message": USER, "UserMessage": USER}
_SPEAKERS |= {"agent_message": ASSISTANT, "AgentMessage": ASSISTANT}


def rollouts(thread: str = "", home: Path | None = None) -> Iterator[Path]:
    ending = f"-{thread}" if thread else ""
    for name in FOLDERS:
        for path in sorted(((home or homes.codex()) / name).rglob("rollout-*.jsonl*")):
            if path.name.endswith((f"{ending}.jsonl", f"{ending}.jsonl.zst")):
                yield path


class _Response(NamedTuple):
    speaker: str
    content: Any
    at: Any
    exchange: str


class Codex(Dialect):
    """Each message is there twice. Events have no boilerplate, so they are read where they exist."""

    host = "codex"

    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, source)
        self._responses: list[_Response] = []  # since the last event
        self._last: tuple[str, str, str] | None = None

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        kind = line.get("type")
        return (
            (kind in _OWN_LINES and "payload" in line)
            or "record_type" in line
            or line.keys() >= {"id", "timestamp", "instructions"}
            or (kind == "message" and "role" in line)
        )

    def _header(self, payload: Json) -> None:
        context = self.context
        context.thread = word_in(payload.get("id"))
        context.started = word_in(payload.get("timestamp"))
        git = object_in(payload.get("git"))
        context.branch = word_in(git.get("branch"))
        context.remote = normal_origin(word_in(git.get("repository_url"))) or ""  # no password
        context.parent = word_in(payload.get("forked_from_id"))
        context.subagent = "subagent" in object_in(payload.get("source"))

    def read(self, line: Json) -> Iterator[Turn | None]:
        context, kind = self.context, line.get("type")
        payload = object_in(line.get("payload")) or line  # the oldest form has no envelope
        if not context.thread and kind in ("session_meta", None):
            self._header(payload)
        if kind in ("session_meta", "turn_context"):
            context.folder = context.folder or word_in(payload.get("cwd"))
        if kind in ("event_msg", "turn_context"):
            context.exchange = word_in(payload.get("turn_id")) or context.exchange
        if kind == "event_msg":
            yield from self._event(line, payload)
        elif payload.get("type") == "message" and payload.get("role") in (USER, ASSISTANT):
            self._hold(line, payload)

    def _hold(self, line: Json, payload: Json) -> None:
        context, speaker, content = self.context, payload["role"], payload.get("content")
        if object_in(line.get("metadata")).get("compaction_output"):
            return
        for block in objects_in(content) if speaker == USER and not context.folder else ():
            if (text := word_in(block.get("text"))).startswith("<environment_context>"):
                context.folder = text.partition("<cwd>")[2].partition("</cwd>")[0]
        if not (self._last and self._last[:2] == (speaker, said(speaker, content))):
            self._responses.append(
                _Response(speaker, content, line.get("timestamp"), context.exchange)
            )

    def _spoken(self, responses: list[_Response]) -> Iterator[Turn]:
        for speaker, content, at, exchange in responses:
            if turn := self._turn(speaker, content, at):
                yield turn._replace(exchange=exchange)

    def _without_events(self) -> list[list[_Response]]:
        """Each held prompt that got a reply, with its replies. Other user text is the host's."""
        exchanges: list[list[_Response]] = []
        for response in self._responses:
            if response.speaker == ASSISTANT and exchanges:
                exchanges[-1].append(response)
            elif response.speaker == USER and said(USER, response.content)[:1] not in ("", "<"):
                exchanges.append([response])
        return [exchange for exchange in exchanges if len(exchange) > 1]

    def _event(self, line: Json, payload: Json) -> Iterator[Turn | None]:
        is_item = payload.get("type") == "item_completed"
        item = object_in(payload.get("item")) if is_item else payload
        kind = word_in(item.get("type"))
        if not (speaker := _SPEAKERS.get(kind)):
            return
        content = item.get("message") or item.get("content")
        text, missed = said(speaker, content), self._without_events()
        if missed and any(said(each.speaker, each.content) == text for each in missed[-1][1:]):
            missed.pop()  # this is its event
        for exchange in missed:
            yield from self._spoken(exchange)
        self.context.has_events = True
        self._responses.clear()
        turn = self._turn(speaker, content, line.get("timestamp"))
        last, self._last = self._last, turn and (speaker, turn.text, kind)
        if last and self._last and last[:2] == self._last[:2] and last[2] != kind:
            self._last = None  # versions between the two dialects write both
        else:
            yield turn

    def finish(self) -> Iterator[Turn]:
        context = self.context
        answered = any(response.speaker == ASSISTANT for response in self._responses)
        if context.has_events:
            for exchange in self._without_events():
                yield from self._spoken(exchange)
        # Otherwise it is the first prompt of a live rollout, whose event is about to follow.
        elif answered or context.messages or not context.exchange:
            yield from self._spoken(self._responses)

    def _parents(self) -> Iterator[Path]:
        path, parent = self.source.path, self.context.parent
        yield from sorted(path.parent.glob(f"*{escape(parent.replace('/', '_'))}.jsonl*"))
        copied = next((folder.parent for folder in path.parents if folder.name in FOLDERS), None)
        for home in dict.fromkeys((copied or homes.codex(), homes.codex())):
            yield from rollouts(parent, home)

    def origin(self, first: Turn) -> Origin | None:
        """A fork replays its parent's lines under new times, but with their turn ids."""
        return (
            Origin(by_words, lambda: self.whole(self._parents())) if self.context.parent else None
        )
