import shutil
import subprocess
import zipfile

import pytest

from tests.conftest import ids, make_repository, spawn
from vecmem import Vecmem, VecmemError
from vecmem.store import projects
from vecmem.upkeep import restoring


@pytest.fixture(autouse=True)
def by_keywords(sandbox, no_model, monkeypatch):
    no_model()
    monkeypatch.setenv("VECMEM_KEY", "k" * 64)


@pytest.fixture
def backup(memory, tmp_path):
    memory.store("The door code is 48213.", "door")
    memory.store("Otters hold hands.", "otters", project="zoo")
    return memory.backup(tmp_path / "backup.zip").path


def restore(home, backup):
    """As another process would."""
    with Vecmem(home) as other:
        return other.restore(backup, force=True)


def every_id(memory):
    return sorted(ids(memory.list(all_projects=True)))


JUNK = "yes junk | head -c 20000"


@pytest.mark.slow
@pytest.mark.parametrize(
    "mishap",
    [
        f"{JUNK} 1<> db.sqlite",
        f"{JUNK} > db.sqlite",
        f"{JUNK} 1<> db.sqlite; {JUNK} 1<> db.sqlite-wal; head -c 136 /dev/zero 1<> db.sqlite-shm",
        ": > db.sqlite",
        "rm db.sqlite",
        "rm db.sqlite-wal",
        "rm db.sqlite-wal db.sqlite-shm",
        "rm -r *",
    ],
)
def test_a_server_follows_the_store_to_its_new_file(memory, backup, home, mishap):
    memory.store("Only in the old file.", "old")
    # Through other processes: closing the file here would drop this one's locks.
    subprocess.run(mishap, shell=True, cwd=home, check=True)
    restored = spawn("restore", backup, "--force")
    assert restored.code == 0, restored.err
    memory.store("Stored by the server.", "new")
    assert every_id(memory) == ["door", "new", "otters"]
    assert spawn("forget", "door", "--purge").code == 0
    assert "door" not in ids(memory.recall("door code"))
    memory.close()
    assert every_id(memory) == ["new", "otters"]
    assert memory.check().faults == []


def test_a_server_follows_a_folder_that_is_made_anew(memory, backup, home):
    memory.store("Only in the old file.", "old")
    shutil.rmtree(home)
    restore(home, backup)
    assert every_id(memory) == ["door", "otters"]


@pytest.mark.parametrize("mishap", ["rm -r ../home", "rm db.sqlite", ": > db.sqlite"])
def test_a_server_whose_store_is_deleted_makes_it_again(memory, backup, home, mishap):
    subprocess.run(mishap, shell=True, cwd=home, check=True)
    memory.store("Stored by the server.", "new")
    with Vecmem(home) as other:
        assert every_id(other) == ["new"]


def test_a_write_into_a_file_that_is_deleted_meanwhile_is_not_acknowledged(memory, backup, home):
    with pytest.raises(VecmemError, match="replaced"), memory._workspace.db.write():
        shutil.rmtree(home)


def test_no_write_falls_between_the_kept_copy_and_the_restore(memory, backup, home, monkeypatch):
    (home / "config.toml").write_text("write_wait_seconds = 0.05")
    write_backup = restoring.write_backup

    def then_write(*given):
        kept = write_backup(*given)
        with pytest.raises(VecmemError, match="locked"):
            memory.store("Too late for the kept copy.", "late")
        return kept

    monkeypatch.setattr(restoring, "write_backup", then_write)
    assert restore(home, backup).replaced.exists()


def test_a_restore_that_fails_half_way_changes_nothing(memory, backup, home, monkeypatch):
    def full(*given):
        raise VecmemError("disk_full", "the disk is full")

    memory.store("Stored later.", "later")
    monkeypatch.setattr(restoring, "write_backup", full)
    with pytest.raises(VecmemError, match="full"):
        restore(home, backup)
    memory.store("And later still.", "still")
    assert every_id(memory) == ["door", "later", "otters", "still"]


