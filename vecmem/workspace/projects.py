"""Which project a folder is in, and which memory an id means there."""

from __future__ import annotations

import unicodedata
from pathlib import Path
from typing import NamedTuple

from vecmem.core import fields
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.records import CURRENT, ProjectChoice
from vecmem.core.repositories import Repository, find_repository
from vecmem.store import memories, projects
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.projects import GLOBAL
from vecmem.workspace.workspace import Workspace


class _Project(NamedTuple):
    name: str
    folders: tuple[Path, ...]
    memories: int
    current: bool


class Project(_Project):
    """A project, its folders, and how many memories it has.

    `capture` and `inject` are false where the user has turned them off for this project.
    """

    capture = inject = True
    DERIVED = ("capture", "inject")  # given with the fields as JSON


def _linked(sql: Sql, folder: Path, repository: Repository | None) -> int | None:
    """A linked plain folder covers all that is under it, except repositories."""
    for candidate in (folder, *folder.parents):
        if repository and candidate == repository.root:
            return projects.by_folder(sql, repository.common)
        if (key := projects.by_folder(sql, candidate)) is not None:
            return key
    return None


def _free_name(sql: Sql, repository: Repository) -> tuple[str, int | None]:
    """`api`, or `api-2` if another repository has that; and its key if it exists, unlinked."""
    base = (
        unicodedata.normalize("NFC", repository.name.encode(errors="replace").decode()).strip()
        or "project"
    )
    name, number = base, 1
    while (key := projects.by_name(sql, name)) is not None and projects.folders(sql, key):
        number += 1
        name = f"{base}-{number}"
    return name, key


def current(sql: Sql, folder: Path, *, create: bool = False) -> int | None:
    """The folder's project: GLOBAL outside any, None in a repository that has stored nothing."""
    repository = find_repository(folder)
    if (key := _linked(sql, folder, repository)) is not None:
        return key
    if repository is None:
        return GLOBAL
    name, key = _free_name(sql, repository)
    if create:
        key = projects.ensure(sql, name)
        projects.link(sql, repository.common, key)
    return key


def current_name(sql: Sql, folder: Path) -> str | None:
    """The name that the folder's project has, or will get."""
    if (key := current(sql, folder)) is not None:
        return projects.names(sql)[key]
    repository = find_repository(folder)
    return repository and _free_name(sql, repository)[0]


def name_for(workspace: Workspace, folder: Path, create: bool) -> str | None:
    with workspace.db.read() as sql:
        name = current_name(sql, folder)
        settled = name is None or _linked(sql, folder, find_repository(folder)) is not None
    if settled or not create:
        return name
    with workspace.db.write() as sql:
        key = for_writing(sql, folder, CURRENT)
        return projects.names(sql)[key]


def for_writing(sql: Sql, folder: Path, choice: ProjectChoice) -> int:
    if choice is CURRENT:
        return current(sql, folder, create=True) or GLOBAL
    return GLOBAL if choice is None else projects.ensure(sql, choice)


def for_reading(sql: Sql, folder: Path, choice: ProjectChoice) -> tuple[int, ...]:
    """The projects to look in, the nearest first."""
    choice = fields.project(choice)
    if choice is CURRENT:
        key = current(sql, folder)
        return (key, GLOBAL) if key else (GLOBAL,)
    if choice is None:
        return (GLOBAL,)
    if (key := projects.by_name(sql, choice)) is not None:
        return (key,)
    if choice == current_name(sql, folder):
        return ()
    raise VecmemError(
        "not_found", f"no project is named {quoted(choice)}", "see `vecmem project list`"
    )


def _as_a_block_spells(sql: Sql, project: int, id: str) -> Row | None:
    """An agent knows an id only as its block gave it: on one line, and unable to close the fence."""
    from vecmem.text.fence import neutralise

    alike = [other for other in memories.unusual_ids(sql, project) if neutralise(other) == id]
    return memories.by_id(sql, project, alike[0]) if len(alike) == 1 else None


def resolve(sql: Sql, folder: Path, id: str, choice: ProjectChoice) -> Row:
    """The memory that an id means: the current project's, or else the global one."""
    id = fields.name("id", id)
    places = for_reading(sql, folder, choice)
    for find in (memories.by_id, _as_a_block_spells):
        for project in places:
            if row := find(sql, project, id):
                return row
    flags = [
        f"--project {name}" if name else "--global" for name in memories.projects_with_id(sql, id)
    ]
    hint = (
        f"it exists elsewhere: add {' or '.join(flags)}"
        if flags
        else "find it with `vecmem list` or `vecmem recall`"
    )
    raise VecmemError("not_found", f"no memory here has the id {quoted(id)}", hint)


def list_projects(workspace: Workspace) -> list[Project]:
    with workspace.db.read() as sql:
        here, sizes = current(sql, workspace.folder), projects.sizes(sql)
        uncaptured, quiet = projects.turned_off(sql, "capture"), projects.turned_off(sql, "inject")
        found = []
        for key, name in projects.names(sql).items():
            if name is not None:
                project = Project(name, checkouts(sql, key), sizes.get(key, 0), key == here)
                project.capture, project.inject = key not in uncaptured, key not in quiet
                found.append(project)
    return sorted(found)


def injects(workspace: Workspace) -> bool:
    with workspace.db.read() as sql:
        quiet = projects.turned_off(sql, "inject")
        return not (quiet and current(sql, workspace.folder) in quiet)


def set_project(
    workspace: Workspace, name: str | None, *, capture: bool | None, inject: bool | None
) -> Project:
    switches: dict[projects.Switch, bool | None] = {"capture": capture, "inject": inject}
    for switch, on in switches.items():
        if not isinstance(on, bool | None):  # "off" is true
            raise invalid(f"{switch} must be True or False, got {quoted(on)}")
    with workspace.db.write() as sql:
        here = current_name(sql, workspace.folder)
        name = here if name is None else fields.name("project", name)
        if name is None:
            hint = "name one, or make this folder one with `vecmem project link NAME`"
            raise invalid("this folder is in no project", hint)
        if name == here:  # it may have stored nothing yet
            key = for_writing(sql, workspace.folder, CURRENT)
        else:
            (key,) = for_reading(sql, workspace.folder, name)
        for switch, on in switches.items():
            if on is not None:
                projects.turn(sql, key, switch, on)
    return next(project for project in list_projects(workspace) if project.name == name)


def checkouts(sql: Sql, project: int) -> tuple[Path, ...]:
    return tuple(p.parent if p.name == ".git" else p for p in projects.folders(sql, project))


def link_project(workspace: Workspace, name: str) -> Project:
    name = fields.name("project", name)
    repository = find_repository(workspace.folder)
    with workspace.db.write() as sql:
        projects.link(
            sql, repository.common if repository else workspace.folder, projects.ensure(sql, name)
        )
    return next(project for project in list_projects(workspace) if project.name == name)
