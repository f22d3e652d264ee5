"""The hosts that vecmem knows. Every hook imports this, so a host's own modules come late.

A host is a line here and the folder of its name, which has up to three parts: `installing.py`
with its SETUP, `hooking.py` with its DIALECT, and `loading.py` with `loaded`, the files that it
reads into every conversation by itself.
"""

from __future__ import annotations

from importlib import import_module

from vecmem_adapters.machine import homes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path
    from typing import Any, Literal


class Known:
    """A host's title, its own folder, and whether `make test-hosts` runs the real one."""

    def __init__(self, title: str, folder: Callable[[], Path], *, tested: bool = False) -> None:
        self.title, self.folder, self.tested = title, folder, tested


HOSTS = {
    "claude": Known("Claude Code", homes.claude, tested=True),
    "codex": Known("Codex", homes.codex, tested=True),
    "hermes": Known("Hermes", homes.hermes, tested=True),
    "opencode": Known("OpenCode", homes.opencode, tested=True),
    "gemini": Known("Gemini CLI", homes.gemini, tested=True),
    "copilot": Known("Copilot CLI", homes.copilot, tested=True),
    "pi": Known("pi", homes.pi, tested=True),
    "openclaw": Known("OpenClaw", homes.openclaw, tested=True),
    "cursor": Known("Cursor", homes.cursor),
    "qwen": Known("Qwen Code", homes.qwen),
    "cline": Known("Cline", homes.cline),
    "grok": Known("Grok Build", lambda: homes.folder("GROK_HOME", "~/.grok")),
}


def part(host: str, name: Literal["installing", "hooking", "loading"]) -> Any:
    """That module of the host's folder, or None if there is no such host or part."""
    path = f"vecmem_adapters.hosts.{host}.{name}"
    try:
        return import_module(path) if host in HOSTS else None
    except ModuleNotFoundError as error:
        if error.name != path:
            raise
        return None
