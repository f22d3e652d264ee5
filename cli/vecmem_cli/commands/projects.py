"""project list, link, rename, merge and set."""

import sys
from typing import Annotated

from vecmem.core.errors import invalid, quoted
from vecmem.core.jsonable import to_json
from vecmem_cli import options
from vecmem_cli.screen import Screen
from vecmem_cli.shell import Reply, Shell, usage
from vecmem_cli.spec import Argument, Option
from vecmem_cli.views import projects

_STATES = {"on": True, "off": False}


def project_list(shell: Shell) -> Reply:
    """List the projects and their folders.

    Examples:
      vecmem project list
    """
    found = shell.memory.projects()
    return Reply({"projects": found}, lambda screen: projects.projects(screen, found))


def project_link(
    shell: Shell, *, name: Annotated[str, Argument("A project, new or not.", "NAME")]
) -> Reply:
    """Attach this folder to a project: one without git, or one that was not recognised.

    Examples:
      vecmem project link api
    """
    found = shell.memory.link_project(name)
    return Reply(
        to_json(found) | {"project": found.name}, lambda screen: projects.linked(screen, found)
    )


def project_rename(
    shell: Shell,
    *,
    old: Annotated[str, Argument("The project's present name.", "OLD")],
    new: Annotated[str, Argument("A name that no project has.", "NEW")],
) -> Reply:
    """Give a project another name. Its memories, folders and settings stay with it.

    Examples:
      vecmem project rename api-2 billing
    """
    found = shell.memory.rename_project(old, new)
    return Reply(
        to_json(found) | {"project": found.name},
        lambda screen: projects.renamed(screen, old, found),
    )


def project_merge(
    shell: Shell,
    *,
    name: Annotated[str, Argument("The project that goes.", "FROM")],
    into: Annotated[str, Argument("The project that gets its memories and folders.", "INTO")],
    dry_run: Annotated[bool, Option("Say what would happen, and change nothing.")],
    yes: Annotated[bool, Option("Do not ask first.")],
    private: options.Private,
) -> Reply:
    """Make two projects one. `undo` parts them again.

    Examples:
      vecmem project merge shop-4te shop
    """
    from vecmem_cli import selecting

    if selecting.can_ask(shell) and not (yes or dry_run):
        plan = shell.memory.merge_projects(name, into, dry_run=True, private=private)
        projects.merged(Screen(sys.stderr), plan)
        selecting.ask("Go ahead?")
    done = shell.memory.merge_projects(name, into, dry_run=dry_run, private=private)
    return Reply(done, lambda screen: projects.merged(screen, done))


def _state(name: str, word: str | None) -> bool | None:
    if word is not None and word.lower() not in _STATES:
        raise invalid(f"--{name} must be on or off, got {quoted(word)}")
    return None if word is None else _STATES[word.lower()]


def project_set(
    shell: Shell,
    *,
    name: Annotated[str | None, Argument("A project; otherwise the current one.", "NAME")],
    capture: Annotated[
        str | None, Option("Whether its conversations are stored.", "STATE", tuple(_STATES))
    ],
    inject: Annotated[
        str | None, Option("Whether agents in it are handed memories.", "STATE", tuple(_STATES))
    ],
) -> Reply:
    """Turn capture or injection off for one project, or on again.

    On means as config.toml says. Storing and recalling work either way.

    Examples:
      vecmem project set --capture off
      vecmem project set api --capture on --inject off
    """
    if capture is None and inject is None:
        raise usage("there is nothing to set", "try `vecmem project set --capture off`")
    found = shell.memory.set_project(
        name, capture=_state("capture", capture), inject=_state("inject", inject)
    )
    notices = []
    if _state("capture", capture) and not shell.memory.config.capture:
        notices.append("nothing is captured until config.toml has `capture = true`")
    return Reply(found, lambda screen: projects.switched(screen, found), notices)
