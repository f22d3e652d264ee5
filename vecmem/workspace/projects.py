"""Which project a folder is in, and which memory an id means there."""

from __future__ import annotations

from pathlib import Path

from vecmem.core import fields
from vecmem.core.errors import VecmemError, quoted
from vecmem.core.records import CURRENT, ProjectChoice
from vecmem.core.repositories import Repository, checkout_of, find_repository, superproject
from vecmem.store import memories, projects
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.projects import GLOBAL
from vecmem.workspace import recognition
from vecmem.workspace.workspace import Workspace

_MOST_HINTS = 3


def _linked_folder(sql: Sql, folder: Path, repository: Repository | None) -> int | None:
    """A linked plain folder covers all that is under it, except repositories."""
    for candidate in (folder, *folder.parents):
        if repository and candidate == repository.root:
            break
        if link := projects.link_at(sql, candidate):
            return link.project
    return None


def current(sql: Sql, folder: Path, *, create: bool = False) -> int | None:
    """The folder's project: GLOBAL outside any, None in a repository that has stored nothing."""
    repository = find_repository(folder)
    if (key := _linked_folder(sql, folder, repository)) is not None:
        return key
    if repository is None:
        return GLOBAL
    key = recognition.recognise(sql, repository)
    if create:
        key = key or projects.ensure(sql, recognition.free_name(sql, repository)[0])
        recognition.attach(sql, repository, key)
    return key


def current_name(sql: Sql, folder: Path) -> str | None:
    """The name that the folder's project has, or will get."""
    if (key := current(sql, folder)) is not None:
        return projects.names(sql)[key]
    repository = find_repository(folder)
    return repository and recognition.free_name(sql, repository)[0]


def name_for(workspace: Workspace, folder: Path, create: bool) -> str | None:
    with workspace.db.read() as sql:
        name, repository = current_name(sql, folder), find_repository(folder)
        settled = repository is None or recognition.at_its_path(sql, repository) is not None
    if settled or not create:
        return name
    with workspace.db.write() as sql:
        key = for_writing(sql, folder, CURRENT)
        return projects.names(sql)[key]


def enclosing(sql: Sql, folder: Path) -> list[int]:
    """In a submodule, the projects of the repositories around it, the nearest first."""
    found, repository = [], find_repository(folder)
    while repository := repository and superproject(repository):
        found.append(recognition.recognise(sql, repository))
    return [key for key in found if key]


def hints(sql: Sql, folder: Path) -> list[str]:
    """For a repository with no project yet: where the memories that its user expects may be."""
    repository = find_repository(folder)
    if repository is None or current(sql, folder) is not None:
        return []
    earlier = {link.project: link for link in recognition.predecessors(sql, repository)}
    if not earlier:
        return []
    import shlex

    names, new = projects.names(sql), recognition.free_name(sql, repository)[0]
    return [
        f"this repository is new to vecmem, and its project is {quoted(new)}. If it is the one that"
        f" was in {checkout_of(link.path)}, `vecmem project link {shlex.quote(names[key] or '')}`"
        " gives it those memories"
        for key, link in list(earlier.items())[:_MOST_HINTS]
    ]


def for_writing(sql: Sql, folder: Path, choice: ProjectChoice) -> int:
    if choice is CURRENT:
        return current(sql, folder, create=True) or GLOBAL
    return GLOBAL if choice is None else projects.ensure(sql, choice)


def for_reading(sql: Sql, folder: Path, choice: ProjectChoice) -> tuple[int, ...]:
    """The projects to look in, the nearest first."""
    choice = fields.project(choice)
    if choice is CURRENT:
        nearest = filter(None, [current(sql, folder), *enclosing(sql, folder)])
        return tuple(dict.fromkeys([*nearest, GLOBAL]))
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


def injects(workspace: Workspace) -> bool:
    with workspace.db.read() as sql:
        quiet = projects.turned_off(sql, "inject")
        return not (quiet and current(sql, workspace.folder) in quiet)


def checkouts(sql: Sql, project: int) -> tuple[Path, ...]:
    return tuple(map(checkout_of, projects.folders(sql, project)))
