import json
import random
from pathlib import Path

import pytest

from tests.conftest import bytes_under, ids
from vecmem import VecmemError
from vecmem.memories import journal
from vecmem_adapters.readers.refreshing import refresh

FIRST = [
    {"id": "port", "text": "Staging listens on 8080.", "tags": ["zanzibar"], "title": "Quokka"},
    {"id": "tea", "text": "Mina drinks barley tea."},
]
SECOND = [
    {"id": "port", "text": "Staging listens on 9090.", "tags": ["ops"], "importance": 1},
    {"id": "new", "text": "Lunch is at noon."},
]


def everything(memory):
    return list(memory.export_records(include_sensitive=True))


def texts(memory, **options):
    return {each.id: each.text for each in memory.list(**options)}


def test_each_undo_gives_back_the_store_as_it_was(memory, clock):
    changes = [
        lambda: memory.import_records(FIRST),
        lambda: memory.import_records(SECOND),
        lambda: memory.keep_many(batch=1),
        lambda: memory.move(["port", "new"], to="web"),
        lambda: memory.forget_many(batch=1, force=True),
        lambda: memory.forget_many("tea", undo=True),
        lambda: memory.keep_many("tea", undo=True),
    ]
    states = []
    for change in changes:
        clock.advance(1)
        states.append(everything(memory))
        change()
    actions = "unpin bring_back forget move pin import import".split()
    assert [batch.action for batch in memory.undoable()] == actions
    for state in reversed(states):
        before = everything(memory)
        planned = memory.undo(dry_run=True)
        assert everything(memory) == before
        done = memory.undo()
        assert (done.count, done.kept) == (planned.count, 0)
        assert everything(memory) == state
        assert memory.check().ok
        assert all(each.place == "hot" for each in memory.list(all_projects=True))
    with pytest.raises(VecmemError, match="nothing to undo"):
        memory.undo()
    assert memory.import_records(FIRST).imported == 2


def test_a_later_edit_is_never_overwritten(plain):
    plain.import_records(FIRST)
    plain.import_records([*SECOND, {"id": "used", "text": "Recalled since."}])
    plain.store("Staging listens on 7070.", "port")
    plain.keep("new")
    plain.used("used")
    done = plain.undo()
    assert (done.removed, sorted(done.kept_ids)) == (1, ["new", "port"])
    assert texts(plain)["port"] == "Staging listens on 7070."


def test_a_change_to_another_field_stays_and_stops_nothing(plain):
    plain.import_records(FIRST)
    plain.move("port", to="web")
    plain.store("Staging listens on 7070.", "port", project="web")
    assert plain.undo().count == 1
    assert texts(plain)["port"] == "Staging listens on 7070."


def test_a_memory_is_not_moved_back_onto_another(plain):
    plain.import_records(FIRST)
    plain.move("port", to="web")
    plain.store("Another.", "port")
    assert plain.undo().kept_ids == ["port"]


def test_an_imported_memory_that_replaced_another_stays(plain):
    plain.store("Lunch is at one.", "old")
    plain.import_records(SECOND)
    plain.supersede("old", "new")
    assert plain.undo().kept_ids == ["new"]


def test_what_was_purged_never_comes_back(plain, home):
    plain.import_records(FIRST)
    plain.import_records(SECOND)
    plain.forget_many(tags="ops")
    plain.purge("port")
    assert not any(word in bytes_under(home) for word in (b"8080", b"zanzibar", b"Quokka"))
    while plain.undoable():
        plain.undo()
    assert plain.import_records(FIRST).imported == 1
    assert ids(plain.list()) == ["tea"]


@pytest.mark.parametrize("level", ["P0", "P1"])
def test_raising_a_level_leaves_no_step_in_clear(plain, home, level):
    plain.import_records(FIRST)
    plain.import_records(SECOND)
    plain.keep_many(tags="ops")
    plain.set_privacy("port", level)
    assert not any(word in bytes_under(home) for word in (b"8080", b"zanzibar", b"Quokka"))
    assert plain.undo(private=True).count == 1
    assert plain.undo(private=True).kept_ids == ["port"]
    assert plain.show("port", private=True).privacy == level


def test_an_encrypted_memory_is_put_back_without_a_clear_copy(plain, home):
    plain.import_records([FIRST[0] | {"privacy": "P1"}])
    before = everything(plain)
    plain.import_records(SECOND)
    assert b"zanzibar" not in bytes_under(home)
    plain.undo()
    assert everything(plain) == before
    assert b"zanzibar" not in bytes_under(home)
    assert plain.undo().removed == 1


def test_an_undo_does_not_lower_a_level_that_the_import_raised(plain, home):
    plain.import_records(FIRST)
    plain.import_records([SECOND[0] | {"privacy": "P1"}])
    plain.undo()
    assert (plain.show("port").text, plain.show("port").privacy) == (FIRST[0]["text"], "P1")
    assert b"listens on" not in bytes_under(home)


def test_p0_memories_wait_for_private(plain):
    plain.import_records([FIRST[0] | {"privacy": "P0"}, FIRST[1]])
    plain.forget_many("port", private=True)
    with pytest.raises(VecmemError, match="--private"):
        plain.undo()
    plain.undo(private=True)
    assert "--private" in plain.undo().notices[0]
    assert plain.undoable() == []
    assert plain.undo(private=True).removed == 1


