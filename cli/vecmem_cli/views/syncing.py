"""Remotes, and what a sync did."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vecmem.core import clock
from vecmem_cli.screen import Screen
from vecmem_cli.views.words import counted

if TYPE_CHECKING:
    from vecmem import RemoteState, Synced


def _carries(remote: RemoteState) -> str:
    if remote.project is None:
        return f"your own notes{' and conversations' if remote.turns else ''}"
    facts = [f"team of {remote.project}", f"{remote.shared:,} shared"]
    if remote.all_notes:
        facts.append("new notes too")
    if remote.agents_may_share:
        facts.append("agents may share")
    return ", ".join(facts)


def standing(remote: RemoteState) -> str:
    when = remote.synced_at and f"synced {clock.local(remote.synced_at):%Y-%m-%d %H:%M}"
    waiting = (
        f"{counted(remote.waiting, 'memory')} waiting" if remote.waiting else "nothing waiting"
    )
    return f"{when or 'never synced'}, {waiting}"


def added(screen: Screen, remote: RemoteState) -> None:
    whom = f"the team of {remote.project}" if remote.project else "your own machines"
    signed = f" You write as {remote.author}." if remote.project else ""
    screen.line("Added ", (remote.name, "bold"), f" at {remote.location}, for {whom}.{signed}")
    if remote.project:
        screen.command("To give it a memory:", "vecmem share ID")
    screen.command("To exchange changes:", "vecmem sync")


def remotes(screen: Screen, found: Sequence[RemoteState]) -> None:
    if not found:
        screen.line("There are no remotes.")
        screen.command("To add one:", "vecmem remote add laptop ~/Dropbox/vecmem --mine")
    for remote in found:
        screen.line((remote.name, "bold"), f"  {remote.location}")
        screen.line((f"{_carries(remote)}; {standing(remote)}", "dim"), indent=2)
        if remote.failure:
            screen.line(("failed: ", "red"), remote.failure, indent=2, hang=8)


def synced(screen: Screen, done: Synced) -> None:
    for remote in done.remotes:
        facts = [f"pushed {remote.pushed:,}", f"pulled {remote.pulled:,}"]
        if not (remote.pushed or remote.pulled or remote.failures):
            facts = ["up to date"]
        if remote.conflicts:
            facts.append(counted(remote.conflicts, "conflict"))
        if remote.waiting:
            facts.append(f"{remote.waiting:,} waiting")
        screen.line((remote.name, "bold"), f": {', '.join(facts)}")
    if done.conflicts:
        screen.command("To settle them:", "vecmem conflicts --all-projects")
