"""Opening and closing, and the folder that a store is seen from."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Self

from vecmem.core.home import expanded, resolve_home
from vecmem.privacy.keyslot import KeySlot, imports_need_key
from vecmem.upkeep.recovery import recover
from vecmem.workspace.model import ModelSlot
from vecmem.workspace.workspace import Workspace, working_folder

if TYPE_CHECKING:
    from collections.abc import Sequence

    from vecmem.core.config import Config
    from vecmem.curation.joining import Joined
    from vecmem.workspace.managing import Project

PathLike = str | os.PathLike[str]


class Base:
    def __init__(
        self,
        home: PathLike | None = None,
        *,
        cwd: PathLike | None = None,
        model: PathLike | None = None,
        download: bool = True,
        unlock: bool = True,
    ) -> None:
        named = os.fspath(model or os.environ.get("VECMEM_MODEL", "")) or None
        self._untouched = Workspace(
            resolve_home(home), working_folder(cwd), ModelSlot(named, download)
        )
        if not unlock:
            self._untouched.keys = KeySlot(self.home, is_wanted=imports_need_key)
        self._recovered = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._untouched.close()

    @property
    def _workspace(self) -> Workspace:
        if not self._recovered:
            recover(self._untouched)
            self._recovered = True
        return self._untouched.for_one_operation()

    def _path(self, path: PathLike) -> Path:
        return self.cwd / expanded(path)

    @property
    def home(self) -> Path:
        return self._untouched.home

    @property
    def cwd(self) -> Path:
        return self._untouched.folder

    @property
    def config(self) -> Config:
        return self._untouched.config

    def at(self, cwd: PathLike) -> Self:
        """The same store and loaded model, seen from another folder."""
        from copy import copy

        view = copy(self)
        view._untouched = copy(self._untouched)
        view._untouched.folder = working_folder(cwd)
        return view

    def in_a_hurry(self) -> Self:
        """The same store, for a caller with a deadline, which leaves long chores to others.

        A large store of an earlier release raises `upgrade_due`, or `upgrading` once another
        process is at it.
        """
        from copy import copy

        view = copy(self)
        view._untouched = self._untouched.in_a_hurry()
        view._recovered = True
        return view

    def projects(self) -> Sequence[Project]:
        from vecmem.workspace.managing import list_projects

        return list_projects(self._workspace)

    def link_project(self, name: str) -> Project:
        """Attach the working folder, or its repository, to a project."""
        from vecmem.workspace.managing import link_project

        return link_project(self._workspace, name)

    def rename_project(self, old: str, new: str) -> Project:
        """Its memories, folders and settings stay with it."""
        from vecmem.workspace.managing import rename_project

        return rename_project(self._workspace, old, new)

    def merge_projects(
        self, name: str, into: str, *, dry_run: bool = False, private: bool = False
    ) -> Joined:
        """Give all of a project's memories and folders to another, and remove it."""
        from vecmem.curation.joining import merge_projects

        return merge_projects(self._workspace, name, into, dry_run, private)

    def set_project(
        self, name: str | None = None, *, capture: bool | None = None, inject: bool | None = None
    ) -> Project:
        """Turn capture or injection off, or on again, for a project; by default the current one."""
        from vecmem.workspace.managing import set_project

        return set_project(self._workspace, name, capture=capture, inject=inject)

    def project_name(self) -> str | None:
        """The current project; None outside any."""
        return self.project_of(self.cwd, create=False)

    def project_of(self, folder: PathLike, *, create: bool = True) -> str | None:
        """A folder's project, which `create` registers if it is new."""
        from vecmem.workspace.projects import name_for

        return name_for(self._workspace, working_folder(self._path(folder)), create)

    def project_of_gone(
        self,
        folder: str,
        *,
        remote: str = "",
        branch: str = "",
        guess: bool = True,
        create: bool = True,
    ) -> str | None:
        """The project of a folder that no longer exists, such as a deleted worktree.

        `remote` and `branch` are what git said there. Where nothing tells, `guess` gives a name
        that is taken from the path.
        """
        from vecmem.workspace.gone_folders import project_of_gone

        return project_of_gone(
            self._workspace, folder, remote=remote, branch=branch, guess=guess, create=create
        )
