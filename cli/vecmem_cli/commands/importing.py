"""import, reconcile."""

from typing import Annotated, Any

from vecmem.errors import VecmemError
from vecmem_cli.options import WHERE, where
from vecmem_cli.shell import Reply, Shell
from vecmem_cli.spec import Argument, Option, takes
from vecmem_cli.views import importing
from vecmem_cli.views.words import counted


@takes(WHERE)
def import_(
    shell: Shell,
    *,
    paths: Annotated[list[str], Argument("Files of JSON Lines, or - for stdin.", "PATH...")],
    encoding: Annotated[str | None, Option("For a file that is not UTF-8 or UTF-16.", "NAME")],
    no_embed: Annotated[bool, Option("Index by keyword now, and leave embedding for later.")],
    **place: Any,
) -> Reply:
    """Bring memories in from files. Run again, it makes no duplicates.

    Examples:
      vecmem import notes.jsonl
      vecmem import team.jsonl --project api
    """
    from vecmem_adapters.readers import read_paths

    with shell.progress() as progress:
        result = shell.memory.import_records(
            read_paths(paths, encoding),
            project=where(**place),
            embed=not no_embed,
            progress=progress,
        )
    failure = None
    if result.failed:
        first = result.errors[0]
        message = f"{counted(result.failed, 'item')} could not be imported; the first is {importing.problem(first)}"
        failure = VecmemError(
            "import_failed", message, first.hint or "correct them and import again"
        )
    return Reply(result, lambda screen: importing.imported(screen, result), result.notices, failure)
