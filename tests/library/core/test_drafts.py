import os
import signal
import stat
import subprocess
import sys

import pytest

from vecmem import Vecmem
from vecmem.core.drafts import draft_of, scratch_folder

# It sends itself the signal at the moment that a finished draft is about to be made durable.
CUT_SHORT = """
import os, sys
from vecmem import Vecmem
number, method, path = sys.argv[1:]
memory = Vecmem()
memory.projects()
os.fsync = lambda descriptor: os.kill(os.getpid(), int(number))
getattr(memory, method)(path, **({} if method == "export" else {"force": True}))
"""
METHODS = ["export", "restore", pytest.param("backup", marks=pytest.mark.slow)]


@pytest.fixture
def stored(memory, no_model):
    no_model()
    memory.store("The xylophrax hums.")
    return memory


def drafts(folder):
    return [path.name for path in folder.rglob(".*") if path.name != ".cache"]


def cut_short(number, method, path):
    return subprocess.run([sys.executable, "-c", CUT_SHORT, str(number), method, path]).returncode


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("method", METHODS)
def test_sigterm_leaves_no_draft(stored, tmp_path, method):
    assert cut_short(signal.SIGTERM, method, stored.backup("a.zip").path) == -signal.SIGTERM
    assert drafts(tmp_path) == []


@pytest.mark.parametrize("method", METHODS)
def test_the_next_command_clears_the_draft_of_a_killed_one(stored, tmp_path, cli, method):
    cut_short(signal.SIGKILL, method, stored.backup("a.zip").path)
    assert drafts(tmp_path)
    cli("list")
    assert drafts(tmp_path) == []


def test_a_draft_in_use_is_left_alone(stored, home, cli):
    with draft_of(home, stored.cwd / "out") as draft, scratch_folder(home, ".restoring-") as folder:
        cli("list")
        assert draft.exists()
        assert folder.exists()
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_a_damaged_note_removes_nothing(stored, home, cli):
    (home / "locks").mkdir(exist_ok=True)
    (home / "locks/0.draft").write_text(str(stored.cwd))
    cli("list")
    assert stored.cwd.exists()


def test_a_folder_that_the_first_release_left_is_cleared(stored, home, cli):
    (left := home / ".restoring-k_2x9abc").mkdir()
    os.utime(left, (0, 0))
    cli("list")
    assert not left.exists()


@pytest.mark.parametrize("made_earlier", [pytest.param(False, marks=pytest.mark.slow), True])
def test_the_store_is_private_in_a_folder_that_others_can_enter(home, clock, made_earlier):
    home.mkdir(0o755)
    (home / "mine.txt").touch()
    with Vecmem(home) as memory:
        memory.store("The xylophrax hums.", kind="episodic")
        clock.advance(900)
        memory.prune()
        files = [home / "db.sqlite", home / "db.sqlite-wal", *home.glob("archive/*")]
        if made_earlier:
            for file in files:
                file.chmod(0o644)
            with Vecmem(home) as later:
                later.projects()
        assert [mode(file) for file in files] == [0o600] * 3


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("export out --include-sensitive", 0o600),
        ("export out --include-sensitive --share", 0o600),
        ("export out", 0o600),
        ("backup out --force", 0o600),
        ("export out --share", 0o644),
    ],
)
def test_only_a_shared_export_keeps_the_mode_of_the_file_it_replaces(stored, cli, line, expected):
    (out := stored.cwd / "out").touch()
    out.chmod(0o644)
    assert cli(*line.split()).code == 0
    assert mode(out) == expected
