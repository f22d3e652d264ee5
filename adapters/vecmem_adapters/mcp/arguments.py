"""Take a tool's arguments as the model meant them, which is often not as the schema has them."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from vecmem.core import fields
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem_adapters.mcp.catalogue import Tool

Schema = Mapping[str, Any]
_MOST_NAMED = 5  # unknown arguments, in one notice


def _string(name: str, value: Any) -> str | None:
    if name == "brief" and isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    if type(value) is int and name != "text":  # an id such as 1214
        return str(value)
    return value if isinstance(value, str) else None


def _number(name: str, value: Any) -> float | None:
    number = fields.number(value)
    return number if isinstance(value, float) or not math.isnan(number) else None


def _integer(name: str, value: Any) -> int | None:
    number = fields.number(value)
    return int(number) if number.is_integer() else None


def _boolean(name: str, value: Any) -> bool | None:
    with suppress(VecmemError):
        return fields.flag(name, value)
    return None


def _array(name: str, value: Any) -> list[Any] | None:
    if isinstance(value, list) or type(value) is int:
        return value if isinstance(value, list) else [value]
    if not isinstance(value, str):
        return None
    if (listed := fields.written_list(value)) is not None:
        return listed
    # A cue or a path may hold a comma.
    items = fields.split_tags(value) if name in ("tags", "ids") else value.splitlines()
    return [item.strip() for item in items if item.strip()]


_READERS: dict[str, Callable[[str, Any], Any]] = {
    "string": _string,
    "number": _number,
    "integer": _integer,
    "boolean": _boolean,
    "array": _array,
}


def _meant(name: str, given: Any, schema: Schema) -> Any:
    kind = schema["type"]
    value = _READERS[kind](name, given)
    if value is None:
        raise invalid(f"{name} must be of type {kind}, got {quoted(given)}")
    if "enum" in schema:
        value = next((each for each in schema["enum"] if each.lower() == value.strip().lower()), "")
        if not value:
            raise invalid(f"{name} must be one of {', '.join(schema['enum'])}, got {quoted(given)}")
    if "maximum" in schema and not schema["minimum"] <= value <= schema["maximum"]:
        span = f"{schema['minimum']} and {schema['maximum']}"
        raise invalid(f"{name} must be between {span}, got {quoted(given)}")
    if kind == "array":
        return [_meant(f"each of {name}", item, schema["items"]) for item in value]
    return value


def _is_left_out(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def understood(tool: Tool, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The arguments in their schema's types, and a notice of any that the tool does not have.

    Models send null or a blank for those that they mean to leave out.
    """
    given = {name: value for name, value in arguments.items() if not _is_left_out(value)}
    takes = f"this tool takes {', '.join(tool.properties) or 'no arguments'}"
    unknown = [quoted(name) for name in given if name not in tool.properties][:_MOST_NAMED]
    notices = [f"ignored the unknown argument {', '.join(unknown)}; {takes}"] if unknown else []
    for name in tool.required:
        if name not in given:
            problem = "is required" if arguments.get(name) is None else "is blank"
            raise invalid(f"{name} {problem}", notices[0] if notices else takes)
    known = {
        name: _meant(name, value, tool.properties[name])
        for name, value in given.items()
        if name in tool.properties
    }
    return known, notices
