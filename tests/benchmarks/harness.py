"""What every benchmark needs: scratch stores, the installed command, and tables."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

from vecmem import Vecmem

CACHE = Path(__file__).parents[2] / ".bench"
COMMAND = os.environ.get("VECMEM_COMMAND") or str(Path(sys.executable).with_name("vecmem"))


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


@contextmanager
def scratch_store(model=None):
    with (
        tempfile.TemporaryDirectory() as folder,
        Vecmem(Path(folder, "home"), cwd=folder, model=model) as memory,
    ):
        yield memory


def with_vectors(records):
    """The records with the default model's vectors, which are kept between runs."""
    cached = CACHE / f"{hashlib.sha256(json.dumps(records).encode()).hexdigest()[:16]}.json"
    if not cached.exists():
        with scratch_store() as memory:
            assert memory.import_records(records).imported == len(records)
            found = [
                {k: r[k] for k in ("model", "vectors")} for r in memory.export_records(vectors=True)
            ]
        CACHE.mkdir(exist_ok=True)
        cached.write_text(json.dumps(found))
    return [
        record | more for record, more in zip(records, json.loads(cached.read_text()), strict=True)
    ]


@contextmanager
def store_of(records):
    with scratch_store() as memory:
        assert memory.import_records(with_vectors(records)).ok
        yield memory


def command(memory, *words):
    done = subprocess.run(
        [COMMAND, *map(str, words[:1]), "--json", "--home", memory.home, *map(str, words[1:])],
        cwd=memory.cwd,
        capture_output=True,
        check=True,
    )
    return json.loads(done.stdout)


def percent(values):
    return 100.0 * mean(values)


def table(title, header, rows):
    def cell(value):
        if isinstance(value, float):
            return f"{value:,.2f}" if abs(value) < 10 else f"{value:,.1f}"
        return f"{value:,}" if isinstance(value, int) else value

    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)


class Cost(NamedTuple):
    ms: float
    mb: float


def _once(words, stdin, cwd):
    started = time.perf_counter()
    with subprocess.Popen(
        words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, cwd=cwd
    ) as child:
        child.stdin.write(stdin)
        child.stdin.close()
        assert child.wait() == 0, words
    return 1000 * (time.perf_counter() - started)


def peak_mb(words, stdin=b"", cwd=None):
    """Through a small go-between: a child's peak starts from that of the process that made it."""
    code = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True);"
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", code, *words], input=stdin, cwd=cwd))
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def process_costs(commands, rounds=21, stdin=b"", cwd=None):
    """Each command's median time and its peak memory. They take turns, so drift hits all alike."""
    times = {name: [] for name in commands}
    for _ in range(rounds):
        for name, words in commands.items():
            times[name].append(_once(words, stdin, cwd))
    return {
        name: Cost(median(times[name]), peak_mb(words, stdin, cwd))
        for name, words in commands.items()
    }


@contextmanager
def days_ago(days):
    os.environ["VECMEM_NOW"] = (datetime.now(UTC) - timedelta(days)).isoformat()
    try:
        yield
    finally:
        del os.environ["VECMEM_NOW"]
