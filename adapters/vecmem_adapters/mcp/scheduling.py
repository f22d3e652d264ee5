"""Run calls in the order they came, but let a read pass a write that is held up."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from vecmem.core.errors import VecmemError
from vecmem.core.locks import ON_WAIT

_LOCKED_OUT_SECONDS = 0.25  # longer than another process's ordinary write
_LONGEST_WRITE_SECONDS = 5  # as when it embeds a long text


@dataclass(eq=False)
class Call:
    """`work` gives the answer, and `done` is given that, or None if the call was cancelled."""

    id: object
    work: Callable[[], object]
    done: Callable[[object], None]
    only_reads: bool = False
    cancelled: bool = False
    passable_at: float | None = None  # None until it has begun


class Schedule:
    """At most one write and one read run at once, off the thread that takes requests."""

    def __init__(self) -> None:
        self._calls: list[Call] = []
        self._changed = threading.Condition()
        self._threads: dict[bool, threading.Thread] = {}

    def add(self, call: Call) -> None:
        with self._changed:
            self._calls.append(call)
            if call.only_reads not in self._threads:
                thread = threading.Thread(target=self._serve, args=[call.only_reads], daemon=True)
                self._threads[call.only_reads] = thread
                thread.start()
            self._changed.notify_all()

    def cancel(self, id: object) -> None:
        """One that has not begun never will. One that waits for a lock gives up."""
        with self._changed:
            named = [call for call in self._calls if (type(call.id), call.id) == (type(id), id)]
            queued = [call for call in named if call.passable_at is None]
            for call in named:
                call.cancelled = True
            self._calls = [call for call in self._calls if call not in queued]
            self._changed.notify_all()
        for call in queued:
            call.done(None)

    def finish(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._calls, seconds)
            self._threads.clear()
            self._changed.notify_all()

    def _next(self, only_reads: bool) -> Call | None:
        """Waits for a call of one sort that may begin. None once the schedule has finished."""
        with self._changed:
            while only_reads in self._threads:
                call = next((each for each in self._calls if each.only_reads == only_reads), None)
                ahead = self._calls[0].passable_at if call and only_reads else None
                delay = None if ahead is None else ahead - time.monotonic()
                if call and (call is self._calls[0] or (delay is not None and delay <= 0)):
                    call.passable_at = time.monotonic() + _LONGEST_WRITE_SECONDS
                    self._changed.notify_all()
                    return call
                self._changed.wait(delay)
        return None

    def _run(self, call: Call) -> None:
        def on_wait(waited: float) -> None:
            if call.cancelled:
                raise VecmemError("busy", "the call was cancelled while it waited for the store")
            if waited > _LOCKED_OUT_SECONDS and call.passable_at:
                with self._changed:
                    call.passable_at = 0
                    self._changed.notify_all()

        ON_WAIT.set(on_wait)
        answer = call.work()
        call.done(None if call.cancelled else answer)

    def _serve(self, only_reads: bool) -> None:
        while call := self._next(only_reads):
            try:
                self._run(call)
            finally:
                with self._changed:
                    self._calls.remove(call)
                    self._changed.notify_all()
