import json
import os
import subprocess
import sys

import pytest

from tests.conftest import EXECUTABLE, make_repository, spawn
from vecmem_adapters.machine import failures

PORT = "The staging database listens on port 5544."
QUESTION = "Which port does the staging database use?"
PINNED = "Commit messages are imperative."


def event(name, **fields):
    return {"hook_event_name": name, "session_id": "one", "cwd": os.getcwd(), **fields}


ASKING = {"hook_event_name": "UserPromptSubmit", "prompt": QUESTION}


@pytest.fixture
def hook(cli):
    def call(payload, host="claude"):
        ran = cli("hook", host, stdin=json.dumps(payload).encode())
        assert (ran.code, ran.err) == (0, "")
        return ran.json["hookSpecificOutput"] if ran.out else {}

    return call


@pytest.fixture
def context(hook):
    return lambda name, **fields: hook(event(name, **fields)).get("additionalContext", "")


@pytest.fixture
def stocked(memory):
    memory.store(PORT)
    memory.store("The release train leaves on Friday.")
    memory.store(PINNED, pinned=True)
    return memory


def causes(cli):
    return " ".join(each["cause"] for each in cli("check", "--json").json["hook_failures"])


def test_a_conversation_is_told_each_memory_once_until_a_compaction(stocked, context, cli):
    assert PINNED in context("SessionStart", source="startup")
    assert PORT in context("UserPromptSubmit", prompt=QUESTION)
    assert context("SessionStart", source="resume") == ""
    assert context("UserPromptSubmit", prompt=QUESTION) == ""
    assert PORT in context("UserPromptSubmit", prompt=QUESTION, session_id="two")
    assert PINNED in context("SessionStart", source="compact")
    assert PORT in context("UserPromptSubmit", prompt=QUESTION)
    assert causes(cli) == ""


@pytest.mark.parametrize(
    "prompt", ["train a classifier", f"<task-notification>{QUESTION}", " ", None, ["list"]]
)
def test_these_prompts_bring_nothing(stocked, context, cli, prompt):
    assert context("UserPromptSubmit", prompt=prompt) == ""
    assert causes(cli) == ""


def test_a_huge_prompt_with_broken_characters_is_still_answered(stocked, context):
    assert PORT in context("UserPromptSubmit", prompt=f"\ud83d\0{'.' * 2_000_000}\n\n{QUESTION}")


def test_the_payloads_folder_decides_the_project(memory, context, tmp_path):
    shop = make_repository(tmp_path / "shop")
    memory.at(shop).store(PORT)
    assert context("UserPromptSubmit", prompt=QUESTION) == ""
    assert PORT in context("UserPromptSubmit", prompt=QUESTION, cwd=str(shop))


def test_the_lint_report_gives_way_to_a_full_block(memory, context, home, monkeypatch):
    rules = [{"text": f"규칙 {n}: {'가나다라 ' * 40}", "pinned": True} for n in range(30)]
    memory.import_records(rules, embed=False)
    (home / "config.toml").write_text("inject_max_bytes = 10000\ninject_max_memories = 30")
    monkeypatch.setattr("vecmem_adapters.claude_memory.daily.notice", lambda *_: "끊김 " * 2000)
    text = context("SessionStart", source="startup")
    assert "</vecmem-memories>" in text
    assert 9_000 < len(text.encode()) < 10_000


@pytest.mark.parametrize("host", ["claude", "opencode"])
def test_the_guard_denies_through_the_hooks_json(hook, tmp_path, host):
    slug = "".join(letter if letter.isalnum() else "-" for letter in os.getcwd())
    index = str(tmp_path / "user/.claude/projects" / slug / "memory/MEMORY.md")

    def decision(lines):
        content = "- note\n" * lines
        call = {"tool_name": "Write", "tool_input": {"file_path": index, "content": content}}
        if host == "opencode":
            call = {"tool": "write", "args": {"filePath": index, "content": content}}
        return hook(event("PreToolUse", **call), host).get("permissionDecision")

    assert (decision(300), decision(3)) == ("deny", None)


@pytest.mark.parametrize("way", ["argument", "stdin", "file"])
def test_a_codex_notification_reaches_capture_whichever_way_it_comes(
    cli, home, tmp_path, monkeypatch, way
):
    seen = []
    monkeypatch.setattr(
        "vecmem_adapters.capture.handover.on_turn_end", lambda *given: seen.append(given)
    )
    payload = {"type": "agent-turn-complete", "last-assistant-message": "끝"}
    text = json.dumps(payload)
    (tmp_path / "turn.json").write_text(text)
    words = {"argument": [text], "stdin": [], "file": [tmp_path / "turn.json"]}[way]
    stdin = text.encode() if way == "stdin" else b""
    assert cli("hook", "codex", "--home", home, *words, stdin=stdin) == (0, "", "")
    assert seen == [("codex", payload, home)]


