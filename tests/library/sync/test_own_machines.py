"""One person's machines, on each kind of remote."""

import shutil

import pytest

from tests.conftest import bytes_under, ids
from tests.library.sync.world import EVERY, settle, sync, texts
from vecmem import Vecmem, VecmemError

KEY, OTHER_KEY = "a key of at least sixteen letters", "another key, which is wrong here"


@pytest.fixture
def pair(world):
    return world.own("laptop"), world.own("desktop")


def test_a_note_arrives_whole_in_the_same_project(pair):
    a, b = pair
    labels = {"title": "Ports", "cues": ["which port"], "tags": ["ops"], "importance": 0.9}
    a.store("Staging listens on 8080.", "port", kind="procedural", **labels)
    a.store("Staging listens on 9090.", "port")
    a.store("Answer briefly.", "style", project=None)
    a.keep("style")
    a.used("port")
    assert sync(a).pushed == 2
    assert sync(b).pulled == 2
    for id in ("port", "style"):
        assert vars(b.show(id)) | same(a, id) == vars(a.show(id))
    assert ids(b.recall("staging listens", reinforce=False))[0] == "port"
    idle = sync(a, b)
    assert (idle.pushed, idle.pulled) == (0, 0)


def same(memory, id):
    """What is each store's own."""
    return {name: getattr(memory.show(id), name) for name in ("entered_at", "curve")}


def test_forgets_unpins_and_supersessions_arrive_and_so_does_their_undoing(pair):
    a, b = pair
    for id in ("gone", "pinned", "old", "new"):
        a.store(f"The note named {id}.", id)
    a.keep("pinned")
    sync(a, b)
    a.forget("gone")
    a.keep("pinned", undo=True)
    a.supersede("old", "new")
    sync(a, b)
    assert sorted(texts(b)) == ["new", "pinned"]
    assert not b.show("pinned").pinned
    assert b.show("old").superseded_by == "new"
    b.forget("gone", undo=True)
    b.supersede("old", undo=True)
    sync(b, a)
    assert len(a.list()) == 4


def test_changes_to_different_fields_both_hold_and_the_later_wins_one_field(pair, clock):
    a, b = pair
    a.store("Deploy on Fridays.", "deploy")
    sync(a, b)
    a.store("Deploy on Fridays.", "deploy", tags=["early"], title="Deploys")
    clock.advance(1)
    b.store("Deploy on Mondays.", "deploy", tags=["late"])
    settle(b, a)
    for memory in pair:
        (note,) = memory.list()
        assert (note.text, note.tags, note.title) == ("Deploy on Mondays.", ("late",), "Deploys")


def test_an_edit_wins_over_what_it_saw_though_its_clock_is_years_behind(pair, clock):
    a, b = pair
    a.store("First.", "note")
    a.store("Second.", "note")
    sync(a, b)
    clock.advance(-1000)
    b.store("Third.", "note")
    settle(b, a)
    assert texts(a) == {"note": "Third."}


def test_concurrent_edits_both_survive_and_open_a_conflict(pair):
    a, b = pair
    a.store("The cache lasts an hour.", "cache")
    sync(a, b)
    a.store("The cache lasts a day.", "cache")
    b.store("The cache lasts a week.", "cache")
    assert sync(a, b).conflicts == 1
    settle(a, b)
    assert texts(a) == texts(b)
    assert sorted(texts(a).values()) == ["The cache lasts a day.", "The cache lasts a week."]
    (conflict,) = a.conflicts()
    assert len(b.conflicts()) == 1
    a.supersede(conflict.older.id, conflict.newer.id)
    sync(a, b)
    assert not b.conflicts()


def test_two_new_memories_with_one_id_are_both_kept(pair):
    a, b = pair
    a.store("Use pnpm.", "tools")
    b.store("Use cargo.", "tools")
    assert "two memories had the id 'tools'" in " ".join(sync(a, b).notices)
    settle(a, b)
    assert texts(a) == texts(b)
    assert texts(a)["tools"] == "Use pnpm."
    assert len(texts(a)) == 2


def test_two_that_superseded_each_other_apart_are_not_both_hidden(pair):
    a, b = pair
    a.store("Tabs.", "tabs")
    a.store("Spaces.", "spaces")
    sync(a, b)
    a.supersede("tabs", "spaces")
    b.supersede("spaces", "tabs")
    settle(a, b)
    assert texts(a) == texts(b) == {"tabs": "Tabs."}


def test_a_purge_leaves_no_text_anywhere_and_beats_a_later_edit(pair, world):
    a, b = pair
    a.store("The quokka sleeps.", "animal")
    a.store("Lunch is at noon.", "lunch")
    sync(a, b)
    a.purge("animal")
    b.store("The quokka is awake.", "animal")
    sync(b)
    assert sync(a).notices
    settle(a, b)
    assert texts(a) == texts(b) == texts(sync_new(world)) == {"lunch": "Lunch is at noon."}
    assert b"quokka" not in world.hub.everything() + bytes_under(a.home) + bytes_under(b.home)
    assert b.import_records([{"id": "animal", "text": "The quokka sleeps."}]).skipped == 1


