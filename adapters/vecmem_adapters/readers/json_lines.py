"""The JSON values in a transcript, streamed, from where an earlier reading stopped."""

from __future__ import annotations

import codecs
import io
import json
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO

from vecmem.core.errors import VecmemError, invalid
from vecmem.formats import jsonl
from vecmem.formats.jsonl import Value
from vecmem.text import decoding
from vecmem_adapters.readers.reading import Source

_HEAD_BYTES = 1 << 16
_ZSTANDARD = b"\x28\xb5\x2f\xfd"
_ONE_A_LINE = re.compile(rb'\s*\{[ \t]*"[^\r\n]*(?:\}[ \t]*\r?\n|\Z)')


@dataclass
class Cursor:
    """How much has been read. It stays at 0 in a file that cannot be resumed."""

    offset: int = 0
    line: int = 0


@contextmanager
def decompressed(file: BinaryIO) -> Iterator[BinaryIO]:
    """Zstandard, through the codec that the archive's library already has."""
    import pyarrow

    try:
        with io.BufferedReader(pyarrow.CompressedInputStream(file, "zstd")) as plain:
            yield plain
    except OSError as error:
        raise invalid(f"the compressed file is damaged: {error}") from None


def _forgiving(raw: bytes, number: int) -> list[Value]:
    text = raw.decode(errors="vecmem").lstrip("\ufeff").strip("\0\x1a \t\r\n")
    return list(jsonl.line_values(decoding.checked_line(number, text, "utf-8")))


def _by_line(file: BinaryIO, cursor: Cursor, growing: bool) -> Iterator[Value]:
    while raw := file.readline(decoding.MAX_LINE_CHARACTERS):
        size, number = len(raw), cursor.line + 1
        if size == decoding.MAX_LINE_CHARACTERS:
            while raw and not raw.endswith(b"\n"):
                size += len(raw := file.readline(_HEAD_BYTES))
            found = [(number, VecmemError("too_large", "the line is over the limit of 64 MB"))]
        else:
            try:
                found = [(number, json.loads(raw.decode()))]
            except (ValueError, RecursionError):
                found = _forgiving(raw, number)
                broken = any(isinstance(value, VecmemError) for _, value in found)
                if growing and broken and not raw.endswith(b"\n"):
                    return  # the host is still writing it
        cursor.offset += size
        cursor.line += raw.endswith(b"\n")
        yield from found


def values(source: Source, cursor: Cursor) -> Generator[Value, None, None]:
    """As hosts write it, a file is read by byte offset; as people resave it, whole."""
    with source.open() as file:
        head = file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8)
        file.seek(0)
        if head.startswith(_ZSTANDARD):
            with decompressed(file) as plain:
                yield from _by_line(plain, Cursor(), growing=False)
        elif source.encoding.startswith("utf-8") and _ONE_A_LINE.match(head):
            file.seek(cursor.offset)
            yield from _by_line(file, cursor, growing=True)
        else:
            with decoding.open_text(file, source.encoding) as text:
                yield from jsonl.values(decoding.lines(text))
