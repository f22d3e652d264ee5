"""Zip and gzip files. What they hold is read as a stream, and never written anywhere."""

from __future__ import annotations

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from vecmem.core.errors import VecmemError, invalid
from vecmem.text import decoding
from vecmem_adapters.readers.reading import Source

MOST_UNPACKED = 2 << 30
# Real exports pack to about a fifth, and one byte repeated to a thousandth.
_MOST_GROWTH, _HARMLESS = 500, 16 << 20
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, UnicodeDecodeError) as error:
        hint = "it may be cut short: download or save it again"
        raise invalid(f"the compressed file is damaged: {error}", hint) from None


def _too_large(what: str) -> VecmemError:
    return VecmemError("too_large", f"it unpacks to {what}", "unpack it, and import what it holds")


def check(members: Sequence[zipfile.ZipInfo], limit: int) -> None:
    """By the sizes that the zip declares, past which the library does not read."""
    size, packed = sum(m.file_size for m in members), sum(m.compress_size for m in members)
    if size > limit:
        raise _too_large(f"{size >> 20:,} MB, over the limit of {limit >> 20:,} MB")
    if size > max(_HARMLESS, _MOST_GROWTH * packed):
        raise _too_large(f"{size >> 20:,} MB, over the limit of {_MOST_GROWTH} times its size")
    for member in members:
        if member.flag_bits & 1:
            raise invalid("the zip has a password", "unpack it, and import what it holds")
        # The library unpacks the other methods without any bound.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise invalid("the zip is packed in an unusual way", "unpack it, and import that")
        if member.header_offset < 0:
            raise zipfile.BadZipFile("an entry lies outside it")


def base_name(member: zipfile.ZipInfo) -> str:
    return re.split(r"[/\\]", member.filename)[-1]


def member_source(bundle: zipfile.ZipFile, within: Source, member: zipfile.ZipInfo) -> Source:
    """Its path only names it in messages."""
    path = Path(f"{within.path}:{base_name(member)}")
    return Source(path, packed=(lambda: cast(BinaryIO, bundle.open(member)), member.file_size))


def gunzipped(source: Source) -> Source:
    """Whole, since a gzip file does not declare its size."""
    limit = min(decoding.MAX_FILE_BYTES, max(_HARMLESS, _MOST_GROWTH * source.size()))
    with source.open() as file, gzip.open(file) as plain:
        content = plain.read(limit + 1)
    if len(content) > limit:
        raise _too_large(f"more than the limit of {limit >> 20:,} MB")
    return Source(source.path.with_suffix(""), content)
