"""Random kills among a migration, writers, a pruner, a purger and a restore.

Each round begins with a store of schema 1. A worker is a fork of this process, and the kernel ends
it without warning after a random amount of CPU time, so that kills land in work and not in waits.
Random vectors stand in for the model, which would take most of that time and writes nothing.
"""

import importlib
import itertools
import os
import pkgutil
import random
import signal
import tempfile
import traceback
import zipfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from unittest import mock

import apsw
import numpy as np

import vecmem
from tests.benchmarks.harness import table
from tests.releases import make_store
from vecmem import Vecmem, VecmemError
from vecmem_models.embedder import Embedder
from vecmem_models.locate import locate

KILLS = int(os.environ.get("KILLS", 2_000))
KILLS_A_ROUND, MOST_MIGRATIONS_A_ROUND = 50, 10
SCHEMA_1 = Path(__file__).parents[1] / "data/releases/schema-1-rich/home.zip"
# Memories are born cold and cool again within a second, so vectors never stop moving.
RESTLESS = "base_days = 0\ngain_days = 0\nhot_days = 0.00001\nwrite_wait_seconds = 60\n"


def acknowledge(memory, what, name):
    """A line in the round's log, written only after the call has returned."""
    with (memory.cwd / "log").open("a") as log:
        log.write(f"{what} {name}\n")


def migration(memory, name):
    memory.projects()


def writer(memory, name):
    memory.store(f"Writer note {name}.", name)
    acknowledge(memory, "stored", name)


def pruner(memory, name):
    memory.prune()
    acknowledge(memory, "pruned", name)


def purger(memory, name):
    memory.store(f"Doomed note {name}.", name)
    memory.purge(name)
    acknowledge(memory, "purged", name)


def restore(memory, name):
    """What is stored between the backup and the restore has to be in the kept copy."""
    memory.restore(memory.backup(f"{name}.zip").path, force=True)
    acknowledge(memory, "restored", name)


# Seconds of CPU time: for each, somewhat more than it needs to get through its work.
LONGEST_LIFE = {migration: 0.04, writer: 0.2, pruner: 0.2, purger: 0.15, restore: 0.15}
TOGETHER = (writer, writer, writer, pruner, purger, restore)


def forked(work):
    if child := os.fork():
        return child
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def start(role, folder, rng):
    life, stem = rng.uniform(0.001, LONGEST_LIFE[role]), f"{role.__name__}-{rng.getrandbits(40):x}"

    def work():
        signal.setitimer(signal.ITIMER_PROF, life)  # nothing handles SIGPROF, so it acts as SIGKILL
        memory = Vecmem(folder / "home", cwd=folder)
        for n in range(1) if role is migration else itertools.count():
            try:
                role(memory, f"{stem}-{n}")
            except VecmemError as error:
                overtaken = "was restored" in error.message
                if not (overtaken or (role is purger and error.code == "not_found")):
                    raise
                acknowledge(memory, "refused", stem)

    return forked(work)


def texts_in(database):
    with closing(apsw.Connection(str(database))) as sql:
        return set(sql.execute("SELECT id, text FROM memories"))


def texts_in_zips(paths, folder):
    found = set()
    for path in paths:
        with zipfile.ZipFile(path) as bundle:
            found |= texts_in(bundle.extract("db.sqlite", folder / "unpacked"))
    return found


def judge(folder):
    """Adds what it finds to the log."""
    home = folder / "home"
    lines = [line.split() for line in (folder / "log").read_text().splitlines()]
    with Vecmem(home, cwd=folder) as memory:
        for fault in memory.check().faults:
            print(fault)
            acknowledge(memory, "fault", "-")
        memory.status()  # clears up
        present = texts_in(home / "db.sqlite")
        kept = texts_in_zips(home.glob("before-restore-*.zip"), folder)
        backed_up = dict(texts_in_zips(folder.glob("*.zip"), folder))
        for _ in texts_in_zips([SCHEMA_1], folder) - present:
            acknowledge(memory, "lost", "-")
        for what, name in lines:
            note = name, f"Writer note {name}."
            if what == "stored" and note not in present:
                acknowledge(memory, "kept" if note in kept else "lost", name)
            if what == "purged" and name in dict(present) and name not in backed_up:
                acknowledge(memory, "lost", name)
        for path in home.glob(".*"):
            if path.is_file() and not path.stat().st_size:
                continue  # a draft is noted only once it has been made, but before it holds text
            print(f"left behind: {path.name}")
            acknowledge(memory, "fault", "-")


def one_round(folder, rng, kills, counts):
    def ended(role, status):
        code = os.waitstatus_to_exitcode(status)
        if code == -signal.SIGPROF:
            kills[role] += 1
        elif code:
            counts["failed"] += 1
        return code

    with zipfile.ZipFile(SCHEMA_1) as bundle:
        bundle.extractall(folder / "home")
    (folder / "home/config.toml").write_text(RESTLESS)
    (folder / "log").touch()
    goal = min(KILLS, kills.total() + KILLS_A_ROUND)
    for _ in range(min(MOST_MIGRATIONS_A_ROUND, goal - kills.total())):
        if not ended(migration, os.waitpid(start(migration, folder, rng), 0)[1]):
            break
    running = {start(role, folder, rng): role for role in TOGETHER[: goal - kills.total()]}
    while running:
        child, status = os.wait()
        role = running.pop(child)
        ended(role, status)
        if kills.total() + len(running) < goal and counts["failed"] < 20:
            running[start(role, folder, rng)] = role
    ended(judge, os.waitpid(forked(lambda: judge(folder)), 0)[1])
    counts.update(line.split()[0] for line in (folder / "log").read_text().splitlines())


def random_vectors(embedder, texts, *, query=False):
    vectors = np.random.default_rng().normal(size=(len(texts), 384)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def warm_up():
    """So that no worker spends its life on imports. Nothing here may start a thread."""
    for module in pkgutil.walk_packages(vecmem.__path__, "vecmem."):
        importlib.import_module(module.name)
    with tempfile.TemporaryDirectory() as folder:
        with zipfile.ZipFile(SCHEMA_1) as bundle:
            bundle.extractall(folder)
        with Vecmem(folder, cwd=folder) as memory:
            memory.store("Writer note one.")
            memory.store("Writer note two.")


def run(options):
    rng, kills, counts = random.Random(1), Counter(), Counter()
    model = locate("default", download=True)
    with (
        mock.patch("vecmem_models.locate.locate", lambda *_, **__: model),
        mock.patch.object(Embedder, "__init__", lambda *_: None),
        mock.patch.object(Embedder, "embed", random_vectors),
        mock.patch.dict(os.environ, VECMEM_KEY=make_store.KEY),
    ):
        warm_up()
        while kills.total() < KILLS and counts["failed"] < 20:
            with tempfile.TemporaryDirectory() as folder:
                one_round(Path(folder), rng, kills, counts)
    roles = [role.__name__ for role in LONGEST_LIFE]
    table("Random kills", ("all", *roles), [[kills.total(), *(kills[r] for r in LONGEST_LIFE)]])
    columns = {
        "stored": "stores",
        "kept": "of them only in a kept copy",
        "purged": "purges",
        "pruned": "prunes",
        "restored": "restores",
        "refused": "refused by a restore",
        "lost": "lost",
        "failed": "workers that failed",
        "fault": "faults",
    }
    table("What was acknowledged", tuple(columns.values()), [[counts[key] for key in columns]])
    assert counts["lost"] == 0
    assert counts["failed"] == 0
    assert counts["fault"] == 0
