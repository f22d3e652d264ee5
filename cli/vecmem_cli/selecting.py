"""The options that choose many memories, and the question before they are changed."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from vecmem.core.errors import VecmemError
from vecmem.core.records import Tier
from vecmem_cli import options
from vecmem_cli.screen import Screen
from vecmem_cli.shell import Reply, Shell, usage
from vecmem_cli.spec import Argument, Option
from vecmem_cli.views import curating
from vecmem_cli.views.curating import Verbs
from vecmem_cli.views.words import counted

if TYPE_CHECKING:
    from vecmem import Changed

Ids = Annotated[list[str] | None, Argument("Memories by id; or choose with the options.", "ID...")]
DryRun = Annotated[bool, Option("Say what would change, and change nothing.")]
Yes = Annotated[bool, Option("Do not ask first.", flags=("--yes", "-y"))]

SELECTORS = {
    "source": Annotated[
        str | None,
        Option("Only from this source, this file, or the files in this folder.", "SOURCE"),
    ],
    "batch": Annotated[int | None, Option("Only from the import that reported this batch.", "N")],
    "tier": Annotated[str | None, Option("Only this tier.", "TIER", tuple(Tier))],
    "pinned": Annotated[bool, Option("Only pinned memories.")],
    "forgotten": Annotated[bool, Option("Only forgotten memories.")],
    **options.FILTERS,
}
CONFIRMING = {"dry_run": DryRun, "yes": Yes}
_ONLY_WHERE = ("project", "global_", "private", "yes")


def is_just_one(ids: list[str] | None, given: dict[str, Any]) -> bool:
    """Whether a command line names one memory, with no option that is meant for many."""
    others = (value for name, value in given.items() if name not in _ONLY_WHERE)
    return len(ids or ()) == 1 and all(value is None or value is False for value in others)


def can_ask(shell: Shell) -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty() and not shell.as_json


def ask(question: str) -> None:
    """Anything but a yes ends the command."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise VecmemError("cancelled", "nothing was changed")


def change_many(
    shell: Shell,
    method: Callable[..., "Changed"],
    ids: list[str] | None,
    given: dict[str, Any],
    verbs: Verbs,
) -> Reply:
    """`given` has SELECTORS and CONFIRMING. Memories that are named by id need no asking."""
    dry_run, yes, expect = given.pop("dry_run"), given.pop("yes"), None
    selectors = options.filters(**given)
    if not (ids or dry_run or yes):
        plan = method(dry_run=True, **selectors)
        if expect := plan.count:
            question = f"{verbs.do} {counted(plan.count, 'memory')}{verbs.where}"
            if not can_ask(shell):
                raise usage(
                    f"this would {question[0].lower()}{question[1:]}, and there is no terminal to ask on",
                    "add --yes, or --dry-run to see which",
                )
            curating.plan(Screen(sys.stderr), plan)
            ask(f"{question}?" if verbs.undoable else f"{question}, for good?")
    done = method(ids or (), dry_run=dry_run, expect=expect, **selectors)
    return Reply(done, lambda screen: curating.changed(screen, done, verbs), done.notices)
