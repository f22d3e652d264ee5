"""What every reader is given: a source, and what the store already knows."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from vecmem.core.errors import VecmemError
from vecmem.core.records import CURRENT, ProjectChoice
from vecmem.formats.items import Item
from vecmem.text import decoding

if TYPE_CHECKING:
    from vecmem import Memory, Vecmem


def unsupported(reason: str, hint: str = "give JSON, CSV, xlsx, Markdown or text") -> VecmemError:
    """For a file that is passed over in a folder, and is a failure only if it was asked for."""
    return VecmemError("unsupported", reason, hint)


class Source(NamedTuple):
    """A file, or the `content` of a pipe, which cannot be read twice."""

    path: Path
    content: bytes | None = None
    encoding: str = "utf-8"  # as every host writes
    packed: tuple[Callable[[], BinaryIO], int] | None = None  # in a zip: how it opens, and its size

    @property
    def name(self) -> str:
        """A path that is not valid Unicode could be neither stored nor printed."""
        return str(self.path).encode(errors="backslashreplace").decode()

    def open(self) -> BinaryIO:
        if self.packed:
            return self.packed[0]()
        return self.path.open("rb") if self.content is None else io.BytesIO(self.content)

    def size(self) -> int:
        if self.packed:
            return self.packed[1]
        return self.path.stat().st_size if self.content is None else len(self.content)

    def text(self) -> str:
        with self.open() as file:
            raw = file.read(decoding.MAX_FILE_BYTES + 1)
        if len(raw) > decoding.MAX_FILE_BYTES:
            raise VecmemError("too_large", "the file is over the limit of 256 MB", "split it up")
        text = decoding.decode(raw, self.encoding)
        # Exports leave NULs and an end-of-file mark, and joined files a mark at the start of each.
        return text.replace("\0", "").replace("\n\ufeff", "\n").rstrip("\x1a")

    def skipped(self, reason: str) -> Item:
        return Item(f"skipped: {reason}", self.name)


class Mode(Enum):
    """How a source was come by, which decides what becomes of one from outside any project."""

    NAMED = auto()
    DISCOVERED = auto()
    CAPTURED = auto()


@dataclass
class Reading:
    """One run over some sources. `project` is the user's choice, which beats any inferred one."""

    memory: Vecmem
    project: ProjectChoice = CURRENT
    mode: Mode = Mode.NAMED
    encoding: str | None = None
    dry_run: bool = False
    once: bool = False  # whether the paths are not to be watched from now on
    notes_only: bool = False  # whether conversations are passed over
    fallback: str | None = None  # for a captured conversation whose own record names no project
    unchanged: int = 0  # conversations with nothing new
    outside: int = 0  # conversations left out for being in no project
    turned_off: int = 0  # conversations left out because their project has capture off
    visited: set[Path] = field(default_factory=set)
    roots: set[str] = field(default_factory=set)  # the paths that were asked for
    encodings: dict[Path, str] = field(default_factory=dict)  # what each file was read as
    guessed: set[str] = field(default_factory=set)  # the projects of folders that are gone
    extent: tuple[int, int] | None = None  # the bytes read of a large export, and its size
    _projects: dict[str, str | None] = field(default_factory=dict)

    @contextmanager
    def measuring(self, size: int) -> Iterator[Callable[[int], None]]:
        """Keeps `extent` while so many bytes are read. Within another, they are a part of its."""
        outer = self.extent
        start, total = self.extent = outer or (0, size)

        def on_progress(done: int) -> None:
            self.extent = start + done, total

        try:
            yield on_progress
        finally:
            self.extent = (start + size, total) if outer else None

    def inferred(self, project: ProjectChoice) -> ProjectChoice:
        return project if self.project is CURRENT else self.project

    @property
    def unplaced(self) -> ProjectChoice:
        """For a source that shows no project. What was discovered is not about where we stand."""
        return self.inferred(CURRENT if self.mode is Mode.NAMED else None)

    def apart(self, name: str) -> ProjectChoice:
        """For another tool's store, which would be injected into every project if it were global."""
        return self.inferred(CURRENT if self.mode is Mode.NAMED else name)

    def project_at(self, folder: str | None, remote: str = "", branch: str = "") -> ProjectChoice:
        """The project of work that was done in a folder, which may be gone by now."""
        if self.project is not CURRENT:
            return self.project
        if folder and Path(folder).is_absolute() and _is_folder(folder):
            if folder not in self._projects:
                self._projects[folder] = self.memory.project_of(folder, create=not self.dry_run)
            return self._projects[folder] or self.fallback
        guess, create = self.mode is Mode.DISCOVERED, not self.dry_run
        found = folder and self.memory.project_of_gone(
            folder, remote=remote, branch=branch, guess=guess, create=create
        )
        self.guessed.update([found] if found else [])
        return found or (CURRENT if self.mode is Mode.NAMED else self.fallback)

    @cached_property
    def _uncaptured(self) -> set[str]:
        return {project.name for project in self.memory.projects() if not project.capture}

    def captures(self, folder: str) -> bool:
        """Whether a folder is in a project, and one that has not turned capture off."""
        project = self.memory.project_of(folder, create=False)
        return project is not None and project not in self._uncaptured

    def _is_turned_off(self, project: ProjectChoice, folder: str | None) -> bool:
        """A file that the user names is read regardless. `--project` does not hide where it was said."""
        if self.mode is Mode.NAMED or not self._uncaptured:
            return False
        own = (
            self.memory.project_of(folder, create=False)
            if folder and os.path.isabs(folder)
            else None
        )
        return not self._uncaptured.isdisjoint((project, own))

    def leaves_out(self, project: ProjectChoice, folder: str | None) -> bool:
        """Whether to pass over a conversation that was held in a folder, and would go to a project."""
        if self._is_turned_off(project, folder):
            self.turned_off += 1
            return True
        left_out = self.mode is Mode.CAPTURED and project is None
        self.outside += left_out
        return left_out

    def passed_over(self) -> int:
        """How many conversations have been counted, and not read."""
        return self.unchanged + self.outside + self.turned_off

    def bookmark_key(self, source: str) -> str:
        """Reading a source into one chosen project says nothing of another."""
        return f"read:{source}" if self.project is CURRENT else f"read:{source}:{self.project!r}"

    def stored(self, project: ProjectChoice, **filters: Any) -> list[Memory]:
        """Memories in any state, since a forgotten one must be recognised too."""
        try:
            return [
                memory
                for forgotten in (False, True)
                for memory in self.memory.list(
                    project=project, sort="oldest", forgotten=forgotten, history=True, **filters
                )
            ]
        except VecmemError as error:
            if error.code in ("not_found", "invalid_input"):  # no such project or thread, so far
                return []
            raise


def _is_folder(folder: str) -> bool:
    try:
        return Path(folder).is_dir()
    except OSError:
        return False
