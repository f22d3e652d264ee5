"""The project of work that was done in a folder which no longer exists, such as a worktree."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vecmem.core.repositories import (
    Repository,
    checkout_of,
    git_file,
    normal_origin,
    origin_of,
    repository_at,
)
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.workspace import projects, recognition
from vecmem.workspace.workspace import Workspace

# Where tools put worktrees. `name` is the repository's folder.
_LAYOUTS = (
    r"/\.(?:codex|gemini)/worktrees/[^/]+/(?P<name>[^/]+)",
    r"/(?:\.cursor/worktrees|\.claude-worktrees|conductor/workspaces)/(?P<name>[^/]+)/[^/]",
    r"/(?P<name>[^/]+)(?:/\.claude/|/\.|[.-])worktrees/[^/]",
    r"/worktrees/(?P<name>[^/]+)/[^/]+$",
)
_COMMON_BRANCHES = {"", "HEAD", "main", "master", "trunk", "dev", "develop"}


def stems(name: str) -> Iterator[str]:
    """What a worktree's name may have been made from: `shop-fix` and `shop`, for `shop-fix-2`."""
    return (name[: cut.start()] for cut in reversed(list(re.finditer(r"(?<=.)[-_.+@]", name))))


def _has_branch(common: Path, branch: str) -> bool:
    """Has or had: the reflog outlives a branch that was merged and deleted."""
    if branch in _COMMON_BRANCHES:
        return False
    return (
        os.path.isfile(f"{common}/refs/heads/{branch}")
        or f" refs/heads/{branch}\n" in git_file(common / "packed-refs")
        or f"\tmerge {branch}: " in git_file(common / "logs/HEAD")
    )


def _lists_worktree(common: Path, folder: Path) -> bool:
    """Git remembers a worktree that was deleted without telling it."""
    with suppress(OSError):
        pointers = (
            git_file(entry / "gitdir").strip() for entry in (common / "worktrees").iterdir()
        )
        return any(path and folder.is_relative_to(Path(path).parent) for path in pointers)
    return False


def _repository(sql: Sql, folder: Path, origin: str | None, branch: str) -> Repository | None:
    """One that is still there, and shows that the folder was its worktree."""
    beside = [
        found
        for gone in (folder, *folder.parents)
        if not os.path.exists(gone)
        for stem in stems(gone.name)
        if stem.strip(".") and (found := repository_at(gone.with_name(stem)))
    ]
    for found in beside:
        if _has_branch(found.common, branch) or (origin and origin_of(found.common) == origin):
            return found
    linked = [Repository(checkout_of(link.path), link.path) for link in project_table.links(sql)]
    return next((each for each in (*beside, *linked) if _lists_worktree(each.common, folder)), None)


def _known(sql: Sql, folder: Path, origin: str | None) -> int | None:
    if origin and (key := recognition.with_origin(sql, origin)) is not None:
        return key
    inside = [
        link for link in project_table.links(sql) if folder.is_relative_to(checkout_of(link.path))
    ]
    inside = [link for link in inside if not os.path.exists(link.path)]
    return max(inside, key=lambda link: len(link.path.parts)).project if inside else None


def _guess(written: str, origin: str | None) -> str:
    """A later clone of that name takes the project over."""
    path = written.replace("\\", "/").rstrip("/")
    laid_out = next(filter(None, (re.search(layout, path) for layout in _LAYOUTS)), None)
    name = laid_out["name"] if laid_out else path.rpartition("/")[2].strip()
    cloned = os.path.basename(origin or "")
    return next((stem for stem in stems(name) if stem.lower() == cloned), name)


def project_of_gone(
    workspace: Workspace, written: str, *, remote: str, branch: str, guess: bool, create: bool
) -> str | None:
    folder, origin = Path(written.replace("\0", "")), normal_origin(remote) or remote or None
    with workspace.db.read() as sql:
        if (key := _known(sql, folder, origin)) is not None:
            return project_table.names(sql)[key]
        repository = _repository(sql, folder, origin, branch) if folder.is_absolute() else None
        name = _guess(written, origin)
        name = project_table.present_name(sql, recognition.as_name(name)) if name else ""
    if folder.is_absolute():
        around = projects.name_for(workspace, repository.root if repository else folder, create)
        if around:
            return around
    return name if guess and name else None
