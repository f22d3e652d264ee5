import json
import os
import shutil
import time
import zipfile
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from tests.conftest import bytes_under
from tests.releases import make_store
from vecmem import Vecmem, VecmemError
from vecmem.core.locks import try_lock
from vecmem.store import schema
from vecmem.workspace import upgrading
from vecmem_adapters.capture import handover
from vecmem_adapters.hooks.deadline import Attempt
from vecmem_adapters.hooks.events import respond

SCHEMA_1 = Path(__file__).parents[2] / "data/releases/schema-1-rich/home.zip"
START = {"hook_event_name": "SessionStart", "session_id": "new"}


@pytest.fixture
def kept(home, no_model, monkeypatch):
    """The home holds a store of schema 1; this is where its copy will be."""
    no_model()
    monkeypatch.setenv("VECMEM_KEY", make_store.KEY)
    monkeypatch.setenv("VECMEM_NOW", make_store.NOW)
    with zipfile.ZipFile(SCHEMA_1) as bundle:
        bundle.extractall(home)
    return home / "before-upgrade-schema-1.zip"


def run(home, query):
    with closing(apsw.Connection(str(home / "db.sqlite"))) as sql:
        return sql.execute(query).fetchall()


def version(home):
    return run(home, "PRAGMA user_version")[0][0]


def test_the_copy_is_a_private_backup_in_the_earlier_format(kept, memory, home, tmp_path):
    before = run(home, "SELECT * FROM memories")
    memory.projects()
    assert kept.stat().st_mode & 0o777 == 0o600
    with zipfile.ZipFile(kept) as bundle:
        bundle.extractall(tmp_path / "unpacked")
    assert version(tmp_path / "unpacked") == 1
    assert run(tmp_path / "unpacked", "SELECT * FROM memories") == before
    with Vecmem(tmp_path / "restored") as restored:
        assert restored.restore(kept).memories == len(before)
        assert restored.check().faults == []


def test_an_empty_store_needs_no_copy(memory, home):
    home.mkdir()
    with closing(apsw.Connection(str(home / "db.sqlite"))) as sql:
        schema.MIGRATIONS[0](sql)
        sql.pragma("user_version", 1)
    memory.projects()
    assert version(home) == len(schema.MIGRATIONS)
    assert list(home.glob("*.zip")) == []


def test_without_room_for_the_copy_nothing_is_changed(kept, memory, home, monkeypatch):
    nearly_full = shutil.disk_usage(home)._replace(free=100_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: nearly_full)
    with pytest.raises(VecmemError, match=r"too full to upgrade .* 0\.1 MB are free"):
        memory.projects()
    assert version(home) == 1
    assert not kept.exists()


def test_a_store_with_faults_is_still_upgraded_so_that_it_can_be_repaired(kept, memory, home):
    run(home, "INSERT INTO vectors VALUES (999999, x'00')")
    assert memory.check().faults != []
    assert kept.exists()


@pytest.mark.parametrize("way", ["purge", "seal"])
def test_the_copy_goes_when_it_holds_what_is_purged_or_sealed(kept, memory, home, way):
    done = memory.purge("long-hot") if way == "purge" else memory.set_privacy("long-hot", "P0")
    assert kept.name in " ".join(done.notices)
    assert b"installer" not in bytes_under(home)


def test_the_copy_stays_when_a_later_memory_is_purged(kept, memory):
    memory.store("The xylophrax.", "later")
    assert memory.purge("later").scrubbed
    assert kept.exists()


@pytest.mark.parametrize(("days", "stays"), [(29, True), (31, False)])
def test_a_prune_deletes_the_copy_after_a_month(kept, memory, days, stays):
    memory.projects()
    then = time.time() - days * 86_400
    os.utime(kept, (then, then))
    memory.prune()
    assert kept.exists() == stays


def hook(home):
    """Its output, and its failures."""
    attempt, failures = Attempt(home, "codex"), []
    attempt.failed = failures.append
    return respond(attempt, START), failures


@pytest.fixture
def workers(monkeypatch):
    started = []
    monkeypatch.setattr(handover, "_hand_over", lambda event, *rest: started.append(event))
    return started


def test_a_hook_upgrades_a_small_store_itself(kept, home, workers):
    assert "hookSpecificOutput" in json.loads(hook(home)[0])
    assert handover.UPGRADE not in workers


def test_a_hook_leaves_a_large_store_to_one_worker(kept, home, workers, monkeypatch):
    monkeypatch.setattr(upgrading, "QUICK_BYTES", 1_000)
    assert hook(home) == ("", [])
    assert workers == [handover.UPGRADE]
    assert version(home) == 1


def test_a_hook_says_nothing_while_another_process_upgrades(kept, home, workers):
    with try_lock(home, "upgrade"):
        assert hook(home) == ("", [])
    assert workers == []
