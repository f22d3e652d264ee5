"""Random operations against a plain dict, with the data invariants checked after each."""

from dataclasses import dataclass, field

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.conftest import bytes_under, ids
from vecmem import Vecmem, VecmemError

IDS = st.sampled_from("abcd")


@dataclass
class Expected:
    words: list = field(default_factory=list)  # one of its own for each text that it has had
    pinned: bool = False
    forgotten: bool = False
    uses: int = 0


def test_any_sequence_of_operations_keeps_the_invariants(tmp_path_factory, clock):
    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder = tmp_path_factory.mktemp("machine")
            self.memory = Vecmem(self.folder / "home")
            self.expected, self.purged, self.count = {}, set(), 0

        def teardown(self):
            self.memory.close()

        def write(self, id):
            self.count += 1
            word = f"zq{self.count}qz"
            self.expected.setdefault(id, Expected()).words.append(word)
            return f"The marker is {word}."

        def pick(self, data):
            id = data.draw(st.sampled_from(sorted(self.expected)))
            return id, self.expected[id]

        @initialize()
        def start(self):
            for id in "ab":
                self.store(id, long=False)

        @rule(id=IDS, long=st.booleans())
        def store(self, id, long):
            self.memory.store("Some padding first. " * 60 * long + self.write(id), id)
            self.expected[id].forgotten = False

        @rule(id=IDS, embed=st.booleans())
        def import_one(self, id, embed):
            blocked = id in self.purged or (id in self.expected and self.expected[id].forgotten)
            text = "Not to be taken." if blocked else self.write(id)
            assert self.memory.import_records([{"id": id, "text": text}], embed=embed).imported == (
                not blocked
            )

        @rule(days=st.sampled_from([1, 100, 400]), prune=st.booleans())
        def time_passes(self, days, prune):
            clock.advance(days)
            if prune:
                self.memory.prune()
                for each in self.memory.list():
                    assert (each.place == "archived") == (each.tier == "cold")

        @precondition(lambda self: self.expected)
        @rule(data=st.data())
        def recall(self, data):
            _, expected = self.pick(data)
            for id in self.memory.recall(expected.words[-1]).credited:
                self.expected[id].uses += 1
                assert self.memory.show(id).place == "hot"

        @precondition(lambda self: self.expected)
        @rule(data=st.data(), undo=st.booleans())
        def use_and_pin(self, data, undo):
            id, expected = self.pick(data)
            if expected.forgotten:
                with pytest.raises(VecmemError, match="forgotten"):
                    self.memory.used(id)
                return
            self.memory.used(id)
            self.memory.keep(id, undo=undo)
            expected.uses, expected.pinned = expected.uses + 1, not undo

        @precondition(lambda self: self.expected)
        @rule(data=st.data(), undo=st.booleans())
        def forget(self, data, undo):
            id, expected = self.pick(data)
            self.memory.forget(id, undo=undo, force=True)
            expected.forgotten = not undo

        @precondition(lambda self: self.expected)
        @rule(data=st.data())
        def purge(self, data):
            id, expected = self.pick(data)
            self.memory.purge(id, force=True)
            del self.expected[id]
            self.purged.add(id)
            remains = bytes_under(self.memory.home)
            assert not any(word.encode() in remains for word in expected.words)

        @rule(by_export=st.booleans())
        def move_to_a_new_home(self, by_export):
            self.count += 1
            old, self.memory = self.memory, Vecmem(self.folder / f"home{self.count}")
            with old:
                if by_export:
                    assert self.memory.import_records(old.export_records(vectors=True)).ok
                else:
                    self.memory.restore(old.backup(self.folder).path)

        @rule()
        def lose_the_archive_and_repair(self):
            for file in self.memory.home.glob("archive/*"):
                file.unlink()
            assert self.memory.check(repair=True).ok

        @invariant()
        def the_store_is_as_expected(self):
            assert self.memory.check().faults == []
            visible = sorted(id for id, expected in self.expected.items() if not expected.forgotten)
            status = self.memory.status()
            assert ids(self.memory.list(sort="id")) == visible
            assert (
                status.total
                == sum(status.vectors.values())
                == sum(status.tiers.values())
                == len(visible)
            )
            for id, expected in self.expected.items():
                shown = self.memory.show(id)
                texts = [*(revision.text for revision in shown.history), shown.text]
                assert [text.split()[-1][:-1] for text in texts] == expected.words
                assert (shown.pinned, shown.forgotten, shown.uses) == (
                    expected.pinned,
                    expected.forgotten,
                    expected.uses,
                )
                assert not (shown.pinned and shown.tier == "cold")
                found = [
                    hit.id
                    for hit in self.memory.recall(expected.words[-1], reinforce=False)
                    if hit.highlights
                ]
                assert found == [id] * (not expected.forgotten)

    run_state_machine_as_test(Machine, settings=settings(max_examples=12, stateful_step_count=20))
