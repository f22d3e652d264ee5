"""What init and uninstall did, and how the hosts stand."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vecmem_adapters.hosts.registry import HOSTS
from vecmem_cli.screen import Screen
from vecmem_cli.views.words import counted, minute

if TYPE_CHECKING:
    from vecmem import Status
    from vecmem_adapters.hosts.managing import HostState
    from vecmem_adapters.install.applying import Outcome
    from vecmem_adapters.machine.failures import Failure

_STYLES = {"installed": "green", "not installed": "dim", "outdated": "yellow", "unreadable": "red"}
_FAILURES_SHOWN = 10


def _changes(screen: Screen, outcome: Outcome, dry_run: bool) -> None:
    screen.gap()
    idle = "not finished" if outcome.problem else "" if outcome.changes else "nothing to change"
    screen.line((outcome.title, "bold"), (f": {idle}", "dim") if idle else "")
    for change in outcome.changes:
        verb = f"would {change.action}" if dry_run else f"{change.action}d"
        screen.line((f"{verb} ", "green"), str(change.path), (f" ({change.what})", "dim"), indent=2)
    for note in outcome.notes if dry_run else ():
        screen.line(("! ", "yellow"), note, indent=2, hang=2)


def _verdict(screen: Screen, outcome: Outcome) -> None:
    """One line: what answered when it was tried, and what the user must still do."""
    parts: list[tuple[str, str]] = []
    if outcome.problem:
        parts.append(("Not set up: see the error below. ", "red"))
    if outcome.works:
        caveat = "" if HOSTS[outcome.name].tested else f" (untested in {outcome.title} itself)"
        parts += [("Working: ", "green"), (f"{', '.join(outcome.works)}{caveat}. ", "")]
    if outcome.fails:
        parts += [("Failing: ", "red"), (f"{'; '.join(outcome.fails)}. ", "")]
    restart = ["restart it if it is running"] if outcome.changes and not outcome.problem else []
    if chores := [*outcome.notes, *restart]:
        parts += [("To do: ", "yellow"), (f"{'; '.join(chores)}.", "")]
    elif not (outcome.problem or outcome.fails):
        parts.append(("Nothing is left to do.", "dim"))
    screen.line((f"{outcome.title:13}", "bold"), *parts, hang=13)


def initialised(
    screen: Screen, status: Status | None, outcomes: Sequence[Outcome], capture: bool | None
) -> None:
    """A dry run has no `status`, and `capture` is None unless it was switched."""
    if status:
        model = f"model: {status.model.name}" if status.model.available else "no model yet"
        held = counted(status.total, "memory")
        screen.line(("Ready: ", "green"), f"{status.home} ({held}, {model})")
    else:
        screen.line("A dry run: nothing is changed.")
    if capture is not None:
        screen.line(f"Capture {'is' if status else 'would be'} {'on' if capture else 'off'}.")
    for outcome in outcomes:
        _changes(screen, outcome, status is None)
    if status and outcomes:
        screen.gap()
        for outcome in outcomes:
            _verdict(screen, outcome)


def uninstalled(screen: Screen, outcomes: Sequence[Outcome], dry_run: bool) -> None:
    touched = [outcome for outcome in outcomes if outcome.changes or outcome.problem]
    screen.line(
        "Your memories stay where they are." if touched else "There is nothing to take out."
    )
    for outcome in touched:
        _changes(screen, outcome, dry_run)


def health(screen: Screen, hosts: Sequence[HostState], failures: Sequence[Failure]) -> None:
    present = [host for host in hosts if host.state in _STYLES]
    if present:
        screen.gap()
    for host in present:
        screen.line(f"{host.title:13}", (host.state, _STYLES[host.state]))
        for note in host.notes:
            screen.line(("! ", "yellow"), note, indent=2, hang=2)
    if failures:
        screen.gap()
        screen.line(("Hook failures in the last week", "bold yellow"))
    for failure in failures[:_FAILURES_SHOWN]:
        when = f" ({counted(failure.times, 'time')}, last {minute(failure.last_at)})"
        screen.line(
            f"{failure.host} {failure.event}: {failure.cause}", (when, "dim"), indent=2, hang=2
        )
