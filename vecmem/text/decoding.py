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
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_UNDECODED = re.compile("[\udc80-\udcff]")
WESTERN = "cp1252"

# Any bad byte becomes one lone surrogate, so that only its own line is refused.
codecs.register_error("vecmem", lambda error: ("\udcff", error.end))


class Line(NamedTuple):
    """A line without its ending. `problem` is set when it could not be read."""

    number: int
    text: str
    problem: VecmemError | None = None


def _looks_western(sample: bytes) -> bool:
    """Not UTF-8 anywhere, and only lone accents amid ASCII, as Windows saves Western text."""
    decoded = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(sample)
    strange = re.findall(r"[^\x00-\x7f]+", decoded)
    return (
        bool(strange)
        and all(len(run) <= 3 and len(_UNDECODED.findall(run)) == len(run) for run in strange)
        and sum(len(run) == 1 for run in strange) * 2 > len(strange)
        and not re.search(rb"[\x81\x8d\x8f\x90\x9d\xfe\xff]", sample)
    )


def detect_encoding(sample: bytes) -> str:
    for mark, encoding in _MARKS:
        if sample.startswith(mark):
            return encoding
    head = sample[:4096]
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(1, len(head) / 20) and min(even, odd) * 4 < max(even, odd):
        return "utf-16-be" if even > odd else "utf-16-le"
    return WESTERN if not sample.isascii() and _looks_western(sample) else "utf-8"


def is_binary(start: str) -> bool:
    """By a file's first characters. One stray NUL, as exports leave, does not make it so."""
    controls = len(re.findall("[\0-\x08\x0e-\x19]", start))
    return start.startswith(("%PDF-", "PK\3\4")) or controls > 1 + len(start) / 100


def open_text(file: BinaryIO, encoding: str | None = None) -> io.TextIOWrapper:
    """A seekable file as text, with CRLF and CR read as LF."""
    if encoding is None:
        start = file.tell()
        encoding = detect_encoding(file.read(SAMPLE_BYTES))
        file.seek(start)
    try:
        return io.TextIOWrapper(file, encoding, errors="vecmem")
    except LookupError:
        raise invalid(
            f"unknown encoding {quoted(encoding)}", "try utf-8, cp1252, cp949 or gb18030"
        ) from None


def undecodable(encoding: str) -> VecmemError:
    name = encoding.removesuffix("-sig").upper()
    return invalid(
        f"not valid {name}", "save the file as UTF-8, or name its encoding with --encoding"
    )


def is_damaged(text: str) -> bool:
    return not text.isascii() and _UNDECODED.search(text) is not None


def lines(text: io.TextIOWrapper) -> Iterator[Line]:
    number = 0
    while line := text.readline(MAX_LINE_CHARACTERS):
        number += 1
        if len(line) == MAX_LINE_CHARACTERS and not line.endswith("\n"):
            while line and not line.endswith("\n"):
                line = text.readline(SAMPLE_BYTES)
            yield Line(number, "", VecmemError("too_large", "the line is over the limit of 64 MB"))
        elif is_damaged(line):
            yield Line(number, "", undecodable(text.encoding))
        else:  # joined files leave a mark at the start of each
            yield Line(number, line.removesuffix("\n").lstrip("\ufeff"))


def read_whole(file: BinaryIO) -> bytes:
    """All of a file whose format cannot be streamed. The file is closed afterwards."""
    with file:
        raw = file.read(MAX_FILE_BYTES + 1)
    if len(raw) > MAX_FILE_BYTES:
        raise VecmemError("too_large", "the file is over the limit of 256 MB", "split it up")
    return raw


def decode(raw: bytes, encoding: str | None = None) -> str:
    """A whole file's text."""
    with open_text(io.BytesIO(raw), encoding) as file:
        text = file.read()
        if is_damaged(text):
            problem = undecodable(file.encoding)
            line = text.count("\n", 0, text.index("\udcff")) + 1
            raise invalid(f"line {line} is {problem.message}", problem.hint)
    return text.lstrip("\ufeff")
