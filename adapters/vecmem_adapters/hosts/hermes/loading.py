"""The files that Hermes reads by itself."""

from __future__ import annotations

import os

from vecmem_adapters.hosts.instructions import first_with_text, present, upwards
from vecmem_adapters.machine import homes

_MOST_BYTES = 20_000  # for each file, with the smallest models


def loaded(folder: str, root: str | None) -> list[str]:
    nearest = first_with_text(upwards(folder, root or folder), (".hermes.md", "HERMES.md"))
    others = ("AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", ".cursorrules")
    found = nearest or first_with_text([folder], others)
    found += present([str(homes.hermes())], ("SOUL.md", "memories/MEMORY.md", "memories/USER.md"))
    return [path for path in found if os.path.getsize(path) <= _MOST_BYTES]
