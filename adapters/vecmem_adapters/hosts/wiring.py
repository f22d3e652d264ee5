"""How hosts start vecmem, where several do it alike."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from vecmem_adapters.hosts.contract import DONE, FAILED, PROMPT, STOP
from vecmem_adapters.install.edits import Edit, Start, own_file
from vecmem_adapters.install.settings import json_edit, look_up, parse_json, server_entry
from vecmem_adapters.machine import homes, launch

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


def servers_file(path: Path, home: Path, **defaults: Any) -> Edit:
    """The server's entry in a JSON file that only lists `mcpServers`."""
    entry = server_entry(["mcpServers", "vecmem"], launch.command(home, "mcp"), **defaults)
    return json_edit(path, "MCP server", *entry, mcpServers={})


def hooks_turned_off(*settings: Path) -> list[str]:
    """Advice for each of these files that has the switch which several hosts share."""
    return [
        f"disableAllHooks is set in {path}, so nothing is injected or captured"
        for path in settings
        if look_up(homes.peek(path, parse_json), ["disableAllHooks"])
    ]


def plugin_starts(home: Path) -> list[Start]:
    """A plugin inside the host sends every event to one `vecmem mcp` child."""
    return [server(home, [PROMPT, DONE, FAILED, STOP])]


def javascript(path: Path, what: str, host: str, home: Path) -> Edit:
    """A host's `plugin.js` with the bridge in place of its import, so that it is one file."""
    plugin = Path(__file__).with_name(host).joinpath("plugin.js").read_text("utf-8")
    bridge = Path(__file__).with_name("bridge.js").read_text("utf-8").replace("\nexport ", "\n")
    bridge = bridge.replace(_SERVER, f"const SERVER = {json.dumps(launch.command(home, 'mcp'))};")
    return own_file(path, what, re.sub(_BRIDGE_IMPORT, lambda _: f"\n{bridge}", plugin))
