"""The commands as a typer application: help, shell completion and usage errors."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from vecmem.core.errors import VecmemError
from vecmem_cli import spec
from vecmem_cli.shell import Shell

Execute = Callable[[Callable[..., Any], dict[str, Any]], int]

ABOUT = """Local long-term memory for coding agents.

Examples:
  vecmem store "Staging listens on port 8080." --id staging-port
  vecmem recall "which port does staging use?"
  vecmem COMMAND --help
"""


def _typer_parameter(parameter: spec.Parameter) -> inspect.Parameter:
    given = parameter.spec
    kind: Any = list[str] if parameter.many else parameter.type
    if isinstance(given, spec.Argument):
        info = typer.Argument(help=given.help, metavar=given.metavar, show_default=False)
    else:
        choices = [str(choice) for choice in given.choices]

        def complete(incomplete: str) -> list[str]:
            return [choice for choice in choices if choice.startswith(incomplete)]

        info = typer.Option(
            *parameter.flags,
            help=f"{given.help} One of: {', '.join(choices)}." if choices else given.help,
            metavar="" if kind is bool else given.metavar,  # or typer shows a flag as <bool>
            autocompletion=complete if choices else None,
            show_default=bool(parameter.default),
        )
    return inspect.Parameter(
        parameter.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if parameter.default is ... else parameter.default,
        annotation=Annotated[kind | None if parameter.default is None else kind, info],
    )


def _typer_command(function: Callable[..., Any], execute: Execute) -> Callable[..., int]:
    def command(**values: Any) -> int:
        return execute(function, values)

    declared = [_typer_parameter(parameter) for parameter in spec.parameters(function)]
    command.__signature__ = inspect.Signature(declared)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in declared}
    command.__doc__ = function.__doc__
    return command


def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", metavar="")
    ] = False,
) -> None:
    """Declared for the help; dispatch.py answers it."""


def build(execute: Execute) -> typer.Typer:
    app = typer.Typer(
        help=ABOUT,
        context_settings={"help_option_names": ["-h", "--help"]},
        rich_markup_mode="rich",
    )
    app.callback()(_root)
    groups = {name: typer.Typer(help=about) for name, about in spec.GROUPS.items()}
    for name, (_, heading) in spec.COMMANDS.items():
        group, _, leaf = name.rpartition(" ")
        command = _typer_command(spec.load(name), execute)
        groups.get(group, app).command(leaf, rich_help_panel=None if group else heading)(command)
        if group and leaf == "list":
            app.add_typer(groups[group], name=group, rich_help_panel=heading)
    return app


def run_typer(words: list[str], execute: Execute, *, as_json: bool) -> int:
    command = typer.main.get_command(build(execute))
    try:
        return int(
            command.main(
                words if words or as_json else ["--help"], prog_name="vecmem", standalone_mode=False
            )
            or 0
        )
    except SystemExit as done:  # completion
        return int(done.code or 0)
    except Exception as error:
        # Usage errors are click's in one typer release, and typer's own in the next.
        if not hasattr(error, "format_message"):
            raise
        path = getattr(getattr(error, "ctx", None), "command_path", "vecmem")
        return Shell(None, as_json).fail(
            VecmemError("usage", error.format_message(), f"see `{path} --help`")
        )
