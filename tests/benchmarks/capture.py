"""What a host waits for at the end of a turn: the whole hook process, beside a bare Python start."""

import json
import os
import subprocess
import sys
import time
from statistics import median

from tests.benchmarks.harness import COMMAND, scratch_store, table
from vecmem.core.config import save_setting

ROUNDS = 15
REPLY = "The build failed because the cache key ignored the lock file. " * 20


def _timed(words, stdin, environment):
    """Until the process has ended and its pipes have closed, as a host waits."""
    started = time.perf_counter()
    subprocess.run(words, input=stdin.encode(), env=environment, capture_output=True, check=True)
    return 1000 * (time.perf_counter() - started)


def _wait_until_embedded(memory, count):
    deadline = time.monotonic() + 120
    while memory.status().vectors["hot"] < count:
        assert time.monotonic() < deadline, "a turn was not captured"
        time.sleep(0.05)


def run(options):
    with scratch_store() as memory:
        memory.link_project("bench")
        save_setting(memory.home, "capture", True)
        environment = os.environ | {"CODEX_HOME": str(memory.cwd / "codex")}
        bare, hook, stored = [], [], []
        for number in range(ROUNDS):
            payload = {
                "hook_event_name": "Stop",
                "session_id": "bench",
                "turn_id": f"turn-{number}",
                "cwd": str(memory.cwd),
                "last_assistant_message": f"{REPLY}({number})",
            }
            bare.append(_timed([sys.executable, "-c", "pass"], "", environment))
            started = time.perf_counter()
            words = [COMMAND, "hook", "codex", "--home", memory.home]
            hook.append(_timed(words, json.dumps(payload), environment))
            _wait_until_embedded(memory, number + 1)
            stored.append(1000 * (time.perf_counter() - started))
            time.sleep(0.5)  # the worker's exit must not slow the next round
    table(
        f"Capturing a turn (median of {ROUNDS})",
        ("process", "ms", "ratio"),
        [
            [name, median(times), median(times) / median(bare)]
            for name, times in (
                ('python -c "pass"', bare),
                ("the Stop hook", hook),
                ("until the turn is stored and embedded, in the background", stored),
            )
        ],
    )
