"""project list, project link."""

from typing import Annotated

from vecmem_cli.shell import Reply, Shell
from vecmem_cli.spec import Argument
from vecmem_cli.views import projects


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
    """Attach this folder to a project: after a move or a new clone, or without git.

    Examples:
      vecmem project link api
    """
    found = shell.memory.link_project(name)
    return Reply(
        found._asdict() | {"project": found.name}, lambda screen: projects.linked(screen, found)
    )
