"""The hosts whose histories can be read: where each is kept, and which reader takes it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from glob import escape
from pathlib import Path
from typing import Protocol

from vecmem_adapters.machine import homes
from vecmem_adapters.readers.dialects import (
    claude,
    cline,
    codex,
    copilot,
    cursor,
    gemini,
    hermes,
    openclaw,
    opencode,
    pi,
    qwen,
)
from vecmem_adapters.readers.dialects.base import Dialect, Listed
from vecmem_adapters.readers.reading import Source
from vecmem_adapters.readers.sqlite import Database

# A line is taken for the first that would have written it, so the loosest signs come last.
DIALECTS: tuple[type[Dialect], ...] = (
    gemini.Gemini,
    gemini.GeminiPrompts,
    qwen.Qwen,
    copilot.Copilot,
    cline.Cline,
    cline.ClineTask,
    opencode.OpenCodeExport,
    opencode.OpenCodeStorage,
    opencode.OpenCodePiece,
    cursor.Cursor,
    codex.Codex,
    pi.Pi,
    openclaw.OpenClaw,
    claude.Claude,
)


class Tables(Protocol):
    """A module that reads one host's database."""

    def holds(self, db: Database) -> bool: ...

    def listed(self, db: Database, source: Source) -> Iterator[Listed]: ...


TABLES: tuple[Tables, ...] = (hermes, openclaw, opencode, cursor)


@dataclass(frozen=True)
class History:
    """`files` gives the transcripts of one thread, or of all if it is given none."""

    source: str
    dialect: type[Dialect] | None = None  # that of its files, where it has only one
    files: Callable[[str], Iterable[Path]] = lambda thread: ()
    databases: Callable[[], Iterable[Path]] = tuple
    typed: Callable[[str], str] = str  # takes off what this host alone puts around a prompt


def _claude_files(thread: str) -> list[Path]:
    return sorted((homes.claude() / "projects").glob(f"*/{escape(thread) or '*'}.jsonl"))


# By the names that `init --agents` and `hook` take.
HISTORIES = {
    "claude": History("claude-code", claude.Claude, _claude_files),
    "codex": History("codex", codex.Codex, codex.rollouts),
    "hermes": History("hermes", databases=hermes.databases),
    "opencode": History("opencode", databases=opencode.databases, typed=opencode.unquoted),
    "openclaw": History("openclaw", openclaw.OpenClaw, openclaw.session_files, openclaw.databases),
    "gemini": History("gemini", gemini.Gemini, gemini.session_files, typed=gemini.prompt),
    "copilot": History("copilot", copilot.Copilot, copilot.session_files),
    "pi": History("pi", pi.Pi, pi.session_files),
    "cursor": History("cursor", cursor.Cursor, cursor.session_files, cursor.databases),
    "qwen": History("qwen", qwen.Qwen, qwen.session_files, typed=gemini.prompt),
    "cline": History("cline", None, cline.session_files),
}
