"""An upgrade, beside the earlier release itself: 0.1.0 is installed from git into a venv."""

import json
import subprocess
import sys
import sysconfig
import time
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path

import apsw
import pytest

from tests.conftest import EXECUTABLE, Ran, ids, spawn
from tests.releases import make_store
from vecmem import Vecmem
from vecmem.core.locks import try_lock
from vecmem.workspace.upgrading import QUICK_BYTES
from vecmem_adapters.machine import failures

pytestmark = pytest.mark.slow

RELEASE = "af7a173"
ROOT = Path(__file__).parents[2]
SCHEMA_1 = ROOT / "tests/data/releases/schema-1-rich"
KEPT = "before-upgrade-schema-1.zip"
START = json.dumps({"hook_event_name": "SessionStart", "session_id": "new"})


@pytest.fixture(scope="session")
def old_program(tmp_path_factory):
    """Its dependencies are those installed here, so nothing is downloaded."""
    folder = tmp_path_factory.mktemp("release")
    source, venv = folder / "source.zip", folder / "venv"
    archive = ["git", "archive", "--prefix=source/", "-o", source, RELEASE]
    if subprocess.run(archive, cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"this checkout's git history does not hold {RELEASE}, which is 0.1.0")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    alone = "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"
    install = [venv / "bin/python", "-m", "pip", "install", "--quiet", *alone, source]
    subprocess.run(install, cwd=folder, check=True)
    return venv / "bin/vecmem"


@pytest.fixture
def old(old_program, home, monkeypatch):
    """Runs a command of the earlier release, on a store that it made."""
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")  # which it does not set for itself
    monkeypatch.setenv("VECMEM_KEY", make_store.KEY)
    monkeypatch.setenv("VECMEM_NOW", make_store.NOW)
    with zipfile.ZipFile(SCHEMA_1 / "home.zip") as bundle:
        bundle.extractall(home)

    def call(*words, stdin=""):
        done = subprocess.run([old_program, *words], input=stdin, capture_output=True, text=True)
        return Ran(done.returncode, done.stdout, done.stderr)

    return call


@contextmanager
def serving(program):
    """Gives a function that calls one of the server's tools."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([program, "mcp"], **pipes) as server:

        def call(name, **arguments):
            params = {"name": name, "arguments": arguments}
            request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(json.loads(server.stdout.readline())["result"]["content"][0]["text"])

        yield call


def ask(home, query):
    with closing(apsw.Connection(str(home / "db.sqlite"))) as sql:
        sql.set_busy_timeout(5_000)
        return sql.execute(query).fetchall()


def version(home):
    return ask(home, "PRAGMA user_version")[0][0]


def content(home):
    tables = "memories", "chunks", "vectors", "uses", "shown", "sessions", "meta", "archives"
    files = sorted(path.name for path in home.glob("archive/*"))
    return files, [ask(home, f"SELECT * FROM {table}") for table in tables]


def test_an_old_server_that_is_still_running_damages_nothing(old, old_program, memory, home):
    with serving(old_program) as call:
        assert call("store", text="Stored before the upgrade.", id="before")["id"] == "before"
        assert memory.show("before").text == "Stored before the upgrade."
        memory.store("Quokkas smile.", "new", cues=["a happy marsupial"])
        upgraded = content(home)
        for tool, arguments in {
            "store": {"text": "Stored after it."},
            "used": {"ids": ["long-cold"]},
            "keep": {"id": "new"},
            "forget": {"id": "new"},
            "supersede": {"old": "before", "new": "new"},
        }.items():
            assert call(tool, **arguments)["error"] == "newer_store", tool
        call("recall", query="beehives", deep=True)
        call("hot_context", prompt="Do quokkas smile?")
    assert content(home) == upgraded
    assert memory.check().faults == []


def test_an_old_pruner_that_is_still_running_damages_nothing(old, old_program, memory, home):
    words = [old_program, "pruner-daemon", "--hours", "0.0001"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as daemon:
        try:
            assert b"Archived" in daemon.stdout.readline()
            memory.projects()
            upgraded = content(home)
            refusals = (line for line in daemon.stdout if b"from a newer vecmem" in line)
            next(refusals), next(refusals)
        finally:
            daemon.terminate()
    assert content(home) == upgraded
    assert memory.check().faults == []


def test_what_an_old_server_stores_during_the_upgrade_is_kept_or_refused(
    old, old_program, memory, tmp_path
):
    stored = []
    with serving(old_program) as call:
        call("status")
        with subprocess.Popen([EXECUTABLE, "project", "list"], stdout=subprocess.DEVNULL):
            while "id" in (
                reply := call("store", text=f"Note {len(stored)}.", id=f"n{len(stored)}")
            ):
                stored.append(reply["id"])
    assert reply["error"] == "newer_store"
    with Vecmem(tmp_path / "copy") as copy:
        copy.restore(memory.home / KEPT)
        assert set(stored) <= set(ids(copy.list()))
    assert set(stored) <= set(ids(memory.list()))
    assert memory.check().faults == []


def test_an_old_program_refuses_the_new_store(old, memory, home):
    backup = memory.backup("new.zip").path
    upgraded = content(home)
    for words in (
        ["list"],
        ["store", "A note."],
        ["prune"],
        ["check", "--repair"],
        ["restore", SCHEMA_1 / "backup.zip", "--force"],
        ["restore", backup, "--home", "elsewhere"],
    ):
        refusal = old(*words, "--json").json
        assert refusal["error"] == "newer_store", words
        assert "upgrade vecmem" in refusal["hint"]
    assert old("hook", "codex", stdin=START)[:2] == (0, "")
    assert content(home) == upgraded


def test_the_kept_copy_is_the_way_back(old, home):
    before = old("export", "--include-sensitive").out
    assert spawn("list").code == 0
    aside = home.rename(home.with_name("newer"))
    assert old("restore", aside / KEPT).code == 0
    assert old("check").code == 0
    assert old("export", "--include-sensitive").out == before != ""


def test_a_hook_has_a_worker_upgrade_a_large_store(old, home):
    ask(home, f"INSERT INTO bookmarks VALUES ('padding', hex(zeroblob({QUICK_BYTES})))")
    assert spawn("hook", "codex", stdin=START) == (0, "", "")
    deadline = time.monotonic() + 120
    while version(home) == 1 and time.monotonic() < deadline:
        time.sleep(0.1)
    with try_lock(home, "upgrade", 60):  # until the worker is through
        assert (home / KEPT).exists()
    assert "pinned" in spawn("hook", "codex", stdin=START).out
    assert not (home / failures.LOG).exists()
