"""A store that a release made with make_store.py is the same store under this one."""

import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from tests.benchmarks.datasets import read_lines
from tests.conftest import EXECUTABLE, bytes_under, make_repository
from tests.releases import make_store
from tests.releases.make_store import EDITED, PURGED, QUERIES, SESSION
from vecmem import Vecmem
from vecmem.memories import reindexing
from vecmem.store import schema

RELEASES = Path(__file__).parents[1] / "data" / "releases"
RICH = sorted(path.parent for path in RELEASES.glob("*/home.zip"))
SCHEMA_1 = RELEASES / "schema-1-rich"
KILLING = Path(__file__).parents[1] / "library" / "upkeep" / "killing.py"

every_release = pytest.mark.parametrize("release", RICH, ids=lambda folder: folder.name)


@pytest.fixture(autouse=True)
def as_it_was_made(sandbox, monkeypatch):
    monkeypatch.setenv("VECMEM_KEY", make_store.KEY)
    monkeypatch.setenv("VECMEM_NOW", make_store.NOW)


@pytest.fixture
def release():
    return SCHEMA_1


@pytest.fixture
def left(release, home):
    """The data folder as the release left it."""
    with zipfile.ZipFile(release / "home.zip") as bundle:
        bundle.extractall(home)
    return home


def ask(home, query):
    with closing(apsw.Connection(str(home / "db.sqlite"))) as sql:
        return sql.execute(query).fetchall()[0][0]


def outdated(home):
    return ask(home, "SELECT count(*) FROM outdated")


def assert_reads_the_same(memory, release, *, but=("place",)):
    now, then = make_store.read(memory), dict(read_lines(release / "read.jsonl"))
    assert now.keys() == then.keys()
    for name, fields in then.items():
        expected = {field: value for field, value in fields.items() if field not in but}
        assert {field: now[name][field] for field in expected} == expected


def assert_finds(memory):
    for query, id in QUERIES.items():
        assert memory.recall(query, all_projects=True, deep=True, reinforce=False)[0].id == id


def assert_whole(memory, release):
    assert memory.check().faults == []
    assert_reads_the_same(memory, release)
    assert_finds(memory)


@every_release
@pytest.mark.parametrize("way", ["folder", "backup"])
def test_it_reads_the_same_before_and_after_it_is_cut_anew(request, memory, release, way):
    if way == "folder":
        request.getfixturevalue("left")
    else:
        memory.restore(release / "backup.zip")
    assert_reads_the_same(memory, release, but=())
    assert_whole(memory, release)
    memory.init()
    assert_whole(memory, release)
    memory.prune()
    assert_whole(memory, release)
    assert outdated(memory.home) == 0
    assert memory.status().vectors["pending"] == 0
    assert memory.show("long-cold").place == "archived"
    assert memory.prune_if_due() is None


def test_it_is_whole_part_way_through_being_cut_anew(left, memory, release, monkeypatch):
    monkeypatch.setattr(reindexing, "BATCH", 7)
    remaining = []

    def between_batches(step, done, total):
        if step == "Indexing":
            remaining.append(outdated(left))
            assert_whole(memory, release)

    memory.prune(progress=between_batches)
    assert len(set(remaining)) > 3


def test_cut_anew_it_is_indexed_as_a_new_store_would_be(left, memory, release, tmp_path):
    query = """SELECT json_group_array(json_array(id, start, stop, role, terms)) FROM
        (SELECT * FROM chunks c JOIN memories m ON m.key = c.memory
        WHERE privacy != 'P0' ORDER BY id, start)"""
    memory.prune()
    with Vecmem(tmp_path / "new") as new:
        new.import_file(release / "export.jsonl", embed=False)
    assert ask(left, query) == ask(new.home, query)


def test_without_the_key_the_sealed_ones_wait_for_it(left, memory, release, monkeypatch):
    monkeypatch.delenv("VECMEM_KEY")
    memory.prune()
    assert memory.check().faults == []
    assert outdated(left) == memory.status().vectors["sealed"]
    assert memory.prune_if_due() is None
    monkeypatch.setenv("VECMEM_KEY", make_store.KEY)
    with Vecmem(left) as unlocked:
        unlocked.prune()
        assert_whole(unlocked, release)
    assert outdated(left) == 0


def test_without_the_model_the_old_vectors_are_kept(left, memory, no_model):
    before = memory.status().vectors
    no_model()
    memory.prune()
    assert memory.status().vectors == before
    assert memory.check().faults == []
    assert memory.recall("beehives", deep=True)[0].id == "long-cold"


def test_a_store_that_never_had_a_model_is_cut_anew_without_one(memory, no_model):
    no_model()
    memory.store("Сертификаты обновляет дежурный.")
    ask(memory.home, "INSERT INTO outdated SELECT key FROM memories RETURNING memory")
    memory.prune()
    assert outdated(memory.home) == 0


@pytest.mark.parametrize("id", ["long-hot", "long-cold", "long-sealed", "long-turn", "cold-turn"])
def test_one_that_is_not_yet_cut_anew_can_be_changed(left, memory, id):
    memory.store(f"Quokkas come first.\n\n{memory.show(id).text}", id, cues=["marsupial"])
    assert memory.recall("quokkas", reinforce=False)[0].id == id
    assert memory.check().faults == []
    memory.set_privacy(id, "P3" if id == "long-sealed" else "P1")
    memory.prune()
    assert memory.check().faults == []