def sync_new(world, name="new"):
    sync(memory := world.own(name))
    return memory


def test_purging_the_losing_edit_erases_it_and_keeps_the_winner(pair, world):
    a, b = pair
    a.store("Plain.", "note")
    sync(a, b)
    a.store("With a quokka.", "note")
    b.store("With a wombat.", "note")
    settle(a, b)
    b.purge(next(id for id, text in texts(b).items() if "quokka" in text))
    settle(b, a)
    assert b"quokka" not in world.hub.everything()
    assert texts(a) == texts(sync_new(world)) == {"note": "With a wombat."}


def test_a_purge_reaches_a_losing_edit_that_was_too_secret_to_be_sent(pair, monkeypatch):
    monkeypatch.setenv("VECMEM_KEY", KEY)
    a, b = pair
    a.store("Plain.", "note")
    a.store("Another secret.", "other", privacy="P0")
    sync(a, b)
    a.store("With a quokka.", "note", privacy="P0")
    b.store("With a wombat.", "note")
    sync(b, a)
    assert len(a.list(private=True)) == 3
    b.purge("note")
    settle(b, a)
    assert ids(a.list(private=True)) == ["other"]


def test_turns_travel_only_when_asked_for(pair):
    a, b = pair
    a.store("What broke?", "turn", thread="t", speaker="user")
    sync(a, b)
    assert not b.list()
    a.set_remote("own", turns=True)
    sync(a, b)
    assert [(each.thread, each.speaker, each.privacy) for each in b.list()] == [("t", "user", "P2")]


def test_p0_prompts_and_local_paths_never_leave(pair, world, tmp_path):
    a, _ = pair
    a.store("The quokka code.", "quokka-id", privacy="P0", project="quokka-project")
    a.purge("quokka-id", project="quokka-project", private=True)
    a.store("The quokka word.", "quokka-2", privacy="P0")
    (a.cwd / "notes.md").write_text("x")
    a.store("Run the tests first.", "tests", source=str(a.cwd / "notes.md"), file="notes.md")
    a.hot_context("should I run the tests first, quokka?", session="s")
    a.used("tests", session="s")
    assert sync(a).pushed == 1
    assert b"quokka" not in world.hub.everything()
    assert str(tmp_path).encode() not in world.hub.everything()


def test_p1_travels_sealed_and_merges_field_by_field(pair, world):
    a, b = pair
    a.store("The quokka is ill.", "quokka-id", privacy="P1")
    sync(a, b)
    a.store("The quokka is ill.", "quokka-id", tags=["vet"])
    b.store("The quokka is well.", "quokka-id")
    settle(a, b)
    assert b"quokka" not in world.hub.everything()
    assert b"quokka is" not in bytes_under(b.home)
    for memory in pair:
        note = memory.show("quokka-id")
        assert (note.text, note.tags, note.privacy) == ("The quokka is well.", ("vet",), "P1")


@pytest.mark.parametrize("level", ["P1", "P0"])
def test_raising_a_level_erases_the_plain_text_everywhere(pair, world, level):
    a, b = pair
    a.store("The quokka is ill.", "vet")
    sync(a, b)
    a.set_privacy("vet", level)
    b.store("The quokka is worse.", "vet")
    sync(b)
    settle(a, b)
    assert b"quokka" not in world.hub.everything() + bytes_under(a.home) + bytes_under(b.home)
    assert b.show("vet", private=True).privacy == level
    assert "The quokka is worse." in texts(b, private=True).values()


def test_a_wrong_key_spreads_nothing_and_the_right_one_brings_it_all(pair, world, monkeypatch):
    a, b = pair
    monkeypatch.setenv("VECMEM_KEY", KEY)
    a.store("Sealed by the laptop.", "sealed", privacy="P1")
    a.store("Plain.", "plain")
    sync(a)
    monkeypatch.setenv("VECMEM_KEY", OTHER_KEY)
    for _ in range(2):  # it goes on saying so
        (failure,) = b.sync().remotes[0].failures
        assert (failure.error, "another key" in failure.message) == ("locked", True)
    assert texts(b) == {"plain": "Plain."}
    c = world.own("third")
    c.store("Sealed under the wrong key.", "stray", privacy="P1")
    assert c.sync().remotes[0].waiting == 1
    monkeypatch.setenv("VECMEM_KEY", KEY)
    sync(a, b)
    assert texts(a) == texts(b) == {"plain": "Plain.", "sealed": "Sealed by the laptop."}


def test_projects_are_matched_by_git_remote_and_never_by_folder_name(world):
    a, b = world.own("laptop"), world.machine("other", origin="https://example.org/else/shop")
    b.add_remote("own", world.hub.location("ann"), "mine", author="ann")
    a.store("Of the first shop.", "note")
    b.store("Of the other shop.", "note")
    assert "project merge" in " ".join(sync(a, b).notices)
    assert texts(b) == {"note": "Of the other shop."}
    assert texts(b, project="shop-2") == {"note": "Of the first shop."}


