"""Check a memory folder. Nothing in it is ever changed."""

from __future__ import annotations

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from vecmem.core.config import Config
from vecmem.core.errors import VecmemError, from_os_error, invalid
from vecmem_adapters.claude_memory.findings import Finding, Flaw, Linted
from vecmem_adapters.claude_memory.index import LOADED, entries, line_count
from vecmem_adapters.claude_memory.links import Targets, broken_links
from vecmem_adapters.claude_memory.notes import Note, markdown_files, read_note
from vecmem_adapters.claude_memory.staleness import stale
from vecmem_adapters.machine.claude_folders import memory_folder, project_roots

if TYPE_CHECKING:
    from vecmem import Vecmem


def _oversized(index: Note, config: Config) -> Iterator[Finding]:
    text, lines = index.text, line_count(index.text)
    excesses = []  # the first line past each limit, and what to say of it
    if lines > (limit := config.guard_max_lines):
        excesses.append((limit + 1, f"{lines:,} lines (the limit is {limit:,})"))
    if len(text) > (limit := config.guard_max_characters):
        past = text.count("\n", 0, limit) + 1
        excesses.append((past, f"{len(text):,} characters (the limit is {limit:,})"))
    if excesses:
        message = f"the index has {' and '.join(words for _, words in excesses)}"
        step = f"merge or drop entries, and move detail into topic files: {LOADED}"
        yield Finding(index.file, min(excesses)[0], Flaw.OVERSIZED_INDEX, message, step)
    for number, entry in entries(text):
        if len(entry) > (limit := config.guard_max_entry):
            message = f"the entry has {len(entry):,} characters (the limit is {limit:,})"
            step = "shorten it, and move the detail into a topic file"
            yield Finding(index.file, number, Flaw.LONG_ENTRY, message, step)


def _is_ignored(finding: Finding, config: Config) -> bool:
    """An entry of `lint_ignore` is a kind, a pattern of files, or both as `kind:pattern`."""
    for entry in config.lint_ignore:
        kind, _, pattern = entry.partition(":")
        if kind not in tuple(Flaw):
            kind, pattern = finding.kind, entry
        elif not pattern:
            pattern = "*"
        pattern = pattern.strip().rstrip("/")
        names = finding.file, finding.file.rpartition("/")[2]
        in_files = any(fnmatchcase(name, p) for name in names for p in (pattern, f"{pattern}/*"))
        if kind == finding.kind and in_files:
            return True
    return False


def check_folder(folder: Path, cwd: Path, config: Config, memory: Vecmem | None = None) -> Linted:
    """The quick checks, and with `memory` those that need its model."""
    findings: list[Finding] = []
    notices = []

    def unreadable(path: Path, why: str, step: str = "check the path and its permissions") -> None:
        file = path.relative_to(folder).as_posix()
        findings.append(Finding(file, 1, Flaw.UNREADABLE, f"it cannot be read: {why}", step))

    paths = list(markdown_files(folder, lambda e: unreadable(Path(e.filename), str(e.strerror))))
    notes = []
    for path in paths:
        try:
            notes.append(read_note(path, folder))
        except OSError as error:
            unreadable(path, str(error.strerror))
        except VecmemError as error:
            unreadable(path, error.message, error.hint)
    # A project's own notes often link to its source files, from the top of the checkout.
    own = os.path.realpath(folder) == os.path.realpath(memory_folder(cwd))
    targets = Targets(paths, notes, project_roots(cwd)[:1] if own else ())
    for note in notes:
        if note.is_index:
            findings += _oversized(note, config)
        findings += (*broken_links(note, targets), *stale(note, config))
    if memory is not None:
        from vecmem_adapters.claude_memory.overlaps import overlaps

        try:
            findings += overlaps(notes, memory)
        except VecmemError as error:
            if error.code != "no_model":
                raise
            notices.append(
                "the checks for repeats and contradictions were skipped: there is no model "
                "(`vecmem init` fetches it)"
            )
    kept = sorted(finding for finding in findings if not _is_ignored(finding, config))
    return Linted(folder, len(paths), kept, notices)


def lint(memory: Vecmem, folder: str | None = None) -> Linted:
    """Every check, on a folder or on the current project's memory."""
    if folder is None:
        path = memory_folder(memory.cwd)
        if not path.is_dir():
            return Linted(path, 0, [], ["Claude Code has no memory for this project yet"])
    else:
        path = memory.cwd / os.path.expanduser(folder)
        if path.is_file():
            raise invalid(f"{path} is a file", "give the folder that holds it")
        try:
            os.scandir(path).close()
        except OSError as error:
            raise from_os_error(error) from error
    return check_folder(path, memory.cwd, memory.config, memory)
