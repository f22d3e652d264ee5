"""`plugins.enabled` in Hermes's config.yaml."""

from __future__ import annotations

import io
from contextlib import suppress
from typing import Any

from vecmem_adapters.install.edits import Unusable, ended, newline_of
from vecmem_adapters.install.settings import look_up

NAME = "vecmem"


def load(text: str) -> tuple[dict[str, Any], list[Any]]:
    """The other settings, and the enabled plugins."""
    from ruamel.yaml import YAML  # slow to import
    from ruamel.yaml.error import YAMLError

    try:
        settings = YAML(typ="safe", pure=True).load(text) or {}
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" (line {mark.line + 1})" if mark else ""
        raise Unusable(f"it is not valid YAML{where}") from None
    plugins = (settings.get("plugins") or {}) if isinstance(settings, dict) else None
    if not isinstance(plugins, dict) or not isinstance(plugins.get("enabled") or [], list):
        raise Unusable("plugins.enabled is not a list")
    others = {key: value for key, value in plugins.items() if key != "enabled"}
    return settings | {"plugins": others}, plugins.get("enabled") or []


def _edited(text: str, on: bool) -> str:
    from ruamel.yaml import YAML
    from ruamel.yaml.util import load_yaml_guess_indent

    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1 << 20
    settings, indent, offset = load_yaml_guess_indent(text, yaml=yaml)
    if settings is None:  # nothing but comments, which ruamel keeps only beside a value
        return f"{ended(text)}plugins:\n  enabled:\n  - {NAME}\n"
    enabled = look_up(settings, ["plugins", "enabled"])
    if not enabled:
        settings["plugins"] = settings.get("plugins") or {}
        settings["plugins"]["enabled"] = [NAME]
    elif on:
        enabled.insert(0, NAME)
    elif enabled.fa.flow_style():
        enabled.remove(NAME)
    else:  # ruamel would take the comments below the item away with it
        lines = text.split("\n")
        del lines[enabled.lc.item(enabled.index(NAME))[0]]
        return "\n".join(lines)
    yaml.indent(mapping=offset or indent, sequence=indent, offset=offset)
    yaml.dump(settings, written := io.StringIO())
    return written.getvalue()


def switch(text: str, *, on: bool) -> str:
    settings, enabled = load(text)
    if (NAME in enabled) == on:
        return text
    edited = _edited(text.replace("\r\n", "\n"), on).replace("\n", newline_of(text))
    wanted = [NAME, *enabled] if on else [name for name in enabled if name != NAME]
    with suppress(Unusable):
        if load(edited) == (settings, wanted):  # an anchor may share the list with other settings
            return edited
    verb = "enable" if on else "disable"
    raise Unusable(f"its layout would not survive the edit; run `hermes plugins {verb} {NAME}`")
