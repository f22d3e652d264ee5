import json

import pytest

from tests.adapters.capture.test_capture import eventually, workers
from tests.adapters.transcripts import write
from vecmem.core.config import save_setting
from vecmem.core.locks import try_lock
from vecmem_adapters.hooks.deadline import Attempt
from vecmem_adapters.hooks.events import respond
from vecmem_adapters.mcp import tools

START = {"hook_event_name": "SessionStart", "session_id": "s"}


@pytest.fixture
def edited(memory, cli):
    """A pinned note, whose file has changed since it was imported."""
    cli("import", write("ops.md", "Staging listens on 8080."), "--no-embed")
    memory.keep(memory.list()[0].id)
    write("ops.md", "Staging listens on 9090.")


@pytest.mark.parametrize("host", ["claude", "opencode"])
def test_a_start_has_the_new_text_and_the_worker_then_embeds_it(memory, home, edited, host):
    save_setting(home, "hook_deadline_seconds", 25)
    assert "9090" in json.dumps(respond(Attempt(home, host), START))
    assert eventually(lambda: not workers(home))
    assert memory.list()[0].place == "hot"


def test_a_start_does_not_wait_for_a_slow_worker(memory, home, edited, no_model):
    no_model()
    save_setting(home, "hook_deadline_seconds", 0.2)
    with try_lock(home, "refresh"):
        assert "8080" in respond(Attempt(home, "claude"), START)
    assert eventually(lambda: not workers(home))
    assert "9090" in memory.list()[0].text


def test_the_tool_takes_in_changes_when_it_is_given_no_prompt(memory, edited):
    assert "9090" in tools.call(memory, "hot_context", {})
