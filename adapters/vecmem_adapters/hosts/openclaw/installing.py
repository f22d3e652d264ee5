"""OpenClaw: a plugin, the skill, and in its settings the MCP server and the plugin's grant."""

from __future__ import annotations

import os
from pathlib import Path

from vecmem import __version__
from vecmem_adapters.hosts import wiring
from vecmem_adapters.hosts.contract import PROMPT
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import Edit, Setup, Start, own_json, retired
from vecmem_adapters.install.settings import (
    Table,
    drop,
    json_edit,
    look_up,
    parse_json,
    server_entry,
    table,
    together,
)
from vecmem_adapters.machine import homes, launch

_ENTRY, _ALLOW = ("plugins", "entries", "vecmem"), ("plugins", "allow")
_GRANT = "hooks", "allowConversationAccess"  # without which no hook sees a prompt or a reply
_PACKAGE = {
    "name": "vecmem",
    "version": __version__,
    "type": "module",
    "openclaw": {"extensions": ["./index.js"]},
}
_MANIFEST = {
    "id": "vecmem",
    "name": "vecmem",
    "description": wiring.DESCRIPTION,
    "activation": {"onStartup": True},
    "contracts": {"agentToolResultMiddleware": ["openclaw"]},
    "configSchema": {"type": "object", "additionalProperties": False},
}


def _turn_on(root: Table) -> None:
    table(root, _ENTRY).setdefault("enabled", True)
    table(root, [*_ENTRY, _GRANT[0]]).setdefault(_GRANT[1], True)
    allowed = look_up(root, _ALLOW)
    if isinstance(allowed, list) and allowed and "vecmem" not in allowed:  # empty allows all
        allowed.append("vecmem")


def _turn_off(root: Table) -> None:
    drop(root, _ENTRY)
    allowed = look_up(root, _ALLOW)
    if isinstance(allowed, list) and "vecmem" in allowed and len(allowed) > 1:
        allowed.remove("vecmem")


def _workspace(folder: Path) -> Path:
    """That of the agent `main`, which is the default one."""
    agents = look_up(homes.peek(homes.openclaw_settings(), parse_json), ["agents"])
    for keys in (["entries", "main", "workspace"], ["defaults", "workspace"]):
        if isinstance(named := look_up(agents, keys), str) and named.strip():
            user = homes.folder("OPENCLAW_HOME", "~")
            return (user / named[2:] if named.startswith("~") else Path(named)).absolute()
    return homes.folder("OPENCLAW_WORKSPACE_DIR", folder / "workspace")


def _edits(folder: Path, home: Path) -> list[Edit]:
    plugin = folder / "extensions/vecmem"
    places = {name: os.environ[name] for name in wiring.PLACES if os.environ.get(name)}
    server = server_entry(
        ["mcp", "servers", "vecmem"],
        launch.command(home, "mcp"),
        cwd=_workspace(folder),  # or its project would be wherever the gateway was started
        **({"env": places} if places else {}),
    )
    return [
        # Only the default profile reads that folder, and other hosts would list the skill twice.
        retired(skill.edit(Path("~/.agents/skills").expanduser(), home)),
        skill.edit(folder / "skills", home),
        wiring.javascript(plugin / "index.js", "hooks", "openclaw", home),
        own_json(plugin / "package.json", "plugin", _PACKAGE),
        own_json(plugin / "openclaw.plugin.json", "plugin", _MANIFEST),
        json_edit(
            homes.openclaw_settings(),
            "MCP server; plugin on, and may read conversations",
            *together(server, (_turn_on, _turn_off)),
        ),
    ]


def _starts(home: Path) -> list[Start]:
    # The event shows whether the tools still reach the key, with only those variables.
    tools = wiring.server(home, [PROMPT])._replace(passed_on=wiring.PLACES)
    return [*wiring.plugin_starts(home), tools]


def _profile_advice(folder: Path) -> list[str]:
    """OPENCLAW_PROFILE alone moves only OpenClaw's workspace; `--profile` moves its state too."""
    if os.environ.get("OPENCLAW_STATE_DIR") or folder.name == ".openclaw":
        return []
    return [
        f"OpenClaw reads {folder} only under `--profile {os.environ['OPENCLAW_PROFILE']}`; if you"
        f" start it without, run init with OPENCLAW_STATE_DIR={folder.with_name('.openclaw')}"
    ]


def _advice(folder: Path, home: Path) -> list[str]:
    path = homes.openclaw_settings()
    settings = homes.peek(path, parse_json)
    switches = [
        ("plugins", "enabled"),
        (*_ENTRY, "enabled"),
        (*_ENTRY, *_GRANT),
        (*_ENTRY, "hooks", "allowPromptInjection"),
    ]
    causes = [f"{'.'.join(keys)} is false" for keys in switches if look_up(settings, keys) is False]
    denied = look_up(settings, ["plugins", "deny"])
    if isinstance(denied, list) and "vecmem" in denied:
        causes.append("plugins.deny names vecmem")
    notes = [f"{cause} in {path}, so nothing is injected" for cause in causes]
    return notes + _profile_advice(folder)


SETUP = Setup(_edits, _starts, _advice)
