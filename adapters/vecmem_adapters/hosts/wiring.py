"""How hosts start vecmem, where several do it alike."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from vecmem_adapters.hosts.contract import DONE, FAILED, PROMPT, STOP
from vecmem_adapters.install.edits import Start
from vecmem_adapters.machine import launch

DESCRIPTION = "Local long-term memory for coding agents."
TIMEOUT_SECONDS = 30  # the host's own limit, behind hook_deadline_seconds
# The variables that lead to the model and the key, for a host that does not pass them all on.
PLACES = (
    "HF_HOME",
    "HF_HUB_CACHE",
    "HF_HUB_OFFLINE",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "VECMEM_MODEL",
    "DBUS_SESSION_BUS_ADDRESS",
)
_BRIDGE_IMPORT = r'(?m)^import \{[^}]*\} from "\.\./bridge\.js";\n'
_SERVER = 'const SERVER = ["vecmem", "mcp"];'


def hook_line(home: Path, host: str) -> str:
    return launch.for_shell(launch.command(home, "hook", host))


def hook_process(home: Path, host: str, events: Iterable[str], *, shell: bool = True) -> Start:
    words = launch.command(home, "hook", host)
    return Start(launch.through_shell(launch.for_shell(words)) if shell else words, list(events))


def server(
    home: Path, events: Iterable[str] = (), via: Literal["method", "tool"] = "method"
) -> Start:
    return Start(launch.command(home, "mcp"), list(events), via)


def plugin_starts(home: Path) -> list[Start]:
    """A plugin inside the host sends every event to one `vecmem mcp` child."""
    return [server(home, [PROMPT, DONE, FAILED, STOP])]


def javascript(plugin: Path, home: Path) -> str:
    """A plugin's source with the bridge in place of its import, so that it is one file."""
    bridge = Path(__file__).with_name("bridge.js").read_text("utf-8").replace("\nexport ", "\n")
    bridge = bridge.replace(_SERVER, f"const SERVER = {json.dumps(launch.command(home, 'mcp'))};")
    return re.sub(_BRIDGE_IMPORT, lambda _: f"\n{bridge}", plugin.read_text("utf-8"))
