"""check."""

from typing import Annotated

from vecmem.core.errors import VecmemError
from vecmem.core.jsonable import to_json
from vecmem_cli.screen import Screen
from vecmem_cli.shell import Reply, Shell
from vecmem_cli.spec import Option
from vecmem_cli.views import agents, upkeep
from vecmem_cli.views.words import counted


def check(
    shell: Shell,
    *,
    repair: Annotated[bool, Option("Rebuild whatever is wrong and can be derived.")],
) -> Reply:
    """Verify the store, and report on hosts and hooks. It changes nothing without --repair.

    Examples:
      vecmem check
      vecmem check --repair
    """
    from vecmem_adapters.hosts.managing import states
    from vecmem_adapters.machine import failures

    hosts, failed_hooks = states(shell.memory.home), failures.recent(shell.memory.home)
    health = {"hosts": hosts, "hook_failures": failed_hooks}
    try:
        with shell.progress() as progress:
            found = shell.memory.check(repair=repair, progress=progress)
    except VecmemError as error:  # a store that will not open is when the hooks' log matters most
        return Reply(
            health, lambda screen: agents.health(screen, hosts, failed_hooks), failure=error
        )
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

    def draw(screen: Screen) -> None:
        upkeep.checked(screen, found)
        agents.health(screen, hosts, failed_hooks)

    return Reply(to_json(found) | health, draw, found.notices, failure)
