import json
import math
import stat
import subprocess
import sys
import threading
from contextlib import closing

import apsw
import pytest

from tests.conftest import ids
from vecmem import Vecmem, VecmemError
from vecmem.core.records import MAX_TEXT_BYTES
from vecmem.store import schema


def test_a_stored_memory_keeps_every_field(memory):
    given = {
        "kind": "procedural", "importance": 0.9, "emotion": 0.2, "privacy": "P4", "pinned": True,
        "thread": "standup", "position": 4, "speaker": "Mina", "source": "chat", "source_key": "chat#4",
    }  # fmt: skip
    memory.store("Rotate the keys.", "keys", tags=["ops", "Ops2"], created_at="8 May 2023", **given)
    shown = memory.show("keys")
    assert {name: getattr(shown, name) for name in given} == given
    assert shown.tags == ("ops", "Ops2")
    assert shown.created_at.isoformat() == "2023-05-08T00:00:00+00:00"
    assert shown.place == "hot"


def test_the_home_is_private(memory, home):
    memory.store("A note.")
    assert stat.S_IMODE(home.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    "id", ["feature/login", "../up", "배포", "a b", "'; DROP TABLE memories; --"]
)
def test_any_text_is_an_ordinary_id(memory, tmp_path, id):
    memory.store("A note.", id)
    assert memory.show(id).id == id
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "user", "work"]


def test_an_edit_keeps_the_old_text_and_the_other_fields(memory):
    memory.store("Lunch is at the canteen.", "lunch", tags="food", importance=0.8)
    assert memory.store("Lunch is on the roof.", "lunch").outcome == "updated"
    shown = memory.show("lunch")
    assert (shown.text, shown.tags, shown.importance) == ("Lunch is on the roof.", ("food",), 0.8)
    assert [revision.text for revision in shown.history] == ["Lunch is at the canteen."]
    assert not memory.recall("canteen")[0].explanation.matched


def test_storing_again_keeps_a_pin_and_undoes_a_forget(memory):
    memory.store("One.", "pinned", pinned=True)
    memory.store("Two.", "pinned")
    memory.store("Three.", "gone")
    memory.forget("gone")
    assert memory.store("Three.", "gone").outcome == "restored"
    assert memory.show("pinned").pinned
    assert set(ids(memory.list())) == {"pinned", "gone"}


def test_the_same_fact_fifty_times_is_one_memory(memory):
    assert len({memory.store("The cache lives in Redis.").id for _ in range(50)}) == 1
    assert memory.status().total == 1


def test_only_records_with_no_id_and_no_thread_merge(memory):
    for given in ({}, {"id": "a"}, {"id": "b"}, {"thread": "t"}, {"thread": "t"}):
        memory.store("ok then", **given)
    assert memory.status().total == 5
    assert sorted(turn.position for turn in memory.list(thread="t")) == [0, 1]


def test_similarity_alone_makes_no_duplicate(memory):
    assert memory.store("port is 8080").id != memory.store("port is 9090").id


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"text": " \n\t"}, "text is blank"),
        ({"text": 5}, "text must be a string"),
        ({"text": "bad \ud800"}, "not valid Unicode"),
        ({"text": "x" * (MAX_TEXT_BYTES + 1)}, "limit of 1 MB"),
        ({"importance": math.nan}, "importance must be between 0 and 1, got nan"),
        ({"importance": 7}, "got 7"),
        ({"emotion": -0.1}, "emotion"),
        ({"kind": "gossip"}, "semantic, episodic"),
        ({"privacy": "P9"}, "privacy"),
        ({"id": ""}, "id"),
        ({"id": "x" * 513}, "limit of 512"),
        ({"position": 1.5}, "position"),
        ({"created_at": "01/02/2024"}, "ambiguous"),
        ({"tags": [f"t{n}" for n in range(101)]}, "limit of 100"),
    ],
)
def test_bad_input_is_refused_by_name(memory, given, named):
    with pytest.raises(VecmemError, match=named):
        memory.store(**{"text": "A note."} | given)
    assert memory.status().total == 0


def test_a_dry_run_stores_nothing(memory):
    assert memory.store("A note.", project="new", dry_run=True).outcome == "created"
    assert (memory.status().total, memory.projects()) == (0, [])


@pytest.mark.parametrize(
    ("text", "kept", "pinned"),
    [
        ("Use tabs. #keep_forever", "Use tabs.", True),
        ("#keep_forever 탭을 쓴다", "탭을 쓴다", True),
        ("Type `#keep_forever` to pin.", None, False),
        ("```\n#forget_this\n```", None, False),
        ("See page#keep_forever and #keep_forever_not", None, False),
    ],
)
def test_tags_in_the_text_act_outside_code(memory, text, kept, pinned):
    shown = memory.show(memory.store(text).id)
    assert (shown.text, shown.pinned, shown.forgotten) == (kept or text, pinned, False)


