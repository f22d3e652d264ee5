import shutil

import pytest

LONG = "The xylophrax hums. " + "It goes on and on. " * 1_000


def named(notices, home):
    return sorted(path.name for path in home.iterdir() if any(f"{path} " in n for n in notices))


@pytest.mark.parametrize("privacy", ["P3", "P1"])
def test_a_purge_names_just_the_kept_copies_that_hold_the_text(memory, home, no_model, privacy):
    no_model()
    memory.store("Lunch is at noon.")
    memory.backup(home / "earlier.zip")
    memory.store(LONG, "humming", privacy=privacy)
    memory.restore(memory.backup("mine.zip").path, force=True)
    memory.store("It is silent now.", "humming")
    (kept,) = home.glob("before-restore-*")
    assert named(memory.purge("humming").notices, home) == [kept.name]


def test_a_copy_that_is_only_an_archive_or_is_unreadable_is_named(memory, home, clock):
    memory.store("The xylophrax hums.", "humming", kind="episodic")
    clock.advance(900)
    memory.prune()
    shutil.copytree(home / "archive", home / "damaged-1")
    (home / "damaged-2").mkdir()
    (home / "damaged-2/db.sqlite").write_text("nothing of it")
    (home / "before-restore-1.zip").write_text("cut short")
    notices = memory.set_privacy("humming", "P1").notices
    assert named(notices, home) == ["before-restore-1.zip", "damaged-1"]
