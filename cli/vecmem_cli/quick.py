"""Read a well-formed command line without typer. Anything else is left for typer to explain."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from vecmem_cli.spec import Argument, Parameter


def _split(words: Iterator[str], declared: list[Parameter], values: dict[str, Any]) -> list[str]:
    """Put the options in `values`, and return the rest."""
    options = {flag: parameter for parameter in declared for flag in parameter.flags}
    free_text = any(isinstance(p.spec, Argument) and p.spec.free_text for p in declared)
    rest: list[str] = []
    repeated: dict[str, list[Any]] = {}
    unknown = False
    for word in words:
        flag, equals, attached = word.partition("=")
        option = options.get(flag)
        if word == "--":
            rest += words
        elif option and option.type is bool and not equals:
            values[option.name] = True
        elif option and option.type is not bool:
            value = option.type(attached if equals else next(words))
            if option.many:
                repeated.setdefault(option.name, []).append(value)
            else:
                values[option.name] = value
        elif word == "-" or not word.startswith("-"):
            rest.append(word)
        elif free_text and not option and word not in ("-h", "--help"):
            unknown |= len(word.split()) == 1
            rest.append(word)
        else:
            raise ValueError(word)
    values.update(repeated)
    # `recall --force` looks for that word; `recall deploy --limt 3` is a slip.
    if unknown and (len(rest) > 1 or not any(p.many for p in declared if not p.flags)):
        raise ValueError(rest)
    return rest


def parse(words: list[str], declared: list[Parameter]) -> dict[str, Any] | None:
    """Each parameter's value, or None if the line is not plainly right."""
    values = {parameter.name: parameter.default for parameter in declared}
    try:
        rest = _split(iter(words), declared, values)
    except (ValueError, StopIteration):
        return None
    for parameter in declared:
        if rest and not parameter.flags:
            values[parameter.name], rest = (rest, []) if parameter.many else (rest[0], rest[1:])
    return None if rest or ... in values.values() else values
