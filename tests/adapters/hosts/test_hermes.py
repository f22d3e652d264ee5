"""The plugin against a stand-in for Hermes's plugin context. tests/hosts runs the real one."""

import ast
import json
import sys
import threading
import time
from importlib.metadata import entry_points
from pathlib import Path

import pytest

from tests.conftest import make_repository
from vecmem_adapters.hosts.hermes import plugin
from vecmem_adapters.machine import failures
from vecmem_adapters.mcp.catalogue import TOOLS

PORT = "The staging database listens on port 5544."
QUESTION = "Which port does the staging database use?"
PINNED = "Commit messages are imperative."


class Hermes:
    def __init__(self):
        self.tools, self.hooks, self.skills, self.history = {}, {}, {}, []

    def register_tool(self, name, toolset, schema, handler, description):
        self.tools[schema["name"]] = handler

    def register_hook(self, name, function):
        self.hooks[name] = function

    def register_skill(self, name, path, description):
        self.skills[name] = path

    def call(self, name, **arguments):
        return json.loads(self.tools[f"vecmem_{name}"](arguments, task_id="task"))

    def ask(self, prompt):
        message = {"role": "user", "content": prompt}
        self.history.append(message)
        answer = self.hooks["pre_llm_call"](
            session_id="one", user_message=prompt, conversation_history=self.history, model="m"
        )
        if answer:
            message["api_content"] = f"{prompt}\n\n{answer['context']}"
        return answer["context"] if answer else ""


@pytest.fixture
def start(monkeypatch, memory, home):
    memory.store(PORT, id="port")
    memory.store(PINNED, pinned=True)
    (home / "config.toml").write_text("hook_deadline_seconds = 20\ncapture = true")
    at_exit = []
    monkeypatch.setattr("atexit.register", at_exit.append)

    def start():
        hermes = Hermes()
        entry_points(group="hermes_agent.plugins")["vecmem"].load().register(hermes)
        return hermes

    yield start
    for close in at_exit:
        close()


def set_command(command):
    path = Path("~/.hermes/plugins/vecmem/vecmem.json").expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"command": command}))
    return path


def test_the_plugin_imports_only_the_standard_library():
    nodes = list(ast.walk(ast.parse(Path(plugin.__file__).read_text())))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    assert {module.partition(".")[0] for module in modules} <= sys.stdlib_module_names


def test_injection_follows_what_the_history_still_holds(start, memory):
    hermes = start()
    assert hermes.ask([{"type": "text", "text": QUESTION}, {"type": "image_url"}]) == ""
    first = hermes.ask(QUESTION)
    assert PORT in first and PINNED in first
    assert hermes.ask(QUESTION) == ""

    hermes.history[:] = [{"role": "user", "content": "A summary of the conversation."}]
    again = hermes.ask(QUESTION)
    assert PORT in again and PINNED in again

    memory.forget("port")
    hermes.history.clear()
    assert PORT not in hermes.ask(QUESTION)


def test_what_was_recalled_is_printed_beside_the_answer_and_not_in_it(start, capsys):
    assert "vecmem recalled" not in start().ask(QUESTION)
    printed = capsys.readouterr()
    assert printed.err.startswith("vecmem recalled")
    assert printed.out == ""


def test_tools_work_in_the_folder_that_is_set(start, tmp_path, monkeypatch):
    hermes = start()
    assert list(hermes.tools) == [f"vecmem_{name}" for name in TOOLS]
    assert hermes.skills["vecmem"].name == "SKILL.md"
    assert hermes.call("store", text="Lunch is at noon.")["project"] is None
    monkeypatch.setenv("VECMEM_CWD", str(make_repository(tmp_path / "shop")))
    assert hermes.call("store", text="Prices include tax.")["project"] == "shop"
    assert hermes.call("keep", id="nowhere")["error"] == "not_found"


def test_only_the_users_own_turns_are_captured(start, memory, tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "shop"))
    hermes = start()

    def finish(who, platform="cli"):
        hermes.hooks["post_llm_call"](
            session_id=who,
            turn_id=who,
            platform=platform,
            user_message=f"A question from the {who}.",
            assistant_response=f"An answer for the {who}.",
            conversation_history=[object()],
        )

    finish("helper", "subagent")
    review = threading.Thread(target=finish, args=["review"], name="bg-review")
    review.start()
    review.join()
    finish("user")
    until = time.monotonic() + 60
    while (
        len(turns := memory.list(kind="episodic", all_projects=True)) < 2
        and time.monotonic() < until
    ):
        time.sleep(0.1)
    assert {turn.text for turn in turns} == {"A question from the user.", "An answer for the user."}


def test_a_child_that_hangs_is_replaced_and_the_cause_logged(start, home, monkeypatch):
    monkeypatch.setattr(plugin, "START_SECONDS", 0.2)
    setting = set_command([sys.executable, "-c", "import time; time.sleep(600)"])
    hermes = start()
    setting.unlink()
    assert PORT in hermes.ask(QUESTION)
    assert "gave no answer" in failures.recent(home)[0].cause


@pytest.mark.parametrize("command", [["/nowhere/vecmem"], [sys.executable, "-c", "pass"]])
def test_hermes_goes_on_without_vecmem(start, command):
    set_command(command)
    hermes = start()
    assert (hermes.tools, hermes.ask(QUESTION)) == ({}, "")


def test_a_note_joins_a_tools_json_and_is_held_over_the_next_prompt(start, memory):
    memory.store("Never edit `billing.py` by hand.")
    hermes = start()

    def read(result):
        call = {"tool_name": "read_file", "args": {"path": "billing.py"}, "session_id": "one"}
        return hermes.hooks["transform_tool_result"](**call, result=result)

    assert read("not JSON") is None
    answer = read('{"content": "RATE = 1"}')
    assert json.loads(answer)["content"] == "RATE = 1"
    assert "Never edit" in json.loads(answer)["vecmem"]
    hermes.history.append({"role": "tool", "content": answer})
    hermes.ask("Go on.")
    assert read("{}") is None
