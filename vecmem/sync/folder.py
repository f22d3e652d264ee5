"""A remote that is a folder, which git, Dropbox or Syncthing carries.

Each push adds files under names of its own, and nothing is shared between writers, so the carrier
never meets a conflict. The cursor is the set of files that have been read.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from pathlib import Path

from vecmem.core import clock
from vecmem.core.errors import VecmemError, from_os_error, invalid
from vecmem.core.home import replacing
from vecmem.core.repositories import find_repository
from vecmem.sync import folder_files
from vecmem.sync.folder_files import Contents
from vecmem.sync.seam import Access, Audience, Change, Page, Space

PAGE = 300  # changes
FILE_BYTES = 1 << 20  # no file is longer, unless one change is
_OWN_NAME = re.compile(r"\d{8}-\d{6}-[0-9a-f]{16}.*\.jsonl")  # with room for "(conflicted copy)"
_DRAFT_NAME = re.compile(r"\.\d{8}-\d{6}-[0-9a-f]{16}\.jsonl\.[0-9a-f]{8}\.tmp")
_WRITER = re.compile(r"[^.].*-[0-9a-f]{8}")
_MARK = 12  # hexadecimal digits, by which the cursor knows a file


def checked(location: str) -> str:
    if re.match(r"[a-z][a-z0-9+.-]+://|[\w.-]+@[\w.-]+:|host=", location, re.IGNORECASE):
        raise invalid(
            "a remote is a folder on this machine or a postgresql:// URL, and this is neither",
            "for a git repository, clone it and name the clone's folder",
        )
    return location


def _mark(name: str) -> str:
    return blake2b(os.fsencode(name), digest_size=_MARK // 2).hexdigest()


class Folder:
    def __init__(self, path: Path, space: Space) -> None:
        self._path, self._space = path, space
        self._own_files: set[str] = set()
        self.access = Access(space.author)
        self.notices: list[str] = []

    def _names(self, pattern: re.Pattern[str] = _OWN_NAME) -> list[str]:
        """Oldest first, as far as names tell. A link is never followed, since erasing writes."""
        found = []
        try:
            for writer in os.scandir(self._path) if self._path.exists() else ():
                if _WRITER.fullmatch(writer.name) and writer.is_dir(follow_symlinks=False):
                    found += [
                        (file.name, writer.name)
                        for file in os.scandir(writer)
                        if pattern.fullmatch(file.name) and file.is_file(follow_symlinks=False)
                    ]
        except OSError as error:
            raise from_os_error(error) from error
        return [f"{writer}/{file}" for file, writer in sorted(found)]

    def _bytes(self, name: str) -> bytes:
        with (self._path / name).open("rb") as file:
            return file.read(folder_files.MAX_BYTES + 1)

    def _read(self, name: str) -> Contents:
        where = str(self._path / name)
        try:
            data = self._bytes(name)
        except FileNotFoundError:  # a branch was switched just now
            return Contents(None, [], [], is_whole=False)
        except OSError as error:
            return Contents(None, [], [from_os_error(error, where)], is_whole=False)
        if len(data) > folder_files.MAX_BYTES:
            problem = folder_files.damaged(where, "it is over the limit of 64 MB")
            return Contents(None, [], [problem], is_whole=False)
        return folder_files.read(data, where)

    def _wrong_audience(self, name: str) -> VecmemError:
        whose = "a team's" if self._space.audience is Audience.MINE else "one person's own"
        return VecmemError(
            "wrong_audience",
            f"{self._path} holds {whose} memories ({name}), so it is no --{self._space.audience} remote",
            "give each a folder of its own",
        )

    def refuse_other_audience(self) -> None:
        for name in self._names():
            if audience := self._read(name).audience:
                if audience != self._space.audience:
                    raise self._wrong_audience(name)
                return

    def pull(self, cursor: str | None) -> Iterator[Page]:
        """A file that vanishes leaves the cursor, and is read again if it comes back."""
        marks, before = {name: _mark(name) for name in self._names()}, set((cursor or "").split())
        seen = {mark for name, mark in marks.items() if mark in before or name in self._own_files}
        unread = [name for name, mark in marks.items() if mark not in seen]
        changes: list[Change] = []
        problems: list[VecmemError] = []
        given = 0
        for done, name in enumerate(unread, 1):
            contents = self._read(name)
            if contents.audience not in (None, self._space.audience):
                if self._space.audience is Audience.MINE:  # nothing private may be pushed here
                    raise self._wrong_audience(name)
                contents = Contents(None, [], [self._wrong_audience(name)], is_whole=False)
            changes += [change for _, change in contents.lines if change]
            problems += contents.problems
            if contents.is_whole and not contents.problems:
                seen.add(marks[name])
            if len(changes) >= PAGE:
                given += len(changes)
                left = (len(unread) - done) * given // done
                yield Page(changes, " ".join(sorted(seen)), problems, left)
                changes, problems, before = [], [], set(seen)
        if changes or problems or seen != before:
            yield Page(changes, " ".join(sorted(seen)), problems, 0)

    def _write(self, name: str, lines: Sequence[bytes]) -> None:
        mode = 0o600 if self._space.audience is Audience.MINE else 0o666
        with replacing(self._path / name, mode) as draft:
            draft.write_bytes(folder_files.to_file(self._space.audience, lines))

    def _add(self, lines: Sequence[bytes]) -> str:
        author = re.sub(r"[^a-z0-9]+", "-", self._space.author.lower()).strip("-")[:30]
        writer = f"{author or 'writer'}-{self._space.replica}"
        try:
            (self._path / writer).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise from_os_error(error) from error
        # Microseconds keep one writer's files in order, and the random part keeps two apart.
        when = clock.moment(clock.now())
        name = f"{writer}/{when:%Y%m%d-%H%M%S-%f}{os.urandom(5).hex()}.jsonl"
        self._write(name, lines)
        return name

    def push(self, changes: Sequence[Change]) -> None:
        """A team's files hold one memory each, so that a reviewer can take or leave it."""
        most = 0 if self._space.audience is Audience.TEAM else FILE_BYTES
        lines: list[bytes] = []
        size = 0
        for line in map(folder_files.to_line, changes):
            if lines and size + len(line) > most:
                self._own_files.add(self._add(lines))
                lines, size = [], 0
            lines.append(line)
            size += len(line)
        if lines:
            self._own_files.add(self._add(lines))

    def _erase_from(self, name: str, epochs: Mapping[bytes, int], uids: set[bytes]) -> bool:
        """The file is emptied, and its other changes go to a new one.

        Every machine empties it alike, which git merges. Git would take a deleted file and its
        successor for a renaming, and two of those are a conflict.
        """

        def stays(line: bytes, change: Change | None) -> bool:
            if change is None:
                return uids.isdisjoint(_uids_in(line))
            return change.epoch >= epochs.get(change.uid, 0)

        contents = self._read(name)
        kept = [line for line, change in contents.lines if stays(line, change)]
        if not contents.is_whole:  # the rest may be on its way
            return bool(contents.audience) and len(kept) == len(contents.lines)
        if len(kept) < len(contents.lines):
            if kept:
                self._add(kept)
            self._write(name, [])
        return True

    def erase(self, epochs: Mapping[bytes, int]) -> Sequence[str]:
        uids, notices = {uid.hex().encode() for uid in epochs}, []
        try:
            for name in self._names():
                if not (
                    uids.isdisjoint(_uids_in(self._bytes(name)))
                    or self._erase_from(name, epochs, uids)
                ):
                    notices.append(
                        f"{self._path / name} cannot be read whole, so nothing was erased from it"
                    )
            for name in self._names(_DRAFT_NAME):  # left by a kill
                if not uids.isdisjoint(_uids_in(self._bytes(name))):
                    (self._path / name).unlink()
        except OSError as error:
            raise from_os_error(error) from error
        if find_repository(self._path):
            reach = "commit that. It stays in git's history, and on other branches"
        else:
            reach = "backups, and old versions that a syncing service keeps, may still hold it"
        return [f"what was taken back is erased from the files in {self._path}: {reach}", *notices]

    def close(self) -> None:
        pass


def _uids_in(data: bytes) -> list[bytes]:
    return re.findall(rb'"uid": "([0-9a-f]{32})"', data)


def connect(location: str, space: Space, *, set_up: bool = False) -> Folder:
    path = Path(location)
    if path.exists() and not path.is_dir():
        raise invalid(f"{path} is a file", "name a folder")
    if set_up:
        try:
            path.mkdir(0o700 if space.audience is Audience.MINE else 0o777, exist_ok=True)
        except OSError as error:
            raise from_os_error(error, path.parent if not path.parent.exists() else path) from error
    # In a checkout it comes and goes with the branch. Elsewhere, a disk may not be mounted.
    if not (path.exists() or find_repository(path)):
        raise VecmemError(
            "unreachable", f"the folder {path} is not there", "mount its disk, or make it again"
        )
    folder = Folder(path, space)
    if set_up:
        folder.refuse_other_audience()
    return folder
