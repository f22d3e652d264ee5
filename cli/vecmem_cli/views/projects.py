"""The projects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vecmem.text.safe import one_line
from vecmem_cli.screen import Screen
from vecmem_cli.views.words import counted

if TYPE_CHECKING:
    from vecmem import Project


def _turned_off(project: Project) -> list[str]:
    switches = {"capture": project.capture, "injection": project.inject}
    return [f"{name} off" for name, on in switches.items() if not on]


def _name(project: Project) -> str:
    remarks = ["here", *_turned_off(project)] if project.current else _turned_off(project)
    return one_line(project.name) + (f" ({', '.join(remarks)})" if remarks else "")


def projects(screen: Screen, found: Sequence[Project]) -> None:
    if not found:
        screen.line("No projects yet: a git repository becomes one when it first stores a memory.")
        return
    screen.table(
        ["project", "memories", "folders"],
        [
            [
                (
                    _name(project),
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


def switched(screen: Screen, project: Project) -> None:
    state = ", ".join(_turned_off(project)) or "nothing is turned off"
    screen.line((one_line(project.name), "bold cyan"), f": {state}.")
