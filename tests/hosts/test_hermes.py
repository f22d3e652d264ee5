import json
import shutil

import pytest

from tests.conftest import make_repository
from tests.hosts import pinned
from tests.hosts.machine import LEARNT, ON_FAILURE, PINNED, PROMPT, RELEVANT, times
from tests.hosts.model import Call

pytestmark = pytest.mark.hosts
HOST = "hermes"


def test_the_skill_can_be_opened(machine, host):
    machine.set_up("--agents=hermes")
    requests = host.ask("Go on.", calls=[Call("skill_view", {"name": "vecmem:vecmem"})])
    assert "Settle a contradiction" in requests[-1]


def test_the_entry_point_needs_only_to_be_enabled(machine, host):
    host.program = pinned.hermes(with_vecmem=True)
    machine.program = host.program.with_name("vecmem")
    machine.set_up()
    machine.run(host.program, "plugins", "enable", "vecmem", "--no-allow-tool-override")

    requests = host.ask(PROMPT, calls=[host.tool("store", text=LEARNT)])
    assert times(requests[0], RELEVANT, PINNED) == [1, 1]
    assert LEARNT in machine.texts()


def test_a_result_with_a_note_is_still_json(machine, host):
    machine.set_up_for_actions(HOST)
    request = host.ask("Go on.", calls=[host.shell("./deploy.sh 3")])[-1]
    result = json.loads(json.loads(request)["messages"][-1]["content"])
    assert result["exit_code"] == 3
    assert ON_FAILURE in result["vecmem"]


def test_the_sticky_profile_is_the_one_that_is_set_up(machine, host):
    machine.run(host.program, "profile", "create", "work")
    shutil.copy(host.settings, host.settings.parent / "profiles/work")
    machine.run(host.program, "profile", "use", "work")
    machine.set_up("--agents=hermes")
    assert times(host.ask(PROMPT)[0], RELEVANT, PINNED) == [1, 1]


def test_a_session_with_its_own_folder_has_that_project(machine, host):
    """A plugin pins the folder here, by the call with which a gateway does for each session."""
    machine.set_up("--agents=hermes")
    shop, machine.project = machine.project, make_repository(machine.user / "elsewhere")
    pin = f"import agent.runtime_cwd as cwd\n\ndef register(ctx):\n    cwd.set_session_cwd({str(shop)!r})\n"
    machine.write(".hermes/plugins/gateway/__init__.py", pin)
    machine.write(".hermes/plugins/gateway/plugin.yaml", "name: gateway\nkind: standalone\n")
    machine.run(host.program, "plugins", "enable", "gateway", "--no-allow-tool-override")

    requests = host.ask(PROMPT, calls=[host.tool("store", text=LEARNT)])
    assert times(requests[0], RELEVANT, PINNED) == [1, 1]
    machine.project = shop
    assert LEARNT in machine.texts()
