"""A full disk or an I/O error at each write, and reading from a disk that takes no writes."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress

import apsw
import pytest

from tests.conftest import bytes_under, ids
from tests.library.upkeep.disks import BROKEN, FULL, Disk, failing
from vecmem import VecmemError
from vecmem.core.config import save_setting

BEFORE = {
    "cold": ("Llamas graze uphill.", "P3"),
    "secret": ("The xylophrax hums.", "P3"),
    "stale": ("Otters hold hands.", "P3"),
    "live": ("Fresh bread.", "P3"),
}
ROWS = {f"i{n}": (f"Row {n}.", "P3") for n in range(3)}
# Each operation, and what the store holds once it is done.
OPERATIONS = {
    "store": (
        lambda memory: memory.store("Llamas graze downhill.", "cold"),
        BEFORE | {"cold": ("Llamas graze downhill.", "P3")},
    ),
    "import": (
        lambda memory: memory.import_records({"id": id, "text": ROWS[id][0]} for id in ROWS),
        BEFORE | ROWS,
    ),
    "prune": (lambda memory: memory.prune(), BEFORE),
    "purge": (
        lambda memory: memory.purge("secret"),
        {id: held for id, held in BEFORE.items() if id != "secret"},
    ),
    "level": (
        lambda memory: memory.store("The xylophrax hums.", "secret", privacy="P1"),
        BEFORE | {"secret": ("The xylophrax hums.", "P1")},
    ),
    "backup": (lambda memory: memory.backup(memory.home / "copy.zip"), BEFORE),
    "setting": (lambda memory: save_setting(memory.home, "capture", True), BEFORE),
}
# A purge makes over 400 writes through SQLite. `make test-slow STRIDE=1` fails each of them in turn.
STRIDE = int(os.environ.get("STRIDE", 23))
CAUSES = {FULL: "disk_full", BROKEN: "io_error"}

# apsw reports a second error within one call of SQLite, such as a failed rollback, in this way.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture
def reset(memory, clock, home):
    """Puts back two archived memories, one that is due to be, and one that is warm."""
    memory.store("Makes the key.", "sealed", privacy="P1")
    memory.purge("sealed")
    for id, (text, _) in BEFORE.items():
        memory.store(text, id)
        clock.advance(100 if id in ("secret", "stale") else 0)
        if id == "secret":
            memory.prune()
    memory.close()
    template = shutil.copytree(home, home.with_name("template"))

    def put_back():
        memory.close()
        shutil.rmtree(home)
        shutil.copytree(template, home)

    return put_back


def held(memory):
    return {each.id: (each.text, each.privacy) for each in memory.list()}


def attempt(memory, operation, disk):
    """The error's code, if there is one."""
    with failing(disk):
        try:
            operation(memory)
        except VecmemError as error:
            return error.code
        finally:
            # SQLite passes over a checkpoint that fails as it closes, but apsw raises a VFS's error.
            with suppress(apsw.Error):
                memory.close()
            disk.nth = None
            memory.close()
    return None


def writes_of(memory, name):
    counter = Disk(memory.home)
    assert attempt(memory, OPERATIONS[name][0], counter) is None
    return counter.writes


def fail_at(memory, reset, name, nth, error, lasting):
    (operation, after), where = OPERATIONS[name], (name, nth, error, lasting)
    reset()
    code = attempt(memory, operation, Disk(memory.home, error, nth, lasting))
    assert code in (None, CAUSES[error]), where
    assert memory.check().faults == [], where
    assert held(memory) in ([BEFORE, after] if code else [after]), where
    assert memory.config.base_days == 85, where
    if name in ("purge", "level") and held(memory) == after:
        assert memory.check(repair=True).ok, where
        assert b"xylophrax" not in bytes_under(memory.home), where
    assert list(memory.home.rglob(".*")) == [], where


