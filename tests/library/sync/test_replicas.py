"""Three replicas do random things, with skewed clocks, kills and late files, and must agree.

Each text has a word of its own, and the name of its family: the memory that it began as.
"""

import itertools
import os
import random
import re
from contextlib import contextmanager, suppress
from datetime import timedelta
from unittest import mock

import apsw
import pytest

from tests.conftest import START, bytes_under
from tests.library.sync.world import EVERY, FolderHub
from vecmem import VecmemError
from vecmem.store import meta
from vecmem.store.database import Database
from vecmem.sync import remotes

PEOPLE = ("ann", "bob", "cat")
IDS = ("deploy", "ports", "style")
REFUSALS = ("not_shareable", "forgotten", "invalid_input", "pinned", "not_found")
SEEDS = range(*map(int, os.environ.get("VECMEM_TEST_SEEDS", "0 12").split()))


class Killed(BaseException):
    pass


@contextmanager
def killed_at(step):
    """Just before or just after a commit. test_kills.py does this with real signals."""
    steps, write = itertools.count(), Database.write

    @contextmanager
    def dying(db, **options):
        with write(db, **options) as sql:
            yield sql
            if next(steps) == step:
                raise Killed
        if next(steps) == step:
            raise Killed

    with mock.patch.object(Database, "write", dying), suppress(Killed):
        yield


def seed_uids(monkeypatch, seed):
    """They break ties between replicas, so a seed would otherwise not repeat its run."""
    draw = random.Random(f"uids {seed}").randbytes
    monkeypatch.setattr(os, "urandom", draw)
    hooks = [lambda sql: sql.create_scalar_function("randomblob", draw, 1)]
    monkeypatch.setattr(apsw, "connection_hooks", hooks)
    # A replica's name, which orders its files, would otherwise come from a path and an inode.
    monkeypatch.setattr(remotes, "_replica", lambda sql, _: meta.get(sql, meta.SALT)[:4].hex())


class Courier(FolderHub):
    """Each machine has a copy of the folder, and files reach it late, in any order, or in part."""

    def __init__(self, path):
        super().__init__(path)
        self.copies, self._whole = [], {}
        path.mkdir()

    def location(self, person, audience=None):
        self.copies.append(self.path / str(len(self.copies)))
        return str(self.copies[-1])

    def carry(self, rng=None):
        for copy in self.copies:
            for file in copy.rglob("*.jsonl"):
                name, data = file.relative_to(copy), file.read_bytes()
                if name not in self._whole or data.endswith(b'"changes": 0}\n'):
                    self._whole[name] = data
        for copy, (name, data) in itertools.product(self.copies, sorted(self._whole.items())):
            luck, file = rng.random() if rng else 1, copy / name
            if luck > 0.5 and not (file.exists() and file.read_bytes() == data):
                file.parent.mkdir(exist_ok=True)
                is_cut = luck < 0.6 and not file.exists()
                file.write_bytes(data[: rng.randrange(len(data))] if is_cut else data)

    def everything(self):
        return b"".join(file.read_bytes() for file in self.path.rglob("*") if file.is_file())


def family(memory):
    return re.search(r"fam\d+x", memory.text)[0]


