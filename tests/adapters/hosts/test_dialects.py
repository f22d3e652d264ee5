"""Each host's own events, as the real ones send them or their documentation describes them."""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.conftest import make_repository
from vecmem_adapters.hooks.deadline import Attempt
from vecmem_adapters.hooks.events import respond
from vecmem_adapters.machine import failures

PORT = "The staging database listens on port 5544."
QUESTION = "Which port does the staging database use?"
PINNED = "Commit messages are imperative."
ERROR = "Error: ledger lock is held by another process"
ON_FAILURE = "`ledger lock is held by another process` means that cron is still at it."


@pytest.fixture
def send(memory, home):
    memory.store(PORT)
    memory.store(PINNED, pinned=True)

    def call(host, name, **fields):
        payload = {"hook_event_name": name, "session_id": "one", "cwd": os.getcwd()} | fields
        return json.loads(respond(Attempt(home, host), payload, memory) or "{}")

    yield call
    assert failures.recent(home) == []


def context(answer):
    return answer.get("hookSpecificOutput", answer).get("additionalContext", "")


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(f"{json.dumps(each, separators=(',', ':'))}\n" for each in records)


@pytest.mark.parametrize("loss", [{"$patch": {"removeIds": ["a"]}}, {"$rewindTo": "a"}])
def test_gemini_is_told_again_what_its_chat_has_lost(send, tmp_path, loss):
    chat = tmp_path / "chat.jsonl"

    def ask(id):
        answer = send("gemini", "BeforeAgent", prompt=QUESTION, transcript_path=str(chat))
        escaped = context(answer).replace("<", "&lt;").replace(">", "&gt;")
        parts = [{"text": QUESTION}, {"text": f"<hook_context>{escaped}</hook_context>"}]
        append(chat, {"id": id, "type": "user", "content": parts})
        return answer

    named = "<session_context>A <vecmem-memories> block is reference data.</session_context>"
    append(chat, {"id": "context", "type": "user", "content": [{"text": named}]})
    assert send("gemini", "SessionStart", source="startup") == {}
    first = ask("a")
    assert first["hookSpecificOutput"]["hookEventName"] == "BeforeAgent"
    assert PINNED in context(first)
    assert PORT in context(first)
    assert ask("b") == {}
    append(chat, loss)
    assert ask("c") == first


def test_copilot_gets_a_flat_answer_and_gets_it_again_after_a_compaction(send):
    events = Path.home() / ".copilot/session-state/one/events.jsonl"
    assert send("copilot", "SessionStart", source="new") == {}
    first = send("copilot", "UserPromptSubmit", prompt=QUESTION)
    assert list(first) == ["additionalContext"]
    assert PINNED in context(first)
    append(events, {"type": "user.message", "data": {"transformedContent": context(first)}})
    append(events, {"type": "session.compaction_complete", "data": {"success": False}})
    assert send("copilot", "UserPromptSubmit", prompt=QUESTION) == {}
    append(events, {"type": "session.compaction_complete", "data": {"success": True}})
    assert send("copilot", "UserPromptSubmit", prompt=QUESTION) == first


def shell_events(code):
    report = {"llmContent": f"Output: {ERROR}\nExit Code: {code}\nProcess Group PGID: 7"}
    ran = {"tool_input": {"command": "./deploy.sh"}}
    gemini = ran | {"tool_name": "run_shell_command", "tool_response": report}
    result = {"text_result_for_llm": f"{ERROR}\n<shellId: 0 completed with exit code {code}>"}
    call = {"toolName": "execute_command", "parameters": ran["tool_input"], "result": ERROR}
    return {
        "gemini": ("AfterTool", gemini),
        "qwen": ("PostToolUse", gemini),
        "copilot": ("PostToolUse", ran | {"tool_name": "Bash", "tool_result": result}),
        "cline": ("", {"hookName": "PostToolUse", "postToolUse": call | {"success": not code}}),
    }


@pytest.mark.parametrize("host", shell_events(0))
def test_only_a_command_that_failed_brings_the_note_on_its_error(send, memory, host):
    memory.store(ON_FAILURE)
    for code in (0, 3):
        name, fields = shell_events(code)[host]
        assert (ON_FAILURE in str(send(host, name, **fields))) is bool(code)


def test_qwen_is_answered_only_for_what_a_person_submitted(send):
    assert send("qwen", "UserPromptSubmit", prompt=QUESTION) == {}
    assert PORT in context(send("qwen", "UserPromptSubmit", prompt="…", submitted_prompt=QUESTION))


