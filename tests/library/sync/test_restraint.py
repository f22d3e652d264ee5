"""Roundabout ways by which words could reach a remote, or come back from one."""

import pytest

from tests.library.sync.world import settle, sync, texts
from vecmem import VecmemError


@pytest.fixture
def team(world):
    ann, bob = world.teammate("ann"), world.teammate("bob")
    ann.store("Deploy with make release.", "deploy")
    ann.share("deploy")
    sync(ann, bob)
    return ann, bob


def test_texts_from_while_it_was_taken_back_stay_home_though_no_sync_came_between(team, world):
    ann, bob = team
    ann.share("deploy", undo=True)
    ann.store("Ask the quokka.", "deploy")
    ann.store("Deploy with make ship.", "deploy")
    ann.share("deploy")
    settle(ann, bob)
    assert texts(bob) == {"deploy": "Deploy with make ship."}
    assert b"quokka" not in world.hub.everything()


def test_a_personal_note_is_not_merged_into_a_shared_one(team):
    ann, _ = team
    ann.store("Deploy with make release!", "mine", privacy="P2", cues=["the quokka's release"])
    with pytest.raises(VecmemError, match="to the team"):
        ann.merge("deploy", ["mine"])


@pytest.mark.parametrize("how", ["undo", "P0", "purge", "remove"])
def test_a_restore_does_not_send_what_was_kept_back_since_the_backup(team, world, tmp_path, how):
    ann, _ = team
    ann.store("The quokka.", "slip")
    ann.share("slip")
    backup = ann.backup(tmp_path / "backup.zip").path
    {
        "undo": lambda: ann.share("slip", undo=True),
        "P0": lambda: ann.set_privacy("slip", "P0"),
        "purge": lambda: ann.purge("slip"),
        "remove": lambda: ann.remove_remote("team"),
    }[how]()
    ann.restore(backup, force=True)
    if how == "remove":
        assert not ann.remotes()
    else:
        sync(ann)
        assert ann.show("deploy").shared_with == ("team",)
    assert b"quokka" not in world.hub.everything()


def test_a_restore_keeps_a_remotes_switches_and_a_purge_comes_again(team, tmp_path):
    ann, bob = team
    ann.set_remote("team", all_notes=True, agents_may_share=True)
    backup = ann.backup(tmp_path / "backup.zip").path
    ann.set_remote("team", all_notes=False, agents_may_share=False)
    ann.purge("deploy")
    sync(ann)
    ann.restore(backup, force=True)
    settle(ann, bob)
    assert texts(ann) == texts(bob) == {}
    assert not ann.remotes()[0].all_notes
    assert not ann.remotes()[0].agents_may_share


def test_a_backup_restored_on_a_new_machine_goes_on_syncing(team, world, tmp_path):
    ann, bob = team
    new = world.machine("new")
    new.restore(ann.backup(tmp_path / "backup.zip").path)
    new.store("Deploy with make ship.", "deploy")
    settle(new, bob)
    assert texts(bob) == {"deploy": "Deploy with make ship."}


def test_what_was_purged_while_the_remote_was_removed_is_erased_when_it_is_back(team, world):
    ann, bob = team
    ann.remove_remote("team")
    ann.purge("deploy")
    settle(world.teammate("ann", ann), bob)
    assert texts(ann) == texts(bob) == {}
    assert b"make release" not in world.hub.everything()


def test_a_repair_sends_nothing_and_later_changes_still_travel(team):
    ann, bob = team
    ann.check(repair=True)
    assert sync(ann).pushed == 0
    ann.store("Deploy with make ship.", "deploy")
    sync(ann, bob)
    assert texts(bob) == texts(ann)


def test_an_import_does_not_write_over_a_teammates_memory(team, world):
    _, bob = team
    done = bob.import_records([{"id": "deploy", "text": "My quokka."}, {"text": "Other."}])
    assert done.imported == 1
    assert "shared" in done.errors[0].message
    assert sync(bob).pushed == 0