@pytest.mark.parametrize("cut_anew", [False, True])
def test_a_purge_leaves_nothing_of_the_old_indexes(left, memory, cut_anew):
    if cut_anew:
        memory.prune()
    memory.purge("long-cold")
    memory.purge("long-hot")
    stored = bytes_under(left)
    assert b"beehiv" not in stored
    assert b"installer" not in stored
    assert memory.check().faults == []


@every_release
def test_what_was_purged_stays_out(left, memory):
    records = [{"text": text} | fields for text, fields in PURGED.items()]
    assert memory.import_records(records).skipped == len(PURGED)


@every_release
@pytest.mark.skipif(sys.platform != "linux", reason="the sources' paths go through /proc")
def test_importing_its_sources_again_adds_nothing_and_undoes_nothing(
    left, memory, release, cli, monkeypatch
):
    command = "import", *make_store.write_sources(), "--project", "shop", "--json"
    with monkeypatch.context() as later:
        later.setenv("VECMEM_NOW", "2026-07-01T00:00:00+00:00")
        assert cli(*command).code == 0  # it may bring a title that the release did not read
        assert cli(*command).json["imported"] == 0
    assert_reads_the_same(memory, release)
    assert memory.show("hours", project="shop").title == "Opening hours"
    texts = " ".join(each.text for each in memory.list(project="shop"))
    assert [text for text in EDITED.values() if text not in texts] == []


@every_release
def test_its_own_export_changes_nothing(left, memory, release):
    for name in ("export.jsonl", "vectors.jsonl"):
        imported = memory.import_file(release / name)
        assert (imported.imported, imported.updated) == (0, 0)
    assert_reads_the_same(memory, release)


@every_release
def test_its_export_with_vectors_imports_whole(memory, release):
    assert memory.import_file(release / "vectors.jsonl", embed=False).imported == len(QUERIES)
    assert memory.show("code").place == "hot"
    memory.init()
    assert memory.check().faults == []
    assert_finds(memory)


@every_release
def test_a_conversation_goes_on_and_the_handoff_is_still_due(left, memory, tmp_path):
    assert "pinned" not in memory.hot_context(session=SESSION).ids
    shop = memory.at(make_repository(tmp_path / "shop"))
    shop.link_project("shop")
    started = shop.hot_context(session="the next")
    assert "pinned" in started.ids
    assert "refunds are still to do" in started.context


def killed_homes(template, operation, *verbs):
    output = template.with_name("runs")
    subprocess.run([sys.executable, "-P", KILLING, template, output, operation, *verbs], check=True)
    return sorted(output.iterdir(), key=lambda path: int(path.name))


def test_the_migration_killed_at_every_step(left, release):
    versions = []
    for home in killed_homes(left, "memory.list()", "UPDATE", "DROP", "INSERT"):
        versions.append(ask(home, "PRAGMA user_version"))
        with Vecmem(home) as memory:
            assert memory.check().faults == [], home.name
            assert_reads_the_same(memory, release, but=())
    assert versions.count(1) > 5
    assert set(versions) == {1, len(schema.MIGRATIONS)}


@pytest.mark.slow
def test_cutting_anew_killed_at_every_step(left, release):
    states = set()
    two_batches = f"exec('import {reindexing.__name__} as module; module.BATCH = 20')"
    for home in killed_homes(left, f"{two_batches}, memory.prune()"):
        with Vecmem(home) as memory:
            assert memory.check().faults == [], home.name
            assert_reads_the_same(memory, release)
            state = outdated(home), *memory.status().vectors.values()
            if state in states:  # finishing it is slow, and one like it has been finished
                continue
            states.add(state)
            memory.prune()
            assert memory.check().faults == [], home.name
            assert memory.recall("honey insects", deep=True, reinforce=False)[0].id == "long-cold"
            assert memory.show("long-cold").place == "archived"
            assert outdated(home) == 0
    assert len({state[0] for state in states}) == 3


def test_several_processes_migrate_and_cut_anew_at_once(left, memory, release):
    commands = [[EXECUTABLE, word, "--json"] for word in ("init", "prune", "list", "check")]
    with closing(apsw.Connection(str(left / "db.sqlite"))) as holder:
        holder.execute(
            "BEGIN IMMEDIATE"
        )  # so that each has seen the old version before any migrates
        processes = [subprocess.Popen(words, stdout=subprocess.PIPE) for words in commands]
        with pytest.raises(subprocess.TimeoutExpired):
            processes[0].wait(1.5)
    for process in processes:
        output = process.communicate(timeout=120)[0]
        assert process.returncode == 0, output
    assert_whole(memory, release)
    assert outdated(left) == 0


def test_a_failed_migration_leaves_the_store_as_it_was(left, release, monkeypatch, cli):
    with monkeypatch.context() as full:
        full.setattr(apsw, "connection_hooks", [lambda sql: sql.pragma("max_page_count", 1)])
        assert cli("list", "--json").json["error"] == "disk_full"
    assert ask(left, "PRAGMA user_version") == 1
    with Vecmem(left) as memory:
        assert_whole(memory, release)
