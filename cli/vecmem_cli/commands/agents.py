"""init, uninstall, mcp, hook."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from vecmem.core.errors import VecmemError
from vecmem_adapters.hosts.registry import HOSTS
from vecmem_cli.shell import Reply, Shell, usage
from vecmem_cli.spec import Argument, Option
from vecmem_cli.views import agents as views

if TYPE_CHECKING:
    from vecmem_adapters.install.applying import Outcome

_AGENTS = ("all", *HOSTS)
DryRun = Annotated[bool, Option("Say what would change, and change nothing.")]


def _failure(outcomes: Sequence["Outcome"]) -> VecmemError | None:
    problems = [outcome.problem for outcome in outcomes if outcome.problem]
    if not problems:
        return None
    return VecmemError("host_config", "; ".join(problems), "put that right, and run this again")


def init(
    shell: Shell,
    *,
    agents: Annotated[list[str] | None, Option("Hosts to set up, with commas.", "NAMES", _AGENTS)],
    capture: Annotated[bool, Option("Store each finished turn from now on.")],
    no_capture: Annotated[bool, Option("Stop storing finished turns.")],
    dry_run: DryRun,
) -> Reply:
    """Fetch the model, and with --agents put vecmem inside your agents.

    It ends by trying each agent's hooks, and says what works and what is left for you to do.

    Examples:
      vecmem init
      vecmem init --agents=all --dry-run
      vecmem init --agents=claude,codex --capture
    """
    from vecmem.core.config import save_setting
    from vecmem_adapters.hosts import managing

    if capture and no_capture:
        raise usage("capture cannot be both on and off", "give --capture or --no-capture")
    memory, chosen = shell.memory, managing.choose(agents or ())
    capturing = capture or (memory.config.capture and not no_capture)
    data: dict[str, Any] = {"home": memory.home, "dry_run": dry_run, "capture": capturing}
    status, notices = None, []
    if not dry_run:
        with shell.progress() as progress:
            status = memory.init(progress=progress)
        data |= {"project": status.project, "model": status.model}
        notices += status.attention
        if capture or no_capture:
            save_setting(memory.home, "capture", capturing)
    outcomes = managing.install(chosen, memory.home, dry_run=dry_run)
    if chosen and not dry_run:
        from vecmem_adapters.hosts.trying import tried

        outcomes = tried(chosen, outcomes, memory)
    if agents and not chosen:
        notices.append("no agent host was found; name one, as in --agents=claude")
    elif capture and not chosen and not managing.any_set_up():
        notices.append("turns are captured by hooks, which `vecmem init --agents=all` installs")
    switched = capturing if capture or no_capture else None
    return Reply(
        data | {"agents": outcomes},
        lambda screen: views.initialised(screen, status, outcomes, switched),
        notices,
        _failure(outcomes),
    )


def uninstall(
    shell: Shell,
    *,
    agents: Annotated[list[str] | None, Option("Only these hosts, with commas.", "NAMES", _AGENTS)],
    dry_run: DryRun,
) -> Reply:
    """Take out of your agents what init put in. Your memories stay.

    Examples:
      vecmem uninstall
      vecmem uninstall --agents=codex --dry-run
    """
    from vecmem_adapters.hosts import managing

    outcomes = managing.uninstall(
        managing.choose(agents or ["all"]), shell.memory.home, dry_run=dry_run
    )
    return Reply(
        {"agents": outcomes, "dry_run": dry_run},
        lambda screen: views.uninstalled(screen, outcomes, dry_run),
        failure=_failure(outcomes),
    )


def mcp(shell: Shell) -> None:
    """Serve the memory tools to an MCP host, over stdin and stdout.

    Examples:
      vecmem mcp
    """
    from vecmem_adapters.mcp.stdio import serve

    serve(shell.home)


def hook(
    shell: Shell,
    *,
    host: Annotated[str, Argument("A name that `init --agents` takes.", "HOST")],
    payload: Annotated[str | None, Argument("The event's JSON or its file; otherwise stdin.")],
) -> None:
    """Answer one event of an agent host. It always exits 0; `check` shows its failures.

    Examples:
      vecmem hook claude < event.json
    """
    from vecmem_adapters.hooks.process import run_hook

    run_hook([host, *([payload] if payload else []), f"--home={shell.home or ''}"])
