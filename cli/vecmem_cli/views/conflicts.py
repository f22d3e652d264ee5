"""Conflicts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vecmem.text.safe import one_line
from vecmem_cli.screen import Screen
from vecmem_cli.views.memories import text_of
from vecmem_cli.views.words import counted, day

if TYPE_CHECKING:
    from vecmem import Conflict


def _conflict(screen: Screen, conflict: Conflict) -> None:
    mark = ("! ", "bold yellow") if conflict.confirmed else ("? ", "bold cyan")
    screen.line(mark, (one_line(conflict.reason), "bold"), hang=2)
    for label, memory, claim in (
        ("newer", conflict.newer, conflict.newer_claim),
        ("older", conflict.older, conflict.older_claim),
    ):
        screen.line(
            (f"{label} {day(memory.edited_at or memory.created_at)} ", "dim"),
            (one_line(memory.id), "cyan"),
            (f" by {one_line(memory.author)}" if memory.author else "", "yellow"),
            f": {one_line(claim or text_of(memory), 240)}",
            indent=2,
            hang=2,
        )
    screen.command("If the newer holds:", conflict.command)
    screen.gap()


def conflicts(screen: Screen, found: Sequence[Conflict]) -> None:
    for conflict in found:
        _conflict(screen, conflict)
    if not found:
        screen.line(("No conflicts.", "green"))
        return
    if found[0].dismissed:
        return
    suggested = sum(not conflict.confirmed for conflict in found)
    if suggested:
        told = "no agent is told until you run: vecmem conflicts --confirm ID ID"
        screen.line((f"{counted(suggested, 'suggestion')} (?) from a scan; {told}", "dim"))
    count = f"{counted(len(found) - suggested, 'conflict')}. " if suggested < len(found) else ""
    screen.line((f"{count}Where both are true: vecmem conflicts --dismiss ID ID", "dim"))


def confirmed(screen: Screen, found: Sequence[Conflict]) -> None:
    for conflict in found:
        verb = "Confirmed" if conflict.confirmed else "Took back"
        screen.line(
            ("Left dismissed" if conflict.dismissed else verb, "green"),
            f" the conflict between {one_line(conflict.older.id)} and {one_line(conflict.newer.id)}",
        )


def dismissed(screen: Screen, found: Sequence[Conflict]) -> None:
    for conflict in found:
        screen.line(
            ("Dismissed" if conflict.dismissed else "Reopened", "green"),
            f" the conflict between {one_line(conflict.older.id)} and {one_line(conflict.newer.id)}",
        )
