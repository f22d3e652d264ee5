"""Walk the paths given to `import`, and hand each file to the reader of its format."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from vecmem.core.errors import VecmemError, from_os_error
from vecmem.core.records import CURRENT, GONE, Record, Watch
from vecmem.formats.items import Item, Marker, NoNotes, NoteFile, Unwatch, source_of
from vecmem_adapters.readers import folders, layouts
from vecmem_adapters.readers.files import read_file
from vecmem_adapters.readers.ignoring import Ignored
from vecmem_adapters.readers.reading import Mode, Reading, Source


def _accounted_for(reading: Reading, source: Source, items: Iterator[Item]) -> Iterator[Item]:
    """Says so if a file gave nothing, or if its records do not go to the project that was chosen."""
    before, has_answer, elsewhere = reading.passed_over(), False, 0
    for item in items:
        content = item.content
        has_answer |= isinstance(content, Record | NoteFile | Marker | VecmemError)
        has_answer |= isinstance(content, str) and content.startswith(("skipped", "left out"))
        if isinstance(content, Record) and reading.project is not CURRENT:
            elsewhere += content.project not in (CURRENT, reading.project)
        yield item
    if not has_answer and reading.passed_over() == before:
        yield source.skipped("it holds nothing to import")
    if elsewhere:
        chosen = "--global" if reading.project is None else f"--project {reading.project}"
        yield Item(
            f"{chosen} does not apply to records that name a project of their own ({elsewhere:,}"
            " here); `vecmem move` can move them",
            source.name,
        )


def _file(reading: Reading, source: Source, named: bool) -> Iterator[Item]:
    return _accounted_for(reading, source, read_file(reading, source, named=named))


def guarded(items: Iterator[Item], source: Source, *, named: bool = False) -> Iterator[Item]:
    """One file's failure costs only that file. A strange one is a failure only if asked for."""
    try:
        yield from items
    except OSError as error:
        yield Item(from_os_error(error, source.name), source.name)
    except VecmemError as problem:
        passed_over = problem.code == "unsupported" and not named
        yield source.skipped(problem.message) if passed_over else Item(problem, source.name)


def _watched_file(reading: Reading, watch: Watch, items: Iterator[Item]) -> Iterator[Item]:
    """A file's items, and then how it stood before it was read, so that no later edit is missed."""
    path, stat = Path(watch.path), os.stat(watch.path)
    may_hold_notes = folders.has_a_notes_suffix(watch.path) or reading.notes_only
    has_notes, failure = False, None
    try:
        for item in items:
            has_notes |= isinstance(item.content, NoteFile | VecmemError)
            may_hold_notes |= isinstance(item.content, NoteFile)
            yield item
    except (VecmemError, OSError) as problem:
        failure = problem
    if may_hold_notes and not (has_notes or failure):
        yield Item(NoNotes(source_of(watch.path)))
    if may_hold_notes and not reading.once:
        watch = folders.stamped(watch, stat)
        if failure is None:
            watch = watch._replace(encoding=reading.encodings.pop(path, None))
        elif not isinstance(failure, VecmemError | PermissionError):
            watch = watch._replace(stamp="")  # unlike those, it may pass with no change to the file
        yield Item(watch)
    if failure:
        raise failure


def read_again(reading: Reading, watch: Watch) -> Iterator[Item]:
    source = Source(Path(watch.path))
    items = read_file(reading, source, named=True, encoding_before=watch.encoding)
    return guarded(_watched_file(reading, watch, items), source)


def deleted_items(watch: Watch) -> Iterator[Item]:
    """No folder would tell of the return of a file that was imported by name."""
    if not watch.is_folder:
        yield Item(NoNotes(source_of(watch.path)))
    yield Item(watch._replace(stamp=GONE) if watch.path == watch.root else Unwatch(watch))


def _folder(reading: Reading, folder: Watch, ignored: Ignored) -> Iterator[Item]:
    path, stat = Path(folder.path), os.stat(folder.path)
    entries, host = sorted(path.iterdir()), layouts.parts_of(path)
    if not entries:
        yield Source(path).skipped("it is empty")
    for entry in entries:
        if reason := folders.reason_to_pass(reading.memory.home, entry, host, ignored):
            yield Source(entry).skipped(reason)
        else:
            yield from guarded(_path(reading, entry, folder, ignored), Source(entry))
    if not (reading.once or any(map(layouts.holds_only_conversations, (path, *path.parents)))):
        yield Item(folders.stamped(folder, stat))


def _path(
    reading: Reading, path: Path, within: Watch, ignored: Ignored, named: bool = False
) -> Iterator[Item]:
    if not (path.is_dir() or path.is_file()):  # a pipe, or else the reason why it cannot be read
        yield from _file(reading, Source(path, path.read_bytes()), named)
    elif (real := path.resolve()) not in reading.visited:  # links may repeat a file, or loop
        reading.visited.add(real)
        watch = within._replace(path=str(path), is_folder=path.is_dir())
        if watch.is_folder:
            yield from _folder(reading, watch, ignored)
        else:
            yield from _watched_file(reading, watch, _file(reading, Source(path), named))


def _read_root(reading: Reading, path: Path, named: bool) -> Iterator[Item]:
    # A link keeps its own path, which may be all that shows whose memory folder it is.
    path = path.resolve() if ".." in path.parts and os.path.exists(path) else path
    root = Watch(
        str(path),
        reading.unplaced,
        root=str(path),
        chosen=reading.project is not CURRENT,
        discovered=reading.mode is Mode.DISCOVERED,
        encoding=reading.encoding,
    )
    reading.roots.add(root.path)
    return guarded(
        _path(reading, path, root, folders.ignored_in(root), named), Source(path), named=named
    )


def read_roots(reading: Reading, paths: Iterable[Path | None], *, named: bool) -> Iterator[Item]:
    """Files and folders, and then what they have lost since they were last read. None is stdin."""
    watches = reading.memory.watched()
    for path in paths:
        if path:
            yield from _read_root(reading, path, named)
        else:
            source = Source(Path("stdin"), sys.stdin.buffer.read())
            yield from guarded(_file(reading, source, named=True), source, named=True)
    # Last, since a file that is gone may have been moved to any of the others.
    for watch in watches:
        path = Path(watch.path)
        root = next((p for p in map(str, (path, *path.parents)) if p in reading.roots), None)
        if root and folders.was_deleted(watch._replace(root=root)):
            yield from deleted_items(watch)
        if root and reading.once:
            yield Item(Unwatch(watch))


def read_paths(reading: Reading, paths: Iterable[str]) -> Iterator[Item]:
    """`-` is standard input."""
    here = reading.memory.cwd
    given = [None if path == "-" else here / os.path.expanduser(path) for path in paths]
    return read_roots(reading, given, named=True)
