"""`remote`: add, open and remove remotes, and say who may use one."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

from vecmem.core import fields
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.home import DATABASE, expanded
from vecmem.core.locks import lock
from vecmem.core.records import ProjectChoice
from vecmem.core.repositories import find_repository
from vecmem.store import arrivals, changes, meta, remotes
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.remotes import RemoteRow
from vecmem.sync.kinds import kind_name, kind_of
from vecmem.sync.matching import git_remote
from vecmem.sync.seam import Audience, Guarded, Remote, Space
from vecmem.text.secrets import refuse_secret_name
from vecmem.workspace import projects, recognition
from vecmem.workspace.remote_states import RemoteState, mark_home, state_of
from vecmem.workspace.workspace import Workspace

LEVELS = ("reader", "writer", "owner")


@dataclass(frozen=True)
class Wishes:
    """What `remote add` is told besides the name and the location."""

    audience: str
    project: ProjectChoice
    author: str | None
    turns: bool
    all_notes: bool
    agents_may_share: bool


@dataclass(frozen=True)
class RemoteAdded(RemoteState):
    """A new remote's state, and what adding it has to tell."""

    notices: list[str]


def named(sql: Sql, name: str) -> RemoteRow:
    found = remotes.every(sql)
    for remote in found:
        if remote.name == fields.name("a remote's name", name):
            return remote
    others = ", ".join(remote.name for remote in found)
    hint = f"the remotes are: {others}" if found else "add one with `vecmem remote add`"
    raise VecmemError("not_found", f"no remote is named {quoted(name)}", hint)


def _replica(sql: Sql, home: Path) -> str:
    """A restore gives another, and so does a copy of the data folder, which is another file."""
    lineage = meta.get(sql, meta.SALT), meta.get(sql, meta.RESTORED)
    place = os.fsencode(home.resolve()), os.stat(home / DATABASE).st_ino
    return blake2b(repr((lineage, place)).encode(), digest_size=4).hexdigest()


def space_of(sql: Sql, home: Path, remote: RemoteRow) -> Space:
    replica, author = _replica(sql, home), remote.options["author"]
    if remote.project is None:
        return Space(Audience.MINE, replica, author)
    origin = git_remote(project_table.origins(sql).get(remote.project))
    return Space(
        Audience.TEAM,
        replica,
        author,
        arrivals.project_uid(sql, remote.project),
        project_table.names(sql)[remote.project],
        origin and project_table.travelling_origin(origin),
    )


@contextmanager
def opened(workspace: Workspace, name: str) -> Iterator[Remote]:
    with workspace.db.read() as sql:
        remote = named(sql, name)
        space = space_of(sql, workspace.home, remote)
    with closing(kind_of(remote.location).connect(remote.location, space)) as connected:
        yield connected


@contextmanager
def alone(workspace: Workspace, wait: float | None = None) -> Iterator[None]:
    wait = workspace.config.write_wait_seconds if wait is None else wait
    with lock(workspace.home, "sync", wait, "syncing this store"):
        yield


def _usual_author(folder: Path) -> str:
    import getpass
    import subprocess

    with suppress(OSError, subprocess.SubprocessError):
        command = ["git", "config", "user.name"]
        said = subprocess.run(command, cwd=folder, capture_output=True, timeout=10, check=True)
        if name := said.stdout.decode(errors="replace").strip():
            return name
    with suppress(OSError, KeyError):
        return getpass.getuser()
    raise invalid("your name is not known", "give it with --author")


def _location(workspace: Workspace, given: str) -> str:
    if not given.strip():
        raise invalid("the location is blank", "name a folder, or a postgresql:// URL")
    location = fields.source("the location", kind_of(given.strip()).checked(given.strip()))
    if kind_name(location) != "folder":
        return location
    path, home = (workspace.folder / expanded(given.strip())).resolve(), workspace.home.resolve()
    if path.is_relative_to(home):
        raise invalid(
            f"{path} is in the data folder, which must stay on this machine", "name another folder"
        )
    return str(path)


def _options(workspace: Workspace, location: str, audience: Audience, wishes: Wishes) -> Any:
    if wishes.turns and audience is Audience.TEAM:
        raise invalid("a team never gets conversations", "--turns is for a --mine remote")
    if (wishes.all_notes or wishes.agents_may_share) and audience is Audience.MINE:
        raise invalid(
            "a --mine remote carries every note already",
            "--all-notes and --agents-may-share are for a --team remote",
        )
    author = _usual_author(workspace.folder) if wishes.author is None else wishes.author
    author = fields.name("author", author, 200)
    refuse_secret_name("author", author)
    here = find_repository(workspace.folder)
    switches = {
        "turns": wishes.turns,
        "all_notes": wishes.all_notes,
        "agents_may_share": wishes.agents_may_share,
        "inside": here is not None and Path(location).is_relative_to(here.root),
    }
    return {"author": author} | {name: True for name, is_on in switches.items() if is_on}


