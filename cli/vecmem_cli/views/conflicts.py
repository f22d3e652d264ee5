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


def conflicts(screen: Screen, found: Sequence[Conflict]) -> None:
    for conflict in found:
        screen.line(("! ", "bold yellow"), (one_line(conflict.reason), "bold"), hang=2)
        for label, memory in (("newer", conflict.newer), ("older", conflict.older)):
            screen.line(
                (f"{label} {day(memory.edited_at or memory.created_at)} ", "dim"),
                (one_line(memory.id), "cyan"),
                f": {one_line(text_of(memory), 240)}",
                indent=2,
                hang=2,
            )
        screen.command("If the newer holds:", conflict.command)
        screen.gap()
    if not found:
        screen.line(("No conflicts.", "green"))
    elif not found[0].dismissed:
        screen.line(
            (
                f"{counted(len(found), 'conflict')}. Where both are true: vecmem conflicts --dismiss ID ID",
                "dim",
            )
        )


def dismissed(screen: Screen, found: Sequence[Conflict]) -> None:
    for conflict in found:
        screen.line(
            ("Dismissed" if conflict.dismissed else "Reopened", "green"),
            f" the conflict between {one_line(conflict.older.id)} and {one_line(conflict.newer.id)}",
        )
