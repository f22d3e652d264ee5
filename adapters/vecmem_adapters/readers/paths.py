"""Walk the paths given to `import`, and hand each file to the reader of its format."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from vecmem.core.errors import VecmemError, from_os_error
from vecmem.formats import jsonl
from vecmem.formats.items import Item, tidy_keys
from vecmem.text import decoding
from vecmem_adapters.readers import layouts, transcripts
from vecmem_adapters.readers.reading import Reading, Source

_JSON = (".jsonl", ".ndjson", ".json", ".zst")
_TABLES = (".csv", ".tsv", ".tab")
_TEXT = (".txt", ".text", ".rst", ".org", ".adoc")
_DATABASES = (".db", ".sqlite", ".sqlite3")
_HOST_FOLDERS = (".claude", ".codex", ".hermes", ".forgetforge")
_NOT_NOTES = {
    "node_modules": "it holds installed packages",
    "__pycache__": "it holds compiled code",
    "site-packages": "it holds installed packages",
    "subagents": "what subagents say is between agents",
    "tool-results": "it holds tool output",
}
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


def _by_format(reading: Reading, source: Source, named: bool) -> Iterator[Item]:
    """Readers are imported on need: an unchanged transcript should cost next to nothing."""
    suffix = source.path.suffix.lower()
    if not (named or suffix in (*_JSON, *_TABLES, *layouts.MARKDOWN, *_TEXT, *_DATABASES)):
        raise _unsupported("it is not a kind of file that holds notes or conversations")
    with source.open() as file:
        head = file.read(decoding.SAMPLE_BYTES)
    if head.startswith(b"SQLite format 3\0"):
        from vecmem_adapters.readers.databases import read_database

        yield from read_database(reading, source)
        return
    source = source._replace(encoding=reading.encoding or decoding.detect_encoding(head))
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


def _reason_to_pass(reading: Reading, entry: Path, host: tuple[str, tuple[str, ...]] | None) -> str:
    if host and entry.name not in host[1]:
        return f"it is not part of {host[0]}'s memory"
    if entry.name.startswith(".") and entry.name not in _HOST_FOLDERS:
        return "it is hidden"
    if os.path.isdir(entry):
        own = entry.resolve() == reading.memory.home.resolve()
        return "it is this store's own folder" if own else _NOT_NOTES.get(entry.name, "")
    return "" if os.path.isfile(entry) else "it is neither a file nor a folder"


def _folder(reading: Reading, folder: Path) -> Iterator[Item]:
    entries, host = sorted(folder.iterdir()), layouts.parts_of(folder)
    if not entries:
        yield Source(folder).skipped("it is empty")
    for entry in entries:
        if reason := _reason_to_pass(reading, entry, host):
            yield Source(entry).skipped(reason)
        else:
            yield from read_path(reading, entry)


def _path(reading: Reading, path: Path, named: bool) -> Iterator[Item]:
    if not (path.is_dir() or path.is_file()):  # a pipe, or else the reason why it cannot be read
        yield from _by_format(reading, Source(path, path.read_bytes()), named)
    elif (real := path.resolve()) not in reading.visited:  # links may repeat a file, or loop
        reading.visited.add(real)
        if real == (reading.memory.home / "db.sqlite").resolve():  # closing it would drop our locks
            raise _unsupported("it is this store's own database")
        # A link keeps its own path, which may be all that shows whose memory folder it is.
        path = real if ".." in path.parts else path
        is_folder = path.is_dir()
        yield from _folder(reading, path) if is_folder else _by_format(reading, Source(path), named)


def read_path(reading: Reading, path: Path, *, named: bool = False) -> Iterator[Item]:
    return guarded(_path(reading, path, named), Source(path), named=named)


def read_paths(reading: Reading, paths: Iterable[str]) -> Iterator[Item]:
    """`-` is standard input."""
    for path in paths:
        if path == "-":
            source = Source(Path("stdin"), sys.stdin.buffer.read())
            yield from guarded(_by_format(reading, source, named=True), source, named=True)
        else:
            yield from read_path(reading, reading.memory.cwd / os.path.expanduser(path), named=True)
