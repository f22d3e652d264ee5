"""Set hosts up and take vecmem out again, and tell how each stands."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vecmem.core.errors import VecmemError, quoted
from vecmem_adapters.hosts import registry
from vecmem_adapters.hosts.registry import HOSTS
from vecmem_adapters.install import applying
from vecmem_adapters.install.applying import Outcome
from vecmem_adapters.install.edits import Host, Unusable
from vecmem_adapters.install.receipt import Receipt

# As `launch.executable` gives it, after the quote that opens a command or a word of one.
_PROGRAM = (
    r"""["']((?:/|[A-Z]:)[^"'\n]*?[/\\](?:vecmem|python[\d.]*)(?:\.exe)?)(?:["']| -P | hook )"""
)
_ALIASES = {
    "claude-code": "claude",
    "copilot-cli": "copilot",
    "gemini-cli": "gemini",
    "grok-build": "grok",
    "hermes-agent": "hermes",
    "qwen-code": "qwen",
}


class HostState(NamedTuple):
    """`state` is not found, not installed, installed, outdated or unreadable."""

    name: str
    title: str
    state: str
    notes: Sequence[str] = ()


def _host(name: str) -> Host:
    """This imports its installer."""
    known = HOSTS[name]
    return Host(name, known.title, known.folder(), registry.part(name, "installing").SETUP)


def _is_here(name: str) -> bool:
    return HOSTS[name].folder().is_dir() or shutil.which(name) is not None


def choose(given: Iterable[str]) -> list[Host]:
    """The hosts named, whether or not they are here, and for `all` those that are."""
    words = [word.strip().lower() for each in given for word in each.split(",")]
    names = {_ALIASES.get(word, word) for word in words}
    for unknown in sorted(names - {"all", *HOSTS}):
        raise VecmemError(
            "usage", f"unknown agent {quoted(unknown)}", f"give all, or some of {', '.join(HOSTS)}"
        )
    return [_host(name) for name in HOSTS if name in names or ("all" in names and _is_here(name))]


def install(chosen: Iterable[Host], home: Path, *, dry_run: bool = False) -> list[Outcome]:
    return [applying.install(host, home, dry_run=dry_run) for host in chosen]


def uninstall(chosen: Iterable[Host], home: Path, *, dry_run: bool = False) -> list[Outcome]:
    """From each of a host's profiles, since the one in use may have changed since init."""
    outcomes = []
    for host in chosen:
        folders = dict.fromkeys([host.folder, *host.setup.profiles()])
        each = [
            applying.uninstall(host._replace(folder=at), home, dry_run=dry_run) for at in folders
        ]
        changes = [change for outcome in each for change in outcome.changes]
        problem = "; ".join(outcome.problem for outcome in each if outcome.problem)
        outcomes.append(Outcome(host.name, host.title, changes, problem=problem or None))
    return outcomes


def any_set_up() -> bool:
    return any(Receipt(known.folder()).home for known in HOSTS.values())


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
    for name, known in HOSTS.items():
        receipt = Receipt(known.folder())
        if receipt.home and not os.path.exists(receipt.program):
            host = _host(name)
            with suppress(Unusable):  # `states` reports that
                notes += _gone(host, applying.steps(host, receipt.home, receipt))
    return notes


def _state(name: str, home: Path) -> tuple[str, Sequence[str]]:
    if not _is_here(name):
        return "not found", ()
    host = _host(name)
    receipt = Receipt(host.folder)
    try:
        steps = applying.steps(host, receipt.home or home, receipt)
    except Unusable as error:
        return "unreadable", [str(error)]
    remedy = f"`vecmem init --agents={host.name}`"
    due = [step.edit.path for step in steps if step.after != step.before]
    if due and not receipt.home:
        others = [folder for folder in host.setup.profiles() if Receipt(folder).home]
        note = "it is set up in {}, but the profile in use is {}; run {}"
        return "not installed", [note.format(other, host.folder, remedy) for other in others[:1]]
    if due:
        return "outdated", _gone(host, steps) or [
            f"{due[0]} is missing or out of date; run {remedy}"
        ]
    if receipt.home not in (None, home):
        return "installed", [f"it uses the store in {receipt.home}; {remedy} points it at this one"]
    return "installed", host.setup.advice(host.folder, home)


def states(home: Path) -> list[HostState]:
    """Only reads, and starts no host."""
    return [HostState(name, known.title, *_state(name, home)) for name, known in HOSTS.items()]
