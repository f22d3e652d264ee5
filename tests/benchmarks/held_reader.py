"""A reader stays open across a purge, as `export | less` does: what that costs hooks and the WAL."""

import json
import shutil
import subprocess
import time
from contextlib import closing
from statistics import median

import numpy as np

from tests.benchmarks.datasets import agent_notes
from tests.benchmarks.harness import COMMAND, command, scratch_store, table
from vecmem.store.database import connect

MEMORIES, ROUNDS = 100_000, 15
PROMPT = "How long do we keep the nightly database backups?"


def fill(memory):
    """The agent notes, and then turns with random vectors."""
    notes = agent_notes("memories")
    memory.import_records(notes)
    model = next(iter(memory.export_records(vectors=True)))["model"]
    words = sorted({word for note in notes for word in note["text"].split() if word.isalpha()})
    rng = np.random.default_rng(1)
    turns = (
        {
            "id": f"turn-{n}",
            "thread": f"thread-{n // 50}",
            "text": " ".join(words[at] for at in rng.integers(len(words), size=12)),
            "model": model,
            "vectors": [rng.normal(size=384).tolist()],
        }
        for n in range(MEMORIES - len(notes))
    )
    assert memory.import_records(turns).ok
    memory.close()


def hook_ms(home):
    event = {"hook_event_name": "UserPromptSubmit", "prompt": PROMPT, "cwd": str(home.parent)}
    words = [COMMAND, "hook", "codex", "--home", home]
    started = time.perf_counter()
    answer = subprocess.check_output(words, input=json.dumps(event).encode())
    assert b"db-backups" in answer
    return 1000 * (time.perf_counter() - started)


def megabytes(path):
    return path.stat().st_size / 1e6


def run(options):
    with scratch_store() as memory:
        fill(memory)
        home, untouched = memory.home, shutil.copytree(memory.home, memory.cwd / "untouched")
        # A real deadline would cut the slowest hooks short, and flatter the figures.
        for each in (home, untouched):
            (each / "config.toml").write_text("hook_deadline_seconds = 30\n")
            hook_ms(each)
        with closing(connect(home / "db.sqlite")) as reader:
            reader.execute("BEGIN; SELECT count(*) FROM memories").fetchall()
            words = [COMMAND, "forget", "turn-7", "--purge", "--json", "--home", home]
            with subprocess.Popen(words, stdout=subprocess.PIPE, cwd=memory.cwd) as purge:
                during = []
                while purge.poll() is None:
                    during.append((hook_ms(home), hook_ms(untouched)))
                assert not json.load(purge.stdout)["scrubbed"]
            after = []
            for _ in range(ROUNDS):
                command(memory, "list", "--limit", 1)
                after.append((hook_ms(home), hook_ms(untouched)))
            wal, database = megabytes(home / "db.sqlite-wal"), megabytes(home / "db.sqlite")
        started = time.perf_counter()
        attention = command(memory, "status")["attention"]
        finishing = time.perf_counter() - started
    rows = []
    for when, pairs in (("while the purge waits", during), ("after it", after)):
        held, usual = (median(times) for times in zip(*pairs, strict=True))
        rows.append([when, len(pairs), held, usual, held / usual])
    table("A prompt's hook behind a reader", ("when", "runs", "ms", "usual ms", "ratio"), rows)
    table(
        "The files, with the reader still open",
        ("WAL MB", "database MB", "seconds to finish the purge once it has closed"),
        [[wal, database, finishing]],
    )
    assert not any("purged" in note for note in attention)
    assert wal < database
