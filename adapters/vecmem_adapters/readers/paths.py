"""Walk the paths given to `import`, and hand each file to the reader of its format."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from vecmem.core.errors import VecmemError, from_os_error
from vecmem.core.records import CURRENT, GONE, Watch
from vecmem.formats import jsonl
from vecmem.formats.items import Item, NoNotes, NoteFile, Unwatch, source_of, tidy_keys
from vecmem.text import decoding
from vecmem_adapters.readers import folders, layouts, transcripts
from vecmem_adapters.readers.reading import Mode, Reading, Source

_JSON = (".jsonl", ".ndjson", ".json", ".zst")
_TABLES = (".csv", ".tsv", ".tab")
_DATABASES = (".db", ".sqlite", ".sqlite3", ".vscdb")
_RECORD_KEYS = {"text", "tombstone"}
_START_CHARACTERS = 4096


def _unsupported(reason: str) -> VecmemError:
    return VecmemError("unsupported", reason, "give JSON Lines, CSV, Markdown or text")


def _holds_records(source: Source) -> bool:
    return any(
        isinstance(record, dict) and not _RECORD_KEYS.isdisjoint(tidy_keys(record))
        for value in transcripts.opening(source)
        for record in jsonl.unwrapped(value)
    )


def _json(reading: Reading, source: Source, named: bool) -> Iterator[Item]:
    if dialect := transcripts.recognise(source):
        yield from transcripts.read_transcript(reading, source, dialect)
    elif source.path.suffix.lower() == ".zst":
        raise _unsupported("it is compressed, and is not a transcript")
    elif named or _holds_records(source):
        with source.open() as file:
            yield from jsonl.read_jsonl(file, source.name, source.encoding)
    else:
        raise _unsupported("it holds neither records nor a conversation")


def _encoding(reading: Reading, head: bytes, before: str | None) -> str:
    """Nobody sees a guess that is made unasked, and a half-written file would mislead it."""
    found = reading.encoding or decoding.detect_encoding(head)
    return before if before and not found.startswith("utf-") else found


def _by_format(
    reading: Reading, source: Source, named: bool, encoding_before: str | None = None
) -> Iterator[Item]:
    """Readers are imported on need: an unchanged transcript should cost next to nothing."""
    suffix = source.path.suffix.lower()
    if not (named or suffix in (*_JSON, *_TABLES, *layouts.MARKDOWN, *layouts.TEXT, *_DATABASES)):
        raise _unsupported("it is not a kind of file that holds notes or conversations")
    # Closing it would drop our locks.
    if source.path.resolve() == (reading.memory.home / "db.sqlite").resolve():
        raise _unsupported("it is this store's own database")
    with source.open() as file:
        head = file.read(decoding.SAMPLE_BYTES)
    if head.startswith(b"SQLite format 3\0") and not reading.notes_only:
        from vecmem_adapters.readers.databases import read_database

        yield from read_database(reading, source)
        return
    source = source._replace(encoding=_encoding(reading, head, encoding_before))
    reading.encodings[source.path] = source.encoding
    with decoding.open_text(source.open(), source.encoding) as text:
        start = text.read(_START_CHARACTERS).lstrip("\ufeff \t\r\n")
    if suffix not in _JSON and decoding.is_binary(start):
        raise _unsupported("it is not a text file")
    if not reading.encoding:
        yield from jsonl.guessed_encoding(source.encoding, source.name)
    if not start and len(head) < _START_CHARACTERS:
        yield source.skipped("it is empty")
    elif suffix in _TABLES:
        from vecmem_adapters.readers.tables import read_table

        yield from read_table(source)
    elif suffix in _JSON or source.content is not None or _is_json(source, start):
        if not reading.notes_only:
            yield from _json(reading, source, named)
    else:
        from vecmem_adapters.readers.documents import read_document

        yield from read_document(reading, source)


def _is_json(source: Source, start: str) -> bool:
    if source.path.suffix.lower() in layouts.MARKDOWN or not start.startswith(("{", "[")):
        return False
    return bool(_holds_records(source) or transcripts.recognise(source))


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
    items = _by_format(reading, source, named=True, encoding_before=watch.encoding)
    return guarded(_watched_file(reading, watch, items), source)


def deleted_items(watch: Watch) -> Iterator[Item]:
    """No folder would tell of the return of a file that was imported by name."""
    if not watch.is_folder:
        yield Item(NoNotes(source_of(watch.path)))
    yield Item(watch._replace(stamp=GONE) if watch.path == watch.root else Unwatch(watch))


def _folder(reading: Reading, folder: Watch) -> Iterator[Item]:
    path, stat = Path(folder.path), os.stat(folder.path)
    entries, host = sorted(path.iterdir()), layouts.parts_of(path)
    if not entries:
        yield Source(path).skipped("it is empty")
    for entry in entries:
        if reason := folders.reason_to_pass(reading.memory.home, entry, host):
            yield Source(entry).skipped(reason)
        else:
            yield from guarded(_path(reading, entry, folder), Source(entry))
    if not (reading.once or any(map(layouts.holds_only_conversations, (path, *path.parents)))):
        yield Item(folders.stamped(folder, stat))


def _path(reading: Reading, path: Path, within: Watch, named: bool = False) -> Iterator[Item]:
    if not (path.is_dir() or path.is_file()):  # a pipe, or else the reason why it cannot be read
        yield from _by_format(reading, Source(path, path.read_bytes()), named)
    elif (real := path.resolve()) not in reading.visited:  # links may repeat a file, or loop
        reading.visited.add(real)
        watch = within._replace(path=str(path), is_folder=path.is_dir())
        if watch.is_folder:
            yield from _folder(reading, watch)
        else:
            yield from _watched_file(reading, watch, _by_format(reading, Source(path), named))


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
    return guarded(_path(reading, path, root, named), Source(path), named=named)


def read_roots(reading: Reading, paths: Iterable[Path | None], *, named: bool) -> Iterator[Item]:
    """Files and folders, and then what they have lost since they were last read. None is stdin."""
    watches = reading.memory.watched()
    for path in paths:
        if path:
            yield from _read_root(reading, path, named)
        else:
            source = Source(Path("stdin"), sys.stdin.buffer.read())
            yield from guarded(_by_format(reading, source, named=True), source, named=True)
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
