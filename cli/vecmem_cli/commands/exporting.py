"""export, backup, restore."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

from vecmem.core.home import expanded
from vecmem_cli import options
from vecmem_cli.selecting import SELECTORS
from vecmem_cli.shell import Reply, Shell, usage
from vecmem_cli.spec import Argument, Option, takes
from vecmem_cli.views import changes
from vecmem_cli.views.words import counted

if TYPE_CHECKING:
    from vecmem import Exported

_FORMATS = ("jsonl", "markdown")


def _summary(done: "Exported") -> str:
    where = f" to {done.path}" if done.path else ""
    return f"Exported {counted(done.exported, 'memory')}{where}; {done.left_out:,} left out, {done.masked:,} masked."


def _markdown(shell: Shell, folder: str | None, choices: dict[str, Any]) -> Reply:
    from vecmem_adapters.readers.markdown_logs import write_logs

    if folder in (None, "-"):
        raise usage("Markdown logs need a folder", "try `vecmem export logs --format markdown`")
    records = shell.memory.export_records(**choices)
    files = write_logs(records, expanded(folder or ""))
    done, said = records.summary(), f"Wrote {counted(len(files), 'conversation log')} in {folder}"
    data = {"files": files, "left_out": done.left_out, "masked": done.masked}
    return Reply(data, lambda screen: screen.line(said), done.notices)


@takes({name: option for name, option in SELECTORS.items() if name != "private"})
def export(
    shell: Shell,
    *,
    file: Annotated[str | None, Argument("Where to write; otherwise stdout.", "FILE")],
    format: Annotated[
        str, Option("markdown writes conversations as dated logs in a folder.", "FORMAT", _FORMATS)
    ] = "jsonl",
    vectors: Annotated[bool, Option("Include vectors, so that an import need not embed.")],
    share: Annotated[
        bool, Option("For other people: mask P2, and leave out history and what is forgotten.")
    ],
    include_sensitive: Annotated[bool, Option("Include P1 memories, decrypted. P0 never leaves.")],
    **given: Any,
) -> Reply:
    """Write every memory as JSON Lines, for `import` or for other tools.

    With a selector it writes only what `list --all-projects` would show.

    Examples:
      vecmem export memories.jsonl
      vecmem export team.jsonl --project api --share
      vecmem export deploys.jsonl --tag deploy --since 30d
      vecmem export logs --format markdown
    """
    choices: dict[str, Any] = {
        **options.filters(**given),
        "vectors": vectors,
        "share": share,
        "include_sensitive": include_sensitive,
    }
    if format not in _FORMATS:
        raise usage(f"--format must be {' or '.join(_FORMATS)}, got {format!r}")
    if format == "markdown":
        return _markdown(shell, file, choices)
    if file not in (None, "-"):
        done = shell.memory.export(file or "", **choices)
        return Reply(done, lambda screen: screen.line(_summary(done)), done.notices)
    if shell.as_json:
        records = shell.memory.export_records(**choices)
        shell.begin_json("records", records)
        done = records.summary()
        return Reply(done, lambda screen: None, done.notices)
    done = shell.memory.export(sys.stdout, **choices)
    notices = [_summary(done), *done.notices] if done.left_out or share else done.notices
    return Reply(done, lambda screen: None, notices)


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
