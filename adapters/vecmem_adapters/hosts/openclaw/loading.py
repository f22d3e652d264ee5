"""The files that OpenClaw reads by itself."""

from __future__ import annotations

import os

from vecmem_adapters.hosts.instructions import present

# Together they stay within its limit for all of them.
_MOST_BYTES = {"AGENTS.md": 20_000, "SOUL.md": 10_000, "USER.md": 4_000, "MEMORY.md": 20_000}


def loaded(folder: str, root: str | None) -> list[str]:
    """`folder` is the agent's workspace."""
    found = present([folder], _MOST_BYTES)
    return [path for path in found if os.path.getsize(path) <= _MOST_BYTES[os.path.basename(path)]]
