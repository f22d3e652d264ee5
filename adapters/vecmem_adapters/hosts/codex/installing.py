"""Codex. The files are those that `codex plugin add` would leave, so Codex need not be on PATH."""

from __future__ import annotations

import json
import os
import tomllib
from pathlib import Path

from vecmem_adapters.hosts import bundle, wiring
from vecmem_adapters.hosts.contract import DONE, PROMPT, START, STOP
from vecmem_adapters.install.edits import Edit, Setup, Start, Unusable, managed_block, own_json
from vecmem_adapters.install.settings import Table, drop, look_up, put, table, toml_edit
from vecmem_adapters.machine import homes, launch

_PLUGIN_ID = "vecmem@vecmem"
_MARKET, _PLUGIN = ("marketplaces", "vecmem"), ("plugins", _PLUGIN_ID)
_TRUST = "hooks", "state"
# Codex gives an MCP server only the variables that it names.
_PASSED_ON = (*wiring.PLACES, "VECMEM_KEY")
# Only fields that every such event has: Codex fails a hook that names one which is absent.
_ACTIONS = bundle.Actions(
    events=(DONE,),
    tools="Bash|apply_patch",
    fields={name: name for name in ("tool_response", "tool_use_id", "transcript_path")},
)
_SANDBOX, _ROOTS = "sandbox_workspace_write", "writable_roots"
# An approval lapses when any file of the plugin changes.
_APPROVE = "Codex skips hooks until you approve them: start it and run /hooks"


def _approvals(config: object) -> list[str]:
    states = look_up(config, _TRUST)
    return [key for key in states if key.startswith(_PLUGIN_ID)] if isinstance(states, dict) else []


def _config(path: Path, market: Path, home: Path) -> Edit:
    def add(root: Table) -> None:
        put(root, _MARKET, {"source_type": "local", "source": str(market)})
        if look_up(root, [*_PLUGIN, "enabled"]) is None:
            put(root, _PLUGIN, {"enabled": True})
        # Even a read of a WAL database writes beside it, so the CLI needs this in the sandbox.
        sandbox = table(root, [_SANDBOX])
        if _ROOTS not in sandbox:
            sandbox[_ROOTS] = [str(home)]
        elif not isinstance(sandbox[_ROOTS], list):
            raise Unusable(f"{_SANDBOX}.{_ROOTS} is not a list")
        elif str(home) not in sandbox[_ROOTS]:
            sandbox[_ROOTS].append(str(home))

    def remove(root: Table) -> None:
        if look_up(root, _MARKET) is None:
            return
        drop(root, _MARKET)
        drop(root, _PLUGIN)
        for key in _approvals(root):
            drop(root, [*_TRUST, key])
        roots = look_up(root, [_SANDBOX, _ROOTS])
        if isinstance(roots, list) and str(home) in roots:
            roots.remove(str(home))
            if not roots:
                drop(root, [_SANDBOX, _ROOTS])

    return toml_edit(path, "plugin on; the sandbox may write to the store", add, remove)


def _edits(folder: Path, home: Path) -> list[Edit]:
    market = folder / "vecmem-marketplace"
    listing = {
        "name": "vecmem",
        "owner": {"name": "vecmem"},
        "plugins": [{"name": "vecmem", "source": "./vecmem"}],
    }
    # Codex runs the copy in its cache, which it files under `local` when there is no version.
    copies = market / "vecmem", folder / "plugins/cache/vecmem/vecmem/local"
    rules = Path(__file__).with_name("rules.md").read_text("utf-8")
    line = launch.for_shell(launch.command(home, "hook", "codex"))
    command = {"command": line} | ({"commandWindows": line} if launch.WINDOWS else {})
    return [
        *(
            edit
            for copy in copies
            for edit in bundle.plugin(
                copy,
                "codex",
                home,
                command=command,
                server="vecmem",
                actions=_ACTIONS,
                variables=_PASSED_ON,
            )
        ),
        own_json(market / ".claude-plugin/marketplace.json", "marketplace", listing),
        managed_block(folder / "AGENTS.md", "when to use memory", rules),
        _config(folder / "config.toml", market, home),
    ]


def _starts(home: Path) -> list[Start]:
    server = wiring.server(home, [PROMPT, DONE], "tool")._replace(passed_on=_PASSED_ON)
    return [wiring.hook_process(home, "codex", [START, STOP]), server]


def _may_write(config: object, profile: object, home: Path) -> bool:
    """Whether a permission profile, or one that it extends, opens the store."""
    tried = []
    while isinstance(profile, str) and profile not in tried:
        rules = look_up(config, ["permissions", profile, "filesystem"])
        for path, access in rules.items() if isinstance(rules, dict) else ():
            if access == "write" and home.is_relative_to(os.path.expanduser(path)):
                return True
        tried.append(profile)
        profile = look_up(config, ["permissions", profile, "extends"])
    return ":danger-full-access" in tried


def _permission_advice(config: object, home: Path) -> list[str]:
    """A profile overrides `writable_roots`. It is the user's own policy, so init does not widen it."""
    profile = look_up(config, ["default_permissions"])
    if not isinstance(profile, str) or _may_write(config, profile, home):
        return []
    where = f"under [permissions.{profile}.filesystem]"
    if profile.startswith(":"):
        where = f'in the filesystem table of a profile of your own that has extends = "{profile}"'
    return [
        "default_permissions keeps the `vecmem` command out of the store in Codex's shell, though"
        f' the tools and hooks work: put {json.dumps(str(home), ensure_ascii=False)} = "write" {where}'
    ]


def _advice(folder: Path, home: Path) -> list[str]:
    config, notes = homes.peek(folder / "config.toml", tomllib.loads), []
    if look_up(config, [*_PLUGIN, "enabled"]) is False:
        notes.append(f"the plugin is turned off in {folder / 'config.toml'}")
    if not _approvals(config):
        notes.append(_APPROVE)
    if (folder / "AGENTS.override.md").exists():
        notes.append("AGENTS.override.md hides AGENTS.md; copy the vecmem block into it")
    return notes + _permission_advice(config, home)


SETUP = Setup(_edits, _starts, _advice, [_APPROVE])
