"""The files that Copilot CLI reads by itself."""

from __future__ import annotations

from vecmem_adapters.hosts.instructions import present, upwards
from vecmem_adapters.machine import homes

_NAMES = (
    "AGENTS.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
)


def loaded(folder: str, root: str | None) -> list[str]:
    users = present([str(homes.copilot())], ["copilot-instructions.md"])
    return users + present(upwards(folder, root or folder), _NAMES)
