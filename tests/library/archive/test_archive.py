import subprocess
import sys
from array import array
from contextlib import closing

import pyarrow.parquet as pq
import pytest

from tests.benchmarks.datasets import agent_notes
from tests.conftest import bytes_under, ids, relevant
from tests.library.recall.test_recall import random_vectors
from vecmem import Vecmem, VecmemError
from vecmem.archive import files
from vecmem.store.database import connect

PARAPHRASE = "how long do we retain DB snapshots?"


@pytest.fixture
def cold(clock, notes):
    """The notes 400 days on, pruned: all are archived but a pinned one."""
    notes.keep("pg-version")
    clock.advance(400)
    assert notes.prune().archived == 119
    return notes


def parquet_files(home):
    return sorted((home / "archive").iterdir())


def test_after_400_days_everything_ranks_as_before(clock, notes):
    queries = [query["query"] for query in agent_notes("queries")[::6]]
    before = [ids(notes.recall(query, 1, reinforce=False)) for query in queries]
    notes.keep("pg-version")
    clock.advance(400)
    notes.prune()
    assert notes.status().vectors == {"hot": 1, "archived": 119, "pending": 0, "sealed": 0}
    assert [ids(notes.recall(query, 1, reinforce=False, deep=True)) for query in queries] == before
    assert notes.show("pg-version").tier == "warm_semantic"


def test_a_recalled_cold_memory_returns_to_the_hot_index(cold):
    hits = cold.recall(PARAPHRASE)
    assert (hits.searched_archive, hits[0].id, hits[0].tier) == (True, "db-backups", "cold")
    assert cold.show("db-backups").tier == "hot"
    assert cold.show("db-backups").place == "hot"
    assert cold.check().ok


def test_the_archive_stays_shut_when_the_hot_index_answers(cold):
    cold.store("Quokkas nap daily.", "quokka")
    assert not cold.recall("quokkas nap").searched_archive
    assert cold.recall("quokkas nap", deep=True).searched_archive


@pytest.mark.parametrize(
    "act",
    [
        lambda m: m.used("db-backups"),
        lambda m: m.keep("db-backups"),
        lambda m: m.store("Edited.", "db-backups"),
    ],
)
def test_a_use_a_pin_or_an_edit_brings_one_back_at_once(cold, act):
    act(cold)
    assert cold.show("db-backups").place == "hot"


def test_revival_needs_no_model(cold, home, no_model):
    no_model()
    with Vecmem(home) as offline:
        assert offline.recall("nightly backups").credited[0] == "db-backups"
        assert offline.show("db-backups").place == "hot"


def test_the_files_read_well_in_other_tools(cold, home):
    rows = {row["id"]: row for row in pq.read_table(parquet_files(home)[0]).to_pylist()}
    assert rows["db-backups"]["text"] == cold.show("db-backups").text
    assert (len(rows), len(rows["db-backups"]["vector"])) == (119, 384)


@pytest.mark.parametrize("dropped", [[], ["rounded", "step"]], ids=["today's", "schema 1's"])
def test_a_large_archive_gives_nearly_the_same_cosines(cold, home, monkeypatch, dropped):
    def cosines():
        hits = cold.recall(PARAPHRASE, 10, reinforce=False, deep=True)
        assert hits.notices == []
        return {hit.id: hit.explanation.cosine for hit in hits}

    exact, (file,) = cosines(), parquet_files(home)
    pq.write_table(pq.read_table(file).drop_columns(dropped), file)
    monkeypatch.setattr("vecmem.archive.scan.EXACT_UP_TO", 100)
    assert cosines() == pytest.approx(exact, abs=0.002)
    assert (cosines() == exact) == bool(dropped)


def test_a_dry_run_moves_nothing(clock, notes):
    clock.advance(100)
    planned = notes.prune(dry_run=True)
    assert (planned.archived, len(planned.ids), notes.status().vectors["hot"]) == (120, 100, 120)


def test_small_and_stale_files_are_compacted(cold, clock, home):
    for n in range(3):
        cold.store(f"Note {n}.")
        clock.advance(100)
        cold.prune()
    cold.used("db-backups")
    assert cold.prune().compacted == 1
    (file,) = parquet_files(home)
    assert pq.read_metadata(file).num_rows == 121


