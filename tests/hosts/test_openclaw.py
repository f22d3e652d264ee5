import pytest

from tests.hosts.machine import LEARNT, PINNED, PROMPT, RELEVANT, times

pytestmark = pytest.mark.hosts
HOST = "openclaw"


def test_a_profile_under_another_home_with_its_settings_elsewhere(machine, host):
    """Started outside its workspace, as a gateway is, and with the key in another place."""
    settings = machine.write("settings/claw.json", host.settings.read_text())
    host.settings.unlink()
    machine.environment |= {
        "OPENCLAW_PROFILE": "work",
        "OPENCLAW_HOME": str(machine.user / "claw"),
        "OPENCLAW_CONFIG_PATH": str(settings),
        "XDG_CONFIG_HOME": str(machine.user / "settings"),
    }
    machine.vecmem("store", LEARNT, "--privacy", "P1")
    machine.set_up("--agents=openclaw")
    machine.project = machine.user
    program, *words = host.command(PROMPT)
    openclaw = program, "--profile", "work"  # the variable alone does not move its state
    assert "valid" in machine.run(*openclaw, "config", "validate")

    recall = host.tool("recall", query="rounding invoices")
    requests = machine.turn(*openclaw, *words, calls=[recall])
    assert times(requests[0], RELEVANT, PINNED) == [1, 1]
    assert host.skill in requests[0]
    assert LEARNT in requests[-1]
