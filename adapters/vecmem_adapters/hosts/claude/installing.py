"""Claude Code. It loads a plugin that lies in its skills folder, so no setting is touched."""

from __future__ import annotations

import json
from pathlib import Path

from vecmem_adapters.hosts import bundle, wiring
from vecmem_adapters.hosts.contract import DONE, FAILED, PROMPT, START, STOP, TOOL
from vecmem_adapters.install.edits import Edit, Setup, Start
from vecmem_adapters.install.settings import look_up
from vecmem_adapters.machine import homes, launch

_PLUGIN = "vecmem@skills-dir"
_ACTIONS = bundle.Actions(
    events=(DONE, FAILED),
    tools="Read|Write|Edit|MultiEdit|NotebookEdit|Bash",
    fields={"tool_response": "tool_response.stdout", "error": "error", "agent_id": "agent_id"},
)


def _edits(folder: Path, home: Path) -> list[Edit]:
    words = launch.command(home, "hook", "claude")
    # With `args` no shell is involved, so it does not matter which of them Windows has.
    exec_form = {"command": words[0], "args": words[1:]}
    return bundle.plugin(
        folder / "skills/vecmem",
        "claude",
        home,
        command=exec_form if launch.WINDOWS else {"command": launch.for_shell(words)},
        server="plugin:vecmem:vecmem",
        actions=_ACTIONS,
        guarded="Write|Edit|MultiEdit",
    )


def _starts(home: Path) -> list[Start]:
    hook = wiring.hook_process(home, "claude", [START, TOOL, STOP], shell=not launch.WINDOWS)
    return [hook, wiring.server(home, [PROMPT, *_ACTIONS.events], "tool")]


def _advice(folder: Path, home: Path) -> list[str]:
    path = folder / "settings.json"
    settings = homes.peek(path, lambda text: json.loads(text.strip() or "{}"))
    if settings is None and path.exists():
        return [f"{path} is not valid JSON; vecmem does not need it, and left it alone"]
    if look_up(settings, ["enabledPlugins", _PLUGIN]) is False:
        return [f"the plugin is turned off; `claude plugin enable {_PLUGIN}` turns it on"]
    return wiring.hooks_turned_off(path)


SETUP = Setup(_edits, _starts, _advice)
