import json
import os
import shutil
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.adapters.transcripts import ClaudeSession, CodexThread, HermesSession, turns, write
from tests.conftest import bytes_under, make_repository, spawn
from vecmem import Vecmem
from vecmem.core.config import save_setting
from vecmem.core.locks import try_lock
from vecmem_adapters.capture import handover, worker
from vecmem_adapters.machine import failures
from vecmem_adapters.readers.discovery import read_missed
from vecmem_adapters.readers.reading import Reading

PROMPT, REPLY = "Run the tests.", "They pass."
EXCHANGE = [("user", PROMPT), ("assistant", REPLY)]


@pytest.fixture
def api(tmp_path):
    return make_repository(tmp_path / "api")


@pytest.fixture
def finish(home, no_model):
    """Do a worker's work in this process."""
    no_model()
    return lambda host, payload, home=home: worker.work(
        home, host, handover.TURN_END, payload, time.time_ns()
    )


@pytest.fixture
def reconcile(cli):
    return lambda *flags: cli("reconcile", *flags, "--no-embed", "--json").json


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)
    return condition()


def workers(home):
    def command(process):
        try:
            return (process / "cmdline").read_bytes()
        except OSError:
            return b""

    mark = f"{handover.__package__}\0{home}\0".encode()
    return [process for process in Path("/proc").glob("[0-9]*") if mark in command(process)]


def test_real_hooks_store_and_embed_each_turn_and_leave_no_process(memory, home, api):
    save_setting(home, "capture", True)
    claude, codex, missed = ClaudeSession(api), CodexThread(api), ClaudeSession(api, "missed")
    claude.add(claude.user(PROMPT))
    missed.add(missed.user("Nobody heard this."))
    notified = [json.dumps(codex.notify(f"t{n}", PROMPT, REPLY)) for n in range(3)]
    started = claude.stop("") | {"hook_event_name": "SessionStart", "source": "startup"}
    calls = [
        spawn("hook", "claude", stdin=json.dumps(claude.stop(REPLY))),
        spawn("hook", "codex", notified[0]),
        spawn("hook", "codex", stdin=notified[1]),
        spawn("hook", "codex", write("payload.json", notified[2])),
    ]
    assert set(calls) == {(0, "", "")}
    assert spawn("hook", "claude", stdin=json.dumps(started)).code == 0
    assert eventually(lambda: memory.status().total == 9 and not workers(home))
    assert turns(memory) == [("user", "Nobody heard this."), *EXCHANGE * 4]
    assert memory.status().vectors["hot"] > 0


def test_capture_is_off_until_it_is_turned_on(home, api):
    handover.on_turn_end("codex", CodexThread(api).notify("t1", PROMPT, REPLY), home)
    handover.on_conversation_start("codex", {}, home)
    assert (workers(home), home.exists()) == ([], False)


def test_a_reply_that_the_transcript_lacks_at_stop_is_stored_once(memory, finish, reconcile, api):
    s = ClaudeSession(api)
    for prompt in ("p1", "p2"):
        s.add(s.user(PROMPT, prompt), s.queued("And lint."))
        finish("claude", s.stop(REPLY, prompt))
        assert turns(memory)[-1] == EXCHANGE[1]
        s.add(s.agent(REPLY))
    assert reconcile()["imported"] == 0
    assert turns(memory) == [EXCHANGE[0], ("user", "And lint."), EXCHANGE[1]] * 2


def test_a_reply_stored_ahead_of_its_question_moves_to_its_place(memory, finish, reconcile, api):
    s = ClaudeSession(api)
    finish("claude", s.stop(REPLY))
    s.add(s.user(PROMPT), s.agent("Running."), s.agent(REPLY))
    reconcile()
    assert turns(memory) == [EXCHANGE[0], ("assistant", "Running."), EXCHANGE[1]]


def test_a_reply_of_several_blocks_is_not_stored_again_joined(memory, finish, api):
    s = ClaudeSession(api)
    s.add(s.user(PROMPT), s.agent("Running."), s.agent("Done."), s.agent(REPLY))
    finish("claude", s.stop(f"Done.\n{REPLY}"))
    assert len(turns(memory)) == 4


