"""Edits to a user's TOML and JSON settings."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from vecmem_adapters.install.edits import Edit, Unusable, newline_of

Table = MutableMapping[str, Any]
Change = Callable[[Table], None]
_STRING = r"""(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
_COMMENT = r"/[/*]"


def table(root: Table, keys: Sequence[str]) -> Table:
    """The table at these keys, made if need be."""
    import tomlkit  # slow to import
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
    from tomlkit.items import InlineTable

    parent = table(root, keys[:-1])
    if keys[-1] not in parent and not isinstance(parent, InlineTable):
        # All at once: where a family's tables stand apart, tomlkit loses what is added afterwards.
        parent[keys[-1]] = dict(values)
        return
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


def server_entry(
    keys: Sequence[str], command: Sequence[str], cwd: Path | None = None, **defaults: Any
) -> tuple[Change, Change]:
    """Adds and removes an MCP server. One that the user set up under that name is theirs.

    `defaults` are further settings, which are left as the user changes them.
    """
    values = {"command": command[0], "args": list(command[1:])} | ({"cwd": str(cwd)} if cwd else {})

    def is_users(root: Table) -> bool:
        entry = look_up(root, keys)
        words = look_up(entry, ["args"])
        return entry is not None and not (
            isinstance(words, list) and words[-3:-1] == command[-3:-1]
        )

    def add(root: Table) -> None:
        if not is_users(root):
            present = look_up(root, keys) or ()
            missing = {key: value for key, value in defaults.items() if key not in present}
            put(root, keys, values | missing)

    def remove(root: Table) -> None:
        if not is_users(root):
            drop(root, keys)

    return add, remove


def hook_entries(host: str, entries: Mapping[str, object]) -> tuple[Change, Change]:
    """Adds and removes one entry in each event's list under `hooks`, among the user's own."""

    def is_ours(entry: object) -> bool:
        return f" hook {host} --home " in json.dumps(entry)

    def add(root: Table) -> None:
        hooks = table(root, ["hooks"])
        for event, entry in entries.items():
            listed = hooks.setdefault(event, [])
            if not isinstance(listed, list):
                raise Unusable(f"hooks.{event} is not a list")
            if entry not in listed:
                listed[:] = [*(each for each in listed if not is_ours(each)), entry]

    def remove(root: Table) -> None:
        for event in entries:
            listed = look_up(root, ["hooks", event])
            if isinstance(listed, list) and any(map(is_ours, listed)):
                listed[:] = [each for each in listed if not is_ours(each)]
                if not listed:
                    drop(root, ["hooks", event])

    return add, remove


def together(*pairs: tuple[Change, Change]) -> tuple[Change, Change]:
    """Several additions to one file, and their removals, as one of each."""

    def add(root: Table) -> None:
        for change, _ in pairs:
            change(root)

    def remove(root: Table) -> None:
        for _, change in pairs:
            change(root)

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


def parse_json(text: str) -> Any:
    """Several hosts allow comments, bare keys and trailing commas."""
    try:
        return json.loads(text.strip() or "{}")
    except ValueError:
        import json5  # many times slower

        return json5.loads(text)


def _difference(before: Any, after: Any) -> Any:
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return after
    changed = (key for key in after if after[key] != before.get(key))
    return {key: _difference(before.get(key), after[key]) for key in changed}


def _json(change: Change, text: str, required: Mapping[str, Any], *, adding: bool) -> str:
    try:
        before = parse_json(text)
    except (ValueError, RecursionError) as error:
        raise Unusable(f"it is not valid JSON: {error}") from None
    if not isinstance(before, dict):
        raise Unusable("it is not a JSON object")
    change(wanted := deepcopy(before))
    if wanted == before:
        return text
    wanted |= {key: value for key, value in required.items() if key not in wanted}
    if re.search(_COMMENT, re.sub(_STRING, "", text)):
        news = json.dumps(_difference(before, wanted), ensure_ascii=False)
        by_hand = f"merge {news} into it" if adding else "take vecmem out"
        raise Unusable(f"it has comments, which an edit would lose; {by_hand} by hand")
    indent = re.search(r"^[ \t]+", text, re.MULTILINE)
    edited = json.dumps(wanted, indent=indent.group() if indent else 2, ensure_ascii=False)
    return f"{edited}\n".replace("\n", newline_of(text))


def json_edit(path: Path, what: str, add: Change, remove: Change, **required: Any) -> Edit:
    """`required` is what the host expects of the file even when it sets nothing."""

    def added(text: str) -> str:
        return _json(add, text, required, adding=True)

    def removed(text: str) -> str:
        return _json(remove, text, required, adding=False) if "vecmem" in text else text

    return Edit(
        path, what, added, removed, is_blank=lambda text: parse_json(text) in ({}, required)
    )
