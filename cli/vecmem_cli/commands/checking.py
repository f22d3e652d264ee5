"""check."""

from typing import Annotated

from vecmem.errors import VecmemError
from vecmem.serial import to_json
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
    from vecmem_adapters.hooks import log
    from vecmem_adapters.install.hosts import states

    hosts, failures = states(shell.memory.home), log.recent(shell.memory.home)
    health = {"hosts": hosts, "hook_failures": failures}
    try:
        with shell.progress() as progress:
            found = shell.memory.check(repair=repair, progress=progress)
    except VecmemError as error:  # a store that will not open is when the hooks' log matters most
        return Reply(health, lambda screen: agents.health(screen, hosts, failures), failure=error)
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
        agents.health(screen, hosts, failures)

    return Reply(to_json(found) | health, draw, found.notices, failure)
