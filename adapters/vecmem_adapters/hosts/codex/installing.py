"""Codex. The files are those that `codex plugin add` would leave, so Codex need not be on PATH."""

from __future__ import annotations

import tomllib
from pathlib import Path

from vecmem_adapters.hooks.names import DONE
from vecmem_adapters.hosts import bundle
from vecmem_adapters.install.edits import Edit, Host, Unusable, managed_block, own_json
from vecmem_adapters.install.settings import Table, drop, look_up, put, table, toml_edit
from vecmem_adapters.machine import homes

_PLUGIN_ID = "vecmem@vecmem"
_MARKET, _PLUGIN = ("marketplaces", "vecmem"), ("plugins", _PLUGIN_ID)
_TRUST = "hooks", "state"
# Codex gives an MCP server only the variables that it names. These lead to the model and key.
_PASSED_ON = (
    "HF_HOME",
    "HF_HUB_CACHE",
    "HF_HUB_OFFLINE",
    "XDG_CACHE_HOME",
    "VECMEM_MODEL",
    "VECMEM_KEY",
    "DBUS_SESSION_BUS_ADDRESS",
)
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
    return [
        *(
            edit
            for copy in copies
            for edit in bundle.plugin(
                copy, "codex", home, server="vecmem", actions=_ACTIONS, variables=_PASSED_ON
            )
        ),
        own_json(market / ".claude-plugin/marketplace.json", "marketplace", listing),
        managed_block(folder / "AGENTS.md", "when to use memory", rules),
        _config(folder / "config.toml", market, home),
    ]


def _advice(folder: Path) -> list[str]:
    config, notes = homes.peek(folder / "config.toml", tomllib.loads), []
    if look_up(config, [*_PLUGIN, "enabled"]) is False:
        notes.append(f"the plugin is turned off in {folder / 'config.toml'}")
    if not _approvals(config):
        notes.append(_APPROVE)
    if (folder / "AGENTS.override.md").exists():
        notes.append("AGENTS.override.md hides AGENTS.md; copy the vecmem block into it")
    return notes


HOST = Host("codex", "Codex", homes.codex, _edits, _advice, [_APPROVE])