class Machine:
    def __init__(self, world, audience, seed, monkeypatch):
        self.rng, self.hub, self.is_team = random.Random(seed), world.hub, audience == "team"
        self.replicas = [(world.teammate if self.is_team else world.own)(each) for each in PEOPLE]
        self._monkeypatch, self._numbers = monkeypatch, itertools.count()
        self.skews = [timedelta(days=self.rng.choice((0, 0, -400, 3))) for _ in PEOPLE]
        self.words, self.owners = {}, {}  # each word's family, and each family's first replica
        self.purged, self.once_secret, self.dropped = set(), set(), set()
        self.log = []

    def at(self, number):
        now = START + self.skews[number] + timedelta(seconds=len(self.log))
        self._monkeypatch.setenv("VECMEM_NOW", now.isoformat())
        return self.replicas[number]

    def write(self, memory, name, id, level):
        """The word tells whether it may be on the remote in plain."""
        is_private = level < ("P3" if self.is_team else "P2")
        word = f"{'private' if is_private else 'open'}{next(self._numbers)}x"
        stored = memory.store(f"{name} {word}", id, privacy=level, private=True)
        self.words[word] = name
        self.once_secret |= {name, id} if level == "P0" else set()
        return stored.id, word

    def create(self, number, memory, notes):
        name = f"fam{next(self._numbers)}x"
        free = [id for id in IDS if id not in {note.id for note in notes}]
        level = self.rng.choice(["P3"] * 7 + ["P2", "P1", "P0"])
        id, word = self.write(memory, name, self.rng.choice([*free, name]), level)
        self.owners[name] = number
        if self.is_team and level == "P3":
            memory.share(id)
        return id, name, word, level

    def edit(self, number, memory, note):
        return self.write(memory, family(note), note.id, note.privacy)

    def label(self, number, memory, note):
        tags = [self.rng.choice("abc")]
        memory.store(note.text, note.id, tags=tags, importance=self.rng.random(), private=True)

    def forget(self, number, memory, note):
        memory.forget(note.id, undo=note.forgotten, force=True, private=True)

    def pin(self, number, memory, note):
        memory.keep(note.id, undo=note.pinned)

    def use(self, number, memory, note):
        memory.used(note.id)

    def supersede(self, number, memory, note):
        memory.supersede(note.id, self.rng.choice(self.notes(memory)).id, private=True)

    def reclassify(self, number, memory, note):
        """With new words, which only that level ever holds."""
        level = self.rng.choice(["P0", "P1", "P2", "P3", "P3"])
        if level < note.privacy or self.is_team:  # on one's own remote, history is lowered too
            return level, self.write(memory, family(note), note.id, level)
        return None

    def share(self, number, memory, note):
        memory.share(note.id, undo=bool(memory.show(note.id, private=True).shared_with))

    def purge(self, number, memory, note):
        name = family(note)
        for each in self.notes(memory):
            if family(each) == name:
                memory.purge(each.id, force=True, private=True)
        is_for_all = not self.is_team or self.owners[name] == number
        (self.purged if is_for_all else self.dropped).add(name)

    def sync(self, memory):
        failures = memory.sync(embed=False).remotes[0].failures
        assert {each.error for each in failures} <= {"half_written"}, failures

    def notes(self, memory):
        found = [*memory.list(**EVERY, private=True)]
        return sorted(
            found + memory.list(**EVERY, private=True, forgotten=True), key=lambda m: m.text
        )

    def step(self):
        rng, number = self.rng, self.rng.randrange(len(PEOPLE))
        memory, luck = self.at(number), rng.random()
        self.log.append([PEOPLE[number]])
        if luck < 0.4:
            if isinstance(self.hub, Courier):
                self.hub.carry(rng)
            self.log[-1].append("sync" if luck > 0.08 else "killed sync")
            with killed_at(None if luck > 0.08 else rng.randrange(12)):
                self.sync(memory)
            assert not re.findall(rb"private\d+x", self.hub.everything())
            return
        notes = self.notes(memory)
        if not notes or luck < (0.6 if len(notes) < 3 else 0.43):
            self.log[-1] += ["create", self.create(number, memory, notes)]
            return
        actions = [self.edit] * 8 + [self.label, self.forget, self.pin, self.use, self.supersede]
        actions += [self.reclassify, self.purge] + [self.share] * 2 * self.is_team
        action, note = rng.choice(actions), rng.choice(notes)
        self.log[-1] += [action.__name__, note.id, note.text]
        try:
            self.log[-1].append(action(number, memory, note))
        except VecmemError as error:
            assert error.code in REFUSALS, error.message

    def come_to_rest(self):
        for _ in range(10):
            before, moved = self.hub.everything(), False
            for number in range(len(PEOPLE)):
                if isinstance(self.hub, Courier):
                    self.hub.carry()
                (done,) = self.at(number).sync(embed=False).remotes
                assert (done.failures, done.waiting) == ([], 0)
                moved |= bool(done.pushed or done.pulled)
            if not moved and (not isinstance(self.hub, Courier) or before == self.hub.everything()):
                return
        raise AssertionError("they never come to rest")

    def details(self, memory):
        return [memory.show(note.id, private=True) for note in self.notes(memory)]

    def common(self, notes):
        """What all must agree on. In a team, ids, pins, uses and hiding are each person's own."""
        if self.is_team:
            shared = (n for n in notes if n.shared_with and family(n) not in self.dropped)
            return [(n.text, n.tags, n.importance) for n in shared]
        names = "text privacy tags importance pinned forgotten superseded uses".split()
        return [
            (
                [getattr(n, name) for name in names],
                sorted(each.text for each in n.history),
                # Where a P0 memory has the id, a newcomer is renamed on that machine alone.
                any(map(n.id.startswith, self.once_secret)) or n.id,
            )
            for n in notes
            if n.privacy != "P0"
        ]

    def check(self):
        stores = [self.details(memory) for memory in self.replicas]
        if self.is_team:  # whoever makes a teammate's memory private has left the others
            self.dropped |= {
                family(note)
                for number, notes in enumerate(stores)
                for note in notes
                if not note.shared_with and self.owners[family(note)] != number
            }
        assert self.common(stores[0]) == self.common(stores[1]) == self.common(stores[2])
        said = [" ".join(t.text for n in notes for t in (n, *n.history)) for notes in stores]
        for word, name in self.words.items():
            if name not in self.purged | self.dropped:
                reach = any if self.is_team or name in self.once_secret else all
                assert reach(word in each for each in said), f"{word} of {name} is lost"
        assert [n.text for notes in stores for n in notes if family(n) in self.purged] == []
        places = {str(m.home): bytes_under(m.home) for m in self.replicas}
        for place, data in (places | {"the remote": self.hub.everything()}).items():
            assert [name for name in self.purged if f"{name} open".encode() in data] == [], place
        assert not re.findall(rb"private\d+x", self.hub.everything())
        assert all(memory.check().ok for memory in self.replicas)


@pytest.mark.parametrize("audience", ["mine", "team"])
@pytest.mark.parametrize(
    "seed", [seed if seed < 1 else pytest.param(seed, marks=pytest.mark.slow) for seed in SEEDS]
)
def test_they_converge_lose_nothing_and_bring_nothing_back(world, audience, seed, monkeypatch):
    if isinstance(world.hub, FolderHub):
        world.hub = Courier(world.hub.path)
    seed_uids(monkeypatch, seed)
    machine = Machine(world, audience, seed, monkeypatch)
    try:
        for _ in range(120):
            machine.step()
        machine.come_to_rest()
        machine.check()
    finally:
        print(*machine.log, sep="\n")