def test_a_memory_changed_twice_in_one_long_import_goes_back_to_the_start(plain, monkeypatch):
    from vecmem.formats.items import to_item

    monkeypatch.setattr("vecmem.transfer.importing.BATCH_RECORDS", 1)
    plain.import_records(FIRST)
    before = everything(plain)
    records = [{"id": id, "text": f"Version {n}."} for n in range(3) for id in ("port", "new")]
    plain.import_records(to_item(record, f"file {n}") for n, record in enumerate(records))
    assert plain.undo().count == 2
    assert everything(plain) == before


def test_an_undone_folder_is_no_longer_watched_and_can_come_again(plain, cli):
    (folder := Path("notes")).mkdir()
    (folder / "a.md").write_text("Staging listens on 8080.")
    cli("import", folder)
    assert plain.undo().about == str(plain.cwd / "notes/a.md")
    (folder / "b.md").write_text("Lunch is at noon.")
    refresh(plain, 1)
    assert plain.list() == []
    assert cli("import", folder, "--json").json["imported"] == 2


def test_undoing_a_second_import_of_a_folder_restores_its_notes(plain, cli):
    (folder := Path("notes")).mkdir()
    (folder / "a.md").write_text("Staging listens on port 8080, behind the proxy.")
    (folder / "b.md").write_text("Lunch is at noon.")
    cli("import", folder)
    before = everything(plain)
    (folder / "a.md").write_text("Staging listens on port 9090, behind the proxy.")
    (folder / "b.md").unlink()
    second = cli("import", folder, "--json").json
    plain.undo()
    refresh(plain, 1)
    assert everything(plain) == before
    again = cli("import", folder, "--json").json
    assert (again["updated"], again["retired"]) == (second["updated"], second["retired"]) == (1, 1)


def test_an_undone_transcript_is_read_again(plain, cli):
    line = {"type": "user", "sessionId": "s", "uuid": "u", "cwd": str(plain.cwd)}
    said = {"message": {"role": "user", "content": "Which port does staging use?"}}
    Path("s.jsonl").write_text(json.dumps(line | said) + "\n")
    for _ in range(2):
        assert cli("import", "s.jsonl", "--json").json["imported"] == 1
        assert plain.undo().removed == 1


def test_what_comes_in_the_background_is_not_the_last_import(plain, cli):
    Path("a.md").write_text("Staging listens on 8080.")
    cli("import", "a.md")
    plain.import_records(SECOND)
    Path("a.md").write_text("Staging now listens on 8081.")
    refresh(plain, 1)
    assert [batch.batch for batch in plain.undoable()] == [2, 1]


def test_archived_memories_are_removed_too(memory, clock):
    memory.import_records(FIRST)
    clock.advance(400)
    assert len(memory.prune().ids) == 2
    assert memory.undo().removed == 2
    assert memory.recall("staging port", deep=True) == []
    assert memory.check().ok


def test_only_the_latest_batches_are_kept(plain, monkeypatch):
    monkeypatch.setattr(journal, "KEPT", 2)
    plain.import_records(FIRST)
    plain.keep_many("port")
    plain.keep_many("tea")
    assert [batch.batch for batch in plain.undoable()] == [3, 2]
    assert len(plain.list(batch=1)) == 2


def test_undoing_a_scan_withdraws_only_what_nobody_has_settled(memory):
    pairs = {
        "a": "Staging listens on port 8080.",
        "b": "Staging listens on port 9090.",
        "c": "Backups are kept for 35 days.",
        "d": "Backups are kept for 14 days.",
    }
    memory.import_records({"id": id, "text": text} for id, text in pairs.items())
    for _ in range(2):
        memory.scan_conflicts()
    assert len(memory.conflicts()) == 2
    assert [batch.action for batch in memory.undoable()] == ["scan", "import"]
    memory.confirm("a", "b")
    assert memory.undo().kept == 1
    assert [{each.older.id, each.newer.id} for each in memory.conflicts()] == [{"a", "b"}]


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 8))]
)
def test_any_change_to_a_folder_is_undone_and_imported_again_alike(plain, cli, clock, seed):
    rng, folder = random.Random(seed), Path("notes")
    folder.mkdir()

    def shape():
        return sorted((each.text, each.source, each.retired) for each in plain.list(history=True))

    for _ in range(6):
        for name in rng.sample("abcd", 2):
            topics = rng.sample(["Ports", "Backups", "Lunch", "Releases"], rng.randrange(4))
            said = [
                f"# {t}\n\n{t} are looked after by team {rng.randrange(2)}, always.\n"
                for t in topics
            ]
            (folder / f"{name}.md").write_text("\n".join(said))
            if not topics:
                (folder / f"{name}.md").unlink()
        clock.advance(1)
        before = everything(plain)
        if cli("import", folder, "--json").json["batch"]:
            after = shape()
            assert plain.undo().kept == 0
            assert everything(plain) == before
            cli("import", folder)
            assert shape() == after
    assert plain.check().ok