def test_moves_and_a_projects_new_name_arrive(pair):
    a, b = pair
    a.store("One.", "one")
    a.store("Two.", "two", privacy="P1")
    sync(a, b)
    a.rename_project("shop", "store")
    a.move("two", to=None)
    sync(a, b)
    assert {each.id: each.project for each in b.list(**EVERY)} == {"one": "store", "two": None}


def test_undoing_an_import_takes_it_from_the_other_machine_unless_it_was_edited_there(pair):
    a, b = pair
    records = [{"id": "one", "text": "One."}, {"id": "two", "text": "Two."}]
    a.import_records(records)
    sync(a, b)
    a.undo()
    b.store("Two, amended.", "two")
    settle(a, b)
    assert texts(a) == texts(b) == {"two": "Two, amended."}
    assert b.import_records(records[:1]).imported == 1


def test_a_restore_gets_back_what_came_later_and_loses_what_was_purged(pair, tmp_path):
    a, b = pair
    a.store("Early.", "early")
    a.store("The quokka.", "doomed")
    sync(a, b)
    backup = a.backup(tmp_path / "backup.zip").path
    a.store("Early, amended.", "early")
    a.store("Late.", "late")
    a.purge("doomed")
    sync(a)
    a.restore(backup, force=True)
    settle(a, b)
    assert texts(a) == texts(b) == {"early": "Early, amended.", "late": "Late."}


@pytest.mark.parametrize("copied_first", [True, False])
def test_a_copied_data_folder_is_another_replica(world, tmp_path, copied_first):
    a = world.machine("laptop")
    add = {"location": world.hub.location("ann"), "audience": "mine", "author": "ann"}
    for id in ("both", "one", "gone"):
        a.store(f"First words of {id}.", id)
    if not copied_first:
        a.add_remote("own", **add)
    a.close()
    with Vecmem(shutil.copytree(a.home, tmp_path / "copy"), cwd=a.cwd) as b:
        a.store("Edited here.", "both")
        b.store("Edited there.", "both")
        b.store("Edited once.", "one")
        a.forget("gone")
        for memory in (a, b) if copied_first else ():
            memory.add_remote("own", **add)
        settle(a, b)
        assert texts(a) == texts(b)
        assert sorted(texts(a).values()) == ["Edited here.", "Edited once.", "Edited there."]


def test_a_first_sync_tells_its_progress_and_resumes(pair):
    a, b = pair
    a.import_records([{"text": f"Note number {n}."} for n in range(900)])

    def stop(step, done, total):
        raise KeyboardInterrupt

    for memory, count in ((a, "pushed"), (b, "pulled")):
        with pytest.raises(KeyboardInterrupt):
            memory.sync(progress=stop)
        assert 0 < getattr(sync(memory), count) < 900
    assert b.status().total == 900


def test_there_is_a_message_for_no_remote_and_for_a_wrong_name(world):
    memory = world.machine("alone")
    with pytest.raises(VecmemError, match="no remote to sync with"):
        memory.sync()
    with pytest.raises(VecmemError, match="no remote is named 'teem'"):
        memory.sync("teem")


def test_what_both_machines_had_already_is_not_doubled(pair, tmp_path, clock):
    a, b = pair
    for id in ("same", "ahead", "behind"):
        a.store(f"First words of {id}.", id)
    b.import_file(a.export(tmp_path / "export.jsonl").path)
    clock.advance(1)
    a.store("Later words of ahead.", "ahead")
    b.store("Later words of behind.", "behind")
    for memory in pair:
        memory.import_records([{"text": "Read from a file on both."}])
    settle(a, b)
    assert texts(a) == texts(b)
    assert len(texts(a)) == 4
    assert texts(a)["ahead"] == "Later words of ahead."
    assert texts(a)["behind"] == "Later words of behind."
    assert not a.conflicts()
    with pytest.raises(VecmemError, match="nothing to undo"):
        b.undo()
    a.purge("same")
    sync(a, b)
    assert "same" not in texts(b)


@pytest.mark.parametrize("level", ["P1", "P0"])
def test_lowering_a_level_arrives(pair, level):
    a, b = pair
    a.store("Plain at first.", "note")
    sync(a, b)
    a.set_privacy("note", level)
    settle(a, b)
    a.set_privacy("note", "P3", private=True)
    settle(a, b)
    assert a.show("note").privacy == b.show("note").privacy == "P3"


def test_what_was_renamed_in_the_background_is_told_once(pair):
    a, b = pair
    a.store("Use pnpm.", "tools")
    b.store("Use cargo.", "tools")
    sync(a)
    b.sync(unattended=True)
    assert "renamed one to 'tools-" in " ".join(b.status().attention)
    assert "renamed one to 'tools-" in " ".join(sync(b).notices)
    assert "renamed" not in " ".join([*b.status().attention, *sync(b).notices])


def test_a_purge_that_arrived_just_before_a_kill_is_wiped_by_the_next_sync(pair, monkeypatch):
    a, b = pair
    a.store("The quokka sleeps.", "animal")
    sync(a, b)
    a.purge("animal")
    sync(a)
    with monkeypatch.context() as patch:
        patch.setattr("vecmem.sync.engine._digest", lambda *given: None)
        sync(b)
    sync(b)
    assert b"quokka" not in bytes_under(b.home)
