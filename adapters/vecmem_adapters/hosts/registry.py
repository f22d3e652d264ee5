"""The hosts that vecmem knows: which are here, and how each stands."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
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
# As `launch.executable` gives it, after the quote that opens a command or a word of one.
_PROGRAM = (
    r"""["']((?:/|[A-Z]:)[^"'\n]*?[/\\](?:vecmem|python[\d.]*)(?:\.exe)?)(?:["']| -P | hook )"""
)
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


def _programs(text: str | None) -> set[str]:
    named = re.findall(_PROGRAM, text or "")
    return {program for program in named if re.search(r"(bin|Scripts)[/\\]+[\w.]+$", program)}


def _gone(host: Host, steps: Sequence[applying.Step]) -> list[str]:
    """A program that installing again would replace is vecmem's, and not one of the user's."""
    named = {each for step in steps for each in _programs(step.before) - _programs(step.after)}
    return [
        f"{host.title} is set up to run {program}, which is gone: run `vecmem init --agents={host.name}`"
        for program in sorted(named)
        if not os.path.exists(program)
    ]


def broken_installs() -> list[str]:
    """A note for each host whose hooks or server name a program that is no longer there."""
    notes = []
    for host in HOSTS.values():
        receipt = Receipt(host.folder())
        if receipt.home:
            with suppress(Unusable):  # `states` reports that
                notes += _gone(host, applying.steps(host, receipt.home, receipt))
    return notes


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
        return "outdated", _gone(host, steps) or [
            f"{due[0]} is missing or out of date; run {remedy}"
        ]
    if receipt.home not in (None, home):
        return "installed", [f"it uses the store in {receipt.home}; {remedy} points it at this one"]
    return "installed", host.advice(host.folder())


def states(home: Path) -> list[HostState]:
    """Only reads, and starts no host."""
    return [HostState(host.name, host.title, *_state(host, home)) for host in HOSTS.values()]
