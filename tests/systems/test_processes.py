import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from vecmem_adapters.machine import processes
from vecmem_adapters.machine.processes import NO_WINDOW, OUT_OF_JOB


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60, **options)


def test_a_python_that_cannot_spawn_a_session_still_detaches(monkeypatch):
    def unavailable(*given, **options):
        raise NotImplementedError("posix_spawn: setsid unavailable on this platform")

    monkeypatch.setattr(os, "posix_spawn", unavailable)
    read_end, write_end = os.pipe()
    with open(os.devnull) as nothing, open(read_end) as output:
        code = "import os; print(os.getsid(0) == os.getpid())"
        processes.detach([sys.executable, "-c", code], nothing.fileno(), write_end)
        os.close(write_end)
        assert output.read() == "True\n"


@pytest.mark.parametrize("may_leave", [True, False])
def test_a_worker_on_windows_has_no_window_and_leaves_the_job_if_it_may(
    windows, monkeypatch, may_leave
):
    started = []

    def start(command, creationflags, **pipes):
        if creationflags & OUT_OF_JOB and not may_leave:
            raise PermissionError
        started.append(creationflags)
        return SimpleNamespace()

    monkeypatch.setattr(subprocess, "Popen", start)
    processes.detach(["python"], 0, None)
    (flags,) = started
    assert flags & NO_WINDOW
    assert bool(flags & OUT_OF_JOB) is may_leave


def test_a_worker_that_hangs_is_ended_without_a_signal():
    code = "from vecmem_adapters.machine.processes import *; end_after(0.1); 9 ** 9 ** 99"
    assert python(code).returncode == 1


def test_a_dead_parent_is_seen_on_windows(windows, monkeypatch):
    states = [258, 0]
    api = SimpleNamespace(
        SYNCHRONIZE=1,
        WAIT_TIMEOUT=258,
        OpenProcess=lambda rights, inherit, id: {os.getppid(): "handle"}[id],
        WaitForSingleObject=lambda handle, wait: states.pop(0),
    )
    monkeypatch.setitem(sys.modules, "_winapi", api)
    lives = processes.watch_parent()
    assert [lives(), lives()] == [True, False]


def test_the_server_on_windows_loads_numpy_before_it_reads_and_leaves_stdin_empty():
    code = """
import os, sys
from vecmem.core import system
from vecmem_adapters.mcp import stdio
system.NAME, before = "win32", "numpy" in sys.modules
lines, output = stdio._take_pipes()
print(before, "numpy" in sys.modules, os.read(0, 9), lines.read())
"""
    assert python(code, input=b"request").stderr == b"False True b'' b'request'\n"
