"""The files that pi reads by itself."""

from __future__ import annotations

from vecmem_adapters.hosts.instructions import present, upwards
from vecmem_adapters.machine import homes

_NAMES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")


def loaded(folder: str, root: str | None) -> list[str]:
    folders = [str(homes.pi()), *upwards(folder)]
    return [path for each in folders for path in present([each], _NAMES)[:1]]