def test_a_scan_that_a_restore_overtakes_attaches_no_conflict(memory, home, tmp_path):
    filler = [{"text": f"Filler about {word}."} for word in "abcdefghijklmnopqrstuvwxyz"]
    with Vecmem(tmp_path / "other") as other:
        other.import_records([{"text": "Otters hold hands."}, {"text": "Llamas graze."}, *filler])
        backup = other.backup(tmp_path / "other.zip").path
    clashing = [{"text": f"Staging listens on port {port}."} for port in (8080, 9090)]
    memory.import_records([*clashing, *filler])

    def meanwhile(step, done, total):
        if step == "Comparing":
            restore(home, backup)

    with pytest.raises(VecmemError, match="restored"):
        memory.scan_conflicts(progress=meanwhile)
    assert list(memory.conflicts()) == []


def test_it_says_what_leaves_and_what_comes_back(memory, backup, home):
    memory.set_privacy("door", "P0")
    memory.purge("otters", project="zoo")
    memory.store("Stored later.", "later")
    leaving, lowered, purged = restore(home, backup).notices
    assert leaving.endswith("only the kept copy has: 1")
    assert "'door' (from P0 to P3)" in lowered
    assert purged == "purged since the backup, and now back: 'otters' in zoo"


def test_it_says_what_was_forgotten_and_otherwise_nothing(memory, backup, home):
    assert restore(home, backup).notices == []
    memory.forget("door")
    assert restore(home, backup).notices == ["forgotten since the backup, and now back: 'door'"]


def test_what_was_purged_after_the_backup_still_stays_out_of_imports(memory, backup, home):
    record = {"id": "secret", "text": "The xylophrax.", "project": "newer"}
    memory.import_records([record])
    memory.purge("secret", project="newer")
    restore(home, backup)
    assert memory.import_records([record]).skipped == 1


def test_a_project_keeps_its_own_settings(memory, backup, home, tmp_path):
    memory.at(make_repository(tmp_path / "client")).link_project("client")
    with memory._workspace.db.write() as sql:
        sql.execute("UPDATE projects SET capture = 0 WHERE name = 'client'")
    restore(home, backup)
    with memory._workspace.db.read() as sql:
        key = projects.by_name(sql, "client")
        assert projects.switches(sql) == {key: (0, None)}
        assert projects.folders(sql, key) != []


@pytest.fixture
def capturing(memory, backup, home):
    """A backup whose settings have capture on."""
    (home / "config.toml").write_text("capture = true\nhot_days = 3\n")
    return memory.backup(backup, force=True).path


def test_the_users_settings_are_kept(capturing, home):
    (home / "config.toml").write_text("# mine\nhot_days = 3\n")
    (notice,) = restore(home, capturing).notices
    assert (home / "config.toml").read_text() == "# mine\nhot_days = 3\n"
    assert notice.endswith("config.toml: capture = true")


def test_a_new_folder_gets_the_backups_settings_but_not_capture(capturing, tmp_path):
    taken, left = restore(tmp_path / "new", capturing).notices
    assert "hot_days = 3" in taken
    assert "capture = true" in left
    config = Vecmem(tmp_path / "new").config
    assert (config.hot_days, config.capture) == (3, False)


def test_damaged_settings_are_set_aside(capturing, memory, home):
    (home / "config.toml").write_text("hot_days = = 5")
    with pytest.raises(VecmemError, match="holds memories"):
        memory.restore(capturing)
    assert (home / "config.toml").read_text() == "hot_days = = 5"
    assert "config-damaged.toml" in restore(home, capturing).notices[0]
    assert (home / "config-damaged.toml").read_text() == "hot_days = = 5"
    assert (memory.config.hot_days, memory.config.capture) == (3, False)


def test_damaged_settings_in_a_backup_are_left_out(backup, tmp_path):
    with zipfile.ZipFile(backup) as sound, zipfile.ZipFile(tmp_path / "b.zip", "w") as damaged:
        damaged.writestr("db.sqlite", sound.read("db.sqlite"))
        damaged.writestr("config.toml", b"\xff[[")
    (notice,) = restore(tmp_path / "new", tmp_path / "b.zip").notices
    assert "left out" in notice
    with Vecmem(tmp_path / "new") as restored:
        assert every_id(restored) == ["door", "otters"]
