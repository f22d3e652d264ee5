"""Find the command in a command line, run it, and print its reply or its failure."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable
from typing import Any

from vecmem import __version__
from vecmem.core.errors import VecmemError, from_os_error
from vecmem_cli import quick, spec
from vecmem_cli.shell import Shell


def execute(function: Callable[..., Any], values: dict[str, Any]) -> int:
    shell = Shell(values.pop("home"), values.pop("json"))
    try:
        with shell:
            reply = function(shell, **values)
    except VecmemError as error:
        return shell.fail(error)
    except BrokenPipeError:
        raise
    except OSError as error:
        return shell.fail(from_os_error(error))
    except Exception as error:
        if os.environ.get("VECMEM_DEBUG"):
            raise
        hint = "this is a fault in vecmem; VECMEM_DEBUG=1 shows where"
        return shell.fail(VecmemError("internal", f"{type(error).__name__}: {error}", hint))
    return shell.answer(reply)


def _command_first(arguments: list[str]) -> list[str]:
    """`vecmem --json --home X model list` as `vecmem model list --json --home X`."""
    leading: list[str] = []
    named: list[str] = []
    rest = deque(arguments)
    while rest and (not named or " ".join(named) in spec.GROUPS):
        if rest[0] == "--json" or rest[0].startswith("--home="):
            leading.append(rest.popleft())
        elif rest[0] == "--home" and len(rest) > 1:
            leading += [rest.popleft(), rest.popleft()]
        elif rest[0].startswith("-"):
            break
        else:
            named.append(rest.popleft())
    if " ".join(named) in spec.GROUPS and not rest:
        named.append("list")
    return [*named, *leading, *rest] if " ".join(named) in spec.COMMANDS else [*named, *rest]


def dispatch(arguments: list[str]) -> int:
    words = _command_first(arguments)
    if words[:1] == ["--version"]:
        print(f"vecmem {__version__}")
        return 0
    for length in (1, 2):
        if (name := " ".join(words[:length])) in spec.COMMANDS:
            function = spec.load(name)
            if (values := quick.parse(words[length:], spec.parameters(function))) is not None:
                return execute(function, values)
    from vecmem_cli.typer_app import run_typer

    return run_typer(words, execute, as_json="--json" in arguments)
