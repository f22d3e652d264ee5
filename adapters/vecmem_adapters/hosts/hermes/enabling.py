"""`plugins.enabled` in Hermes's config.yaml. PyYAML drops comments when it writes, so it only
finds the place, and checks afterwards that nothing else has changed.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import yaml
from yaml import MappingNode, Node, SequenceNode

from vecmem_adapters.install.edits import Unusable, ended, newline_of

NAME = "vecmem"


def load(text: str) -> tuple[dict[str, Any], dict[str, Any], list[Any]]:
    """The other settings, the other plugin settings, and the enabled plugins."""
    try:
        settings = yaml.safe_load(text) or {}
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise Unusable(
            f"it is not valid YAML{f' (line {mark.line + 1})' if mark else ''}"
        ) from None
    plugins = (settings.pop("plugins", None) or {}) if isinstance(settings, dict) else None
    enabled = (plugins.pop("enabled", None) or []) if isinstance(plugins, dict) else None
    if plugins is None or not isinstance(enabled, list):
        raise Unusable("plugins.enabled is not a list")
    return settings, plugins, enabled


def _entry(mapping: Node | None, name: str) -> tuple[Node, Node] | None:
    pairs = mapping.value if isinstance(mapping, MappingNode) else ()
    return next((pair for pair in pairs if pair[0].value == name), None)


def _splice(text: str, start: int, stop: int, new: str) -> str:
    return text[:start] + new.replace("\n", newline_of(text)) + text[stop:]


def _add_to(text: str, key: Node, value: Node, item: str, alone: str) -> str:
    """Put `item` first in a mapping or list; an empty value becomes `alone`."""
    start = value.start_mark.index
    if not isinstance(value, MappingNode | SequenceNode) or not value.value:
        spelt = value.end_mark.index > start
        start = start if spelt else text.index(":", key.end_mark.index) + 1
        return _splice(text, start, max(start, value.end_mark.index), " " * (not spelt) + alone)
    if value.flow_style:
        return _splice(text, start + 1, start + 1, f"{item}, ")
    dash = "- " * isinstance(value, SequenceNode)
    return _splice(text, start, start, f"{dash}{item}\n{' ' * value.start_mark.column}")


def _with(text: str) -> str:
    plugins = _entry(yaml.compose(text), "plugins")
    if not plugins:
        section = f"plugins:\n  enabled:\n    - {NAME}\n"
        return ended(text) + section.replace("\n", newline_of(text))
    if enabled := _entry(plugins[1], "enabled"):
        return _add_to(text, *enabled, NAME, f"[{NAME}]")
    return _add_to(text, *plugins, f"enabled: [{NAME}]", f"{{enabled: [{NAME}]}}")


def _without(text: str) -> str:
    plugins = _entry(yaml.compose(text), "plugins")
    enabled = plugins and _entry(plugins[1], "enabled")
    if not plugins or not enabled:
        return text
    item = next(item for item in enabled[1].value if item.value == NAME)
    before, after = text[: item.start_mark.index], text[item.end_mark.index :]
    if getattr(enabled[1], "flow_style", False):
        if comma := re.match(r"\s*,\s*", after):
            return before + after[comma.end() :]
        return re.sub(r",\s*\Z", "", before) + after
    before, after = before[: before.rfind("\n") + 1], after.partition("\n")[2]
    if len(enabled[1].value) == len(plugins[1].value) == 1:
        before = re.sub(r"^plugins:\s+enabled:\s+\Z", "", before, flags=re.MULTILINE)
    return before + after


def _switch(text: str, on: bool, edit: Callable[[str], str]) -> str:
    settings, plugins, enabled = load(text)
    if (NAME in enabled) == on:
        return text
    edited = edit(text)
    wanted = [NAME, *enabled] if on else [name for name in enabled if name != NAME]
    try:
        faithful = load(edited) == (settings, plugins, wanted)
    except Unusable:
        faithful = False
    if not faithful:
        verb = "enable" if on else "disable"
        raise Unusable(f"its layout would not survive the edit; run `hermes plugins {verb} {NAME}`")
    return edited


def enable(text: str) -> str:
    return _switch(text, True, _with)


def disable(text: str) -> str:
    return _switch(text, False, _without)
