"""The projects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vecmem.text.safe import one_line
from vecmem_cli.screen import Screen
from vecmem_cli.views.words import counted

if TYPE_CHECKING:
    from vecmem import Project


def projects(screen: Screen, found: Sequence[Project]) -> None:
    if not found:
        screen.line("No projects yet: a git repository becomes one when it first stores a memory.")
        return
    screen.table(
        ["project", "memories", "folders"],
        [
            [
                (
                    one_line(project.name) + (" (here)" if project.current else ""),
                    "bold cyan" if project.current else "cyan",
                ),
                f"{project.memories:,}",
                (", ".join(map(str, project.folders)) or "none linked", "dim"),
            ]
            for project in found
        ],
    )


def linked(screen: Screen, project: Project) -> None:
    screen.line(
        "This folder is now in ",
        (one_line(project.name), "bold cyan"),
        f" ({counted(project.memories, 'memory')}).",
    )
