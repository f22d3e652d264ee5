"""export, backup, restore."""

import sys
from typing import Annotated, Any

from vecmem_cli.options import WHERE, where
from vecmem_cli.shell import Reply, Shell
from vecmem_cli.spec import Argument, Option, takes
from vecmem_cli.views import changes
from vecmem_cli.views.words import counted


@takes(WHERE)
def export(
    shell: Shell,
    *,
    file: Annotated[str | None, Argument("Where to write; otherwise stdout.", "FILE")],
    vectors: Annotated[bool, Option("Include vectors, so that an import need not embed.")],
    **place: Any,
) -> Reply | None:
    """Write every memory as JSON Lines, for `import` or for other tools.

    Examples:
      vecmem export memories.jsonl
      vecmem export --project api | jq .text
    """
    choices: dict[str, Any] = {"project": where(**place), "vectors": vectors}
    if file not in (None, "-"):
        done = shell.memory.export(file or "", **choices)
        said = f"Exported {counted(done.exported, 'memory')} to {done.path}"
        return Reply(done, lambda screen: screen.line(said), done.notices)
    if shell.as_json:
        records = list(shell.memory.export_records(**choices))
        return Reply(
            {"exported": sum("text" in record for record in records), "records": records}, print
        )
    done = shell.memory.export(sys.stdout, **choices)
    return Reply(done, lambda screen: None, done.notices)


def backup(
    shell: Shell,
    *,
    path: Annotated[str, Argument("A file, or a folder to put a dated file in.", "PATH")] = ".",
    force: Annotated[bool, Option("Overwrite the file if it exists.")],
) -> Reply:
    """Copy the whole store to one zip file, even while others write to it.

    Examples:
      vecmem backup
      vecmem backup ~/backups/vecmem.zip --force
    """
    done = shell.memory.backup(path, force=force)
    return Reply(done, lambda screen: changes.copied(screen, "Backed up", "to", done), done.notices)


def restore(
    shell: Shell,
    *,
    path: Annotated[str, Argument("A file that `backup` wrote.", "FILE")],
    force: Annotated[bool, Option("Replace a store that has memories; a copy of it is kept.")],
) -> Reply:
    """Make the store what a backup holds.

    Examples:
      vecmem restore vecmem.zip
      vecmem restore vecmem.zip --home ./look-inside
    """
    done = shell.memory.restore(path, force=force)
    return Reply(
        done, lambda screen: changes.copied(screen, "Restored", "from", done), done.notices
    )
