"""Where other memory tools keep their stores."""

from __future__ import annotations

from pathlib import Path

from vecmem_adapters.machine import homes


def claude_mem() -> Path:
    """The variable beats the setting of the same name."""
    name, usual = "CLAUDE_MEM_DATA_DIR", Path("~/.claude-mem").expanduser()
    configured = homes.configured_folder(usual / "settings.json", name)
    return homes.folder(name, configured or usual) / "claude-mem.db"


def mem0() -> Path:
    return homes.folder("MEM0_DIR", "~/.mem0") / "history.db"


def basic_memory() -> Path:
    return homes.folder("BASIC_MEMORY_HOME", "~/basic-memory")
