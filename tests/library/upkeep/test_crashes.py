import json
import resource
import signal
import subprocess
import sys
from pathlib import Path

import apsw
import pytest

from tests.conftest import EXECUTABLE, bytes_under, ids, spawn
from vecmem import Vecmem, VecmemError

BEFORE = {
    "cold": "Llamas graze uphill.",
    "secret": "The xylophrax hums.",
    "stale": "Otters hold hands.",
    "live": "Fresh bread.",
}
IMPORT = "memory.import_records({'id': f'i{n}', 'text': f'Row {n}.'} for n in range(520))"


@pytest.fixture
def template(memory, clock, home):
    """Two archived memories, one that is due to be, and one that is warm."""
    for id, text in BEFORE.items():
        memory.store(text, id)
        if id != "cold":
            clock.advance(100 if id != "live" else 0)
        if id == "secret":
            memory.prune()
    memory.close()
    return home


def killed_at_every_step(template, operation):
    output = template.with_name("runs")
    script = Path(__file__).with_name("killing.py")
    subprocess.run([sys.executable, "-P", script, template, output, operation], check=True)
    homes = sorted(output.iterdir(), key=lambda path: int(path.name))
    assert len(homes) > 3
    for home in homes:
        with Vecmem(home) as memory:
            assert memory.check().faults == [], home.name
            yield memory
            assert memory.check().faults == [], home.name


def texts(memory):
    return {each.id: each.text for each in memory.list()}


def test_store_killed_at_every_step(template):
    outcomes = set()
    for memory in killed_at_every_step(template, "memory.store('Llamas graze downhill.', 'cold')"):
        shown = memory.show("cold")
        outcomes.add((shown.text, *(revision.text for revision in shown.history)))
        assert memory.recall("alpaca feeding", 1, reinforce=False)[0].id == "cold"
    assert outcomes == {(BEFORE["cold"],), ("Llamas graze downhill.", BEFORE["cold"])}


@pytest.mark.slow
def test_import_killed_at_every_step(template):
    for memory in killed_at_every_step(template, IMPORT):
        assert texts(memory).items() >= BEFORE.items()
        eval(IMPORT)
        assert (memory.status().total, memory.status().vectors["pending"]) == (524, 0)


@pytest.mark.slow
def test_prune_killed_at_every_step(template):
    for memory in killed_at_every_step(template, "memory.prune()"):
        assert texts(memory) == BEFORE
        archived = memory.status().vectors["archived"]
        assert len(list((memory.home / "archive").iterdir())) in {2: (1,), 3: (1, 2)}[archived]
        assert memory.recall("sea mammals", 1, reinforce=False, deep=True)[0].id == "stale"
        memory.prune()
        assert memory.status().vectors == {"hot": 1, "archived": 3, "pending": 0, "sealed": 0}


def test_revival_killed_at_every_step(template):
    for memory in killed_at_every_step(template, "memory.used('cold')"):
        assert memory.recall("alpaca feeding", 1, reinforce=False)[0].id == "cold"
        memory.prune()
        assert memory.show("cold").place == ("hot" if memory.show("cold").uses else "archived")


def test_purge_killed_at_every_step(template):
    survived = set()
    for memory in killed_at_every_step(template, "memory.purge('secret')"):
        left = texts(memory)
        survived.add("secret" in left)
        assert left | {"secret": BEFORE["secret"]} == BEFORE
        assert (b"xylophrax" in bytes_under(memory.home)) == ("secret" in left)
    assert survived == {True, False}


def test_a_full_database_is_named_and_loses_nothing(notes, home, monkeypatch):
    notes.close()
    monkeypatch.setattr(apsw, "connection_hooks", [lambda sql: sql.pragma("max_page_count", 1)])
    with pytest.raises(VecmemError, match="disk is full"):
        notes.store("word " * 100_000)
    assert notes.recall("nightly backups")[0].id == "db-backups"
    monkeypatch.setattr(apsw, "connection_hooks", [])
    with Vecmem(home) as memory:
        assert (memory.status().total, memory.check().ok) == (120, True)


@pytest.mark.parametrize(
    "words", [["prune"], ["store", "-"], ["export", "out.jsonl", "--vectors"], ["backup", "b.zip"]]
)
def test_a_write_that_runs_out_of_room_fails_cleanly(clock, notes, words):
    notes.close()
    clock.advance(100)

    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    failed = spawn(*words, "--json", stdin="word " * 100_000, preexec_fn=no_room)
    assert failed.code == 1
    assert "full" in failed.json["message"] + failed.json["hint"]
    assert list(Path.cwd().iterdir()) == list(notes.home.glob("archive/*")) == []
    assert (notes.status().vectors["hot"], notes.check().ok) == (120, True)


def test_the_pruner_daemon_runs_alone_repeats_and_stops_cleanly(clock, notes):
    clock.advance(100)
    command = [EXECUTABLE, "pruner-daemon", "--hours", "0.0001", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as daemon:
        try:
            assert "Archived 120" in daemon.stderr.readline()
            assert "Archived 0" in daemon.stderr.readline()
            assert spawn("pruner-daemon", "--json").json["error"] == "busy"
        finally:
            daemon.terminate()
        assert json.loads(daemon.communicate()[0])["archived"] == 120
    assert (daemon.returncode, notes.check().ok) == (0, True)


def test_the_cron_line_prunes(clock, notes, cli):
    clock.advance(100)
    line = cli("pruner-daemon", "--cron").out
    assert line.startswith("0 */6 * * * ")
    subprocess.run(line.split(maxsplit=5)[5], shell=True, check=True)
    assert ids(notes.list(tier="cold", limit=1))
    assert notes.status().vectors["archived"] == 120
