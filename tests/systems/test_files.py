import errno
import fcntl
import os
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.adapters.transcripts import write
from tests.conftest import bytes_under, git, make_repository
from vecmem import Vecmem, VecmemError
from vecmem.core import system
from vecmem.core.home import write_text
from vecmem.core.repositories import find_repository
from vecmem.store import database, projects
from vecmem_adapters.claude_memory.guard import denial
from vecmem_adapters.machine.claude_folders import default_folder

FACT = "The alpacas graze in the north field."


def open_files():
    for link in os.listdir("/proc/self/fd"):
        with suppress(OSError):
            yield os.readlink(f"/proc/self/fd/{link}")


@pytest.fixture
def jealous(windows, monkeypatch):
    """As on Windows, a file that is open can be neither deleted, renamed nor replaced."""
    monkeypatch.setattr(system, "PATIENCE_SECONDS", 0.2)

    def guard(change):
        def guarded(*paths, dir_fd=None):
            under = "" if dir_fd is None else os.readlink(f"/proc/self/fd/{dir_fd}")
            for path in (os.path.abspath(os.path.join(under, each)) for each in paths):
                if path in open_files():
                    error = PermissionError(errno.EACCES, "Permission denied", path)
                    error.winerror = 32
                    raise error
            change(*paths, **({} if dir_fd is None else {"dir_fd": dir_fd}))

        return guarded

    for name in ("unlink", "replace", "rename"):
        monkeypatch.setattr(os, name, guard(getattr(os, name)))


@pytest.fixture
def archived(memory, clock):
    memory.store(FACT, id="alpacas")
    memory.store("Lunch is at noon.")
    clock.advance(400)
    memory.prune()
    (file,) = (memory.home / "archive").glob("*.parquet")
    return file


def test_vecmem_closes_its_own_files_before_it_moves_them(jealous, memory, archived):
    assert memory.recall("alpacas", deep=True, reinforce=False)[0].id == "alpacas"
    backup = memory.backup().path
    memory.backup(backup, force=True)
    memory.export("all.jsonl")
    assert memory.purge("alpacas").scrubbed
    assert not archived.exists()
    memory.restore(backup, force=True)
    assert memory.check().ok


def test_a_file_that_is_open_for_a_moment_is_waited_for(jealous, monkeypatch):
    monkeypatch.setattr(system, "PATIENCE_SECONDS", 30)
    path = write("config.toml", "old")
    closing = threading.Timer(0.1, path.open().close)
    closing.start()
    write_text(path, "new")
    closing.join()
    assert path.read_text() == "new"


def test_a_file_that_stays_open_is_named_and_kept_whole(jealous):
    with (
        write("config.toml", "old").open(),
        pytest.raises(VecmemError, match="has it open") as failed,
    ):
        write_text(Path("config.toml"), "new")
    assert failed.value.code == "busy"
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"config.toml": "old"}


def test_a_purge_behind_an_open_archive_says_so_and_a_later_command_ends_it(
    jealous, memory, archived
):
    with archived.open("rb"):
        assert not memory.purge("alpacas").scrubbed
        with Vecmem(memory.home) as meanwhile:
            assert meanwhile.status().attention
    with Vecmem(memory.home) as later:
        assert not later.status().attention
    assert b"alpacas graze" not in bytes_under(memory.home)


def test_a_damaged_store_that_is_open_elsewhere_is_left_as_it_was(jealous, memory, archived):
    backup = memory.backup().path
    memory.close()
    damaged = write(memory.home / "db.sqlite", "not a database " * 1000)
    with damaged.open(), pytest.raises(VecmemError, match="has it open"):
        memory.restore(backup, force=True)
    assert archived.exists()
    assert memory.restore(backup, force=True).memories == 2


@pytest.mark.parametrize(("refusal", "plain_syncs"), [(None, 0), (errno.ENOTSUP, 2)])
def test_macos_flushes_the_drives_cache_where_it_can(macos, monkeypatch, refusal, plain_syncs):
    asked, synced = [], []

    def control(descriptor, command):
        asked.append(command)
        if refusal:
            raise OSError(refusal, "not supported")

    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", synced.append)
    write_text(Path("note"), "text")
    assert asked == [51, 51]  # the file, and its folder
    assert len(synced) == plain_syncs


def test_macos_has_sqlite_do_the_same(macos):
    sql = database.connect(Path("db.sqlite"))
    assert (sql.pragma("fullfsync"), sql.pragma("checkpoint_fullfsync")) == (1, 1)
    sql.close()


@pytest.mark.parametrize("is_one_folder", [True, False])
def test_a_folder_in_another_case_has_its_project_if_the_disk_agrees(macos, memory, is_one_folder):
    shop, other = Path("Café").absolute(), Path("CAFÉ").absolute()
    shop.mkdir()
    other.symlink_to(shop) if is_one_folder else other.mkdir()
    memory.at(shop).link_project("cafe")
    sql = database.connect(memory.home / "db.sqlite")
    link = projects.link_at(sql, other)
    sql.close()
    assert (link and link.path) == (shop if is_one_folder else None)


def test_gits_files_are_read_as_utf8_whatever_the_code_page(monkeypatch, tmp_path):
    main = make_repository(tmp_path / "배포")
    git(main, "commit", "--allow-empty", "-m", "first")
    git(main, "worktree", "add", tmp_path / "tree")
    monkeypatch.setattr("io.text_encoding", lambda encoding, *rest: encoding or "cp1252")
    assert find_repository(tmp_path / "tree").name == "배포"


@pytest.mark.parametrize(
    ("name", "is_denied"), [("win32", True), ("darwin", True), ("linux", False)]
)
def test_the_guard_knows_the_index_in_any_case(monkeypatch, home, name, is_denied):
    monkeypatch.setattr(system, "NAME", name)
    path = default_folder(Path.cwd()).with_name("Memory") / "memory.md"
    written = {"file_path": str(path), "content": "- an entry\n" * 500}
    payload = {"tool_name": "Write", "tool_input": written, "cwd": os.getcwd()}
    assert bool(denial("claude", payload, home)) is is_denied
