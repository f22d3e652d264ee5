"""Listing projects, and linking, renaming and setting up one."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from vecmem.core import fields
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.records import CURRENT
from vecmem.core.repositories import checkout_of, find_repository
from vecmem.store import projects
from vecmem.store.database import Sql
from vecmem.store.projects import Link
from vecmem.workspace import recognition
from vecmem.workspace.projects import current, current_name, for_reading, for_writing
from vecmem.workspace.workspace import Workspace


class _Project(NamedTuple):
    name: str
    folders: tuple[Path, ...]
    memories: int
    current: bool


class Project(_Project):
    """A project, its folders, and how many memories it has.

    `capture` and `inject` are false where the user has turned them off for this project. `origin`
    is its git remote. `merge_into` names a project that seems to be the same repository.
    """

    capture = inject = True
    origin: str | None = None
    merge_into: str | None = None
    DERIVED = ("capture", "inject", "origin", "merge_into")  # given with the fields as JSON


def _suggested_merges(sql: Sql) -> dict[int, int]:
    """A second project with one remote, and one with no folder that is named like a worktree."""
    from vecmem.workspace.gone_folders import stems

    keys = {name: key for key, name in projects.names(sql).items() if name}
    origins, linked = projects.origins(sql), {link.project for link in projects.links(sql)}
    first = {origin: key for key, origin in sorted(origins.items(), reverse=True)}
    found = {key: first[origin] for key, origin in origins.items() if first[origin] != key}
    for name, key in keys.items():
        if key not in linked and key not in origins:
            parents = [keys[stem] for stem in stems(name) if stem in keys]
            if parents:
                found[key] = next((each for each in parents if each in linked), parents[-1])
    return found


def _checkouts(sql: Sql, folder: Path) -> dict[int, list[Path]]:
    """With this repository where it is now, though it has stored nothing since it was moved."""
    links, repository = projects.links(sql), find_repository(folder)
    if repository and (key := recognition.recognise(sql, repository)):
        moved = recognition.moved_from(sql, repository)
        links = [link for link in links if link != moved and link.path != repository.common]
        links.append(Link(repository.common, key, mark=None))
    found: dict[int, list[Path]] = {}
    for link in sorted(link for link in links if not link.displaced):
        found.setdefault(link.project, []).append(checkout_of(link.path))
    return found


def list_projects(workspace: Workspace) -> list[Project]:
    with workspace.db.read() as sql:
        here, sizes = current(sql, workspace.folder), projects.sizes(sql)
        uncaptured, quiet = projects.turned_off(sql, "capture"), projects.turned_off(sql, "inject")
        names, origins, merges = projects.names(sql), projects.origins(sql), _suggested_merges(sql)
        folders = _checkouts(sql, workspace.folder)
    found = []
    for key, name in names.items():
        if name is not None:
            project = Project(name, tuple(folders.get(key, ())), sizes.get(key, 0), key == here)
            project.capture, project.inject = key not in uncaptured, key not in quiet
            project.origin = origins.get(key)
            project.merge_into = names[merges[key]] if key in merges else None
            found.append(project)
    return sorted(found)


def named(workspace: Workspace, name: str) -> Project:
    return next(project for project in list_projects(workspace) if project.name == name)


def existing(sql: Sql, folder: Path, name: str) -> int:
    """The key of a project that the user has named. The current one may have stored nothing yet."""
    if name == current_name(sql, folder):
        return for_writing(sql, folder, CURRENT)
    (key,) = for_reading(sql, folder, name)
    return key


def set_project(
    workspace: Workspace, name: str | None, *, capture: bool | None, inject: bool | None
) -> Project:
    switches: dict[projects.Switch, bool | None] = {"capture": capture, "inject": inject}
    for switch, on in switches.items():
        if not isinstance(on, bool | None):  # "off" is true
            raise invalid(f"{switch} must be True or False, got {quoted(on)}")
    with workspace.db.write() as sql:
        name = current_name(sql, workspace.folder) if name is None else fields.name("project", name)
        if name is None:
            hint = "name one, or make this folder one with `vecmem project link NAME`"
            raise invalid("this folder is in no project", hint)
        key = existing(sql, workspace.folder, name)
        for switch, on in switches.items():
            if on is not None:
                projects.turn(sql, key, switch, on)
    return named(workspace, name)


def link_project(workspace: Workspace, name: str) -> Project:
    name = fields.name("project", name)
    repository = find_repository(workspace.folder)
    with workspace.db.write() as sql:
        key = projects.ensure(sql, name)
        if repository:
            recognition.attach(sql, repository, key)
        else:
            projects.link(sql, Link(workspace.folder, key, mark=None))
    return named(workspace, name)


def rename_project(workspace: Workspace, old: str, new: str) -> Project:
    import shlex

    from vecmem.text.secrets import refuse_secret_name

    old, new = fields.name("project", old), fields.name("project", new)
    refuse_secret_name("project", new)
    with workspace.db.write() as sql:
        key = existing(sql, workspace.folder, old)
        if projects.by_name(sql, new) not in (None, key):
            hint = f"to make the two one, use `vecmem project merge {shlex.join([old, new])}`"
            raise VecmemError("exists", f"a project is already named {quoted(new)}", hint)
        projects.rename(sql, key, new)
    return named(workspace, new)
