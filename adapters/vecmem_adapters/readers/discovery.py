"""Find the hosts' own folders: all that they hold, or only their conversations."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from vecmem.core.errors import invalid, quoted
from vecmem.formats.items import Item
from vecmem_adapters.machine import homes
from vecmem_adapters.machine.claude_folders import moved_by
from vecmem_adapters.readers import layouts, rules
from vecmem_adapters.readers.dialects import codex, gemini, hermes, opencode
from vecmem_adapters.readers.dialects.registry import HISTORIES, History
from vecmem_adapters.readers.paths import guarded, read_roots
from vecmem_adapters.readers.programs import places
from vecmem_adapters.readers.reading import Mode, Reading, Source
from vecmem_adapters.readers.transcripts import read_transcript, recognise

# The files and folders that are imported as if they had been named, given the working folder.
_PLACES: dict[str, Callable[[Path], Iterable[Path | None]]] = {
    "claude": lambda here: (
        homes.claude() / "projects",
        moved_by(homes.claude() / "settings.json"),
    ),
    "codex": lambda here: (homes.codex() / name for name in codex.FOLDERS),
    "hermes": lambda here: (
        profile / "memories" / name
        for profile in hermes.profiles()
        for name in ("MEMORY.md", "USER.md")
    ),
    "openclaw": lambda here: layouts.openclaw_workspaces(),
    "forgetforge": lambda here: [homes.folder("FORGETFORGE_HOME", "~/.forgetforge") / "db.sqlite"],
    "claude-mem": lambda here: [places.claude_mem()],
    "mem0": lambda here: [places.mem0()],
    "basic-memory": lambda here: [places.basic_memory()],
    "rules": rules.in_repository,
    "mnemo": lambda here: (
        path
        for host in ("claude", "codex")
        for path in sorted(here.glob(f"conversations/????-??-??-{host}.md"))
    ),
}
_WALKED = ("claude", "codex")  # their places hold their conversations too
# What only older releases wrote, or what outlives a session. Capture has no use for these.
_LEFTOVERS = {
    "gemini": History("gemini", gemini.GeminiPrompts, lambda thread: gemini.prompt_lists()),
    "opencode": History(
        "opencode", opencode.OpenCodeStorage, lambda thread: opencode.session_files()
    ),
}
NAMES = tuple(HISTORIES | _PLACES)


def _transcript(reading: Reading, source: Source, history: History) -> Iterator[Item]:
    if dialect := history.dialect or recognise(source):
        # Hosts leave many sessions in which nothing was said, and nobody asked for those.
        items = read_transcript(reading, source, dialect)
        yield from (item for item in items if not isinstance(item.content, str))


def _files(reading: Reading, history: History, paths: Iterable[Path]) -> Iterator[Item]:
    for source in map(Source, paths):
        yield from guarded(_transcript(reading, source, history), source)


def _databases(
    reading: Reading, history: History, since: float = 0, thread: str | None = None
) -> Iterator[Item]:
    for source in map(Source, filter(os.path.isfile, history.databases())):
        from vecmem_adapters.readers.databases import read_database

        yield from guarded(read_database(reading, source, since=since, session=thread), source)


def _changed_since(path: Path, since: float) -> bool:
    with suppress(OSError):
        return path.is_file() and path.stat().st_mtime >= since
    return False


def _conversations(reading: Reading, history: History, since: float = 0) -> Iterator[Item]:
    paths = (path for path in history.files("") if _changed_since(path, since))
    yield from _files(reading, history, paths)
    yield from _databases(reading, history, since)


def chosen(names: Collection[str]) -> list[str]:
    """Checked names. None, or `all`, stands for all of them."""
    given = [name.strip().lower() for each in names for name in each.split(",") if name.strip()]
    for name in set(given) - {"all", *NAMES}:
        raise invalid(f"--discover does not know {quoted(name)}", f"give any of {', '.join(NAMES)}")
    return [name for name in NAMES if name in given or "all" in given or not given]


def read_discovered(reading: Reading, names: Collection[str] = NAMES) -> Iterator[Item]:
    reading.mode = Mode.DISCOVERED
    here = reading.memory.cwd
    paths = (place for name in names if name in _PLACES for place in _PLACES[name](here))
    found = [place for place in paths if place and os.path.exists(place)]
    histories = [
        table[name]
        for name in names
        for table in (HISTORIES, _LEFTOVERS)
        if name in table and name not in _WALKED
        if any(map(os.path.isfile, (*table[name].files(""), *table[name].databases())))
    ]
    if not (found or histories):
        yield Item(f"found no folder of {', '.join(names)}")
    if "openclaw" in names:
        for path in layouts.unreadable_openclaw_settings():
            yield Item("it is not JSON5, so a workspace that it names was not read", str(path))
    yield from read_roots(reading, found, named=False)
    for history in histories:
        yield from _conversations(reading, history)


def read_thread(reading: Reading, host: str, thread: str, transcript: str) -> Iterator[Item]:
    """What a host's own record has of one conversation, whose file a hook may have named."""
    history = HISTORIES[host]
    paths = [Path(transcript)] if os.path.isfile(transcript) else history.files(thread)
    yield from _files(reading, history, paths)
    yield from _databases(reading, history, thread=thread)


def read_missed(reading: Reading, since: float = 0) -> Iterator[Item]:
    """What capture would have stored, from the conversations that went on after `since`."""
    reading.mode = Mode.CAPTURED
    for history in HISTORIES.values():
        yield from _conversations(reading, history, since)