@pytest.mark.parametrize("host", ["codex", "hermes"])
def test_identical_turns_are_each_stored_once_whatever_arrives_first(
    finish, api, tmp_path_factory, host
):
    @settings(max_examples=12)
    @given(
        st.lists(st.permutations(["hook", "hook", "write", "reconcile"]), min_size=1, max_size=3)
    )
    def once(orders):
        shutil.rmtree(Path.home() / f".{host}", ignore_errors=True)
        codex, hermes = CodexThread(api), HermesSession(api)
        with Vecmem(tmp_path_factory.mktemp("home")) as memory:
            for number, order in enumerate([*orders, ["reconcile"]]):
                ended = codex.notify if host == "codex" else hermes.finished
                payload = ended(f"t{number}", PROMPT, REPLY)
                for step in order:
                    if step == "hook":
                        finish(host, payload, memory.home)
                    elif step == "reconcile":
                        assert memory.import_records(read_missed(Reading(memory)), embed=False).ok
                    elif host == "codex":
                        codex.add(f"t{number}", PROMPT, REPLY)
                    else:
                        hermes.add(*EXCHANGE)
            assert turns(memory) == EXCHANGE * len(orders)
            assert failures.recent(memory.home) == []

    once()


@pytest.mark.parametrize("remove", ["forget", "purge"])
def test_a_removed_turn_stays_out(memory, finish, reconcile, cli, api, remove):
    codex = CodexThread(api)
    finish("codex", payload := codex.notify("t1", PROMPT, REPLY))
    (reply,) = memory.list(project="api", speaker="assistant")
    getattr(memory, remove)(reply.id, project="api")
    finish("codex", payload)
    codex.add("t1", PROMPT, REPLY)
    finish("codex", codex.stop("t1", REPLY))
    reconcile("--all")
    cli("import", shutil.copy(codex.path, "copy.jsonl"))
    assert turns(memory) == EXCHANGE[:1]


def test_nothing_is_captured_outside_a_project_or_from_a_subagent(
    memory, finish, reconcile, cli, api
):
    s = ClaudeSession(Path.cwd())
    s.add(s.user(PROMPT))
    finish("claude", s.stop(REPLY))
    finish("hermes", HermesSession(api, source="subagent").finished("t1", PROMPT, REPLY))
    assert (reconcile()["outside_projects"], turns(memory)) == (1, [])
    assert cli("import", s.path, "--json").json["imported"] == 1


def test_a_waiting_job_is_masked_on_disk_and_done_by_the_next_worker(memory, finish, home, api):
    hermes, token = HermesSession(api), "sk-" + "ant-" + "Qw7e" * 10
    prompt = [{"type": "text", "text": f"Use {token}<private>, NOISE</private>"}]
    with try_lock(home, "capture"):
        finish("hermes", hermes.finished("t1", prompt, REPLY))
        written = bytes_under(home / worker.SPOOL)
    assert (REPLY.encode() in written, token.encode() in written, b"NOISE" in written) == (1, 0, 0)
    finish("hermes", hermes.finished("t2", PROMPT, REPLY))
    assert turns(memory) == [("user", "Use [masked API key]"), EXCHANGE[1], *EXCHANGE]
    assert os.listdir(home / worker.SPOOL) == []


def test_a_broken_store_is_logged_and_the_turn_waits_for_it(finish, home, api):
    codex = CodexThread(api)
    write(home / "db.sqlite", "not a database " * 100)
    finish("codex", codex.notify("t1", PROMPT, REPLY))
    assert [(failure.host, failure.event) for failure in failures.recent(home)] == [
        ("codex", "capture")
    ]
    (home / "db.sqlite").unlink()
    write(home / worker.SPOOL / "0.json", "a job that was damaged")
    finish("codex", codex.notify("t2", PROMPT, REPLY))
    with Vecmem(home) as memory:
        assert turns(memory) == EXCHANGE * 2


@pytest.mark.parametrize("odd", [None, 7, [], [{}], {"a": 1}, "\0"])
def test_an_odd_payload_stores_nothing_and_leaves_no_job(memory, finish, home, api, odd):
    keys = ("transcript_path", "turn_id", "input-messages", "last_assistant_message")
    finish("codex", dict.fromkeys(keys, odd) | {"cwd": str(api), "session_id": "s"})
    assert (turns(memory), list(home.glob("spool/*"))) == ([], [])


def test_reconcile_takes_the_last_day_unless_asked_for_all(memory, reconcile, api):
    os.utime(CodexThread(api, id="old").add("t1", PROMPT, REPLY), (1e9, 1e9))
    HermesSession(api, "older").add(*EXCHANGE, at=1e9)
    HermesSession(api).add(*EXCHANGE, at=time.time())
    assert (reconcile("--all", "--dry-run")["imported"], turns(memory)) == (6, [])
    assert [reconcile(*flags)["imported"] for flags in ([], ["--all"], ["--all"])] == [2, 4, 0]
