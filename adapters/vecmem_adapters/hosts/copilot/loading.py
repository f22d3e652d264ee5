"""The files that Copilot CLI reads by itself."""

from __future__ import annotations

from vecmem_adapters.hosts.instructions import imports, is_under, present, standing_rules, upwards
from vecmem_adapters.machine import homes

_NAMES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")


def loaded(folder: str, root: str | None) -> list[str]:
    top, folders = root or folder, upwards(folder, root or folder)
    claudes = present(folders, ["CLAUDE.md"])
    imported = (new for path in claudes for new in imports(path, with_anchors=False))
    return [
        *present([str(homes.copilot())], ["copilot-instructions.md"]),
        *present(folders, _NAMES),
        *(path for path in imported if is_under(path, top)),
        *standing_rules(f"{top}/.claude"),
    ]
