import os
import pty
import subprocess

import pytest

from tests.conftest import EXECUTABLE, ids


@pytest.fixture
def store(memory, no_model):
    no_model()
    records = [{"id": f"n{n}", "text": f"[red]Note {n}.", "source": "wiki"} for n in range(12)]
    memory.import_records([*records, {"id": "other", "text": "From nowhere."}])
    return memory


def answering(answer, *words):
    """Run a command on a terminal, with this typed ahead."""
    ours, theirs = pty.openpty()
    os.write(ours, answer.encode())
    done = subprocess.run(
        [EXECUTABLE, *words], stdin=theirs, stderr=theirs, stdout=theirs, timeout=90
    )
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    return done.returncode, shown


@pytest.mark.parametrize("command", ["forget", "keep", "forget --purge", "move --to web"])
def test_a_change_to_many_needs_a_selector_and_a_yes(store, cli, command):
    before, words = list(store.export_records()), command.split()
    for nothing in ([], ["--yes"], ["--all-projects", "--yes"], ["--tag", "", "--yes"]):
        assert cli(*words, *nothing).code == 2
    refused = cli(*words, "--source", "wiki")
    assert refused.code == 2
    assert "12 memories" in refused.err
    assert "--yes" in refused.err
    planned = cli(*words, "--source", "wiki", "--dry-run").out
    assert "[red]Note 11." in planned
    assert "12 memories" in planned
    assert cli(*words, "other", "--dry-run", "--json").json["count"] == 1
    assert list(store.export_records()) == before
    assert cli(*words, "--source", "wiki", "--yes", "--json").json["count"] == 12


def test_a_terminal_is_asked_first(store):
    code, shown = answering("\n", "forget", "--source", "wiki")
    assert code == 1
    assert "Forget 12 memories? [y/N]" in shown
    assert len(store.list()) == 13
    assert answering("y\n", "forget", "--source", "wiki")[0] == 0
    assert ids(store.list()) == ["other"]
    assert answering("n\n", "undo")[0] == 1
    assert ids(store.list()) == ["other"]


def test_named_memories_need_no_asking_and_undo_says_what_it_did(store, cli):
    assert "Moved 2 memories to project web." in cli("move", "n1", "n2", "--to", "web").out
    assert cli("move", "n1", "--project", "web", "--to", "global").code == 0
    assert [project.name for project in store.projects()] == ["web"]
    listed = cli("undo", "--list", "--json").json["batches"]
    assert [(each["action"], each["count"]) for each in listed] == [
        ("move", 1),
        ("move", 2),
        ("import", 13),
    ]
    said = cli("undo", "1").out
    assert "Removed 12 memories" in said
    assert "Left 1 that changed since: n2" in said
    assert cli("undo", "1", "--json").json["error"] == "not_found"
    assert "whole number" in cli("undo", "last").err


def test_export_takes_selectors(store, cli):
    assert len(cli("export", "--source", "wiki").out.splitlines()) == 12
    assert len(cli("export").out.splitlines()) == 13


def test_an_undo_that_puts_nothing_back_says_so(store, cli):
    cli("move", "n1", "--to", "web")
    cli("move", "n1", "--project", "web", "--to", "api")
    said = cli("undo", "2").out
    assert "Undid none of batch 2" in said
    assert "Left 1 that changed since: n1" in said
