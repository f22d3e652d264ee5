"""The hosts that vecmem knows: which are here, and how each stands."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from vecmem.core.errors import VecmemError, quoted
from vecmem_adapters.hosts.claude import installing as claude
from vecmem_adapters.hosts.codex import installing as codex
from vecmem_adapters.hosts.grok import installing as grok
from vecmem_adapters.hosts.hermes import installing as hermes
from vecmem_adapters.hosts.openclaw import installing as openclaw
from vecmem_adapters.hosts.opencode import installing as opencode
from vecmem_adapters.install import applying
from vecmem_adapters.install.applying import Outcome
from vecmem_adapters.install.edits import Host, Unusable
from vecmem_adapters.install.receipt import Receipt

HOSTS = {
    module.HOST.name: module.HOST for module in (claude, codex, hermes, opencode, grok, openclaw)
}
_ALIASES = {"claude-code": "claude", "grok-build": "grok", "hermes-agent": "hermes"}


class HostState(NamedTuple):
    """`state` is not found, not installed, installed, outdated or unreadable."""

    name: str
    title: str
    state: str
    notes: Sequence[str] = ()


def _is_here(host: Host) -> bool:
    return host.folder().is_dir() or shutil.which(host.name) is not None


def choose(given: Iterable[str]) -> list[Host]:
    """The hosts named, whether or not they are here, and for `all` those that are."""
    words = [word.strip().lower() for each in given for word in each.split(",")]
    names = {_ALIASES.get(word, word) for word in words}
    for unknown in sorted(names - {"all", *HOSTS}):
        raise VecmemError(
            "usage", f"unknown agent {quoted(unknown)}", f"give all, or some of {', '.join(HOSTS)}"
        )
    return [
        host for name, host in HOSTS.items() if name in names or ("all" in names and _is_here(host))
    ]


def install(chosen: Iterable[Host], home: Path, *, dry_run: bool = False) -> list[Outcome]:
    return [applying.install(host, home, dry_run=dry_run) for host in chosen]


def uninstall(chosen: Iterable[Host], home: Path, *, dry_run: bool = False) -> list[Outcome]:
    return [applying.uninstall(host, home, dry_run=dry_run) for host in chosen]


def any_set_up() -> bool:
    return any(Receipt(host.folder()).home for host in HOSTS.values())


def _state(host: Host, home: Path) -> tuple[str, Sequence[str]]:
    if not _is_here(host):
        return "not found", ()
    receipt = Receipt(host.folder())
    try:
        steps = applying.steps(host, receipt.home or home, receipt)
    except Unusable as error:
        return "unreadable", [str(error)]
    remedy = f"`vecmem init --agents={host.name}`"
    due = [step.edit.path for step in steps if step.after != step.before]
    if due and not receipt.home:
        return "not installed", ()
    if due:
        return "outdated", [f"{due[0]} is missing or out of date; run {remedy}"]
    if receipt.home not in (None, home):
        return "installed", [f"it uses the store in {receipt.home}; {remedy} points it at this one"]
    return "installed", host.advice(host.folder())


def states(home: Path) -> list[HostState]:
    """Only reads, and starts no host."""
    return [HostState(host.name, host.title, *_state(host, home)) for host in HOSTS.values()]
