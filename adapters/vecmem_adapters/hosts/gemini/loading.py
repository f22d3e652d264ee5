"""The files that Gemini CLI reads by itself."""

from __future__ import annotations

from vecmem_adapters.hosts.instructions import present, upwards
from vecmem_adapters.machine import homes


def loaded(folder: str, root: str | None) -> list[str]:
    return present([str(homes.gemini()), *upwards(folder, root or folder)], ["GEMINI.md"])
