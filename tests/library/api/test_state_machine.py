"""Random operations against a plain dict, with the data invariants checked after each."""

from copy import deepcopy
from dataclasses import dataclass, field

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.conftest import bytes_under, ids, model_variant
from vecmem import Vecmem, VecmemError
from vecmem.memories import unsaved
from vecmem.store import memories

IDS = st.sampled_from("abcd")
LEVELS = st.sampled_from(["P3", "P1", "P0"])


@dataclass
class Expected:
    words: list = field(default_factory=list)  # one of its own for each text that it has had
    pinned: bool = False
    forgotten: bool = False
    uses: int = 0
    privacy: str = "P3"
    life: int = 0  # tells it from an earlier memory with its id
    raises: int = 0  # changes of level that wipe the words which undo holds
    stamp: object = None  # when it was forgotten

    @property
    def sealed(self):
        return self.privacy in ("P0", "P1")


@dataclass
class Step:
    """`before` is None for a memory that the batch made."""

    id: str
    before: Expected | None
    after: Expected
    fields: tuple


MADE = ("words", "pinned", "forgotten", "privacy", "raises")


@pytest.mark.parametrize("runs", [2, pytest.param(15, marks=pytest.mark.slow)])
def test_any_sequence_of_operations_keeps_the_invariants(
    tmp_path_factory, clock, model_folder, runs
):
    # Its vectors are twice as long, so none of one model's can pass for the other's.
    other_model = model_variant(
        model_folder, tmp_path_factory.mktemp("models"), "mean_tokens", "max_tokens"
    )

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder = tmp_path_factory.mktemp("machine")
            self.memory = Vecmem(self.folder / "home")
            self.expected, self.purged, self.count = {}, set(), 0
            self.model, self.batches = "default", []
            # These steps are slow, and unlimited they would crowd out the others.
            self.switches = self.moves = self.repairs = 0

        def teardown(self):
            self.memory.close()

        def write(self, id):
            self.count += 1
            word = f"zq{self.count}qz"
            self.expected.setdefault(id, Expected(life=self.count)).words.append(word)
            return f"The marker is {word}."

        def pick(self, data):
            id = data.draw(st.sampled_from(sorted(self.expected)))
            return id, self.expected[id]

        def set_level(self, id, level):
            expected = self.expected[id]
            was_sealed, was_secret, expected.privacy = (
                expected.sealed,
                expected.privacy == "P0",
                level,
            )
            expected.raises += was_sealed != expected.sealed or (was_secret and level != "P0")

        def set_forgotten(self, expected, forgotten):
            if forgotten and not expected.forgotten:
                clock.advance(0.001)
                expected.stamp = clock.now
            expected.forgotten = forgotten

        def note(self, batch, before, *fields):
            steps = [
                Step(id, before.get(id), deepcopy(after), fields if id in before else MADE)
                for id, after in self.expected.items()
                if after != before.get(id)
            ]
            assert bool(batch) == bool(steps)
            self.batches += [(batch, steps)] if steps else []

        def lives(self, step):
            return step.id in self.expected and self.expected[step.id].life == step.after.life

        def found(self, word, private):
            hits = self.memory.recall(word, reinforce=False, private=private, deep=True)
            return [hit for hit in hits if hit.highlights]

        @initialize(level=LEVELS)
        def start(self, level):
            self.store("a", long=False)
            self.store("b", long=False, level=level)

        @rule(id=IDS, long=st.booleans(), level=st.none() | LEVELS)
        def store(self, id, long, level=None):
            padding = "Some padding first. " * 60 if long else ""
            self.memory.store(padding + self.write(id), id, privacy=level, private=True)
            self.set_level(id, level or self.expected[id].privacy)
            self.expected[id].forgotten = False

        @rule(id=IDS, embed=st.booleans())
        def import_one(self, id, embed):
            blocked = id in self.purged or (id in self.expected and self.expected[id].forgotten)
            before = deepcopy(self.expected)
            text = "Not to be taken." if blocked else self.write(id)
            done = self.memory.import_records([{"id": id, "text": text}], embed=embed, private=True)
            assert done.imported == (not blocked)
            self.note(done.batch, before, "words", "raises")

        @precondition(lambda self: self.expected)
        @rule(data=st.data(), bad=st.booleans())
        def edit(self, data, bad):
            id, expected = self.pick(data)
            if bad or expected.forgotten:  # what is kept of it has the memory's words
                with pytest.raises(VecmemError, match=r"front matter|forgotten"):
                    self.memory.edit(id, lambda text: text.replace("tags", "x"), private=True)
                return
            text = self.write(id)
            assert self.memory.edit(id, lambda _: text, private=True).changed == ["text"]

        @rule(undo=st.booleans())
        def forget_all(self, undo):
            before = deepcopy(self.expected)
            for expected in self.expected.values():
                self.set_forgotten(expected, not undo)
            done = self.memory.forget_many(kind="semantic", undo=undo, force=True, private=True)
            self.note(done.batch, before, "forgotten", "stamp")

        @rule(undo=st.booleans())
        def pin_all(self, undo):
            before = deepcopy(self.expected)
            for expected in self.expected.values():
                expected.pinned = expected.pinned if expected.forgotten else not undo
            done = self.memory.keep_many(kind="semantic", undo=undo, private=True)
            self.note(done.batch, before, "pinned")

        @precondition(lambda self: self.expected)
        @rule(data=st.data())
        def move_and_take_it_back(self, data):
            id, expected = self.pick(data)
            batch = self.memory.move(id, to="other", private=True).batch
            assert self.found(expected.words[-1], private=True) == []
            assert self.memory.show(id, project="other", private=True).privacy == expected.privacy
            assert self.memory.check().faults == []
            assert self.memory.undo(batch, private=True).count == 1

        @precondition(lambda self: sum(not e.forgotten for e in self.expected.values()) > 1)
        @rule(data=st.data())
        def merge_and_take_it_back(self, data):
            live = sorted(id for id, each in self.expected.items() if not each.forgotten)
            pair = data.draw(st.permutations(live))[:2]
            keep, other = sorted(pair, key=lambda id: self.expected[id].privacy)
            batch = self.memory.merge(keep, other, private=True).batch
            shown, both = self.memory.show(keep, private=True), [self.expected[id] for id in pair]
            words = [each.text.split()[-1][:-1] for each in (*shown.history, shown)]
            assert sorted(words) == sorted(word for each in both for word in each.words)
            assert shown.uses == sum(each.uses for each in both)
            assert other not in ids(self.memory.list(private=True))
            self.no_text_of_a_sealed_memory_is_readable_on_disk()
            assert self.memory.undo(batch, private=True).count == 2

        @precondition(lambda self: self.batches)
        @rule()
        def undo(self):
            batch, steps = self.batches.pop()
            if not (steps := list(filter(self.lives, steps))):
                assert batch not in [each.batch for each in self.memory.undoable(private=True)]
                return
            done, kept = self.memory.undo(private=True), []
            for step in steps:
                now = self.expected[step.id]
                fields = [f for f in step.fields if f != "stamp" or now.forgotten]
                has_edit = (
                    step.before is None and step.id in done.kept_ids and self.has_edit(step.id)
                )
                if has_edit or any(getattr(now, f) != getattr(step.after, f) for f in fields):
                    kept.append(step.id)
                elif step.before is None:
                    del self.expected[step.id]
                else:
                    vars(now).update({f: getattr(step.before, f) for f in step.fields})
            assert (done.batch, sorted(done.kept_ids)) == (batch, sorted(kept))

        def has_edit(self, id):
            with self.memory._workspace.db.read() as sql:
                return unsaved.exists(self.memory.home, memories.by_id(sql, 0, id))

        @rule(days=st.sampled_from([1, 100, 400]), prune=st.booleans())
        def time_passes(self, days, prune):
            clock.advance(days)
            if prune:
                self.memory.prune()
                for each in self.memory.list(private=True):
                    cold = each.tier == "cold" and not self.expected[each.id].sealed
                    assert (each.place == "archived") == cold

        @precondition(lambda self: self.expected)
        @rule(data=st.data(), level=st.sampled_from(["P1", "P0"]))
        def seal(self, data, level):
            id, _ = self.pick(data)
            self.memory.set_privacy(id, level, private=True)
            self.set_level(id, level)

        @precondition(lambda self: any(each.sealed for each in self.expected.values()))
        @rule(data=st.data())
        def unseal(self, data):
            sealed = sorted(id for id, each in self.expected.items() if each.sealed)
            id = data.draw(st.sampled_from(sealed))
            self.memory.set_privacy(id, "P3", private=True)
            self.set_level(id, "P3")

        @precondition(lambda self: self.switches < 2)
        @rule()
        def change_the_model(self):
            self.switches += 1
            self.model = str(other_model) if self.model == "default" else "default"
            assert self.memory.use_model(self.model).notices == []

        @precondition(lambda self: self.expected)
        @rule(data=st.data())
        def recall(self, data):
            _, expected = self.pick(data)
            for id in self.memory.recall(expected.words[-1], private=True).credited:
                self.expected[id].uses += 1
                assert self.memory.show(id).place == (
                    "sealed" if self.expected[id].sealed else "hot"
                )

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
            self.set_forgotten(expected, not undo)
            self.memory.forget(id, undo=undo, force=True, private=True)

        @precondition(lambda self: self.expected)
        @rule(data=st.data())
        def purge(self, data):
            id, expected = self.pick(data)
            self.memory.purge(id, force=True, private=True)
            del self.expected[id]
            self.purged.add(id)
            remains = bytes_under(self.memory.home)
            assert not any(word.encode() in remains for word in expected.words)

        @precondition(lambda self: self.moves < 2)
        @rule(by_export=st.booleans())
        def move_to_a_new_home(self, by_export):
            self.moves += 1
            old, self.memory = self.memory, Vecmem(self.folder / f"home{self.moves}")
            with old:
                if by_export:
                    records = old.export_records(vectors=True, include_sensitive=True)
                    assert self.memory.import_records(records, undoable=False).ok
                    # P0 is never exported, and neither is the choice of model.
                    self.expected = {k: v for k, v in self.expected.items() if v.privacy != "P0"}
                    self.model, self.batches = "default", []
                else:
                    self.memory.restore(old.backup(self.folder).path)

        @precondition(lambda self: self.repairs < 2)
        @rule()
        def lose_the_archive_and_repair(self):
            self.repairs += 1
            self.time_passes(400, prune=True)
            for file in self.memory.home.glob("archive/*"):
                file.unlink()
            assert self.memory.check(repair=True).ok

        @invariant()
        def the_store_is_as_expected(self):
            assert self.memory.check().faults == []
            visible = sorted(id for id, expected in self.expected.items() if not expected.forgotten)
            status = self.memory.status()
            assert ids(self.memory.list(sort="id", private=True)) == visible
            assert (
                status.total
                == sum(status.vectors.values())
                == sum(status.tiers.values())
                == len(visible)
            )
            for id, expected in self.expected.items():
                shown = self.memory.show(id, private=True)
                texts = [*(revision.text for revision in shown.history), shown.text]
                assert [text.split()[-1][:-1] for text in texts] == expected.words
                assert shown.pinned == expected.pinned
                assert shown.forgotten == expected.forgotten
                assert shown.uses == expected.uses
                assert shown.privacy == expected.privacy
                assert (shown.place == "sealed") == expected.sealed
                assert not (shown.pinned and shown.tier == "cold")

        @invariant()
        def each_is_found_by_those_who_may_see_it(self):
            assert self.memory.status().model.name == self.model
            for id, expected in self.expected.items():
                hits = self.found(expected.words[-1], private=True)
                assert ids(hits) == ([] if expected.forgotten else [id])
                # It has a vector of the active model, wherever that is kept.
                assert None not in [hit.explanation.cosine for hit in hits]
                if expected.privacy == "P0":
                    assert self.found(expected.words[-1], private=False) == []

        @invariant()
        def no_text_of_a_sealed_memory_is_readable_on_disk(self):
            words = [word for each in self.expected.values() if each.sealed for word in each.words]
            remains = bytes_under(self.memory.home) if words else b""
            assert [word for word in words if word.encode() in remains] == []

    @settings(max_examples=1)
    @given(st.data())
    def every_operation_once(data):
        """A short random run may leave any operation out."""
        machine = Machine()
        machine.start(level="P3")
        for step in (
            lambda: machine.import_one("c", embed=False),
            lambda: machine.time_passes(400, prune=True),
            lambda: machine.seal(data, "P1"),
            lambda: machine.merge_and_take_it_back(data),
            lambda: machine.move_and_take_it_back(data),
            lambda: machine.edit(data, bad=True),
            lambda: machine.edit(data, bad=False),
            lambda: machine.forget_all(undo=False),
            machine.undo,
            machine.undo,
            lambda: machine.pin_all(undo=True),
            machine.change_the_model,
            lambda: machine.recall(data),
            lambda: machine.move_to_a_new_home(by_export=False),
            lambda: machine.store("a", long=True, level="P0"),
            lambda: machine.unseal(data),
            machine.lose_the_archive_and_repair,
            lambda: machine.use_and_pin(data, undo=False),
            lambda: machine.move_to_a_new_home(by_export=True),
            lambda: machine.forget(data, undo=False),
            lambda: machine.purge(data),
        ):
            step()
            machine.the_store_is_as_expected()
            machine.each_is_found_by_those_who_may_see_it()
            machine.no_text_of_a_sealed_memory_is_readable_on_disk()
        machine.teardown()

    every_operation_once()
    run_state_machine_as_test(Machine, settings=settings(max_examples=runs, stateful_step_count=20))
