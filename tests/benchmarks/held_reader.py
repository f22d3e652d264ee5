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
from vecmem.store import chunks, memories, vectors
from vecmem.store.database import connect
from vecmem.store.projects import GLOBAL

MEMORIES, ROUNDS = 100_000, 7
PROMPT = "How long do we keep the nightly database backups?"
CHUNK = """INSERT INTO chunks (memory, start, stop, place, terms, role)
    VALUES (?, 0, ?, 'hot', ?, 'turn')"""


def fill(memory):
    """The agent notes, and then turns with random words and vectors.

    One turn is stored, and the rest are written as rows like it: an import would take minutes.
    """
    memory.import_records(agent_notes("memories"))
    memory.store("A first turn.", "turn", thread="thread")
    rng = np.random.default_rng(1)
    with memory._workspace.db.write() as sql:
        first = memories.by_id(sql, GLOBAL, "turn")
        for n in range(MEMORIES - first.key):
            text = " ".join(f"w{word}" for word in rng.integers(20_000, size=12).tolist())
            row = first._replace(
                id=f"turn-{n}",
                uid=rng.bytes(16),
                thread=f"thread-{n // 50}",
                position=n % 50,
                text=text,
            )
            sql.execute(CHUNK, (memories.insert(sql, row), len(text), text))
            vector = rng.standard_normal(384, np.float32)
            vector /= np.linalg.norm(vector)
            sql.execute("INSERT INTO vectors VALUES (last_insert_rowid(), ?)", (vector.tobytes(),))
        chunks.rebuild_words(sql)
        vectors.rebuild(sql)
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
        # The usual deadline would cut the slowest hooks short, and flatter the figures.
        for each in (home, untouched):
            (each / "config.toml").write_text("hook_deadline_seconds = 25\n")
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