@pytest.mark.parametrize(
    ("name", "kind", "error"),
    [("store", "sqlite", BROKEN), ("prune", "file", FULL)],
)
def test_a_write_that_fails_is_named_and_loses_nothing(memory, reset, name, kind, error):
    places = [nth for nth, each in enumerate(writes_of(memory, name), 1) if each == kind]
    for nth in (places[2], places[len(places) // 2]):
        fail_at(memory, reset, name, nth, error, lasting=error == FULL)


def test_a_commit_whose_sync_fails_keeps_the_file_that_it_registered(memory, reset):
    writes = writes_of(memory, "prune")
    after_the_file = len(writes) - writes[::-1].index("file")
    fail_at(memory, reset, "prune", writes.index("sync", after_the_file) + 1, FULL, lasting=True)


@pytest.mark.slow
@pytest.mark.parametrize(("error", "lasting"), [(FULL, True), (BROKEN, False)])
@pytest.mark.parametrize("name", OPERATIONS)
def test_every_write_that_fails_is_named_and_loses_nothing(memory, reset, name, error, lasting):
    writes = writes_of(memory, name)
    print(f"{name}: {len(writes)} writes")
    for nth, kind in enumerate(writes, 1):
        if kind != "sqlite" or nth % STRIDE == 0:
            fail_at(memory, reset, name, nth, error, lasting)


READER = """
import json, os, subprocess, sys
import vecmem

source, disk, state, output = sys.argv[1:]
run = lambda *words: subprocess.run(words, check=True)
run("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk)
run("cp", "-r", source, f"{disk}/home")
if state == "full":
    subprocess.run(["dd", "if=/dev/zero", f"of={disk}/filler"], capture_output=True)
else:
    run("mount", "-o", "remount,ro", disk)
memory = vecmem.Vecmem(f"{disk}/home")
found = {
    "recall": memory.recall("alpaca feeding")[0].id,
    "block": memory.hot_context("Is the bread fresh?", session="one").ids,
    "list": len(memory.list()),
    "show": memory.show("live").text,
    "status": memory.status().total,
    "check": memory.check().ok,
    "export": memory.export(f"{output}/all.jsonl").exported,
    "backup": memory.backup(f"{output}/all.zip").memories,
}
try:
    memory.store("One more.")
except vecmem.VecmemError as error:
    found["store"] = error.code
run("mount", "-o", "remount,rw,size=9m", disk)
found["later"] = memory.store("One more.").outcome
print(json.dumps(found))
"""
UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]


@pytest.mark.parametrize(
    ("state", "in_the_wal"),
    [
        ("full", True),
        pytest.param("read-only", False, marks=pytest.mark.slow),
        pytest.param("full", False, marks=pytest.mark.slow),
        pytest.param("read-only", True, marks=pytest.mark.slow),
    ],
)
def test_a_disk_that_takes_no_writes_can_still_be_read(memory, reset, tmp_path, state, in_the_wal):
    (tmp_path / "disk").mkdir()
    probe = [*UNSHARE, "mount", "-t", "tmpfs", "tmpfs", tmp_path / "disk"]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("this user may not mount a disk of their own")
    memory.store("The newest.", "newest")
    if not in_the_wal:
        memory.close()
    source = tmp_path / "source"
    subprocess.run(["cp", "-r", memory.home, source], check=True)
    (source / "db.sqlite-shm").unlink(missing_ok=True)
    command = [*UNSHARE, sys.executable, "-c", READER, source, tmp_path / "disk", state, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stderr == ""
    assert json.loads(done.stdout) == {
        "recall": "cold",
        "block": ["live"],
        "list": 5,
        "show": "Fresh bread.",
        "status": 5,
        "check": True,
        "export": 5,
        "backup": 5,
        "store": "disk_full" if state == "full" else "unwritable",
        "later": "created",
    }
    memory.restore(tmp_path / "all.zip", force=True)
    assert ids(memory.recall("alpaca feeding", 1)) == ["cold"]
