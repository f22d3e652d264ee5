import json
import re
import sys

import pytest

from tests.hosts.machine import PINNED, PROMPT, index_of
from tests.hosts.model import Call

pytestmark = pytest.mark.hosts
HOST = "claude"


def test_the_plugin_is_valid(machine, host):
    machine.set_up("--agents=claude")
    assert "passed" in machine.run(
        host.program, "plugin", "validate", machine.user / ".claude/skills/vecmem"
    )


def test_the_form_of_hook_that_windows_gets_is_run(machine, host):
    machine.set_up()
    as_on_windows = "from vecmem_adapters.machine import launch; launch.WINDOWS = True"
    init = f"{as_on_windows}; from vecmem_cli.main import main; main()"
    machine.run(sys.executable, "-c", init, "init", "--agents=claude")
    hooks = json.loads((machine.user / ".claude/skills/vecmem/hooks/hooks.json").read_text())
    assert "args" in hooks["hooks"]["SessionStart"][0]["hooks"][0]
    assert host.ask(PROMPT)[0].count(PINNED) == 1


def test_an_oversized_index_is_denied_and_a_smaller_one_allowed(machine, host):
    machine.set_up("--agents=claude")
    index = machine.claudes_index()

    def write(content):
        call = Call("Write", {"file_path": str(index), "content": content})
        return host.ask("Save your notes.", calls=[call])[-1]

    assert re.search(r"250 lines.{0,80}190", write(index_of(250)))
    assert not index.exists()
    write(index_of(20))
    assert index.read_text() == index_of(20)


def test_a_note_approves_nothing(machine, host):
    machine.set_up_for_actions(HOST)
    host.allowed = ["Write"]
    host.ask("Go on.", calls=[host.shell("./deploy.sh 0 > ran.txt")])
    assert not (machine.project / "ran.txt").exists()
