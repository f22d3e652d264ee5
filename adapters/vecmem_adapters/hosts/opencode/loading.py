"""The files that OpenCode reads by itself."""

from __future__ import annotations

import os

from vecmem_adapters.hosts.instructions import present, upwards
from vecmem_adapters.machine import homes


def loaded(folder: str, root: str | None) -> list[str]:
    folders = upwards(folder, root)
    users, projects = (
        present([str(homes.opencode())], ["AGENTS.md"]),
        present(folders, ["AGENTS.md"]),
    )
    switches = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")
    if not any(map(os.environ.get, switches)):
        users = users or present([os.path.expanduser("~/.claude")], ["CLAUDE.md"])
        projects = projects or present(folders, ["CLAUDE.md"])
    return users + projects
