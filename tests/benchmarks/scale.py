"""Recall at 1,000, 10,000 and 100,000 memories, and at the most that is held in memory.

Past 10,000, a memory is half of one natural text and half of another, and its vector is a
perturbed blend of theirs: embedding them all would take many minutes.
"""

import sys
from contextlib import closing, contextmanager
from functools import partial
from unittest import mock

import numpy as np

from tests.benchmarks import datasets
from tests.benchmarks.harness import (
    COMMAND,
    peak_mb,
    percent,
    process_costs,
    scratch_store,
    table,
    vectors_of,
    warm_ms,
)
from vecmem.recall.gather import Effort
from vecmem.recall.resident import UP_TO
from vecmem.store.database import connect, file_bytes
from vecmem_models.embedder import Embedder
from vecmem_models.locate import locate

NATURAL = 10_000
NOISE = 0.3  # beside the blend's length of 1
WARM = """
import sys, vecmem
memory = vecmem.Vecmem(sys.argv[1])
for query in sys.stdin:
    memory.recall(query, 10, reinforce=False)
"""


def records(data, start, stop):
    natural = datasets.natural(data, NATURAL)
    model, matrices = vectors_of([record["text"] for record in natural])
    for n in range(start, stop):
        record, vector = natural[n % NATURAL], matrices[n % NATURAL][0]
        if n >= NATURAL:
            rng = np.random.default_rng(n)
            other = rng.integers(NATURAL)
            first, second = record["text"], natural[other]["text"]
            vector = vector + matrices[other][0]
            vector = vector / np.linalg.norm(vector) + rng.normal(
                0, NOISE / len(vector) ** 0.5, len(vector)
            )
            record = record | {
                "id": f"m{n}",
                "text": f"{first[: len(first) // 2]} {second[len(second) // 2 :]}",
            }
            record |= {"thread": f"{record['thread']}/{n // NATURAL}"} if "thread" in record else {}
        yield record | {"model": model, "vectors": [vector.tolist()]}


def questions(data):
    asked = [query["query"] for query in datasets.agent_notes("queries")[::5]]
    return asked + [
        question for each in datasets.locomo(data) for question, _ in each.questions[::30]
    ]


@contextmanager
def float_scan(memory):
    """The plain way: all float vectors in one sqlite-vec table, and k = 50."""
    with closing(connect(memory.cwd / "floats.sqlite")) as sql:
        sql.execute(
            "DROP TABLE IF EXISTS floats; CREATE VIRTUAL TABLE floats USING vec0 (vector float[384])"
        )
        sql.execute("ATTACH ? AS store", (str(memory.home / "db.sqlite"),))
        sql.execute(
            "INSERT INTO floats (rowid, vector) SELECT chunk, vector FROM store.vectors; DETACH store"
        )
        yield lambda vector: sql.execute(
            "SELECT rowid FROM floats WHERE vector MATCH ? AND k = 50", (vector,)
        ).fetchall()


def kept_of_exact(memory, queries):
    """Against recall with no shortcut, which compares every float vector and reads every posting.

    The second figure is against one that also scores some forty times the candidates in full.
    """

    def first_ten():
        return [{hit.id for hit in memory.recall(query, 10, reinforce=False)} for query in queries]

    def kept(exact):
        return percent(
            len(found & best) / len(best) for found, best in zip(usual, exact, strict=True)
        )

    def deeper(**usual):
        return Effort(**usual | {"blended": 2000, "by_keyword": 500, "in_context": 600})

    usual = first_ten()
    with (
        mock.patch("vecmem.recall.resident.UP_TO", 10**9),
        mock.patch("vecmem.recall.keywords.COMMON", 10**9),
    ):
        exact = first_ten()
        with mock.patch("vecmem.recall.answer.Effort", deeper):
            return kept(exact), kept(first_ten())


def _database_mb(memory):
    with closing(connect(memory.home / "db.sqlite")) as sql:
        return file_bytes(sql) / 1e6


def measure(memory, queries):
    embedded = Embedder(locate("default")).embed(queries, query=True)
    vectors = {query: vector.tobytes() for query, vector in zip(queries, embedded, strict=True)}
    with float_scan(memory) as scan:
        calls = {
            "recall": partial(memory.recall, limit=10, reinforce=False),
            "scan": lambda q: scan(vectors[q]),
        }
        ms = warm_ms(calls, queries, rounds=2)
    whole = process_costs(
        {"": [COMMAND, "recall", queries[10], "--json", "--no-reinforce", "--home", memory.home]},
        7,
        cwd=memory.cwd,
    )
    peak = peak_mb(
        [sys.executable, "-c", WARM, memory.home], "\n".join(queries).encode(), memory.cwd
    )
    disk = _database_mb(memory)
    return [
        ms["recall"],
        ms["scan"],
        ms["recall"] / ms["scan"],
        *kept_of_exact(memory, queries),
        whole[""].ms,
        peak,
        disk,
    ]


def run(options):
    if not (options.has("locomo") and options.has("longmemeval")):
        return
    queries, rows, size = questions(options.data), [], 0
    with scratch_store() as memory:
        for wanted in (1_000, 10_000, UP_TO, 100_000):
            assert memory.import_records(records(options.data, size, wanted)).ok
            size = wanted
            rows.append([size, *measure(memory, queries)])
    header = (
        "memories",
        "warm recall ms",
        "float scan ms",
        "ratio",
        "exact top 10 kept",
        "of a 40× deeper search",
        "whole process ms",
        "peak MB",
        "disk MB",
    )
    table("Scale", header, rows)
