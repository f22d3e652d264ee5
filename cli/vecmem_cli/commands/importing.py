"""import, reconcile."""

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any

from vecmem.core import clock
from vecmem.core.errors import VecmemError
from vecmem.core.jsonable import to_json
from vecmem_cli.options import WHERE, Private, where
from vecmem_cli.shell import Reply, Shell, usage
from vecmem_cli.spec import Argument, Option, takes
from vecmem_cli.views import importing
from vecmem_cli.views.words import counted

if TYPE_CHECKING:
    from vecmem.core.records import Progress
    from vecmem.formats.items import Item
    from vecmem_adapters.readers.reading import Reading

DryRun = Annotated[bool, Option("Show what would come in, and change nothing.")]
NoEmbed = Annotated[bool, Option("Index by keyword now, and leave embedding for later.")]


def _by_size(progress: "Progress", reading: "Reading") -> "Progress":
    """How many records an export holds is not known until its end, but its size is."""

    def report(step: str, done: int, total: int | None) -> None:
        if reading.extent and total is None:
            progress(f"{step} MB", *(size // 1_000_000 for size in reading.extent))
        else:
            progress(step, done, total)

    return report


def _bring_in(
    shell: Shell, reading: "Reading", items: "Iterable[Item]", no_embed: bool, private: bool = False
) -> Reply:
    with shell.progress() as progress:
        result = shell.memory.import_records(
            items,
            project=reading.project,
            embed=not no_embed,
            dry_run=reading.dry_run,
            private=private,
            progress=progress and _by_size(progress, reading),
        )
    failure = None
    if result.failed:
        first = result.errors[0]
        message = f"{counted(result.failed, 'item')} could not be imported; the first is {importing.problem(first)}"
        failure = VecmemError(
            "import_failed", message, first.hint or "correct them and import again"
        )
    counts = {
        "unchanged": reading.unchanged,
        "outside_projects": reading.outside,
        "capture_off": reading.turned_off,
    }
    notices = list(result.notices)
    if reading.guessed and any(
        p.merge_into and p.name in reading.guessed for p in shell.memory.projects()
    ):
        notices.append("some new projects look like deleted worktrees: see `vecmem project list`")
    return Reply(
        to_json(result) | counts,
        lambda screen: importing.imported(screen, result, reading),
        notices,
        failure,
    )


@takes(WHERE)
def import_(
    shell: Shell,
    *,
    paths: Annotated[list[str] | None, Argument("Files or folders, or - for stdin.", "PATH")],
    discover: Annotated[bool, Option("Find the agents' own folders, and import those.")],
    agents: Annotated[
        list[str] | None, Option("With --discover: only these, with commas.", "NAMES")
    ],
    dry_run: DryRun,
    encoding: Annotated[
        str | None, Option("The files' encoding; otherwise it is detected.", "NAME")
    ],
    no_embed: NoEmbed,
    once: Annotated[bool, Option("Do not watch these paths for changes, from now on.")],
    private: Private,
    **place: Any,
) -> Reply:
    """Bring in notes and conversations. Run again, it adds only what is new.

    It reads Markdown, text, JSON, CSV and xlsx; the agents' memory, history and
    rules; exports of ChatGPT and Claude.ai; and the stores of claude-mem, mem0 and
    other memory tools. Files and folders of notes are then watched: each
    conversation starts with their present text, and a note that is gone from its
    file is retired.

    Examples:
      vecmem import --discover --dry-run
      vecmem import --discover --agents claude,gemini
      vecmem import docs/ notes.csv
      vecmem import chatgpt-export.zip --project chats
      vecmem import team.jsonl --project api
    """
    from vecmem_adapters.readers.discovery import chosen, read_discovered
    from vecmem_adapters.readers.paths import read_paths
    from vecmem_adapters.readers.reading import Reading

    if agents and not discover:
        raise usage("--agents chooses what --discover finds", "add --discover")
    if not (paths or discover):
        raise usage("nothing to import", "give a PATH, or --discover to find the agents' folders")
    reading = Reading(shell.memory, where(**place), encoding=encoding, dry_run=dry_run, once=once)
    found = read_discovered(reading, chosen(agents or ())) if discover else ()
    items = chain(read_paths(reading, paths or ()), found)
    return _bring_in(shell, reading, items, no_embed, private)


def reconcile(
    shell: Shell,
    *,
    all_: Annotated[bool, Option("Every conversation, not only those of the last 24 hours.")],
    dry_run: DryRun,
    no_embed: NoEmbed,
) -> Reply:
    """Recover turns that capture missed, from the agents' own transcripts.

    It reads only what is new, and leaves out conversations that were in no project.

    Examples:
      vecmem reconcile
      vecmem reconcile --all --dry-run
    """
    from vecmem_adapters.readers.discovery import read_missed
    from vecmem_adapters.readers.reading import Reading

    reading = Reading(shell.memory, dry_run=dry_run)
    items = read_missed(reading, 0 if all_ else clock.now() - clock.DAY)
    return _bring_in(shell, reading, items, no_embed)
