"""Calls to the library, made in threads so that keys never wait for the store or the model."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TYPE_CHECKING, Any, TypeVar

from vecmem.core.errors import VecmemError, from_os_error

if TYPE_CHECKING:
    from textual.dom import DOMNode

PAGE = 50  # items that a list fetches at first
Result = TypeVar("Result")


def attempt(work: Callable[[], Result]) -> Result | VecmemError:
    """A failure is something to show, and no reason to close the app."""
    try:
        return work()
    except VecmemError as error:
        return error
    except OSError as error:
        return from_os_error(error)
    except Exception as error:
        if os.environ.get("VECMEM_DEBUG"):
            raise
        hint = "this is a fault in vecmem; VECMEM_DEBUG=1 shows where"
        return VecmemError("internal", f"{type(error).__name__}: {error}", hint)


def started(work: Callable[[], Result]) -> Future[Result]:
    """Not in an executor, with which quitting would wait for a scan or a download."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    Thread(target=run, daemon=True).start()
    return future


async def in_thread(work: Callable[[], Result]) -> Result | VecmemError:
    return await asyncio.wrap_future(started(lambda: attempt(work)))


class Lane:
    """Runs one job at a time. Of those asked for meanwhile, only the last is run."""

    def __init__(self, owner: DOMNode) -> None:
        self._owner = owner
        self._next: tuple[Callable[[], Any], Callable[[Any], None]] | None = None
        self.is_busy = False

    @property
    def is_overtaken(self) -> bool:
        return self._next is not None

    def ask(self, work: Callable[[], Result], show: Callable[[Result | VecmemError], None]) -> None:
        self._next = work, show
        if not self.is_busy:
            self.is_busy = True
            self._owner.run_worker(self._drain)  # type: ignore[arg-type]

    async def _drain(self) -> None:
        try:
            while self._next:
                (work, show), self._next = self._next, None
                show(await in_thread(work))
        finally:
            self.is_busy = False
