"""The peak memory of `list` and `export` on 100,000 memories, with their output piped."""

import random

from tests.benchmarks import datasets
from tests.benchmarks.harness import COMMAND, peak_mb, scratch_store, table

COUNT = 100_000
COMMANDS = (
    "list",
    "list --json",
    "list --sort retention",
    "export",
    "export --json",
    "export out.jsonl",
    "export logs --format markdown",
)


def records():
    """Each is two of the agent notes. Every other one is a turn, in a thread of 20."""
    rng, texts = random.Random(0), [note["text"] for note in datasets.agent_notes("memories")]
    for number in range(COUNT):
        record = {"id": f"m{number}", "text": " ".join(rng.sample(texts, 2)), "tags": ["ops"]}
        yield record | ({"thread": f"t{number // 40}", "speaker": "user"} if number % 2 else {})


def run(options):
    with scratch_store() as memory:
        assert memory.import_records(records(), embed=False).imported == COUNT
        rows = [
            [words, peak_mb([COMMAND, *words.split(), "--home", memory.home], cwd=memory.cwd)]
            for words in COMMANDS
        ]
    table(f"{COUNT:,} memories", ("command", "peak MB"), rows)
