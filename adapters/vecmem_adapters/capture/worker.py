"""What the process that a hook leaves behind does.

Each worker puts its job in the spool. One at a time stores what is there, and one at a time loads
the model; the others leave at once, so a burst of turns does not pile up processes.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from vecmem import Vecmem
from vecmem.core.errors import VecmemError
from vecmem.core.home import SPOOL, make_folder, write_text
from vecmem.core.locks import try_lock
from vecmem_adapters.capture.handover import CHANGED_IMPORTS, TURN_END, UPGRADE
from vecmem_adapters.capture.jobs import Job, is_wanted, steps, to_job
from vecmem_adapters.machine import failures
from vecmem_adapters.readers.refreshing import refresh

_EMBEDDING_SECONDS = 30  # what is left stays pending, and is found by keyword meanwhile
_REFRESH_WAIT_SECONDS = 120  # for another worker, which may have looked before the last change


class _OutOfTimeError(Exception):
    pass


def _waiting(home: Path) -> list[Path]:
    return sorted((home / SPOOL).glob("*.json"))


def _is_left_out(memory: Vecmem, job: Job) -> bool:
    with suppress(VecmemError):  # the job waits for the store to be mended, and is judged then
        return job.event == TURN_END and not is_wanted(memory, job)
    return False


def _do(memory: Vecmem, job: Job) -> None:
    for items in steps(memory, job):
        for problem in memory.import_records(items, embed=False, undoable=False).errors[:1]:
            where = f"{problem.source}, line {problem.line}" if problem.line else problem.source
            failures.record(memory.home, job.host, job.event, f"{problem.error} in {where}")


def _drain(memory: Vecmem) -> bool:
    """Whether this worker did any job. If the store fails, the jobs stay for the next one."""
    worked = False
    # Looking again after letting go catches a job whose worker found the lock taken.
    while _waiting(memory.home):
        with try_lock(memory.home, "capture") as held:
            if not held:
                break
            for path in _waiting(memory.home):
                try:
                    _do(memory, Job(**json.loads(path.read_bytes())))
                except VecmemError as error:
                    if error.code != "invalid_input":
                        raise
                    failures.record(memory.home, "?", TURN_END, failures.cause_of(error))
                except Exception as error:  # a job that can never be done must not block the rest
                    failures.record(memory.home, "?", TURN_END, failures.cause_of(error))
                path.unlink(missing_ok=True)
                worked = True
    return worked


def _embed(memory: Vecmem) -> None:
    deadline = time.monotonic() + _EMBEDDING_SECONDS

    def watch(step: str, done: int, total: int | None) -> None:
        if time.monotonic() > deadline:
            raise _OutOfTimeError

    with try_lock(memory.home, "capture-model") as held, suppress(_OutOfTimeError):
        if held:
            for _ in range(2):  # again, for the turns that came while the model was loading
                memory.import_records((), progress=watch)


def read_changes(home: Path, host: str, folder: str, when_read: Callable[[], None]) -> None:
    """Take in the imported files that have changed. This needs no spool: the files are the job."""
    try:
        with Vecmem(home, cwd=folder, download=False, unlock=False) as memory:
            for problem in refresh(memory, _REFRESH_WAIT_SECONDS)[:1]:
                failures.record(home, host, CHANGED_IMPORTS, f"{problem.error} in {problem.source}")
            when_read()
            _embed(memory)
    except Exception as error:
        failures.record(home, host, CHANGED_IMPORTS, failures.cause_of(error))


def upgrade(home: Path, host: str) -> None:
    try:
        with Vecmem(home, cwd=home, download=False) as memory:
            memory.projects()  # any use of the store migrates it first
    except Exception as error:
        failures.record(home, host, UPGRADE, failures.cause_of(error))


def work(home: Path, host: str, event: str, payload: dict[str, Any], sent: int) -> None:
    """`sent` orders the jobs, since workers do not start in the order of their hooks."""
    try:
        job = to_job(host, event, payload)
        with Vecmem(home, cwd=home, download=False, unlock=False) as memory:
            if job is None or _is_left_out(memory, job):
                return
            name = f"{sent:020}-{os.getpid()}.json" if event == TURN_END else f"{event}.json"
            write_text(make_folder(home / SPOOL) / name, json.dumps(job._asdict()))
            if _drain(memory):
                _embed(memory)
    except Exception as error:
        failures.record(home, host, event, failures.cause_of(error))
