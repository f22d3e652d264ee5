import json
import os
import subprocess
import sys

import pytest

from tests.conftest import make_repository

ON_FILE = "Never edit `app/billing.py` without regenerating the invoices."
ERROR = "Error: ledger lock is held by another process"
ON_ERROR = "`ledger lock is held by another process` means that cron is still at it."
PATCH = "*** Begin Patch\n*** Update File: app/billing.py\n@@\n-a\n+b\n*** End Patch"


def event(tool, arguments, **fields):
    payload = {"hook_event_name": "PostToolUse", "session_id": "one", "cwd": os.getcwd()}
    return payload | {"tool_name": tool, "tool_input": arguments} | fields


@pytest.fixture
def hook(cli, memory, home, tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "shop"))
    records = [{"text": ON_FILE, "source": "AGENTS.md"}, {"text": ON_ERROR}]
    memory.at(os.getcwd()).import_records(records, embed=False)
    (home / "config.toml").write_text("hook_deadline_seconds = 20")

    def call(payload, host="claude"):
        ran = cli("hook", host, stdin=json.dumps(payload).encode())
        assert (ran.code, ran.err) == (0, "")
        assert not (home / "hooks.log").exists()
        return ran.out

    return call


@pytest.mark.parametrize(
    ("host", "tool", "arguments"),
    [
        ("claude", "Read", {"file_path": "app/billing.py"}),
        ("claude", "Edit", '{"file_path": "app/billing.py"}'),
        ("codex", "Bash", {"command": "cat app/billing.py"}),
        ("codex", "apply_patch", {"command": PATCH}),
        ("hermes", "read_file", {"path": "app/billing.py"}),
        ("hermes", "patch", {"mode": "patch", "patch": PATCH}),
        ("opencode", "apply_patch", {"patchText": PATCH}),
        ("opencode", "bash", {"command": "cat billing.py", "workdir": "app"}),
    ],
)
def test_each_hosts_call_brings_the_note_once(hook, host, tool, arguments):
    answer = json.loads(hook(event(tool, arguments), host))
    assert set(answer["hookSpecificOutput"]) == {"hookEventName", "additionalContext"}
    assert ON_FILE in answer["hookSpecificOutput"]["additionalContext"]
    assert answer["systemMessage"].startswith("vecmem recalled")
    assert hook(event(tool, arguments), host) == ""


def test_a_subagent_gets_its_own_notes(hook):
    read = event("Read", {"file_path": "app/billing.py"})
    assert ON_FILE in hook(read | {"agent_id": "a1"})
    assert ON_FILE in hook(read)


def test_a_file_that_the_host_has_loaded_is_not_repeated(hook, tmp_path):
    (tmp_path / "shop/AGENTS.md").write_text(ON_FILE)
    assert hook(event("Bash", {"command": "cat app/billing.py"}), "codex") == ""


def test_output_counts_as_a_failure_only_if_the_command_may_have_failed(hook):
    output = {"tool_response": {"stdout": ERROR}}
    assert hook(event("Bash", {"command": "cat old.log"}, **output)) == ""
    assert ON_ERROR in hook(event("Bash", {"command": "./sync 2>&1 | tail"}, **output))
    failed = {"hook_event_name": "PostToolUseFailure", "error": ERROR, "session_id": "two"}
    assert ON_ERROR in hook(event("Bash", {"command": "./sync"}, **failed))


@pytest.mark.parametrize("code", [0, 3])
def test_codexs_exit_code_is_read_from_its_transcript(hook, tmp_path, code):
    item = {"type": "CommandExecution", "id": "call_1", "exit_code": code}
    (tmp_path / "rollout.jsonl").write_text(json.dumps({"payload": {"item": item}}))
    fields = {"tool_use_id": "call_1", "transcript_path": str(tmp_path / "rollout.jsonl")}
    answer = hook(event("Bash", {"command": "./sync"}, tool_response=ERROR, **fields), "codex")
    assert (ON_ERROR in answer) == bool(code)


@pytest.mark.parametrize(
    "arguments",
    [None, [], "{", {"file_path": 3}, {"file_path": "a\0\ud83d"}, {"command": "'\0" * 500_000}],
    ids=range(6),
)
@pytest.mark.parametrize("tool", ["Read", "Bash"])
def test_a_strange_call_brings_nothing(hook, tool, arguments):
    assert hook(event(tool, arguments)) == ""


def test_a_hook_with_nothing_to_say_does_not_load_the_library(hook):
    code = (
        "import sys; from vecmem_cli.main import run; run(['hook', 'claude']);"
        "print(*{'vecmem.injection.glance', 'vecmem.api', 'dataclasses'} & set(sys.modules))"
    )
    payload = json.dumps(event("Bash", {"command": "cat a.py && make"}))
    output = subprocess.check_output([sys.executable, "-c", code], input=payload, text=True)
    assert output == "vecmem.injection.glance\n"
