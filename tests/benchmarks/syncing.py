"""A sync with nothing to do against `status`, and a first pull against an import."""

import tempfile
import time
from pathlib import Path
from statistics import median

from tests.benchmarks import listing
from tests.benchmarks.harness import (
    COMMAND,
    command,
    process_costs,
    scratch_store,
    table,
    write_lines,
)

PULLED, ROUNDS = 10_000, 1


def _seconds(memory, *words):
    started = time.perf_counter()
    return command(memory, *words), time.perf_counter() - started


def idle():
    """Every memory is on the remote, the turns too."""
    with scratch_store() as memory:
        assert memory.import_records(listing.records(), embed=False).imported == listing.COUNT
        memory.add_remote("own", memory.cwd / "remote", "mine", turns=True)
        started = time.perf_counter()
        assert memory.sync(embed=False).pushed == listing.COUNT
        pushing = time.perf_counter() - started
        costs = process_costs(
            {name: [COMMAND, name, "--home", memory.home] for name in ("status", "sync")},
            rounds=7,
            cwd=memory.cwd,
        )
    row = [costs["status"].ms, costs["sync"].ms, costs["sync"].ms / costs["status"].ms, pushing]
    header = ("status, ms", "sync, ms", "ratio", "first push, s")
    table(f"Nothing to do, at {listing.COUNT:,} memories", header, [row])


def first_pull(audience):
    """Both sides embed every text."""
    notes = [record for record in listing.records() if "thread" not in record][:PULLED]
    notes = [note | {"project": "shop"} for note in notes]
    options = {"project": "shop"} if audience == "team" else {}
    importing, pulling = [], []
    with tempfile.TemporaryDirectory() as folder, scratch_store() as source:
        file = write_lines(Path(folder, "notes.jsonl"), notes)
        source.add_remote("r", f"{folder}/remote", audience, all_notes=bool(options), **options)
        source.import_records(notes, embed=False)
        assert source.sync(embed=False).pushed == PULLED
        for _ in range(ROUNDS):
            with scratch_store() as memory:
                done, seconds = _seconds(memory, "import", file)
                assert done["imported"] == PULLED
                importing.append(seconds)
            with scratch_store() as memory:
                memory.add_remote("r", f"{folder}/remote", audience, author="other", **options)
                done, seconds = _seconds(memory, "sync")
                assert done["pulled"] == memory.status().vectors["hot"] == PULLED
                pulling.append(seconds)
    return [
        f"--{audience}",
        median(importing),
        median(pulling),
        median(pulling) / median(importing),
    ]


def run(options):
    idle()
    rows = [first_pull(audience) for audience in ("mine", "team")]
    table(f"A first pull of {PULLED:,} notes", ("folder", "import, s", "sync, s", "ratio"), rows)
