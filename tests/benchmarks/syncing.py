"""A sync with nothing to do against `status`, and a first pull against an import."""

import tempfile
import time
from pathlib import Path

from tests.benchmarks import datasets, scale
from tests.benchmarks.harness import (
    COMMAND,
    command,
    process_costs,
    scratch_store,
    table,
    write_lines,
)

COUNT, PULLED = 100_000, 10_000


def notes(count):
    """The agent notes over and over, each with a number of its own."""
    texts = [note["text"] for note in datasets.agent_notes("memories")]
    for number in range(count):
        yield {"id": f"m{number}", "text": f"{texts[number % len(texts)][:250]} ({number})"}


def connect(memory, data):
    """All of it goes to one's own remote, and the first 10,000 texts, as notes, to a team's too."""
    memory.add_remote("mine", memory.cwd / "mine", "mine", turns=True)
    memory.add_remote("team", memory.cwd / "team", "team", project="shop", all_notes=True)
    shared = (record | {"thread": None} for record in scale.records(data, 0, PULLED))
    assert memory.import_records(shared, project="shop").imported == PULLED


def idle(memory):
    costs = process_costs(
        {
            words: [COMMAND, *words.split(), "--home", memory.home]
            for words in ("status", "sync mine", "sync team", "sync")
        },
        rounds=9,
        cwd=memory.cwd,
    )
    rows = [[words, cost.ms, cost.ms / costs["status"].ms] for words, cost in costs.items()]
    table(f"Nothing to do, at {COUNT + PULLED:,} memories", ("command", "ms", "times status"), rows)


def _options(audience):
    return {"project": "shop"} if audience == "team" else {}


def publish(folder, audience):
    with scratch_store() as source:
        options = _options(audience)
        source.add_remote("r", folder / audience, audience, all_notes=bool(options), **options)
        source.import_records(notes(PULLED), project="shop", embed=False)
        assert source.sync(embed=False).pushed == PULLED


def _seconds(memory, *words):
    started = time.perf_counter()
    command(memory, *words)
    seconds = time.perf_counter() - started
    assert memory.status().vectors["hot"] == PULLED
    return seconds


def importing(folder):
    with scratch_store() as memory:
        file = write_lines(folder / "notes.jsonl", notes(PULLED))
        return _seconds(memory, "import", file, "--project", "shop")


def pulling(folder, audience):
    with scratch_store() as memory:
        memory.add_remote("r", folder / audience, audience, author="other", **_options(audience))
        return _seconds(memory, "sync")


def run(options):
    with scratch_store() as memory:
        memory.import_records(scale.records(options.data, 0, COUNT))
        connect(memory, options.data)
        assert memory.sync().pushed == COUNT + 2 * PULLED
        idle(memory)
    with tempfile.TemporaryDirectory() as name:
        imported = importing(folder := Path(name))
        rows = [["import", imported, 1.0]]
        for audience in ("mine", "team"):
            publish(folder, audience)
            pulled = pulling(folder, audience)
            rows.append([f"sync, --{audience}", pulled, pulled / imported])
    table(f"{PULLED:,} notes, embedded on arrival", ("command", "s", "times import"), rows)
