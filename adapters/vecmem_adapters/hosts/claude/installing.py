"""Claude Code. It loads a plugin that lies in its skills folder, so no setting is touched."""

from __future__ import annotations

import json
from pathlib import Path

from vecmem_adapters.hooks.names import DONE, FAILED
from vecmem_adapters.hosts import bundle
from vecmem_adapters.install.edits import Edit, Host
from vecmem_adapters.install.settings import look_up
from vecmem_adapters.machine import homes

_PLUGIN = "vecmem@skills-dir"
_ACTIONS = bundle.Actions(
    events=(DONE, FAILED),
    tools="Read|Write|Edit|MultiEdit|NotebookEdit|Bash",
    fields={"tool_response": "tool_response.stdout", "error": "error", "agent_id": "agent_id"},
)


def _edits(folder: Path, home: Path) -> list[Edit]:
    return bundle.plugin(
        folder / "skills/vecmem",
        "claude",
        home,
        server="plugin:vecmem:vecmem",
        actions=_ACTIONS,
        guarded="Write|Edit|MultiEdit",
    )


def _advice(folder: Path) -> list[str]:
    path = folder / "settings.json"
    settings = homes.peek(path, lambda text: json.loads(text.strip() or "{}"))
    if settings is None and path.exists():
        return [f"{path} is not valid JSON; vecmem does not need it, and left it alone"]
    if look_up(settings, ["enabledPlugins", _PLUGIN]) is False:
        return [f"the plugin is turned off; `claude plugin enable {_PLUGIN}` turns it on"]
    if look_up(settings, ["disableAllHooks"]):
        return [f"disableAllHooks is set in {path}, so nothing is injected, guarded or captured"]
    return []


HOST = Host(
    "claude",
    "Claude Code",
    homes.claude,
    _edits,
    _advice,
)
