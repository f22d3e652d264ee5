"""A call on another thread. Importing concurrent.futures would cost more than one call saves."""

from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_LINGER_SECONDS = 2  # starting a thread costs a fifth of what a short embedding does
_idle: list[SimpleQueue[Errand[Any]]] = []
_under_way: set[Errand[Any]] = set()


def _work(inbox: SimpleQueue[Errand[Any]]) -> None:
    while True:
        try:
            inbox.get(timeout=_LINGER_SECONDS).run(inbox)
        except Empty:
            try:
                _idle.remove(inbox)
                return
            except ValueError:  # it has just been taken
                continue


class Errand(Generic[T]):
    """It starts at once. It is only worth it for a call that lets go of the interpreter's lock."""

    def __init__(self, call: Callable[..., T], *arguments: Any) -> None:
        self._call, self._arguments = call, arguments
        self._error: BaseException | None = None
        self._begun, self._done = threading.Event(), threading.Event()
        try:
            inbox = _idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=_work, args=[inbox], daemon=True).start()
        _under_way.add(self)
        inbox.put(self)
        self._begun.wait()  # or this thread would keep the lock, and the call would start late

    def run(self, inbox: SimpleQueue[Errand[Any]]) -> None:
        self._begun.set()
        try:
            self._value = self._call(*self._arguments)
        except BaseException as error:
            self._error = error
        _under_way.discard(self)
        _idle.append(inbox)
        self._done.set()

    def wait(self) -> None:
        self._done.wait()

    def result(self) -> T:
        """Waits for the call, and gives or raises what it did."""
        self.wait()
        if self._error:
            raise self._error
        return self._value


@atexit.register
def _finish() -> None:
    """A thread that is still in the runtime's code when Python ends would crash the process."""
    for errand in list(_under_way):
        errand.wait()


def _forget_threads() -> None:
    _idle.clear()
    _under_way.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
