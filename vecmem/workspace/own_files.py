"""Keep an export or a backup from being written over the store."""

from __future__ import annotations

from pathlib import Path

from vecmem.core.errors import invalid
from vecmem.workspace.workspace import Workspace


def refuse_own_files(workspace: Workspace, path: Path) -> None:
    home, target = workspace.home.resolve(), path.resolve()
    own = ("db.sqlite", "config.toml", "archive", "locks")
    if (
        target.is_relative_to(home)
        and target != home
        and target.relative_to(home).parts[0].startswith(own)
    ):
        raise invalid(f"{path} is one of the store's own files", "choose another name")
