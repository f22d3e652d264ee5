import json
from contextlib import closing

import pytest

from tests.conftest import bytes_under
from vecmem import Vecmem
from vecmem.store.database import Database, connect


@pytest.fixture
def reader(memory, home, no_model):
    """Another connection to a store, for a read that stays open as that of `export | less` does."""
    no_model()
    filler = [{"text": f"Filler {n}."} for n in range(20)]
    memory.import_records([*filler, {"id": "a", "text": "The xylophrax."}])
    memory.close()
    (home / "config.toml").write_text("write_wait_seconds = 0.05")
    with closing(connect(home / "db.sqlite")) as sql:
        yield sql


def begin(reader):
    reader.execute("BEGIN; SELECT * FROM memories").fetchall()


@pytest.fixture
def vacuums(monkeypatch):
    calls, vacuum = [], Database.vacuum
    monkeypatch.setattr(Database, "vacuum", lambda *given: calls.append(vacuum(*given)))
    monkeypatch.setattr("vecmem.upkeep.recovery.SHORT_WAIT", 0.01)
    return calls


def next_command(home):
    with Vecmem(home) as later:
        return later.status()


def test_behind_a_reader_nothing_is_rewritten_until_it_has_gone(reader, memory, home, vacuums):
    begin(reader)
    assert not memory.purge("a").scrubbed
    next_command(home)
    assert vacuums == []
    assert (home / "db.sqlite-wal").stat().st_size < (home / "db.sqlite").stat().st_size
    reader.execute("COMMIT")
    assert "purged" not in " ".join(next_command(home).attention)
    assert len(vacuums) == 1
    assert b"xylophrax" not in bytes_under(home)


def test_a_reader_that_comes_during_the_rewrite_leaves_only_the_checkpoint_to_retry(
    reader, memory, home, vacuums, monkeypatch
):
    monkeypatch.setattr("vecmem.archive.packing.compact", lambda *_, **__: begin(reader))
    assert not memory.purge("a").scrubbed
    next_command(home)
    reader.execute("COMMIT")
    next_command(home)
    assert len(vacuums) == 1
    assert b"xylophrax" not in bytes_under(home)


def test_a_hook_never_finishes_a_purge_and_a_server_does(reader, memory, home, vacuums, cli):
    begin(reader)
    memory.purge("a")
    reader.execute("COMMIT")
    event = {"hook_event_name": "SessionStart", "session_id": "s"}
    assert cli("hook", "codex", stdin=json.dumps(event).encode()).code == 0
    assert vacuums == []
    memory.prune_if_due()
    assert b"xylophrax" not in bytes_under(home)
