"""Forgetting a batch of 10,000 beside 100,000 memories, and undoing that, against importing them."""

import time
from itertools import islice
from statistics import median

from tests.benchmarks import scale
from tests.benchmarks.harness import command, scratch_store, table, write_lines
from tests.benchmarks.listing import COUNT, records

BATCH, ROUNDS = 10_000, 3


def one_round(memory, file):
    """Each is a process of its own. The last takes the store back to where it began."""
    seconds = {}

    def timed(name, *words):
        started = time.perf_counter()
        answer = command(memory, *words)
        seconds[name] = time.perf_counter() - started
        assert answer.get("count", answer.get("imported")) == BATCH, name
        return answer

    batch = timed("import --no-embed", "import", file, "--no-embed")["batch"]
    timed("forget --batch", "forget", "--batch", batch, "--yes")
    timed("undo of that", "undo")
    timed("move --batch", "move", "--batch", batch, "--to", "other", "--yes")
    timed("undo of the move", "undo")
    timed("undo of the import", "undo")
    return seconds


def measure(memory):
    batch = (record | {"id": f"b{n}"} for n, record in enumerate(islice(records(), BATCH)))
    file = write_lines(memory.cwd / "batch.jsonl", batch)
    rounds = [one_round(memory, file) for _ in range(ROUNDS)]
    medians = {name: median(each[name] for each in rounds) for name in rounds[0]}
    rows = [[name, taken, taken / medians["import --no-embed"]] for name, taken in medians.items()]
    table(f"{BATCH:,} beside {COUNT:,} memories", ("command", "seconds", "of the import"), rows)


def run(options):
    if options.has("locomo"):
        with scratch_store() as memory:
            assert memory.import_records(scale.records(options.data, 0, COUNT)).ok
            measure(memory)
