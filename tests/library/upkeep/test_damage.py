"""Each file of a store, and each part of the install, damaged in turn."""

import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from tests.conftest import bytes_under, ids
from vecmem import Vecmem, VecmemError
from vecmem.core.home import UNFINISHED
from vecmem.store.database import column, connect, one


def slow(*values):
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


RUNBOOK = "# Herding\n\n" + "\n\n".join(f"Step {n}: " + "walk them uphill. " * 12 for n in range(4))
ARCHIVED = {"llama": "Llamas graze uphill.", "runbook": RUNBOOK.strip()}
TEXTS = ARCHIVED | {"otter": "Otters hold hands.", "turn": "Is the bread fresh?"}


@pytest.fixture
def stocked(memory, clock):
    for id, text in ARCHIVED.items():
        memory.store(text, id, tags=["farm"], cues=["farm/herd.py"])
    clock.advance(100)
    memory.prune()
    memory.import_records([{"id": "turn", "text": TEXTS["turn"], "thread": "t"}])
    memory.store(TEXTS["otter"], "otter")
    memory.hot_context("Do otters hold hands?", session="one")
    memory.close()
    return memory


def words(texts):
    return {id: text.split() for id, text in texts.items()}


def held(memory):
    return words({each.id: each.text for each in memory.list()})


def parquet_files(home):
    return sorted(home.glob("archive/*"))


def spoil_root(home, name):
    with closing(connect(home / "db.sqlite")) as sql:
        page = one(sql, "SELECT rootpage FROM sqlite_schema WHERE name = ?", (name,))
    spoil_page(home, page)


def spoil_page(home, page):
    with (home / "db.sqlite").open("r+b") as file:
        file.seek((page - 1) * 8192)
        file.write(b"\xa5" * 8192)


def assert_mended(memory):
    assert not memory.check().ok
    assert memory.check(repair=True).faults == []
    assert held(memory) == words(TEXTS)
    assert ids(memory.recall("sea mammals", 1, reinforce=False)) == ["otter"]
    assert ids(memory.recall("alpaca feeding", 1, reinforce=False)) == ["llama"]


@pytest.mark.parametrize(
    "lose", [lambda path: path.write_bytes(b""), *slow(lambda path: path.unlink())]
)
def test_an_archive_outlives_its_database_and_repair_recovers_its_texts(stocked, home, lose):
    before = parquet_files(home)
    (home / UNFINISHED).touch()  # as if the same power cut had ended a prune
    lose(home / "db.sqlite")
    assert "emptied" in stocked.check().faults[0].message
    stocked.store("Stored since.", "since")
    stocked.prune()
    stocked.purge("since")
    stocked.backup()
    assert parquet_files(home) == before
    assert "check --repair" in stocked.status().attention[0]
    repaired = stocked.check(repair=True)
    assert repaired.ok
    assert "recovered from the archive: 2" in repaired.notices[0]
    assert held(stocked) == words(ARCHIVED)
    assert stocked.show("llama").tags == ("farm",)
    assert ids(stocked.recall("alpaca feeding", 1)) == ["llama"]
    stocked.purge("llama")
    assert b"Llamas" not in bytes_under(home)


@pytest.mark.slow
def test_an_archived_text_whose_id_is_taken_again_is_set_aside(stocked, home):
    (home / "db.sqlite").unlink()
    stocked.store("Llamas hum.", "llama")
    assert "damaged-" in stocked.check(repair=True).notices[-1]
    assert stocked.show("llama").text == "Llamas hum."
    assert b"Llamas graze" in bytes_under(home)


def test_check_is_sound_after_another_connection_has_written(stocked, home):
    assert stocked.check().ok
    with Vecmem(home) as other:
        for n in range(20):
            other.import_records([{"text": f"Note number {n}."}], embed=False)
    assert stocked.check().faults == []


@pytest.mark.parametrize(
    "name", ["note_words_data", "vectors", *slow("sqlite_autoindex_memories_1", "hot_index_chunks")]
)
def test_a_bad_root_page_of_what_is_derived_is_rebuilt(stocked, home, name):
    spoil_root(home, name)
    assert_mended(stocked)


def test_a_bad_page_of_the_memories_is_named_and_repair_does_not_advise_itself(stocked, home):
    backup = stocked.backup().path
    stocked.close()
    spoil_root(home, "memories")
    with pytest.raises(VecmemError, match="cannot be rebuilt: memories") as raised:
        stocked.check(repair=True)
    assert "check --repair" not in raised.value.hint
    stocked.restore(backup, force=True)
    assert held(stocked) == words(TEXTS)


@pytest.mark.slow
def test_every_page_spoilt_in_turn_is_rebuilt_or_named_as_lost(stocked, home):
    template, outcomes = shutil.copytree(home, home.with_name("template")), []
    with closing(connect(home / "db.sqlite")) as sql:
        pages = sql.pragma("page_count")
        tables = column(sql, "SELECT name FROM sqlite_schema WHERE type = 'table'")
    for page in range(1, pages + 1):
        stocked.close()
        shutil.rmtree(home)
        shutil.copytree(template, home)
        spoil_page(home, page)
        try:
            assert stocked.check(repair=True).faults == [], page
            assert held(stocked) == words(TEXTS), page
            assert ids(stocked.recall("alpaca feeding", 1)) == ["llama"], page
            outcomes.append("whole")
        except VecmemError as error:
            assert "restore" in error.hint, page
            assert parquet_files(home), page
            outcomes.append(error.message.partition("cannot be rebuilt: ")[2] or "sqlite_schema")
    lost = set(outcomes) - {"whole"}
    print(f"{outcomes.count('whole')} of {pages} pages rebuilt; not those of {sorted(lost)}")
    assert lost <= {"sqlite_schema", *tables} - {"chunks", "vectors"}
    assert outcomes.count("sqlite_schema") <= 5


