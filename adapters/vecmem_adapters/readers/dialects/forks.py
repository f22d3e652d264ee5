"""A fork begins with copies of its parent's turns, which are stored once, in the parent."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from vecmem.core.records import ProjectChoice
from vecmem_adapters.readers.dialects.base import Origin, Session
from vecmem_adapters.readers.reading import Reading
from vecmem_adapters.readers.speech import parts
from vecmem_adapters.readers.turns import Turn, key_parts, time_of

if TYPE_CHECKING:
    from vecmem import Memory

_AT_ONCE = timedelta(milliseconds=1)


class Inheritance:
    """Tells a fork's copied turns from its own, from the first turn until one is its own.

    The store is asked first, so that a turn is never taken from the thread that has it, and a
    parent whose file is gone still counts.
    """

    def __init__(
        self, reading: Reading, project: ProjectChoice, fork: Session, origin: Origin
    ) -> None:
        self._reading, self._project, self._fork, self._origin = reading, project, fork, origin
        self._holders: dict[Hashable, str | None] = {}
        self._needed = 0
        if fork.context.parent:
            self._learn(reading.stored(project, thread=fork.context.parent[:400], private=True))

    def _learn(self, memories: Iterable[Memory]) -> None:
        for memory in memories:
            if memory.thread is not None:
                exchange, name = key_parts(memory)
                turn = Turn(memory.speaker or "", memory.text, memory.created_at, exchange, name)
                self._holders.setdefault(self._origin.mark(turn), memory.thread)

    def _mark(self, turn: Turn) -> Hashable:
        return self._origin.mark(turn._replace(text=parts(turn.text)[0]))

    @cached_property
    def _parent(self) -> Session | None:
        parent = self._origin.parent()
        if parent is None or parent.context.thread == self._fork.context.thread:
            return None
        return replace(parent, turns=[turn for turn in parent.turns if isinstance(turn, Turn)])

    @cached_property
    def _places(self) -> dict[Hashable, list[int]]:
        places: dict[Hashable, list[int]] = {}
        for number, turn in enumerate(self._parent.turns if self._parent else ()):
            if isinstance(turn, Turn):
                places.setdefault(self._mark(turn), []).append(number)
        return places

    def takes(self, turn: Turn) -> bool:
        mark = self._mark(turn)
        if mark not in self._holders and (at := time_of(turn.at)):
            moment = {"since": at - _AT_ONCE, "until": at + _AT_ONCE}
            self._learn(self._reading.stored(self._project, private=True, **moment))
        if mark in self._holders:
            return self._holders[mark] != self._fork.context.thread
        place = next((n for n in self._places.get(mark, ()) if n >= self._needed), None)
        if place is not None:
            self._needed = place + 1
        return place is not None

    def missing(self) -> Session | None:
        """The parent, up to the last copied turn that the store lacks."""
        if not (self._needed and self._parent):
            return None
        return replace(self._parent, turns=list(self._parent.turns)[: self._needed])
