import pytest

from tests.hosts import pinned
from tests.hosts.machine import LEARNT, PINNED, PROMPT, RELEVANT
from tests.hosts.model import Call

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
