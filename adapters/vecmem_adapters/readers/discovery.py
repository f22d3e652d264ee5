"""Find the hosts' own folders: all that they hold, or only their conversations."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vecmem.formats.items import Item
from vecmem_adapters.machine import homes
from vecmem_adapters.machine.claude_folders import moved_by
from vecmem_adapters.readers import layouts
from vecmem_adapters.readers.dialects import Claude, Codex, Dialect
from vecmem_adapters.readers.paths import guarded, read_roots
from vecmem_adapters.readers.reading import Mode, Reading, Source
from vecmem_adapters.readers.transcripts import read_transcript

_ROLLOUT_FOLDERS = ("sessions", "archived_sessions")


def _places(reading: Reading) -> Iterator[Path | None]:
    yield homes.claude() / "projects"
    yield moved_by(homes.claude() / "settings.json")
    yield from (homes.codex() / name for name in _ROLLOUT_FOLDERS)
    for name in ("memories/MEMORY.md", "memories/USER.md", "state.db"):
        yield homes.hermes() / name
    yield layouts.openclaw_workspace()
    yield from sorted(layouts.openclaw_home().glob("agents/*/sessions"))
    yield homes.folder("FORGETFORGE_HOME", "~/.forgetforge") / "db.sqlite"
    for host in ("claude", "codex"):  # Mnemo keeps its logs in the project
        yield from sorted(reading.memory.cwd.glob(f"conversations/????-??-??-{host}.md"))


def read_discovered(reading: Reading) -> Iterator[Item]:
    found = [place for place in _places(reading) if place and os.path.exists(place)]
    if not found:
        yield Item("found no folder of Claude Code, Codex, Hermes, OpenClaw, Mnemo or ForgetForge")
    reading.mode = Mode.DISCOVERED
    yield from read_roots(reading, found, named=False)


def rollouts(thread: str = "") -> list[Path]:
    return [
        path
        for name in _ROLLOUT_FOLDERS
        for path in sorted((homes.codex() / name).rglob("rollout-*.jsonl*"))
        if path.name.endswith((f"{thread}.jsonl", f"{thread}.jsonl.zst"))
    ]


def read_host_file(reading: Reading, path: Path, dialect: type[Dialect]) -> Iterator[Item]:
    source = Source(path)
    return guarded(read_transcript(reading, source, dialect), source)


def read_hermes_history(
    reading: Reading, *, since: float = 0, session: str | None = None
) -> Iterator[Item]:
    from vecmem_adapters.readers.databases import read_database

    source = Source(homes.hermes() / "state.db")
    if os.path.isfile(source.path):
        yield from guarded(read_database(reading, source, since=since, session=session), source)


def _changed_since(path: Path, since: float) -> bool:
    with suppress(OSError):
        return path.is_file() and path.stat().st_mtime >= since
    return False


def read_missed(reading: Reading, since: float = 0) -> Iterator[Item]:
    """What capture would have stored, from the conversations that went on after `since`."""
    reading.mode = Mode.CAPTURED
    claude = sorted((homes.claude() / "projects").glob("*/*.jsonl"))
    for dialect, paths in ((Claude, claude), (Codex, rollouts())):
        for path in paths:
            if _changed_since(path, since):
                yield from read_host_file(reading, path, dialect)
    yield from read_hermes_history(reading, since=since)
