"""Hand one file to the reader of its format."""

from __future__ import annotations

from collections.abc import Iterator

from vecmem.formats import jsonl
from vecmem.formats.items import Item
from vecmem.text import decoding
from vecmem_adapters.readers import folders, layouts
from vecmem_adapters.readers.reading import Reading, Source, unsupported

_JSON = (".jsonl", ".ndjson", ".json", ".jsonc", ".json5", ".zst")
_TABLES = (".csv", ".tsv", ".tab")
_DATABASES = (".db", ".sqlite", ".sqlite3", ".vscdb")
_ZIPS = (".zip", ".xlsx", ".xlsm")
_ZIP_SIGNS = (b"PK\3\4", b"PK\5\6")
_OLD_OFFICE_SIGN = b"\xd0\xcf\x11\xe0"
_START_CHARACTERS = 4096


def _encoding(reading: Reading, head: bytes, before: str | None) -> str:
    """Nobody sees a guess that is made unasked, and a half-written file would mislead it."""
    found = reading.encoding or decoding.detect_encoding(head)
    return before if before and not found.startswith("utf-") else found


def _binary(reading: Reading, source: Source, head: bytes) -> Iterator[Item] | None:
    """The items of a file whose first bytes tell its format."""
    if head.startswith(b"SQLite format 3\0"):
        from vecmem_adapters.readers.databases import read_database

        return read_database(reading, source)
    if head.startswith(_ZIP_SIGNS):
        from vecmem_adapters.readers.bundles import read_zip

        return read_zip(reading, source)
    if head.startswith(b"\x1f\x8b") and source.path.name.endswith((".jsonl.gz", ".json.gz")):
        from vecmem_adapters.readers import zips

        with zips.reporting_damage():
            return read_file(reading, zips.gunzipped(source), named=True)
    if head.startswith(_OLD_OFFICE_SIGN):
        reason = "it is an Office file of the older kind, or one with a password"
        raise unsupported(reason, "save it as CSV, plain text, or xlsx with no password")
    return None


def _is_json(source: Source, start: str) -> bool:
    if source.path.suffix.lower() in layouts.MARKDOWN or not start.startswith(("{", "[")):
        return False
    from vecmem_adapters.readers.json_files import is_known

    return is_known(source)


def read_file(
    reading: Reading, source: Source, *, named: bool, encoding_before: str | None = None
) -> Iterator[Item]:
    """Readers are imported on need: a changed note should cost next to nothing."""
    suffix, name = source.path.suffix.lower(), source.path.name
    is_data = suffix in (*_JSON, *_TABLES, *_DATABASES, *_ZIPS)
    if not (named or is_data or folders.has_a_notes_suffix(name)):
        raise unsupported("it is not a kind of file that holds notes or conversations")
    # Closing it would drop our locks.
    if source.path.resolve() == (reading.memory.home / "db.sqlite").resolve():
        raise unsupported("it is this store's own database")
    with source.open() as file:
        head = file.read(decoding.SAMPLE_BYTES)
    if not reading.notes_only and (items := _binary(reading, source, head)):
        yield from items
        return
    source = source._replace(encoding=_encoding(reading, head, encoding_before))
    reading.encodings[source.path] = source.encoding
    with decoding.open_text(source.open(), source.encoding) as text:
        start = text.read(_START_CHARACTERS).lstrip("\ufeff \t\r\n")
    if suffix not in _JSON and decoding.is_binary(start):
        raise unsupported("it is not a text file")
    if not reading.encoding:
        yield from jsonl.guessed_encoding(source.encoding, source.name)
    if not start and len(head) < _START_CHARACTERS:
        yield source.skipped("it is empty")
    elif suffix in _ZIPS:
        raise unsupported(f"it is named {suffix}, but holds text", "rename it after what it holds")
    elif suffix in _TABLES:
        from vecmem_adapters.readers.delimited import read_table

        yield from read_table(source)
    elif suffix in _JSON or source.content is not None or _is_json(source, start):
        from vecmem_adapters.readers.json_files import read_json

        yield from () if reading.notes_only else read_json(reading, source, named=named)
    else:
        from vecmem_adapters.readers.documents import read_document

        yield from read_document(reading, source)
