"""Only what reaches the host is recorded as delivered."""

import threading
from pathlib import Path

import pytest

from vecmem.injection import delivery
from vecmem_adapters.claude_memory import daily, linting
from vecmem_adapters.hooks import deadline
from vecmem_adapters.hooks.deadline import Attempt
from vecmem_adapters.hooks.events import respond
from vecmem_adapters.machine import failures
from vecmem_adapters.machine.claude_folders import memory_folder

START = {"hook_event_name": "SessionStart", "session_id": "one"}
PROMPT = START | {"hook_event_name": "UserPromptSubmit", "prompt": "Which port does staging use?"}
ACTION = START | {
    "hook_event_name": "PostToolUse",
    "tool_name": "Read",
    "tool_input": {"file_path": "deploy/staging.toml"},
}
HANDOFF = "The migration is half done."


@pytest.fixture
def in_time(memory):
    memory.store("Staging uses port 5544.", cues=["deploy/staging.toml"])
    memory.handoff(HANDOFF)
    return lambda payload: respond(Attempt(memory.home, "claude"), payload, memory)


@pytest.fixture
def late(memory, monkeypatch):
    """Run a hook whose deadline passes inside one function. Its work then goes on to its end."""

    def run(payload, owner, name):
        reached, released, ended = threading.Event(), threading.Event(), threading.Event()
        step, attempt = getattr(owner, name), Attempt(memory.home, "claude")

        def stalled(*arguments):
            reached.set()
            released.wait(60)
            return step(*arguments)

        def work():
            try:
                return respond(attempt, payload, memory)
            finally:
                ended.set()

        with monkeypatch.context() as patch:
            patch.setattr(owner, name, stalled)
            patch.setattr(deadline, "_deadline", lambda home: reached.wait(60) and 0.1)
            answer = attempt.run(work)
            released.set()
            assert ended.wait(60)
        return answer

    return run


@pytest.fixture
def broken_link():
    folder = memory_folder(Path.cwd())
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("[x](gone.md)")


@pytest.mark.parametrize(
    ("payload", "expected"), [(START, HANDOFF), (PROMPT, "5544"), (ACTION, "5544")]
)
def test_a_block_that_misses_its_deadline_is_still_to_come(in_time, late, payload, expected):
    assert late(payload, delivery, "render") == ""
    assert expected in in_time(payload)


def test_a_handoff_that_missed_one_conversation_reaches_the_next(in_time, late):
    late(START, delivery, "render")
    assert HANDOFF in in_time(START | {"session_id": "two"})


def test_a_block_whose_record_is_slow_to_write_is_delivered(in_time, late):
    assert "5544" in late(PROMPT, delivery.Conversation, "save")
    assert in_time(PROMPT) == ""


def test_a_slow_lint_costs_neither_the_start_block_nor_its_report(in_time, late, broken_link, home):
    first = late(START, linting, "check_folder")
    assert HANDOFF in first
    assert "gone.md" not in first
    assert "only part of the answer" in failures.recent(home)[0].cause
    second = in_time(START | {"session_id": "two"})
    assert HANDOFF not in second
    assert "gone.md" in second


def test_a_lint_that_is_always_late_is_given_up_for_the_day(broken_link, home, clock):
    offered = []
    for _ in range(daily.TRIES + 2):
        daily.notice(Path.cwd(), home, offered.append)
    assert len(offered) == daily.TRIES
    clock.advance(-3650)
    assert "gone.md" in daily.notice(Path.cwd(), home)
