"""move, undo, edit, duplicates, merge."""

import sys
from functools import partial
from typing import Annotated, Any

from vecmem.core import fields
from vecmem.core.jsonable import to_json
from vecmem_cli import options, selecting
from vecmem_cli.options import WHERE
from vecmem_cli.screen import Screen
from vecmem_cli.selecting import CONFIRMING, SELECTORS, DryRun, Ids, Yes
from vecmem_cli.shell import Reply, Shell, usage
from vecmem_cli.spec import Argument, Option, takes
from vecmem_cli.views import curating
from vecmem_cli.views.curating import Verbs


@takes(SELECTORS, CONFIRMING)
def move(
    shell: Shell,
    *,
    ids: Ids,
    to: Annotated[str | None, Option("The project to move them to; a new name makes one.", "NAME")],
    to_global: Annotated[bool, Option("Move them to the global scope.")],
    **given: Any,
) -> Reply:
    """Put memories in another project, with their history and uses.

    Examples:
      vecmem move staging-port db-backups --to api
      vecmem move answer-style --to-global
      vecmem move --source docs/billing --to billing --dry-run
    """
    if to_global == (to is not None):
        raise usage("say where to move them", "give either --to NAME or --to-global")
    # Listings call the global scope by this name, and nobody means a new project by it.
    if to == "global" and all(project.name != to for project in shell.memory.projects()):
        to = None
    verbs = Verbs("Move", "Moved", " to the global scope" if to is None else f" to project {to}")
    return selecting.change_many(shell, partial(shell.memory.move, to=to), ids, given, verbs)


def undo(
    shell: Shell,
    *,
    batch: Annotated[str | None, Argument("The batch to undo; otherwise the last.", "BATCH")],
    list_: Annotated[bool, Option("Show what can be undone.")],
    dry_run: DryRun,
    yes: Yes,
    private: options.Private,
) -> Reply:
    """Reverse the last import, scan, move, merge or change to many.

    A memory that has been changed since stays as it is.

    Examples:
      vecmem undo
      vecmem undo --list
      vecmem undo 12 --dry-run
    """
    if list_:
        if batch is not None:
            raise usage(
                "--list takes no batch", f"see its memories with `vecmem list --batch {batch}`"
            )
        found = shell.memory.undoable(private=private)
        return Reply({"batches": found}, lambda screen: curating.batches(screen, found))
    number = None if batch is None else fields.whole("batch", batch, 1)
    if selecting.can_ask(shell) and not (yes or dry_run):
        plan = shell.memory.undo(number, dry_run=True, private=private)
        curating.undone(Screen(sys.stderr), plan)
        selecting.ask("Go ahead?")
        number = plan.batch
    done = shell.memory.undo(number, dry_run=dry_run, private=private)
    return Reply(done, lambda screen: curating.undone(screen, done), done.notices)


@takes(WHERE)
def edit(
    shell: Shell,
    *,
    id: options.Id,
    resume: Annotated[bool, Option("Open the last edit that could not be saved.")],
    private: options.Private,
    **place: Any,
) -> Reply:
    """Edit a memory in $VISUAL or $EDITOR, with its title, tags and cues as front matter.

    Examples:
      vecmem edit staging-port
      vecmem edit staging-port --resume
    """
    done = shell.memory.edit(id, project=options.where(**place), private=private, resume=resume)
    return Reply(done, lambda screen: curating.edited(screen, done), done.notices)


@takes(SELECTORS)
def duplicates(shell: Shell, **given: Any) -> Reply:
    """Find notes that say the same, for `merge`. It changes nothing.

    Examples:
      vecmem duplicates
      vecmem duplicates --all-projects --json
    """
    with shell.progress() as progress:
        found = shell.memory.duplicates(progress=progress, **options.filters(**given))
    here = shell.memory.project_name()
    return Reply(found, lambda screen: curating.groups(screen, found.groups, here), found.notices)


@takes(WHERE, CONFIRMING)
def merge(
    shell: Shell,
    *,
    keep: Annotated[str, Argument("The memory whose text stays.", "KEEP")],
    others: Annotated[list[str], Argument("Those that it replaces.", "OTHER...")],
    private: options.Private,
    **given: Any,
) -> Reply:
    """Make one memory stand for several, with their uses, tags, cues and history.

    Examples:
      vecmem merge staging-port k7m2xq4 w3hn8ta
      vecmem merge staging-port k7m2xq4 --dry-run
    """
    project = options.where(project=given["project"], global_=given["global_"])
    done = shell.memory.merge(
        keep, others, project=project, private=private, dry_run=given["dry_run"]
    )
    verbs = Verbs("Merge", "Merged", f" into {keep}")
    return Reply(
        to_json(done) | {"id": keep},
        lambda screen: curating.changed(screen, done, verbs),
        done.notices,
    )
