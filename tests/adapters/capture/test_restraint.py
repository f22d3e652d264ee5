"""What hooks and their workers must leave alone: purged turns, the key, and projects kept out."""

import json
import time

import pytest

from tests.adapters.transcripts import ClaudeSession, CodexThread, HermesSession, turns, write
from tests.conftest import bytes_under, ids, make_repository
from vecmem import Vecmem, VecmemError
from vecmem.core.config import save_setting
from vecmem.core.locks import try_lock
from vecmem.privacy import keys
from vecmem_adapters.capture import handover, worker
from vecmem_adapters.hooks.deadline import Attempt
from vecmem_adapters.hooks.events import respond
from vecmem_adapters.machine import failures

PROMPT, REPLY = "Where is the key?", "It is under the xylophrax."
RULE = "Never edit `deploy/secrets.toml` by hand; run the generator."
EVENTS = [
    {"hook_event_name": "SessionStart"},
    {"hook_event_name": "UserPromptSubmit", "prompt": "can I edit the secrets file by hand?"},
    {"hook_event_name": "PostToolUse", "tool_input": {"file_path": "deploy/secrets.toml"}},
]


@pytest.fixture
def api(tmp_path):
    return make_repository(tmp_path / "api")


@pytest.fixture
def finish(home):
    return lambda host, payload: worker.work(home, host, handover.TURN_END, payload, time.time_ns())


def injected(home, folder):
    """Whether each kind of hook brings the rule."""
    payloads = [event | {"cwd": str(folder)} for event in EVENTS]
    return ["generator" in respond(Attempt(home, "codex"), each) for each in payloads]


@pytest.mark.parametrize("how", ["purge", "seal"])
@pytest.mark.parametrize("reply", [REPLY, f"Let me look.\n\n{REPLY}"])
def test_a_removed_turn_is_gone_from_the_spool(memory, home, api, finish, no_model, how, reply):
    no_model()
    codex = CodexThread(api)
    with try_lock(home, "capture"):
        finish("codex", codex.notify("t1", PROMPT, reply))
        finish("codex", codex.notify("t2", "And the lock?", "On the door."))
    assert b"xylophrax" in bytes_under(home / "spool")
    memory.import_records([{"id": "said", "text": REPLY, "thread": codex.id}])
    memory.purge("said") if how == "purge" else memory.set_privacy("said", "P1")
    assert b"xylophrax" not in bytes_under(home)
    finish("codex", codex.notify("t3", "Thanks.", "Not at all."))
    assert {("user", PROMPT), ("assistant", "On the door.")} <= set(turns(memory))


def test_a_turn_made_p0_is_not_stored_again_from_its_transcript(
    memory, home, api, finish, no_model
):
    no_model()
    codex = CodexThread(api)
    finish("codex", codex.notify("t1", PROMPT, REPLY))
    (reply,) = memory.list(project="api", speaker="assistant")
    memory.set_privacy(reply.id, "P0", project="api")
    codex.add("t1", PROMPT, REPLY)
    finish("codex", codex.stop("t1", REPLY))
    assert b"xylophrax" not in bytes_under(home)


@pytest.mark.parametrize(
    ("level", "inject_sensitive"), [("P1", False), pytest.param("P0", True, marks=pytest.mark.slow)]
)
def test_no_hook_asks_for_a_key_that_it_has_no_use_for(
    memory, home, api, finish, cli, monkeypatch, level, inject_sensitive
):
    save_setting(home, "inject_sensitive", inject_sensitive)
    memory.store("My doctor changed the dose.", privacy=level)
    memory.store(RULE, pinned=True)
    notes = write(api / "notes.md", "Lunch is at noon.")
    cli("import", notes, "--no-embed")
    asked = []
    monkeypatch.setattr(keys, "existing", lambda home: asked.append(home) or iter(()))

    assert injected(home, api) == [True] * 3
    finish("codex", CodexThread(api).notify("t1", PROMPT, REPLY))
    write(notes, "Lunch is at one.\n\n# Dinner\n\nDinner is at eight.")
    worker.read_changes(home, "codex", str(api), lambda: None)
    with Vecmem(home) as server:
        server.warm()
        server.hot_context("when is lunch?")
    assert asked == []
    assert failures.recent(home) == []
    assert len(turns(memory)) == 2
    assert "eight" in memory.recall("dinner")[0].text


def test_injection_can_be_off_for_one_project(memory, home, api, cli):
    memory.store(RULE, pinned=True)
    assert not memory.at(api).set_project(inject=False).inject
    assert injected(home, api) == [False] * 3
    assert injected(home, memory.cwd) == [True] * 3
    assert ids(memory.at(api).recall("generator"))
    assert "api (injection off)" in cli("project", "list").out
    cli("project", "set", "api", "--inject", "on")
    assert memory.at(api).hot_context().ids


def test_capture_can_be_off_for_one_project(memory, home, api, tmp_path, finish, cli, no_model):
    no_model()
    claude, codex, hermes = ClaudeSession(api), CodexThread(api), HermesSession(api)
    claude.add(claude.user(PROMPT))
    codex.add("t1", PROMPT, REPLY)
    hermes.add(("user", PROMPT), ("assistant", REPLY), at=time.time())
    with try_lock(home, "capture"):
        finish("codex", codex.notify("t1", PROMPT, REPLY))  # it waits from before
    memory.at(api).set_project(capture=False)
    finish("claude", claude.stop(REPLY))
    finish(
        "codex", CodexThread(make_repository(tmp_path / "web"), id="w").notify("t", "Hi?", "Ho.")
    )
    for line in ("reconcile", "import --discover", "import --discover --project other"):
        assert cli(*line.split(), "--json").json["capture_off"] == 3
    assert turns(memory) == [("user", "Hi?"), ("assistant", "Ho.")]
    assert b"xylophrax" not in bytes_under(home)
    listed = json.loads(cli("project", "list", "--json").out)["projects"][0]
    assert listed.items() >= {"name": "api", "capture": False, "inject": True}.items()
    assert cli("import", codex.path, "--json").json["imported"] == 2


def test_a_switch_needs_a_known_project_and_a_clear_state(memory, api, cli):
    assert "no project" in cli("project", "set", "--capture", "off").err
    assert "no project is named" in cli("project", "set", "apo", "--capture", "off").err
    assert "on or off" in cli("project", "set", "api", "--capture", "no").err
    with pytest.raises(VecmemError, match="True or False"):
        memory.at(api).set_project(capture="off")