def test_a_memory_used_while_its_file_is_written_stays_hot(clock, notes, monkeypatch):
    write = files.write
    clock.advance(100)

    def write_and_use(*arguments):
        write(*arguments)
        notes.used("db-backups")

    monkeypatch.setattr(files, "write", write_and_use)
    assert notes.prune().archived == 119
    assert (notes.show("db-backups").place, notes.check().ok) == ("hot", True)


def test_a_laxer_config_brings_memories_back_at_the_next_prune(cold, home):
    (home / "config.toml").write_text("base_days = 5000\ncold_days = 5000")
    assert (cold.prune().revived, parquet_files(home)) == (119, [])


@pytest.mark.slow
def test_twelve_thousand_and_one_memories_pass_through_prune_repair_and_export(memory, clock, home):
    records = random_vectors(memory, 12_001)
    memory.import_records(records)
    before = memory.status().sizes["database"]
    clock.advance(100)
    pruned = memory.prune()
    assert (pruned.archived, len(parquet_files(home))) == (12_001, 2)
    assert memory.status().sizes["database"] < before / 3
    with closing(connect(home / "db.sqlite")) as sql:
        sql.execute("INSERT INTO note_words (note_words) VALUES ('delete-all')")
    assert memory.check(repair=True).repaired
    exported = list(memory.export_records(vectors=True))
    assert [(r["text"], len(r["vectors"])) for r in exported] == [(r["text"], 1) for r in records]


