"""Start a process that outlives its host, and watch a host from within. Hooks import this."""

from __future__ import annotations

import os
import sys

from vecmem.core import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Windows's flags for a new process. With DETACHED_PROCESS in place of the first, the launcher of a
# virtual environment would open a console window for the Python that it starts.
NO_WINDOW, OWN_GROUP, OUT_OF_JOB, LOW_PRIORITY = 0x0800_0000, 0x0200, 0x0100_0000, 0x4000


def _popen(command: list[str], stdin: int, stdout: int | None, **options: Any) -> None:
    import subprocess

    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        command, stdin=stdin, stdout=stdout or quiet, stderr=quiet, **options
    )
    process.returncode = 0  # it is meant to go on, and Python would warn of that


def _spawn(command: list[str], stdin: int, stdout: int | None) -> None:
    if sys.platform != "win32":
        actions: list[tuple[Any, ...]] = [(os.POSIX_SPAWN_DUP2, stdin, 0)]
        actions += [(os.POSIX_SPAWN_OPEN, out, os.devnull, os.O_WRONLY, 0) for out in (1, 2)]
        if stdout is not None:
            actions.append((os.POSIX_SPAWN_DUP2, stdout, 1))
        os.posix_spawn(command[0], command, os.environ, file_actions=actions, setsid=True)


def detach(command: list[str], stdin: int, stdout: int | None) -> None:
    """A host waits until its pipes close, and may kill the hook's whole process group or job."""
    if system.is_windows():
        flags = NO_WINDOW | OWN_GROUP | LOW_PRIORITY
        try:
            _popen(command, stdin, stdout, creationflags=flags | OUT_OF_JOB)
        except PermissionError:  # the host's job lets nothing leave it
            _popen(command, stdin, stdout, creationflags=flags)
        return
    try:
        _spawn(command, stdin, stdout)  # importing subprocess costs half of Python's start
    except NotImplementedError:  # a Python built for an old C library, as conda-forge's is
        _popen(command, stdin, stdout, start_new_session=True)


def give_way() -> None:
    """On Windows the priority is set as the process starts."""
    if sys.platform != "win32":
        os.nice(10)


def end_after(seconds: float) -> None:
    """Windows has no alarm. This timer runs outside Python, so it also ends a call that hangs."""
    import faulthandler

    faulthandler.dump_traceback_later(seconds, exit=True)


def watch_parent() -> Callable[[], bool]:
    """Gives a test of whether the process that started this one still lives."""
    parent = os.getppid()
    if not system.is_windows():
        return lambda: os.getppid() == parent
    # There an orphan keeps its parent's id, which a new process may be given.
    windows = __import__("_winapi")
    try:
        handle = windows.OpenProcess(windows.SYNCHRONIZE, False, parent)
    except OSError:  # it has more rights than this one; the end of the input will have to do
        return lambda: True
    return lambda: bool(windows.WaitForSingleObject(handle, 0) == windows.WAIT_TIMEOUT)


def reap() -> None:
    """Nobody waits for a detached process, which would linger as a zombie under a server."""
    if sys.platform != "win32":
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                continue
        except ChildProcessError:
            return
