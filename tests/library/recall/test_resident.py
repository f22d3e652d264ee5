"""A process that stays keeps a small hot index in memory, and must never serve an old one."""

import random

import numpy as np
import pytest

from tests.benchmarks.datasets import agent_notes
from tests.conftest import ids
from vecmem import Vecmem
from vecmem.recall import resident
from vecmem.store import vectors
from vecmem.store.scope import Scope

PLANT, GREENERY = "The office plant is watered on Mondays.", "who looks after the greenery?"


def test_what_another_process_stores_is_found_by_meaning(notes, home):
    notes.recall(GREENERY, reinforce=False)
    with Vecmem(home) as other:
        other.store(PLANT, "plant")
    assert ids(notes.recall(GREENERY, 1)) == ["plant"]


def test_a_key_that_comes_again_after_a_restore_gets_its_new_vector(
    notes, home, tmp_path, monkeypatch
):
    monkeypatch.setattr(resident, "_BLOCK", 1)
    notes.backup(tmp_path / "copy.zip")
    notes.store("SIGSEGV at 0x7f3a in libfoo.so", "crash")
    notes.recall(GREENERY, reinforce=False)
    with Vecmem(home) as other:
        other.restore(tmp_path / "copy.zip", force=True)
        other.store(PLANT, "plant")
    assert ids(notes.recall(GREENERY, 1)) == ["plant"]


@pytest.mark.parametrize("seed", range(3))
def test_it_holds_the_hot_vectors_after_any_changes(memory, clock, monkeypatch, seed):
    monkeypatch.setattr(resident, "_BLOCK", 4)
    rng, texts = random.Random(seed), [note["text"] for note in agent_notes("memories")]
    query = np.linspace(-1, 1, 384, dtype=np.float32)

    def store():
        memory.store(rng.choice(texts), f"n{rng.randrange(30)}")

    def go_cold():
        clock.advance(60)
        memory.prune()

    def any_id():
        return rng.choice(memory.list()).id

    memory.import_records({"id": f"n{n}", "text": texts[n]} for n in range(15))
    changes = [go_cold, lambda: memory.purge(any_id()), lambda: memory.used([any_id()])]
    for _ in range(30):
        rng.choice(changes + [store] * 5)()
        with memory._workspace.db.read() as sql:
            held = resident.held(sql, memory._workspace, 384)
            stored = vectors.page(sql, 0)
        keys, cosines = held.within(Scope(), held.cosines([query.tobytes()])[0], None)
        assert sorted(keys) == sorted(stored)
        expected = [np.frombuffer(stored[key], np.float32) @ query for key in keys.tolist()]
        assert cosines.tolist() == pytest.approx(expected, abs=1e-4)


def test_the_bits_of_a_large_store_give_the_same_first_hits(notes, monkeypatch):
    def first_hits():
        asked = [query["query"] for query in agent_notes("queries")[::6] if query["expect"]]
        return [ids(notes.recall(query, 3, reinforce=False)) for query in asked]

    exact = first_hits()
    monkeypatch.setattr(resident, "UP_TO", 0)
    assert first_hits() == exact


def test_a_large_store_keeps_its_sample_until_vectors_leave_or_many_come(memory, monkeypatch):
    def sample():
        with memory._workspace.db.read() as sql:
            return resident.held(sql, memory._workspace, 384)

    def add(numbers):
        memory.import_records({"id": f"n{n}", "text": f"Note {n}."} for n in numbers)

    monkeypatch.setattr(resident, "UP_TO", 10)
    add(range(257))
    first = sample()
    add([257])
    assert sample() is first
    add(range(258, 300))
    assert max(sample().within(Scope())[0]) > 290
    memory.purge("n0")
    assert min(sample().within(Scope())[0]) == 2
    assert sample().within(Scope(turns=True))[0] == []
