"""The files that a release's `init` wrote still serve the real hosts after an upgrade."""

import pytest

from tests.hosts.machine import LEARNT, PINNED, PROMPT, RELEVANT, UNRELATED, times
from tests.releases.record import records, thaw

pytestmark = pytest.mark.hosts
RELEASES = records("hosts")


@pytest.mark.parametrize("version", RELEASES)
@pytest.mark.parametrize("host", ["claude", "codex", "hermes", "opencode"], indirect=True)
def test_a_turn_is_served_without_another_init(machine, host, version):
    settings = getattr(host, "settings", None)  # where the user's and vecmem's share a file
    own = settings.read_text().partition("[sandbox_workspace_write]")[0] if settings else ""
    thaw(RELEASES[version], machine)
    if settings:
        settings.write_text(own + settings.read_text())
    machine.set_up()

    requests = host.ask(PROMPT, calls=[host.tool("store", text=LEARNT)])
    assert times(requests[0], RELEVANT, PINNED, UNRELATED) == [1, 1, 0]
    assert LEARNT in machine.texts()
    assert machine.vecmem("check")["hook_failures"] == []
