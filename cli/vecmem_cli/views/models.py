"""Models."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vecmem_cli.screen import Part, Screen
from vecmem_cli.views.words import counted, quoted

if TYPE_CHECKING:
    from vecmem import ModelEntry, Switched


def _state(entry: ModelEntry) -> Part:
    if not entry.installed:
        return ("missing", "red") if entry.active else ("not added", "dim")
    return ("in use", "bold green") if entry.active else "added"


def listing(screen: Screen, found: Sequence[ModelEntry]) -> None:
    rows: list[list[Part]] = [
        [(entry.name, "cyan"), entry.role, _state(entry), (entry.about, "dim")] for entry in found
    ]
    screen.table(["model", "role", "state", "about"], rows)


def added(screen: Screen, entry: ModelEntry) -> None:
    screen.line(("Added ", "green"), (entry.name, "bold cyan"), (f" ({entry.about})", "dim"))
    if not entry.active:
        screen.command("To embed with it:", f"vecmem model use {quoted(entry.name)}")


def switched(screen: Screen, done: Switched) -> None:
    screen.line(
        ("Now using ", "green"),
        (done.model, "bold cyan"),
        f"; embedded {counted(done.embedded, 'passage')}.",
    )
