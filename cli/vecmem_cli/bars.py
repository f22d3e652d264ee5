"""Progress bars. Nothing is drawn for work that ends before it reports."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Self

from vecmem_cli.screen import console

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


class Bars:
    """A `progress` callback for the library, with a bar for each step."""

    def __init__(self) -> None:
        self._bars: Progress | None = None
        self._tasks: dict[str, TaskID] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()

    def _stop(self) -> None:
        if self._bars:
            self._bars.stop()
        self._bars, self._tasks = None, {}

    def __call__(self, step: str, done: int, total: int | None) -> None:
        if step not in self._tasks:
            from rich import progress

            self._stop()
            columns = (
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeRemainingColumn(),
            )
            self._bars = progress.Progress(
                "{task.description}", *columns, console=console(sys.stderr), transient=True
            )
            self._tasks[step] = self._bars.add_task(step, total=total, completed=done)
            self._bars.start()
        elif self._bars:
            self._bars.update(self._tasks[step], completed=done, total=total)
