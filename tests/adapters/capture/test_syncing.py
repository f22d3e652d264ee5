"""Sync in the background, and what an agent's tools may share."""

import json
import time
from contextlib import closing

import pytest

from tests.conftest import spawn
from tests.library.sync.world import FolderHub, World, sync, texts
from vecmem import VecmemError
from vecmem.core.config import save_setting
from vecmem.core.locks import try_lock
from vecmem_adapters.capture import handover, syncing
from vecmem_adapters.mcp import tools


@pytest.fixture
def world(tmp_path, no_model):
    no_model()
    with closing(World(tmp_path, FolderHub(tmp_path / "remote"))) as made:
        yield made


@pytest.fixture
def handed_over(monkeypatch):
    events = []
    monkeypatch.setattr(handover, "_hand_over", lambda event, *rest: events.append(event))
    return events


def hook(memory, event):
    payload = {"hook_event_name": event, "session_id": "s", "cwd": str(memory.cwd)}
    return spawn("hook", "claude", "--home", memory.home, stdin=json.dumps(payload))


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)
    return condition()


def test_a_start_pulls_without_the_hook_waiting(world):
    a, b = world.own("laptop"), world.own("desktop")
    a.store("From the laptop.", "note")
    sync(a)
    with try_lock(b.home, "sync"):  # as a slow remote would hold it
        assert hook(b, "SessionStart").code == 0
        assert not b.list()
    assert eventually(lambda: b.remotes()[0].synced_at)
    assert texts(b) == {"note": "From the laptop."}


@pytest.mark.slow
def test_the_end_of_a_turn_pushes(world):
    a = world.own("laptop")
    a.store("From the laptop.")
    assert hook(a, "Stop") == (0, "", "")
    assert eventually(lambda: b"From the laptop." in world.hub.everything())


@pytest.mark.slow
def test_a_server_syncs_as_it_starts_and_ends(world):
    a = world.own("laptop")
    a.store("From the laptop.")
    assert spawn("mcp", "--home", a.home).code == 0
    assert eventually(lambda: b"From the laptop." in world.hub.everything())


def test_no_process_is_started_without_a_remote_or_when_it_is_turned_off(world, handed_over):
    memory = world.machine("laptop")
    memory.store("A note.")
    handover.on_conversation_start("claude", {}, memory.home)
    memory.add_remote("own", world.hub.path, "mine")
    tools.call(memory, "store", {"text": "Another note."})
    assert handed_over == [handover.SYNC]
    save_setting(memory.home, "auto_sync", False)
    handover.on_conversation_start("claude", {}, memory.home)
    handover.on_turn_end("claude", {}, memory.home)
    assert handed_over == [handover.SYNC]


def test_a_turns_end_contacts_no_remote_when_nothing_waits_and_a_failure_is_kept(world):
    memory = world.own("laptop")
    world.hub.path.rmdir()
    syncing.sync(memory.home, "claude", only_to_send=True)
    assert memory.remotes()[0].failure is None
    syncing.sync(memory.home, "claude", only_to_send=False)
    assert "is not there" in " ".join(memory.status().attention)


def test_an_agents_tools_share_nothing_until_the_user_allows_it(world, handed_over):
    ann = world.teammate("ann")
    ann.store("Deploy with make release.", "deploy")
    ann.share("deploy")
    lesson = {"text": "A quokka lesson.", "id": "lesson", "share": True}
    assert json.loads(tools.call(ann, "store", lesson))["shared"] is False
    for edit in (
        {"id": "deploy", "text": "A quokka."},
        {"id": "deploy", "text": "Deploy with make release.", "title": "quokka"},
    ):
        with pytest.raises(VecmemError, match="not allowed agents"):
            tools.call(ann, "store", edit)
    sync(ann)
    assert b"quokka" not in world.hub.everything()
    ann.set_remote("team", agents_may_share=True)
    assert json.loads(tools.call(ann, "store", lesson))["shared"] is True
    sync(ann, bob := world.teammate("bob"))
    assert json.loads(tools.call(bob, "show", {"id": "lesson"}))["author"] == "ann"
