"""The projects."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vecmem.text.safe import one_line
from vecmem_cli.screen import Screen
from vecmem_cli.views.words import counted, quoted

if TYPE_CHECKING:
    from vecmem import Joined, Project

_RENAMED_SHOWN = 10


def _turned_off(project: Project) -> list[str]:
    switches = {"capture": project.capture, "injection": project.inject}
    return [f"{name} off" for name, on in switches.items() if not on]


def _name(project: Project) -> str:
    remarks = ["here", *_turned_off(project)] if project.current else _turned_off(project)
    return one_line(project.name) + (f" ({', '.join(remarks)})" if remarks else "")


def _folder(path: Path) -> str:
    return str(path) if os.path.exists(path) else f"{path} (gone)"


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
                (", ".join(map(_folder, project.folders)) or "none linked", "dim"),
            ]
            for project in found
        ],
    )
    suggested = [project for project in found if project.merge_into]
    if suggested:
        screen.gap()
    for project in suggested:
        both = f"{quoted(project.name)} {quoted(project.merge_into or '')}"
        screen.command("Likely one repository:", f"vecmem project merge {both}")


def renamed(screen: Screen, old: str, project: Project) -> None:
    screen.line(
        ("Renamed ", "green"),
        f"{one_line(old)} to ",
        (one_line(project.name), "bold cyan"),
        f" ({counted(project.memories, 'memory')}).",
    )


def merged(screen: Screen, result: Joined) -> None:
    screen.line(
        ("Would merge " if result.dry_run else "Merged ", "green"),
        f"{one_line(result.merged)} into ",
        (one_line(result.project), "bold cyan"),
        f" ({counted(result.count, 'memory')}).",
    )
    if result.repeats:
        screen.line(f"In both, and so kept once: {result.repeats:,}.")
    for old, new in list(result.renamed.items())[:_RENAMED_SHOWN]:
        screen.line(f"The id {one_line(old)} is taken there, and becomes {one_line(new)}.")
    if len(result.renamed) > _RENAMED_SHOWN:
        screen.line(f"So do {len(result.renamed) - _RENAMED_SHOWN:,} more; --json lists them.")
    if result.batch:
        screen.line((f"Undo with: vecmem undo {result.batch}", "dim"))


def linked(screen: Screen, project: Project) -> None:
    screen.line(
        "This folder is now in ",
        (one_line(project.name), "bold cyan"),
        f" ({counted(project.memories, 'memory')}).",
    )


def switched(screen: Screen, project: Project) -> None:
    state = ", ".join(_turned_off(project)) or "nothing is turned off"
    screen.line((one_line(project.name), "bold cyan"), f": {state}.")