@pytest.mark.parametrize(
    ("words", "stdin", "cause"),
    [
        (["claude"], b"", "not a JSON object"),
        (["claude"], b"\xff\xfe{my secret", "not a JSON object"),
        (["claude"], b"[" * 100_000, "RecursionError"),
        (["codex", "my secret"], b"", "not a JSON object"),
        (["claude", "--home"], b"[1]", "not a JSON object"),
        (["emacs"], b"{}", "unknown host"),
        ([], b"{}", "unknown host"),
    ],
    ids=range(7),
)
def test_bad_input_is_logged_without_its_text(cli, home, words, stdin, cause):
    assert cli("hook", *words, stdin=stdin) == (0, "", "")
    assert cause in causes(cli)
    assert "secret" not in (home / failures.LOG).read_text()


def test_another_hosts_payload_is_passed_over(hook, home):
    assert hook({"hookEventName": "session_start", "sessionId": "x"}) == {}
    assert not home.exists()


@pytest.mark.parametrize(
    ("name", "cause"), [("db.sqlite", "damaged"), ("config.toml", "not valid TOML")]
)
def test_a_broken_store_is_survived_and_check_shows_why(hook, cli, home, name, cause):
    home.mkdir()
    (home / name).write_text("not what it should be " * 100)
    assert hook(ASKING) == {}
    assert cause in causes(cli)
    assert "Hook failures" in cli("check").out


def test_a_home_that_cannot_be_written_is_survived(hook, home):
    home.write_text("a file")
    assert hook(ASKING) == {}


def test_without_the_model_keywords_answer_and_the_cause_is_logged(stocked, context, cli, no_model):
    no_model()
    assert PORT in context("UserPromptSubmit", prompt="staging database port")
    assert "keyword-only" in causes(cli)


def test_a_hung_embedder_is_abandoned_at_the_deadline(stocked, cli, home):
    (home / "config.toml").write_text("hook_deadline_seconds = 0.5")
    code = (
        "import time, vecmem_cli.main, vecmem_models.embedder as e;"
        "e.Embedder.embed = lambda *a, **k: time.sleep(600); vecmem_cli.main.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, "hook", "claude"],
        input=json.dumps(ASKING).encode(),
        capture_output=True,
        timeout=30,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert "no answer within 0.5 s" in causes(cli)


def test_input_that_never_ends_is_abandoned_too(cli, home):
    home.mkdir()
    (home / "config.toml").write_text("hook_deadline_seconds = 0.2")
    with subprocess.Popen([EXECUTABLE, "hook", "claude"], stdin=subprocess.PIPE) as process:
        assert process.wait(30) == 0
    assert "no answer" in causes(cli)


def test_hooks_answer_under_another_processes_write_lock(stocked, home):
    import apsw

    writer = apsw.Connection(str(home / "db.sqlite"))
    writer.execute("BEGIN IMMEDIATE")
    (home / "config.toml").write_text("hook_deadline_seconds = 9")  # under write_wait_seconds
    ran = spawn("hook", "claude", stdin=json.dumps(event("UserPromptSubmit", prompt=QUESTION)))
    writer.close()
    assert PORT in ran.out


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_process_is_left_behind(stocked, home):
    for name in ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"):
        assert (
            spawn(
                "hook", "claude", "--home", home, stdin=json.dumps(event(name, prompt=QUESTION))
            ).code
            == 0
        )
    assert (
        subprocess.run(
            ["grep", "-lsaF", "-f", "-", *command_lines()],
            input=str(home).encode(),
            capture_output=True,
        ).stdout
        == b""
    )


def command_lines():
    return [f"/proc/{name}/cmdline" for name in os.listdir("/proc") if name.isdigit()]


@pytest.mark.parametrize("name", ["PreToolUse", "Stop"])
def test_the_guard_and_capture_import_nothing_heavy(name):
    payload = event(name, tool_name="Write", tool_input={"file_path": "a.py", "content": ""})
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    ran = spawn("hook", "claude", stdin=json.dumps(payload), env=environment)
    loaded = {line.rpartition("|")[2].strip() for line in ran.err.splitlines()}
    assert "vecmem_adapters.hooks.events" in loaded
    assert not loaded & {"apsw", "numpy", "typer", "rich", "vecmem.api.vecmem", "dataclasses"}


def test_the_log_is_bounded_grouped_and_forgets_old_failures(home, clock):
    failures.record(home, "codex", "Stop", "long ago")
    assert [each.cause for each in failures.recent(home)] == ["long ago"]
    clock.advance(8)
    assert failures.recent(home) == []
    for _ in range(1_000):
        failures.record(home, "claude", "Stop", "x" * 1_000)
    assert sum(path.stat().st_size for path in home.iterdir()) < 2.1 * failures.MAX_BYTES
    [failure] = failures.recent(home)
    assert failure.times > 100


def test_an_unforeseen_error_is_logged_by_place_and_not_by_message(hook, home, monkeypatch):
    def fail(self, prompt, **_):
        raise KeyError(prompt)

    monkeypatch.setattr("vecmem.Vecmem.hot_context", fail)
    assert hook(ASKING) == {}
    [failure] = failures.recent(home)
    assert failure.cause.startswith("KeyError at test_hooks.py:")
    assert "staging" not in failure.cause
