"""Read a text file as people really save one. Every reader of users' files starts here."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from vecmem.core.errors import VecmemError, invalid, quoted

SAMPLE_BYTES = 1 << 20
MAX_LINE_CHARACTERS = 64 << 20  # a 1 MB text with its vectors and history fits well within it
MAX_FILE_BYTES = 256 << 20
# With more single-byte code pages to choose from, chardet misreads short Western texts.
_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp932 cp949 gb18030"

# Any bad byte becomes one lone surrogate, so that only its own line is refused.
codecs.register_error("vecmem", lambda error: ("\udcff", error.end))


class Line(NamedTuple):
    """A line without its ending. `problem` is set when it could not be read."""

    number: int
    text: str
    problem: VecmemError | None = None


def detect_encoding(sample: bytes) -> str:
    import chardet  # its first answer takes over 0.1 s, so hooks never ask

    found = chardet.detect(
        sample,
        max_bytes=MAX_FILE_BYTES,
        include_encodings=_ENCODINGS.split(),
        no_match_encoding="utf-8",
    )
    # A sample that is all ASCII may have its first accent further on.
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"]).lower()


def is_binary(start: str) -> bool:
    """By a file's first characters. One stray NUL, as exports leave, does not make it so."""
    controls = len(re.findall("[\0-\x08\x0e-\x19]", start))
    return start.startswith(("%PDF-", "PK\3\4")) or controls > 1 + len(start) / 100


def open_text(file: BinaryIO, encoding: str) -> io.TextIOWrapper:
    """A file as text, with CRLF and CR read as LF."""
    try:
        return io.TextIOWrapper(file, encoding, errors="vecmem")
    except LookupError:
        raise invalid(f"unknown encoding {quoted(encoding)}", "try utf-8 or cp1251") from None


def checked_line(number: int, text: str, encoding: str) -> Line:
    if "\udcff" in text:
        name = encoding.removesuffix("-sig").upper()
        hint = "save the file as UTF-8, or name its encoding with --encoding"
        return Line(number, "", invalid(f"not valid {name}", hint))
    # Joined files leave a byte-order mark at the start of each.
    return Line(number, text.removesuffix("\n").lstrip("\ufeff"))


def lines(text: io.TextIOWrapper) -> Iterator[Line]:
    number = 0
    while line := text.readline(MAX_LINE_CHARACTERS):
        number += 1
        if len(line) == MAX_LINE_CHARACTERS and not line.endswith("\n"):
            while line and not line.endswith("\n"):
                line = text.readline(SAMPLE_BYTES)
            yield Line(number, "", VecmemError("too_large", "the line is over the limit of 64 MB"))
        else:
            yield checked_line(number, line, text.encoding)


def decode(raw: bytes, encoding: str | None = None) -> str:
    """A whole file's text."""
    with open_text(io.BytesIO(raw), encoding or detect_encoding(raw)) as file:
        text = file.read()
    if problem := checked_line(1, text, file.encoding).problem:
        line = text.count("\n", 0, text.index("\udcff")) + 1
        raise invalid(f"line {line} is {problem.message}", problem.hint)
    return text.lstrip("\ufeff")
