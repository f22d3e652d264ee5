"""Edits to a user's TOML and JSON settings."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Callable, MutableMapping, Sequence
from pathlib import Path
from typing import Any

from vecmem_adapters.install.edits import Edit, Unusable, newline_of

Table = MutableMapping[str, Any]
Change = Callable[[Table], None]


def table(root: Table, keys: Sequence[str]) -> Table:
    """The table at these keys, made if need be."""
    import tomlkit  # slow to import, and `status` loads this module
    from tomlkit.items import InlineTable

    for key in keys:
        if key not in root:
            root[key] = tomlkit.inline_table() if isinstance(root, InlineTable) else {}
        root = root[key]
        if not isinstance(root, MutableMapping):
            raise Unusable(f"{key} is not a table")
    return root


def look_up(root: Any, keys: Sequence[str]) -> Any:
    for key in keys:
        root = root.get(key) if isinstance(root, MutableMapping) else None
    return root


def put(root: Table, keys: Sequence[str], values: Table) -> None:
    """Set these values, and leave the table's others."""
    target = table(root, keys)
    for key, value in values.items():
        if target.get(key) != value:
            target[key] = value


def drop(root: Table, keys: Sequence[str]) -> None:
    """Take a key out, and the tables that it leaves empty."""
    if look_up(root, keys) is None:
        return
    del look_up(root, keys[:-1])[keys[-1]]
    if len(keys) > 1 and not look_up(root, keys[:-1]):
        drop(root, keys[:-1])


def server_entry(keys: Sequence[str], command: Sequence[str]) -> tuple[Change, Change]:
    """Adds and removes an MCP server. One that the user set up under that name is theirs."""

    def is_users(root: Table) -> bool:
        entry = look_up(root, keys)
        words = look_up(entry, ["args"])
        return entry is not None and not (
            isinstance(words, list) and words[-3:-1] == command[-3:-1]
        )

    def add(root: Table) -> None:
        if not is_users(root):
            put(root, keys, {"command": command[0], "args": list(command[1:])})

    def remove(root: Table) -> None:
        if not is_users(root):
            drop(root, keys)

    return add, remove


def _toml(change: Change, text: str) -> str:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        before, wanted = tomllib.loads(text), tomllib.loads(text)
    except ValueError as error:
        raise Unusable(f"it is not valid TOML: {error}") from None
    change(wanted)
    if wanted == before:
        return text
    try:
        document = tomlkit.parse(text)
        change(document)
        edited = tomlkit.dumps(document)
        # tomlkit keeps comments, but can misplace a key among dotted ones: a second parser judges.
        faithful = tomllib.loads(edited) == wanted
    except (TOMLKitError, ValueError):
        faithful = False
    if not faithful:
        raise Unusable("its layout would not survive the edit; write dotted keys as [tables]")
    return re.sub(r"\r?\n", newline_of(text), edited) if edited.strip() else ""


def toml_edit(path: Path, what: str, add: Change, remove: Change) -> Edit:
    return Edit(path, what, lambda text: _toml(add, text), lambda text: _toml(remove, text))


def _json(change: Change, text: str, otherwise: str) -> str:
    try:
        before, wanted = json.loads(text.strip() or "{}"), json.loads(text.strip() or "{}")
    except ValueError as error:
        raise Unusable(f"it is not plain JSON ({error}); {otherwise}") from None
    if not isinstance(wanted, dict):
        raise Unusable("it is not a JSON object")
    change(wanted)
    if wanted == before:
        return text
    indent = re.search(r"^[ \t]+", text, re.MULTILINE)
    edited = json.dumps(wanted, indent=indent.group() if indent else 2, ensure_ascii=False)
    return f"{edited}\n".replace("\n", newline_of(text))


def json_edit(path: Path, what: str, add: Change, remove: Change, otherwise: str) -> Edit:
    """A file with comments cannot be rewritten, so its owner is told what to do `otherwise`."""

    def added(text: str) -> str:
        try:
            return _json(add, text, otherwise)
        except Unusable:
            if "vecmem" in text and "//" in text:  # they have done it
                return text
            raise

    def removed(text: str) -> str:
        return _json(remove, text, "take vecmem out by hand") if "vecmem" in text else text

    return Edit(path, what, added, removed)
