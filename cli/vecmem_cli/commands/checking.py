"""check."""

from typing import TYPE_CHECKING, Annotated

from vecmem.errors import VecmemError
from vecmem_cli.shell import Reply, Shell
from vecmem_cli.spec import Option
from vecmem_cli.views import upkeep
from vecmem_cli.views.words import counted

if TYPE_CHECKING:
    pass


def check(
    shell: Shell,
    *,
    repair: Annotated[bool, Option("Rebuild whatever is wrong and can be derived.")],
) -> Reply:
    """Verify the indexes and the archive. It changes nothing without --repair.

    Examples:
      vecmem check
      vecmem check --repair
    """
    with shell.progress() as progress:
        found = shell.memory.check(repair=repair, progress=progress)
    failure = None
    if found.faults:
        hint = (
            "`vecmem export` saves what can be read; then `vecmem restore`"
            if repair
            else "run `vecmem check --repair`"
        )
        failure = VecmemError(
            "check_failed", f"the store has {counted(len(found.faults), 'fault')}", hint
        )
    return Reply(found, lambda screen: upkeep.checked(screen, found), found.notices, failure)
