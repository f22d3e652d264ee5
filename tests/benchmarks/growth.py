"""Each long job at 10,000, 100,000 and 1,000,000 memories, nine in ten of them cold.

The memories are those of `scale`, with their vectors, so no time goes to the model.
VECMEM_GROWTH_UP_TO leaves out the larger sizes.
"""

import os
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.benchmarks import scale
from tests.benchmarks.harness import COMMAND, peak_mb, table, warm_ms
from vecmem import Vecmem

SIZES = 10_000, 100_000, 1_000_000
IMPORT = "import sys; from tests.benchmarks.growth import fill; fill(*sys.argv[1:])"
INJECT = """
import sys, vecmem
memory = vecmem.Vecmem(sys.argv[1])
for prompt in sys.stdin:
    memory.hot_context(prompt)
"""


def _records(data, size, cold):
    """Each run of ten thousand has the same notes and threads, and a tenth of each run is live."""
    long_ago = (datetime.now(UTC) - timedelta(400)).isoformat()
    for n, record in enumerate(scale.records(data, 0, size)):
        if n // 20 % 10 == n // scale.NATURAL % 10:
            yield record
        elif cold:
            yield record | {"entered_at": long_ago}


def fill(data, home, size, cold=""):
    with Vecmem(home, cwd=Path(home).parent) as memory:
        assert memory.import_records(_records(Path(data), int(size), cold)).ok


def _cost(words, cwd=None):
    before = os.times()
    peak = peak_mb(list(map(str, words)), cwd=cwd)
    after = os.times()
    seconds = after.children_user + after.children_system
    return f"{seconds - before.children_user - before.children_system:,.1f} s, {peak:,.0f} MB"


def _jobs(data, folder, size, query):
    home = folder / "all"
    lines = ["prune"], ["recall", query, "--deep", "--no-reinforce"], ["status"], ["check"]
    return [
        _cost([sys.executable, "-c", IMPORT, data, home, size, "cold"]),
        *(_cost([COMMAND, *line, "--json", "--home", home], folder) for line in lines),
        _cost([COMMAND, "backup", folder / "backup.zip", "--json", "--home", home], folder),
    ]


def _injection(data, folder, size, prompts):
    fill(data, folder / "live", size)
    with Vecmem(folder / "live", cwd=folder) as live, Vecmem(folder / "all", cwd=folder) as whole:
        assert whole.status().vectors["hot"] == live.status().total == size // 10
        ms = warm_ms({"live": live.hot_context, "all": whole.hot_context}, prompts, rounds=2)
    words = [sys.executable, "-c", INJECT, folder / "all"]
    peak = peak_mb(words, "\n".join(prompts).encode(), folder)
    return [ms["live"], ms["all"], ms["all"] / ms["live"], peak]


def run(options):
    if not (options.has("locomo") and options.has("longmemeval")):
        return
    data, most = options.data.resolve(), int(os.environ.get("VECMEM_GROWTH_UP_TO") or SIZES[-1])
    queries, jobs, injections = scale.questions(data), [], []
    for size in (size for size in SIZES if size <= most):
        with tempfile.TemporaryDirectory() as folder:
            jobs.append([size, *_jobs(data, Path(folder), size, queries[10])])
            injections.append([size, *_injection(data, Path(folder), size, queries)])
    header = "memories", "import", "prune", "recall --deep", "status", "check", "backup"
    table("Whole commands: CPU time, and peak memory", header, jobs)
    header = "memories", "the live tenth alone, ms", "with the archive, ms", "ratio", "peak MB"
    table("A warm injection", header, injections)
