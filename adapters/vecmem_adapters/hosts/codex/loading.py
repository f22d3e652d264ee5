"""The files that Codex reads by itself."""

from __future__ import annotations

import os
from typing import Any

from vecmem_adapters.hosts.instructions import first_with_text, present, read, upwards
from vecmem_adapters.machine import homes

_NAMES = ("AGENTS.override.md", "AGENTS.md")
_MOST_BYTES = 32 * 1024  # for all of a project's files together


def _settings() -> dict[str, Any]:
    path = homes.codex() / "config.toml"
    if "project_doc_" not in read(str(path)):
        return {}
    import tomllib

    return homes.peek(path, tomllib.loads) or {}


def loaded(folder: str, root: str | None) -> list[str]:
    settings = _settings()
    names = (*_NAMES, *settings.get("project_doc_fallback_filenames", ()))
    room = settings.get("project_doc_max_bytes", _MOST_BYTES)
    found = first_with_text([str(homes.codex())], _NAMES)
    for each in reversed(upwards(folder, root or folder)):
        for path in present([each], names)[:1]:
            room -= os.path.getsize(path)
            if room >= 0:
                found.append(path)
    return found
