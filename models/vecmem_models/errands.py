"""A call on a thread of its own. Importing concurrent.futures would cost more than one call saves."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Errand(Generic[T]):
    """It starts at once. It is only worth it for a call that lets go of the interpreter's lock."""

    def __init__(self, call: Callable[..., T], *arguments: Any, **options: Any) -> None:
        self._error: BaseException | None = None

        def run() -> None:
            try:
                self._value = call(*arguments, **options)
            except BaseException as error:
                self._error = error

        self._thread = threading.Thread(target=run)
        self._thread.start()

    def result(self) -> T:
        """Waits for the call, and gives or raises what it did."""
        self._thread.join()
        if self._error:
            raise self._error
        return self._value
