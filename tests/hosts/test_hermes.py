import json

import pytest

from tests.hosts import pinned
from tests.hosts.machine import LEARNT, ON_FILE, PINNED, PROMPT, RELEVANT
from tests.hosts.model import DELEGATED, DELEGATING, Call

pytestmark = pytest.mark.hosts
HOST = "hermes"
STORE = Call("vecmem_store", {"text": LEARNT})


@pytest.fixture
def config(machine):
    return machine.write(
        ".hermes/config.yaml",
        f"""\
# the user's own settings
model:
  provider: custom
  default: scripted
  base_url: {machine.model.url}/v1
  api_key: none
  context_length: 200000
security:
  tirith_enabled: false
  allow_lazy_installs: false
""",
    )


def test_the_directory_plugin_serves_a_hermes_in_another_environment(machine, config):
    chat = pinned.hermes(), "chat", "-Q", "-q", PROMPT
    machine.set_up("--agents=all", "--capture")

    skill = Call("skill_view", {"name": "vecmem:vecmem"})
    requests = machine.turn(*chat, calls=[STORE, skill])
    machine.assert_remembers(requests)
    assert "Settle a contradiction" in requests[-1]
    machine.assert_captured()

    resumed = machine.turn(*chat, "--continue")[0]
    assert (resumed.count(RELEVANT), resumed.count(PINNED)) == (1, 1)

    machine.vecmem("uninstall")
    assert "vecmem" not in config.read_text()
    assert not (config.parent / "plugins/vecmem").exists()


@pytest.mark.parametrize("left_out", [(), ("AGENTS.md",)])
def test_the_files_that_it_loads_are_known(machine, config, left_out):
    machine.lay_out_instructions(*left_out)
    machine.assert_knows_what_is_loaded(HOST, pinned.hermes(), "chat", "-Q", "-q")


def test_the_entry_point_needs_only_to_be_enabled(machine, config):
    hermes = pinned.hermes(with_vecmem=True)
    machine.program = hermes.with_name("vecmem")
    machine.set_up()
    machine.run(hermes, "plugins", "enable", "vecmem", "--no-allow-tool-override")

    machine.assert_remembers(machine.turn(hermes, "chat", "-Q", "-q", PROMPT, calls=[STORE]))


def test_notes_come_inside_the_results_of_tools(machine, config):
    chat = pinned.hermes(), "chat", "-Q", "-q", "Go on."
    machine.set_up_for_actions(HOST)
    reads = [Call("read_file", {"path": "billing.py", "limit": lines}) for lines in (5, 6)]
    runs = [Call("terminal", {"command": f"./deploy.sh {code}"}) for code in (0, 3)]
    requests = machine.turn(*chat, calls=[*reads, *runs])
    machine.assert_action_notes_came(requests)
    result = json.loads(json.loads(requests[-1])["messages"][-1]["content"])
    assert result["exit_code"] == 3

    resumed = machine.turn(*chat, "--continue", calls=reads[:1])[-1]
    assert resumed.count(ON_FILE) == 1


def test_a_subagent_gets_the_note_that_its_parent_has_had(machine, config):
    machine.set_up_for_actions(HOST)
    chat = pinned.hermes(), "chat", "-Q", "-q", DELEGATING
    read = Call("read_file", {"path": "billing.py"})
    # It runs in the background, and ends with its parent.
    calls = [Call("delegate_task", {"goal": DELEGATED}), Call("terminal", {"command": "sleep 15"})]
    machine.assert_subagent_gets_its_own_note(*chat, read=read, delegating=calls)
