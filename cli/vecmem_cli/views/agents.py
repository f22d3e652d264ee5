"""What init and uninstall did."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vecmem_cli.screen import Screen
from vecmem_cli.views.words import counted

if TYPE_CHECKING:
    from vecmem import Status


def ready(screen: Screen, status: Status) -> None:
    model = f"model: {status.model.name}" if status.model.available else "no model yet"
    screen.line(("Ready: ", "green"), f"{status.home} ({counted(status.total, 'memory')}, {model})")
