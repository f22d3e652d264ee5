"""Conversation turns as records, each stored once whichever way it arrives.

A turn's source key is `SCOPE/TURN/NAME`: the conversation, the host's id for the exchange where
it has one, and the message. A hook's payload does not name the message, so a turn stored from one
gets a made-up name, and the transcript later finds it by its exchange, speaker and words. No key
is made from the words, because the store keeps no unkeyed hash of text.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from vecmem.core import fields
from vecmem.core.errors import VecmemError
from vecmem.core.records import Kind, ProjectChoice
from vecmem.formats.items import Item, to_item
from vecmem.text.sameness import comparable
from vecmem_adapters.readers.reading import Reading
from vecmem_adapters.readers.speech import parts

if TYPE_CHECKING:
    from vecmem import Memory

UNNAMED = "hook-"
UUID_LENGTH = 36


class Turn(NamedTuple):
    """One message. `name` is unique within its conversation."""

    speaker: str
    text: str
    at: Any = None
    exchange: str = ""
    name: str = ""
    line: int | None = None


def _split(key: str) -> tuple[str, str]:
    exchange, name = ["", "", *key.split("/")][-2:]
    return exchange, name


def key_parts(memory: Memory) -> tuple[str, str]:
    """The exchange and the name in a stored turn's key."""
    return _split(memory.source_key or "")


def _label(id: str) -> str:
    return id.replace("/", "_")[:200]


def _same_exchange(memory: Memory, turn: Turn) -> bool:
    stored = key_parts(memory)[0]
    return not (stored and turn.exchange) or stored == _label(turn.exchange)


def is_unnamed(name: str) -> bool:
    return name.startswith(UNNAMED)


def time_of(at: Any) -> datetime | None:
    """A damaged time is no reason to lose what was said."""
    with suppress(VecmemError):
        return fields.time("created_at", at)
    return None


class Conversation:
    """Makes the records of one thread.

    `position` and `matched` carry on from an earlier reading of the same source. `is_stray` tells
    the names of stored turns that the source will not come up with by itself.
    """

    def __init__(
        self,
        reading: Reading,
        host: str,
        thread: str,
        project: ProjectChoice,
        source: str,
        *,
        position: int = 0,
        matched: list[str] | None = None,
        is_stray: Callable[[str], bool] = is_unnamed,
    ) -> None:
        self.host, self.thread, self.project, self.source = host, thread[:400], project, source
        self.position, self.matched = position, matched or []
        # With those made P0, which would otherwise be stored again, in plain.
        self._stored = reading.stored(project, thread=self.thread, private=True)
        # By exchange and name: a release that took pi's files for OpenClaw's gave another scope.
        self._keys = {key_parts(memory): memory.source_key for memory in self._stored}
        self._strays: dict[tuple[str | None, str], list[Memory]] = {}
        for memory in self._stored:
            if is_stray(key_parts(memory)[1]) and memory.id not in self.matched:
                words = memory.speaker, comparable(memory.text)
                self._strays.setdefault(words, []).append(memory)

    def _key(self, turn: Turn, part: int) -> str:
        # A forked Claude Code session repeats its parent's lines, which their UUIDs give away.
        forkable = self.host == "claude-code" and len(turn.name) == UUID_LENGTH
        scope = self.host if forkable else f"{self.host}:{self.thread}"
        key = f"{scope}/{_label(turn.exchange)}/{_label(turn.name)}"
        return f"{key}#{part + 1}" if part else key

    def _item(self, turn: Turn, text: str, key: str | None, position: int | None) -> Item:
        record = {
            "text": text,
            "kind": Kind.EPISODIC,
            "project": self.project,
            "thread": self.thread,
            "position": position,
            "speaker": turn.speaker,
            "created_at": time_of(turn.at),
            "source": self.host,
            "source_key": key,
        }
        return to_item(record, self.source, turn.line)

    def _claim(self, turn: Turn, text: str) -> Memory | None:
        alike = self._strays.get((turn.speaker, comparable(text)), []) if self._strays else []
        stray = next((memory for memory in alike if _same_exchange(memory, turn)), None)
        if stray:
            alike.remove(stray)
            self.matched.append(stray.id)
        return stray

    def from_transcript(self, turn: Turn) -> Iterator[Item]:
        for part, text in enumerate(parts(turn.text)):
            key = self._key(turn, part)
            known = self._keys.get(_split(key))
            stray = None if known else self._claim(turn, text)
            if stray is None:
                yield self._item(turn, text, known or key, self.position)
            elif stray.position != self.position:  # it was stored ahead of what came before it
                yield self._item(turn, text, stray.source_key, self.position)
            self.position += 1

    def _has(self, turn: Turn) -> bool:
        """A payload joins the blocks of a reply, which a transcript keeps apart."""
        wanted, joined = comparable(turn.text), ""
        for memory in self._stored:
            if memory.speaker == turn.speaker and _same_exchange(memory, turn):
                words = comparable(memory.text)
                joined = joined + words if wanted.startswith(joined + words) else words
                if wanted in (joined, words):
                    return True
        return False

    def from_payload(self, turn: Turn) -> Iterator[Item]:
        if not self._has(turn):
            named = turn._replace(name=UNNAMED + os.urandom(6).hex())
            for part, text in enumerate(parts(turn.text)):
                yield self._item(turn, text, self._key(named, part), None)