def _team_project(sql: Sql, workspace: Workspace, choice: ProjectChoice) -> int:
    if project := projects.for_writing(sql, workspace.folder, fields.project(choice)):
        return project
    raise invalid(
        "a team's remote carries one project, and this folder is in none",
        "run it in the project's repository, or add --project NAME",
    )


def _refuse_twin(sql: Sql, new: RemoteRow) -> None:
    origins, is_folder = project_table.origins(sql), kind_name(new.location) == "folder"
    for old in remotes.every(sql):
        if old.name == new.name:
            raise VecmemError(
                "exists",
                f"a remote is already named {quoted(new.name)}",
                f"choose another name, or run `vecmem remote remove {new.name}` first",
            )
        # Projects in one folder are told apart by their git remotes.
        are_apart = all(git_remote(origins.get(each.project or 0)) for each in (old, new))
        is_same = old.project == new.project or (is_folder and not are_apart)
        if old.location == new.location and is_same:
            raise VecmemError(
                "exists", f"the remote {quoted(old.name)} is already there", "name another place"
            )


def add(workspace: Workspace, name: str, location: str, wishes: Wishes) -> RemoteAdded:
    name, audience = (
        fields.name("a remote's name", name, 64),
        fields.choice("audience", wishes.audience, Audience),
    )
    refuse_secret_name("a remote's name", name)
    typed, location = location, _location(workspace, location)
    new = RemoteRow(
        0, name, location, audience, None, _options(workspace, location, audience, wishes)
    )
    with workspace.db.write() as sql:
        if audience is Audience.TEAM:
            new = new._replace(project=_team_project(sql, workspace, wishes.project))
        recognition.refresh(sql)
        _refuse_twin(sql, new)
        space = space_of(sql, workspace.home, new)
    with closing(kind_of(location).connect(location, space, set_up=True)) as connected:
        new = new._replace(options=new.options | {"author": connected.access.author})
        notices = list(connected.notices)
    if kind_name(location) != "folder" and location != typed.strip():
        notices.append("vecmem keeps no password: it was left out, and libpq's own was used")
    if audience is Audience.MINE and kind_name(location) == "folder":
        notices.append("it will hold your notes of every project, so keep the folder private")
    with workspace.db.write() as sql:
        _refuse_twin(sql, new)
        changes.start(sql)
        state = state_of(sql, new._replace(key=remotes.add(sql, new)))
        mark_home(sql, workspace.home)
    return RemoteAdded(**vars(state), notices=notices)


def change(workspace: Workspace, name: str, switches: Mapping[str, bool | None]) -> RemoteState:
    given = {option: is_on for option, is_on in switches.items() if is_on is not None}
    with alone(workspace), workspace.db.write() as sql:
        remote = named(sql, name)
        for option, is_on in given.items():
            flag = f"--{option.replace('_', '-')}"
            if not isinstance(is_on, bool):  # "off" is true
                raise invalid(f"{option} must be True or False, got {quoted(is_on)}")
            if (option == "turns") == remote.is_team:
                raise invalid(f"{flag} is not for a --{remote.audience} remote")
        remotes.set_options(sql, remote.key, **given)
        if given.get("turns") and not remote.options.get("turns"):
            remotes.mark(sql, remote.key, pushed=0)  # the earlier turns were passed over
        return state_of(sql, named(sql, name))


def remove(workspace: Workspace, name: str) -> RemoteState:
    with alone(workspace), workspace.db.write() as sql:
        remote = named(sql, name)
        last = state_of(sql, remote)
        remotes.remove(sql, remote.key)
    return last


def members(
    workspace: Workspace, name: str, role: str | None = None, level: str | None = None
) -> dict[str, str]:
    """Who may use a remote, after giving `role` a level or, without one, taking its level away."""
    if level is not None and level not in LEVELS:
        raise invalid(f"the level must be one of {', '.join(LEVELS)}, got {quoted(level)}")
    with opened(workspace, name) as remote:
        if not isinstance(remote, Guarded):
            raise invalid(
                f"{quoted(name)} is a folder, which has no roles",
                "whoever can read or write its files may use it",
            )
        if role is not None and level is not None:
            remote.grant(fields.name("role", role), level)
        elif role is not None:
            remote.revoke(fields.name("role", role))
        return dict(remote.members())