def flip_a_byte(path):
    raw = bytearray(path.read_bytes())
    raw[len(raw) // 2] ^= 0xFF
    path.write_bytes(raw)


@pytest.mark.parametrize(
    "damage", [lambda p: p.unlink(), lambda p: p.write_bytes(b"junk"), flip_a_byte]
)
def test_a_lost_file_is_reported_then_rebuilt(cold, home, damage):
    damage(parquet_files(home)[0])
    hits = cold.recall("nightly backups", reinforce=False)
    assert hits[0].id == "db-backups"
    assert "check --repair" in hits.notices[0]
    assert [fault.part for fault in cold.check().faults] == ["archive"]
    assert cold.used("soft-delete")[0].place == "hot"
    assert cold.check(repair=True).ok
    assert cold.status().vectors["archived"] == 118
    assert relevant(cold.recall(PARAPHRASE))[0] == "db-backups"


@pytest.mark.parametrize(
    ("damage", "part"),
    [
        ("INSERT INTO note_words (note_words) VALUES ('delete-all')", "keywords"),
        ("INSERT INTO live_words (rowid, terms) VALUES (9999, 'stray')", "keywords"),
        ("DROP TABLE live_words", "keywords"),
        ("DELETE FROM hot_index WHERE rowid = 9", "hot_index"),
        ("DROP TABLE hot_index", "hot_index"),
        ("DELETE FROM vectors WHERE chunk = 9", "hot_index"),
        ("UPDATE vectors SET vector = zeroblob(1536)", "hot_index"),
        ("DELETE FROM chunks WHERE key = 9", "chunks"),
        ("UPDATE memories SET text = text || ' More words.'", "chunks"),
        ("UPDATE memories SET use_count = 3", "uses"),
    ],
)
def test_check_finds_damage_without_changing_anything_and_repair_mends_it(
    notes, home, damage, part
):
    notes.close()
    with closing(connect(home / "db.sqlite")) as sql:
        sql.execute(damage)
    before = bytes_under(home)
    assert part in [fault.part for fault in notes.check().faults]
    notes.close()
    assert bytes_under(home) == before
    repaired = notes.check(repair=True)
    assert (repaired.ok, bool(repaired.repaired)) == (True, True)
    assert notes.recall(PARAPHRASE)[0].id == "db-backups"


def test_forget_hides_and_undo_restores_and_an_import_does_not(notes):
    notes.forget("db-backups")
    assert notes.import_records([{"id": "db-backups", "text": "Backups, reworded."}]).skipped == 1
    assert "db-backups" not in ids(notes.recall("backups", deep=True)) + ids(notes.list())
    assert (notes.status().total, notes.status().forgotten) == (119, 1)
    notes.forget("db-backups", undo=True)
    assert notes.recall("backups")[0].id == "db-backups"


def test_a_pinned_memory_is_forgotten_or_purged_only_by_force(memory):
    memory.store("Precious.", "a", pinned=True)
    for act in (memory.forget, memory.purge):
        with pytest.raises(VecmemError, match="pinned"):
            act("a")
    memory.forget("a", force=True)
    assert memory.forget("a", undo=True).pinned
    assert not memory.keep("a", undo=True).pinned


@pytest.mark.parametrize("revived", [False, True])
def test_a_purge_leaves_no_byte_of_an_edited_and_archived_memory(clock, notes, home, revived):
    source = {
        "id": "zebracorn",
        "text": "The xylophrax is first.",
        "tags": ["qwibble"],
        "source_key": "vorpal#1",
    }
    notes.import_records(
        [source | {"thread": "t", "speaker": "Jabberwock"}, {"text": "Next turn.", "thread": "t"}]
    )
    clock.advance(100)
    notes.prune()
    notes.store("The blorptastic is second. " * 60, "zebracorn")
    (exported,) = [r for r in notes.export_records(vectors=True) if r["id"] == "zebracorn"]
    clock.advance(100)
    notes.prune()
    if revived:
        notes.used("zebracorn")
    purged = notes.purge("zebracorn")
    assert purged.scrubbed
    assert "backups" in purged.notices[0]
    remains = bytes_under(home).lower()
    for trace in (b"zebracorn", b"xylophrax", b"blorptast", b"qwibble", b"vorpal", b"jabberwock"):
        assert trace not in remains
    assert array("f", exported["vectors"][0][:8]).tobytes().lower() not in remains
    assert (notes.import_records([source, exported]).imported, notes.check().ok) == (0, True)


def test_a_purged_record_without_an_id_stays_out_until_it_is_stored_again(memory):
    source = [{"text": "A secret plan."}, {"text": "Said aloud.", "thread": "t"}]
    memory.import_records(source)
    for each in memory.list():
        memory.purge(each.id)
    assert memory.import_records(source).skipped == 2
    assert memory.store("A secret plan.").outcome == "created"


WRITER = """
import itertools, vecmem
memory = vecmem.Vecmem()
for n in itertools.count():
    memory.store(f"Written meanwhile, number {n}.", f"w{n:05}")
    print(n, flush=True)
"""


def test_a_backup_taken_while_another_writes_restores_whole(cold, tmp_path):
    with subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        backup = cold.backup(tmp_path)
        writer.kill()
    with Vecmem(tmp_path / "other") as other:
        assert other.restore(backup.path).memories == backup.memories == other.status().total > 120
        assert (other.check().ok, other.status().vectors["archived"]) == (True, 119)
        assert other.recall(PARAPHRASE, deep=True)[0].id == "db-backups"


def test_restore_replaces_only_by_force_and_keeps_what_was_there(cold, tmp_path, home):
    backup = cold.backup(tmp_path / "b.zip").path
    cold.store("Stored later.", "later")
    with Vecmem(home) as other:
        with pytest.raises(VecmemError, match="holds memories"):
            other.restore(backup)
        replaced = other.restore(backup, force=True).replaced
    assert "later" not in ids(cold.list())
    cold.restore(replaced, force=True)
    assert (cold.show("later").text, cold.check().ok) == ("Stored later.", True)


def test_restore_replaces_a_damaged_store_and_refuses_a_damaged_backup(cold, tmp_path, home):
    backup = cold.backup(tmp_path / "b.zip").path
    cold.close()
    (home / "db.sqlite").write_bytes(b"junk" * 5000)
    with Vecmem(home) as memory:
        assert (memory.restore(backup, force=True).replaced / "db.sqlite").exists()
        flip_a_byte(backup)
        with pytest.raises(VecmemError, match="damaged"):
            memory.restore(backup, force=True)
        assert (memory.status().total, memory.check().ok) == (120, True)
