"""init, uninstall, mcp, hook."""

from vecmem_cli.shell import Reply, Shell
from vecmem_cli.views import agents


def init(shell: Shell) -> Reply:
    """Make the data folder and fetch the model now, instead of on first use.

    Examples:
      vecmem init
    """
    with shell.progress() as progress:
        found = shell.memory.init(progress=progress)
    data = {"home": found.home, "project": found.project, "model": found.model}
    return Reply(data, lambda screen: agents.ready(screen, found), found.attention)
