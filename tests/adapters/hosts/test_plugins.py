"""The JavaScript plugins, with a real server, in stand-ins for their hosts. tests/hosts runs those."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.conftest import EXECUTABLE, make_repository
from vecmem_adapters.hosts import wiring
from vecmem_adapters.machine import failures, launch

NODE = shutil.which("node")
# Each test starts Node.js, a server that loads the model, and workers that capture.
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not NODE, reason="needs node")]

PORT, QUESTION = (
    "The staging database listens on port 5544.",
    "Which port does the staging database use?",
)
LOGS, LATER = (
    "The mail service keeps its logs in /srv/mail.",
    "Where does the mail service keep its logs?",
)
REPLY = "The canary rollout waits for the smoke tests."


class Host:
    def __init__(self, process, started):
        self.process, self._started = process, started

    def ask(self, prompt, **turn):
        turn = {"prompt": prompt, "reply": REPLY, "session": "one"} | turn
        print(json.dumps(turn), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def servers(self):
        """The id of each one that the plugin has started."""
        return list(map(int, self._started.read_text().split()))


@pytest.fixture
def start(memory, home, tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "shop"))
    memory.store(PORT)
    memory.store(LOGS)
    (home / "config.toml").write_text("hook_deadline_seconds = 25\ncapture = true")
    started, plugin = tmp_path / "started", tmp_path / "plugin.mjs"
    noting = ["/bin/sh", "-c", 'echo $$ >> "$0"; exec "$@"', str(started)]

    def start(name, program=(*noting, EXECUTABLE)):
        monkeypatch.setattr(launch, "executable", lambda: list(program))
        plugin.write_text(wiring.javascript(plugin, "hooks", name, home).add(""))
        command = NODE, Path(__file__).with_name("plugins.mjs"), name, plugin
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return Host(running.enter_context(subprocess.Popen(command, **pipes)), started)

    with ExitStack() as running:
        yield start


def eventually(condition):
    until = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < until
        time.sleep(0.1)


def captured(memory):
    return {turn.text for turn in memory.list(kind="episodic", all_projects=True)}


@pytest.mark.parametrize("name", ["opencode", "pi", "openclaw"])
def test_one_warm_server_answers_every_prompt_and_turns_are_captured(start, memory, home, name):
    host = start(name)
    first, second = host.ask(QUESTION), host.ask(LATER)
    assert PORT in first
    assert LOGS not in first
    assert LOGS in second
    assert len(host.servers()) == 1
    eventually(lambda: captured(memory) == {QUESTION, LATER, REPLY})
    assert failures.recent(home) == []

    host.process.stdin.close()
    assert host.process.wait(60) == 0  # the server does not keep its host alive


def test_a_server_that_dies_is_replaced_and_the_cause_logged(start, home):
    host = start("pi")
    host.ask(QUESTION, unsaved=True)
    os.kill(host.servers()[0], signal.SIGKILL)
    eventually(lambda: LOGS in host.ask(LATER, unsaved=True))
    assert len(host.servers()) == 2
    assert "has stopped" in str(failures.recent(home))


@pytest.mark.parametrize("name", ["opencode", "pi", "openclaw"])
def test_the_host_goes_on_without_vecmem(start, tmp_path, name):
    host = start(name, [str(tmp_path / "gone")])
    assert [host.ask(QUESTION), host.ask(LATER)] == ["", ""]


@pytest.mark.parametrize(
    ("name", "turn", "is_told"),
    [
        ("opencode", {"session": "subagent"}, True),
        ("pi", {"unsaved": True}, True),
        ("openclaw", {"session": "two", "sessionKey": "agent:main:telegram:group:7"}, False),
        ("openclaw", {"trigger": "heartbeat"}, False),
        ("openclaw", {"trigger": "cron"}, True),
    ],
    ids=["subagent", "no session", "group", "heartbeat", "cron"],
)
def test_only_the_persons_own_turns_are_captured(start, memory, name, turn, is_told):
    host = start(name)
    assert (PORT in host.ask(QUESTION, reply="Not for the record.", **turn)) is is_told
    host.ask(LATER)
    eventually(lambda: REPLY in captured(memory))
    assert captured(memory) == {LATER, REPLY}