@pytest.mark.parametrize("kept", [0.5, *slow(0.0, 0.99)])
def test_a_wal_that_is_cut_short_leaves_the_store_at_an_earlier_commit(stocked, tmp_path, kept):
    stocked.used("llama")
    copy = tmp_path / "copy"
    subprocess.run(["cp", "-r", stocked.home, copy], check=True)
    raw = (copy / "db.sqlite-wal").read_bytes()
    (copy / "db.sqlite-wal").write_bytes(raw[: int(len(raw) * kept)] + b"junk" * 100)
    (copy / "db.sqlite-shm").write_bytes(b"junk" * 100)
    with Vecmem(copy) as memory:
        assert memory.check().ok
        assert held(memory) == words(TEXTS)


def test_junk_in_the_lock_files_stops_nothing(stocked, home):
    for path in (*home.glob("locks/*"), home / UNFINISHED):
        path.write_bytes(b"\xa5junk" * 500)
    assert stocked.check().ok
    assert stocked.prune().notices == []


@pytest.mark.slow
def test_damaged_settings_are_named_and_the_store_is_whole_without_them(stocked, home):
    (home / "config.toml").write_bytes(b"\xa5junk" * 500)
    with pytest.raises(VecmemError, match=r"config\.toml: not valid TOML"):
        stocked.check(repair=True)
    (home / "config.toml").unlink()
    assert stocked.check().ok


@pytest.mark.parametrize("library", [None, *slow(b"not a library")])
def test_without_sqlite_vec_the_cause_is_named_and_keywords_go_on(
    stocked, home, tmp_path, monkeypatch, library
):
    package = tmp_path / "site/sqlite_vec"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    if library:
        (package / "vec0.so").write_bytes(library)
    with monkeypatch.context() as patch, Vecmem(home) as memory:
        patch.delitem(sys.modules, "sqlite_vec", raising=False)
        patch.syspath_prepend(package.parent)
        hits = memory.recall("llamas")
        assert (hits.mode, hits[0].id) == ("keyword", "llama")
        assert "sqlite-vec" in hits.notices[0]
        assert not memory.store("Quokkas nap daily.", "quokka").embedded
        assert memory.hot_context("Do quokkas nap daily?").ids == ["quokka"]
        assert any("sqlite-vec" in note for note in memory.status().attention)
        assert memory.backup().memories == 5
        for act in (lambda: memory.check(repair=True), lambda: memory.purge("otter")):
            with pytest.raises(VecmemError, match="sqlite-vec"):
                act()
    assert stocked.check(repair=True).ok
    assert ids(stocked.recall("marsupial sleep", 1)) == ["quokka"]


@pytest.mark.parametrize("in_the_cache", [True, *slow(False)])
def test_a_model_that_is_cut_short_is_named_and_keywords_go_on(
    home, tmp_path, model_folder, no_model, in_the_cache
):
    cached = tmp_path / "empty-cache" / model_folder.relative_to(model_folder.parents[2])
    folder = shutil.copytree(model_folder, cached if in_the_cache else tmp_path / "model")
    no_model()
    with Vecmem(home, model=None if in_the_cache else folder) as memory:
        memory.store("Llamas graze uphill.", "llama")
    with (folder / "onnx/model_quantized.onnx").open("r+b") as file:
        file.truncate(1_000_000)
    with Vecmem(home) as memory:
        hits = memory.recall("llamas")
        assert (hits.mode, hits[0].id) == ("keyword", "llama")
        assert "damaged" in hits.notices[0]
        assert "damaged" in memory.status().attention[0]


@pytest.mark.parametrize(
    "name",
    [
        "db (conflicted copy 2026-03-01).sqlite",
        "db.sync-conflict-20260301-ABC.sqlite",
        "db 2.sqlite",
    ],
)
def test_status_names_a_conflicted_copy(memory, home, name):
    assert memory.status().attention == []
    (home / name).touch()
    (note,) = memory.status().attention
    assert name in note


def test_a_checksum_spares_check_the_cutting_and_hides_no_change(memory, home, monkeypatch):
    from vecmem.upkeep import rederiving

    for name in ("terms", "text", "triggers", "unsummed", "sound"):
        memory.store(f"Run `make {name}` before editing src/{name}.py.", id=name)
    of = "(SELECT key FROM memories WHERE id = ?)"
    with closing(connect(home / "db.sqlite")) as sql:
        sql.execute(f"UPDATE chunks SET terms = 'other words' WHERE memory = {of}", ("terms",))
        sql.execute("UPDATE memories SET text = replace(text, 'Run', 'Ban') WHERE id = 'text'")
        sql.execute(f"DELETE FROM triggers WHERE memory = {of}", ("triggers",))
        sql.execute(f"DELETE FROM checksums WHERE memory = {of}", ("unsummed",))
    cut, is_cut_right = [], rederiving.is_cut_right
    monkeypatch.setattr(
        rederiving,
        "is_cut_right",
        lambda row, *rest: cut.append(row.id) or is_cut_right(row, *rest),
    )
    messages = [fault.message for fault in memory.check().faults]
    assert cut == ["terms", "text", "triggers", "unsummed"]
    assert "2 memories' passages do not match their text" in messages
    assert "1 memories' triggers do not match their text" in messages
    assert memory.check(repair=True).ok


def test_an_encrypted_memory_has_no_checksum(memory, home, monkeypatch):
    monkeypatch.setenv("VECMEM_KEY", "a key for this test alone")
    memory.store("The door's code is kept in the drawer.", id="door")
    memory.set_privacy("door", "P1")
    with closing(connect(home / "db.sqlite")) as sql:
        assert sql.execute("SELECT * FROM checksums").fetchall() == []
