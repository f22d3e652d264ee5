"""lint."""

from typing import Annotated

from vecmem.core.errors import VecmemError
from vecmem_cli.shell import Reply, Shell
from vecmem_cli.spec import Argument
from vecmem_cli.views import linting as views
from vecmem_cli.views.words import counted


def lint(
    shell: Shell,
    *,
    folder: Annotated[str | None, Argument("A memory folder; otherwise this project's.", "FOLDER")],
) -> Reply:
    """Check Claude Code's memory files for bloat and rot. It changes nothing.

    Examples:
      vecmem lint
      vecmem lint ~/notes/memory --json
    """
    from vecmem_adapters.claude_memory import linting

    found = linting.lint(shell.memory, folder)
    failure = None
    if found.findings:
        message = f"{counted(len(found.findings), 'finding')} in {found.folder}"
        failure = VecmemError(
            "lint_failed", message, "nothing was changed; each has a step to take"
        )
    return Reply(found, lambda screen: views.linted(screen, found), found.notices, failure)
