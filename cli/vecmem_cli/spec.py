"""How a command is declared: a function whose keyword arguments are its parameters.

typer_app.py turns a declaration into help, completion and usage errors; quick.py reads a
well-formed command line from the same one, which spares it typer's start-up time.
"""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from types import UnionType
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin

Function = TypeVar("Function", bound=Callable[..., Any])

# A command's name, its module under commands/, and its heading in the help.
_RECALL, _TRUE, _MOVE = "Remember and recall", "Keep memory true", "In and out"
_AGENTS, _UPKEEP = "Inside the agents", "Set up and look after"
_SYNC = "Other machines, and a team"
COMMANDS = {
    "store": ("storing", _RECALL),
    "recall": ("finding", _RECALL),
    "show": ("finding", _RECALL),
    "list": ("finding", _RECALL),
    "browse": ("browsing", _RECALL),
    "threads": ("looking", _RECALL),
    "thread": ("looking", _RECALL),
    "used": ("storing", _RECALL),
    "unlearn": ("storing", _RECALL),
    "keep": ("storing", _TRUE),
    "forget": ("storing", _TRUE),
    "edit": ("curating", _TRUE),
    "duplicates": ("curating", _TRUE),
    "merge": ("curating", _TRUE),
    "move": ("curating", _TRUE),
    "undo": ("curating", _TRUE),
    "supersede": ("conflicts", _TRUE),
    "conflicts": ("conflicts", _TRUE),
    "privacy": ("storing", _TRUE),
    "lint": ("linting", _TRUE),
    "import": ("importing", _MOVE),
    "reconcile": ("importing", _MOVE),
    "import-brief": ("context", _MOVE),
    "handoff": ("context", _MOVE),
    "export": ("exporting", _MOVE),
    "backup": ("exporting", _MOVE),
    "restore": ("exporting", _MOVE),
    "sync": ("syncing", _SYNC),
    "share": ("syncing", _SYNC),
    "remote add": ("syncing", _SYNC),
    "remote list": ("syncing", _SYNC),
    "remote set": ("syncing", _SYNC),
    "remote remove": ("syncing", _SYNC),
    "remote grant": ("syncing", _SYNC),
    "remote revoke": ("syncing", _SYNC),
    "init": ("agents", _AGENTS),
    "uninstall": ("agents", _AGENTS),
    "hot-context": ("context", _AGENTS),
    "injections": ("looking", _AGENTS),
    "mcp": ("agents", _AGENTS),
    "hook": ("agents", _AGENTS),
    "status": ("upkeep", _UPKEEP),
    "check": ("checking", _UPKEEP),
    "prune": ("upkeep", _UPKEEP),
    "pruner-daemon": ("upkeep", _UPKEEP),
    "project list": ("projects", _UPKEEP),
    "project link": ("projects", _UPKEEP),
    "project rename": ("projects", _UPKEEP),
    "project merge": ("projects", _UPKEEP),
    "project set": ("projects", _UPKEEP),
    "model list": ("models", _UPKEEP),
    "model add": ("models", _UPKEEP),
    "model use": ("models", _UPKEEP),
    "model remove": ("models", _UPKEEP),
}
GROUPS = {
    "remote": "Add, list, change and remove remotes, and say who may use one.",
    "project": "List, link, rename and merge projects, or change one's settings.",
    "model": "List, add, switch and remove models.",
}


class Option(NamedTuple):
    """A `--flag`, named after its parameter unless `flags` says otherwise."""

    help: str
    metavar: str | None = None
    choices: Sequence[str] = ()  # offered by completion; the library checks the value
    flags: tuple[str, ...] = ()


class Argument(NamedTuple):
    """A positional value. `free_text` may start with a dash."""

    help: str
    metavar: str | None = None
    free_text: bool = False


class Parameter(NamedTuple):
    name: str
    type: Any  # str, int, float or bool
    many: bool
    spec: Option | Argument
    default: Any  # ... when required

    @property
    def flags(self) -> tuple[str, ...]:
        if isinstance(self.spec, Argument):
            return ()
        return self.spec.flags or (f"--{self.name.rstrip('_').replace('_', '-')}",)


COMMON = {
    "json": Annotated[bool, Option("Print one JSON object.")],
    "home": Annotated[
        str | None, Option("The data folder; otherwise VECMEM_HOME or ~/.vecmem.", "FOLDER")
    ],
}
_SHARED: dict[Callable[..., Any], Mapping[str, Any]] = {}


def takes(*groups: Mapping[str, Any]) -> Callable[[Function], Function]:
    """Give a command options that others have too; they arrive in its `**` argument."""

    def declare(function: Function) -> Function:
        _SHARED[function] = {name: option for group in groups for name, option in group.items()}
        return function

    return declare


def load(command: str) -> Callable[..., Any]:
    """`project link` is `project_link`, and a name that Python uses gets an underscore."""
    module = import_module(f"vecmem_cli.commands.{COMMANDS[command][0]}")
    name = command.replace(" ", "_").replace("-", "_")
    function: Callable[..., Any] = getattr(module, f"{name}_", None) or getattr(module, name)
    return function


def parameters(function: Callable[..., Any]) -> list[Parameter]:
    found = []
    for name, annotation in (
        function.__annotations__ | {**_SHARED.get(function, {}), **COMMON}
    ).items():
        if get_origin(annotation) is not Annotated:
            continue
        declared, spec = get_args(annotation)
        optional = isinstance(declared, UnionType)
        kind = get_args(declared)[0] if optional else declared
        many = get_origin(kind) is list
        implied = False if kind is bool else None if optional else ...
        default = (function.__kwdefaults__ or {}).get(name, implied)
        found.append(Parameter(name, str if many else kind, many, spec, default))
    return found
