"""Run a hook's work so that neither an error nor a hang reaches the host."""

from __future__ import annotations

import _thread  # `threading` would add a tenth to the guard's running time
from collections.abc import Callable
from pathlib import Path

from vecmem_adapters.hosts.contract import TRIAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Result = TypeVar("Result")

_SHORTEST = 0.1  # the least that hook_deadline_seconds can be
TRIAL_SECONDS = 25  # nobody's prompt waits for a trial, which looks at the whole store


class Attempt:
    """One run of a hook. Its work names the `event` as soon as it knows it."""

    def __init__(self, home: Path, host: str, event: str = "input") -> None:
        self.home, self.host, self.event = home, host, event
        self.abandoned = False
        self._upgrade_started = False
        self._promised = ""
        self._deciding = _thread.allocate_lock()

    def promise(self, answer: str) -> bool:
        """Make this the answer if the work gets no further. False if the deadline has passed.

        Only what has been promised may be recorded as delivered.
        """
        with self._deciding:
            if not self.abandoned:
                self._promised = answer
            return not self.abandoned

    def failed(self, cause: str | BaseException) -> None:
        from vecmem_adapters.machine.failures import cause_of, record

        record(
            self.home, self.host, self.event, cause if isinstance(cause, str) else cause_of(cause)
        )

    def guarded(self, step: Callable[[], Result]) -> Result | None:
        """What a step gives, or nothing if it fails."""
        try:
            return step()
        except (Exception, SystemExit) as error:
            code = getattr(error, "code", None)
            if code == "upgrade_due":
                self._start_upgrade()
            elif code != "upgrading":  # no fault: the hook has nothing to say until that is done
                self.failed(error)
            return None

    def _start_upgrade(self) -> None:
        from vecmem_adapters.capture.handover import on_upgrade_due

        if not self._upgrade_started:
            self._upgrade_started = True
            self.guarded(lambda: on_upgrade_due(self.host, self.home))

    def run(self, work: Callable[[], str]) -> str:
        """What `work` gives within the deadline, or else what it has promised by then."""
        answers: list[str] = []
        running = _thread.allocate_lock()
        running.acquire()

        def attempt() -> None:
            try:
                answers.append(self.guarded(work) or self._promised)
            finally:
                running.release()

        _thread.start_new_thread(attempt, ())
        # Quick hooks are done before it is worth reading the settings.
        if not running.acquire(timeout=_SHORTEST):
            seconds = TRIAL_SECONDS if self.event == TRIAL else _deadline(self.home)
            if not running.acquire(timeout=seconds - _SHORTEST):
                with self._deciding:
                    self.abandoned = True
                came = "only part of the answer" if self._promised else "no answer"
                self.failed(f"{came} within {seconds:g} s (hook_deadline_seconds)")
                return self._promised
        return "".join(answers)


def _deadline(home: Path) -> float:
    from vecmem.core.config import Config, load_config
    from vecmem.core.errors import VecmemError

    try:
        return load_config(home).hook_deadline_seconds
    except VecmemError:  # the work meets the same error, and logs it
        return Config().hook_deadline_seconds