def test_forget_this_forgets_the_memory_with_those_words(memory):
    id = memory.store("The door code is on the fridge.").id
    assert memory.store("The door code is on the fridge. #forget_this").id == id
    assert ids(memory.list(forgotten=True)) == [id]
    memory.store("Pinned. #keep_forever", "pin")
    with pytest.raises(VecmemError, match="pinned"):
        memory.store("#forget_this", "pin")


def test_tags_do_nothing_in_an_import(memory):
    memory.import_records([{"id": "a", "text": "x #forget_this #keep_forever"}])
    shown = memory.show("a")
    assert shown.text == "x #forget_this #keep_forever"
    assert shown.pinned is False
    assert shown.forgotten is False


WORKER = """
import json, sys, vecmem
with vecmem.Vecmem() as memory:
    credited = []
    for n in range(4):
        memory.store(f"Worker {sys.argv[1]} finished deployment number {n}.", f"{sys.argv[1]}-{n}")
        credited += memory.recall("finished deployment").credited
print(json.dumps(credited))
"""


def test_eight_processes_start_on_a_home_that_does_not_exist(memory):
    workers = [
        subprocess.Popen([sys.executable, "-c", WORKER, str(n)], stdout=subprocess.PIPE)
        for n in range(8)
    ]
    credited = [id for worker in workers for id in json.loads(worker.communicate()[0])]
    stored = memory.list()
    assert len(stored) == 32
    assert credited
    assert {each.id: each.uses for each in stored} == {
        each.id: credited.count(each.id) for each in stored
    }
    assert memory.check().ok


def test_threads_can_share_one_object(memory):
    def work(name):
        for n in range(5):
            memory.store(f"Thread {name} note {n}.", f"{name}{n}")
            assert memory.recall(f"thread {name}")

    threads = [threading.Thread(target=work, args=(name,)) for name in "wxyz"]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert memory.status().vectors["hot"] == 20


def test_under_anothers_write_lock_reads_answer_and_writes_fail_loudly(memory, home):
    memory.store("Staging listens on 8080.", "port")
    (home / "config.toml").write_text("write_wait_seconds = 0.2")
    with closing(apsw.Connection(str(home / "db.sqlite"))) as other, Vecmem(home) as blocked:
        other.execute("BEGIN IMMEDIATE")
        hits = blocked.recall("staging port")
        assert (ids(hits), hits.reinforced) == (["port"], False)
        assert blocked.status().total == len(blocked.list()) == 1
        with pytest.raises(VecmemError, match="locked") as refused:
            blocked.store("Another.")
    assert refused.value.code == "busy"
    assert memory.show("port").uses == 0


def test_a_migration_runs_once_and_keeps_the_data(memory, home, monkeypatch):
    memory.store("Old data.", "old")
    memory.close()
    step = lambda sql: sql.execute("ALTER TABLE memories ADD COLUMN mood TEXT")  # noqa: E731
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, step])
    for _ in range(2):
        with Vecmem(home) as newer:
            assert newer.status().schema_version == len(schema.MIGRATIONS)
            assert newer.show("old").text == "Old data."


def test_a_failed_migration_leaves_the_store_as_it_was(memory, home, monkeypatch):
    memory.store("Old data.", "old")
    memory.close()
    broken = lambda sql: sql.execute("DELETE FROM meta; SELECT no_such_function()")  # noqa: E731
    with monkeypatch.context() as patch, Vecmem(home) as newer, pytest.raises(VecmemError):
        patch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, broken])
        newer.status()
    assert ids(memory.recall("old data")) == ["old"]


@pytest.mark.parametrize(
    ("change", "code"),
    [("PRAGMA user_version = 99", "newer_store"), ("PRAGMA application_id = 1", "not_a_store")],
)
def test_a_newer_or_foreign_store_is_refused_untouched(memory, home, change, code):
    memory.store("A note.")
    memory.close()
    (home / "config.toml").unlink()
    with closing(apsw.Connection(str(home / "db.sqlite"))) as sql:
        sql.execute(change)
    before = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    for act in (
        lambda m: m.store("x"),
        Vecmem.status,
        Vecmem.prune,
        lambda m: m.check(repair=True),
        Vecmem.backup,
    ):
        with Vecmem(home) as opened, pytest.raises(VecmemError) as refused:
            act(opened)
        assert refused.value.code == code
    assert {path: path.read_bytes() for path in home.rglob("*") if path.is_file()} == before