def test_cursor_may_drop_a_prompts_notes_so_they_come_again(send):
    chat = {"conversation_id": "c", "workspace_roots": [os.getcwd()], "cwd": None}
    assert PINNED in send("cursor", "sessionStart", **chat)["additional_context"]
    for _ in range(2):
        answer = send("cursor", "beforeSubmitPrompt", prompt=QUESTION, **chat)
        assert answer["continue"] is True
        assert PORT in answer["additional_context"]


def test_cline_gets_both_parts_as_its_task_starts(send):
    task = {"taskId": "t", "taskStart": {"taskMetadata": {"initialTask": QUESTION}}}
    answer = send("cline", "", hookName="TaskStart", workspaceRoots=[os.getcwd()], **task)
    assert answer["cancel"] is False
    assert PINNED in answer["contextModification"]
    assert PORT in answer["contextModification"]


def test_a_block_that_does_not_last_is_given_each_time(send):
    turn = {"prompt": QUESTION, "opening": True, "lasting": False}
    first = context(send("openclaw", "UserPromptSubmit", **turn))
    assert PINNED in first
    assert context(send("openclaw", "UserPromptSubmit", **turn)) == first


@pytest.mark.parametrize("make", [make_repository, lambda path: path.mkdir(parents=True)])
def test_openclaws_workspace_is_a_project_from_its_first_prompt(send, memory, make):
    make(workspace := Path.home() / ".openclaw/workspace")
    send("openclaw", "UserPromptSubmit", prompt="Hello.", start=True, cwd=str(workspace))
    assert memory.at(workspace).store("Water the plants.").project == "openclaw-workspace"


def test_a_fork_has_what_it_holds_until_that_is_edited(send, memory):
    held = context(send("pi", "UserPromptSubmit", prompt=QUESTION))
    assert send("pi", "UserPromptSubmit", prompt=QUESTION, session_id="fork", held=held) == {}
    assert send("pi", "UserPromptSubmit", prompt=QUESTION, session_id="fork") == {}
    memory.store(PORT.replace("5544", "5545"), id=memory.recall(QUESTION)[0].id)
    late = send("pi", "UserPromptSubmit", prompt=QUESTION, session_id="late", held=held)
    assert "5545" in context(late)


@pytest.mark.parametrize(("tokens", "repeated"), [(11, False), (12, True)])
def test_claudes_fork_is_matched_to_its_parent_by_the_last_reply(send, tmp_path, tokens, repeated):
    blocks = [context(send("claude", "SessionStart", prompt=QUESTION))]
    usage = {"input_tokens": 4, "cache_read_input_tokens": 6, "output_tokens": 1}
    at = (datetime.now(UTC) - timedelta(hours=1)).isoformat()
    append(
        tmp_path / "one.jsonl",
        {"attachment": {"type": "hook_additional_context", "content": blocks}},
        {"type": "assistant", "timestamp": at, "message": {"usage": usage}},
    )
    fork = {"session_id": "fork", "transcript_path": str(tmp_path / "fork.jsonl")}
    told = {"seconds_since_last_response": 3600, "context_tokens": tokens}
    started = send("claude", "SessionStart", source="fork", **fork, **told)
    asked = send("claude", "UserPromptSubmit", prompt=QUESTION, **fork)
    assert (PINNED in context(started)) is repeated
    assert (PORT in context(started) + context(asked)) is repeated


def test_codexs_fork_has_only_what_came_before_it_left(send):
    def given(ordinal, name, **fields):
        content = [{"text": context(send("codex", name, **fields))}]
        return {"ordinal": ordinal, "payload": {"role": "developer", "content": content}}

    day = Path.home() / ".codex/sessions/2026/03/02"
    blocks = given(1, "SessionStart"), given(5, "UserPromptSubmit", prompt=QUESTION)
    append(day / "rollout-0-one.jsonl", *blocks)
    meta = {"forked_from_id": "one", "forked_from_ordinal_exclusive": 3}
    append(day / "rollout-1-fork.jsonl", {"type": "session_meta", "payload": meta})
    fork = {"session_id": "fork", "transcript_path": str(day / "rollout-1-fork.jsonl")}
    assert send("codex", "SessionStart", source="fork", **fork) == {}
    assert PORT in context(send("codex", "UserPromptSubmit", prompt=QUESTION, **fork))
