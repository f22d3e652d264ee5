"""status, prune, pruner-daemon."""

import sys
from typing import TYPE_CHECKING, Annotated

from vecmem.core.errors import VecmemError
from vecmem_cli.screen import Screen
from vecmem_cli.shell import Reply, Shell
from vecmem_cli.spec import Option
from vecmem_cli.views import upkeep
from vecmem_cli.views.words import counted

if TYPE_CHECKING:
    from vecmem import Pruned


def status(shell: Shell) -> Reply:
    """Show the whole store: tiers, sizes, and what needs attention.

    Examples:
      vecmem status
      vecmem status --json | jq .tiers
    """
    from vecmem_adapters.hosts.managing import broken_installs

    found = shell.memory.status()
    found = found._replace(attention=[*found.attention, *broken_installs()])
    return Reply(found, lambda screen: upkeep.dashboard(screen, found))


def _pruned(done: "Pruned") -> Reply:
    return Reply(done, lambda screen: upkeep.pruned(screen, done), done.notices)


def prune(
    shell: Shell, *, dry_run: Annotated[bool, Option("Say what would move, and move nothing.")]
) -> Reply:
    """Move cold memories' vectors to the archive. Recall still finds them.

    Examples:
      vecmem prune --dry-run
      vecmem prune
    """
    with shell.progress() as progress:
        return _pruned(shell.memory.prune(dry_run=dry_run, progress=progress))


def pruner_daemon(
    shell: Shell,
    *,
    hours: Annotated[
        float | None,
        Option(
            "Hours between prunes; otherwise prune_every_hours in config.toml.",
            "N",
            flags=("--hours", "--interval-hours"),
        ),
    ],
    cron: Annotated[bool, Option("Print a crontab line that does the same, and exit.")],
) -> Reply:
    """Prune now and every 6 hours, until stopped.

    Examples:
      vecmem pruner-daemon
      vecmem pruner-daemon --cron
    """
    import signal
    import threading

    from vecmem_adapters.machine.launch import cron_line

    if cron:
        line = cron_line(shell.memory.home, hours or shell.memory.config.prune_every_hours)
        return Reply({"cron": line}, lambda screen: print(line))
    stop, runs, log = threading.Event(), [], Shell(None, as_json=False)
    for number in (signal.SIGTERM, signal.SIGINT):
        # From another thread: the handler may interrupt this one while it holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())

    def report(outcome: "Pruned | VecmemError") -> None:
        if isinstance(outcome, VecmemError):
            log.fail(outcome)
            return
        runs.append(outcome.archived)
        upkeep.pruned(Screen(sys.stderr if shell.as_json else sys.stdout), outcome)
        sys.stdout.flush()

    shell.memory.run_pruner(stop, report, hours=hours)
    data = {"prunes": len(runs), "archived": sum(runs)}
    return Reply(data, lambda screen: screen.line(f"Stopped after {counted(len(runs), 'prune')}."))
