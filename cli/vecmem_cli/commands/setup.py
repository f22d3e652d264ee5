"""init, project."""

from typing import Annotated

from vecmem_cli.shell import Reply, Shell
from vecmem_cli.spec import Argument
from vecmem_cli.views import setup


def init(shell: Shell) -> Reply:
    """Make the data folder and fetch the model now, instead of on first use.

    Examples:
      vecmem init
    """
    with shell.progress() as progress:
        found = shell.memory.init(progress=progress)
    data = {"home": found.home, "project": found.project, "model": found.model}
    return Reply(data, lambda screen: setup.ready(screen, found), found.attention)


def project_list(shell: Shell) -> Reply:
    """List the projects and their folders.

    Examples:
      vecmem project list
    """
    found = shell.memory.projects()
    return Reply({"projects": found}, lambda screen: setup.projects(screen, found))


def project_link(
    shell: Shell, *, name: Annotated[str, Argument("A project, new or not.", "NAME")]
) -> Reply:
    """Attach this folder to a project: after a move or a new clone, or without git.

    Examples:
      vecmem project link api
    """
    found = shell.memory.link_project(name)
    return Reply(
        found._asdict() | {"project": found.name}, lambda screen: setup.linked(screen, found)
    )
