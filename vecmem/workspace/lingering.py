"""Connections that stay open for a short while after use, in case they are wanted again."""

from __future__ import annotations

import threading
from collections.abc import Hashable
from typing import Any, Protocol

SECONDS = 30


class Closable(Protocol):
    def close(self) -> None: ...


class Lingering:
    """Each is taken out while it is in use, so no two threads have the same one."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Closable, threading.Timer]] = {}
        self._lock = threading.Lock()

    def take(self, key: Hashable) -> Any:
        """What was kept under this key, or None."""
        with self._lock:
            connection, timer = self._kept.pop(key, (None, None))
        if timer:
            timer.cancel()
        return connection

    def keep(self, key: Hashable, connection: Closable) -> None:
        timer = threading.Timer(SECONDS, self._drop, [key])
        timer.daemon = True
        with self._lock:
            kept, _ = self._kept.setdefault(key, (connection, timer))
        if kept is connection:
            timer.start()
        else:
            connection.close()

    def _drop(self, key: Hashable) -> None:
        if connection := self.take(key):
            connection.close()

    def close(self) -> None:
        for key in list(self._kept):
            self._drop(key)
