"""An OpenClaw workspace is a project of its own, or its diary would reach every coding prompt."""

from __future__ import annotations

import os
from pathlib import Path

from vecmem.core.records import CURRENT
from vecmem.core.repositories import find_repository
from vecmem_adapters.readers import layouts
from vecmem_adapters.readers.reading import Reading


def _name(folder: Path) -> str:
    """`~/.openclaw-work/workspace` is openclaw-work-workspace."""
    state = folder.parent.name
    return f"{state[1:] if state.startswith('.openclaw') else 'openclaw'}-{folder.name}"


def workspace_project(reading: Reading, workspace: str | Path) -> str | None:
    """None for a folder that is no workspace, or if the user has chosen the project.

    The folder is linked to the project, so that what runs there is given its memories.
    """
    folder, memory = Path(workspace), reading.memory
    if reading.project is not CURRENT or not folder.is_absolute():
        return None
    if not (layouts.is_openclaw_workspace(folder) or folder in layouts.openclaw_workspaces()):
        return None
    if not os.path.isdir(folder) or Path.home().is_relative_to(folder):
        return _name(folder)  # a link would claim every plain folder of the user's
    known, repository = memory.project_of(folder, create=False), find_repository(folder.resolve())
    # OpenClaw makes a repository of its own workspace. Any other is the user's, and keeps its name.
    is_users = repository and not (
        repository.root == folder.resolve() and "workspace" in folder.name
    )
    if is_users or any(each.name == known and each.folders for each in memory.projects()):
        return memory.project_of(folder, create=not reading.dry_run)
    return _name(folder) if reading.dry_run else memory.at(folder).link_project(_name(folder)).name
