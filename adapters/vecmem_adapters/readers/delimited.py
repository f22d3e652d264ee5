"""CSV and TSV, as spreadsheets save them and as people type them."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator

from vecmem.core.errors import invalid
from vecmem.formats.items import Item
from vecmem.text import decoding
from vecmem_adapters.readers import tables
from vecmem_adapters.readers.reading import Source
from vecmem_adapters.readers.tables import Row

_DELIMITERS = "\t;|,"  # the comma is last, as the likeliest to stand inside a column's name
_LONGEST_HEADER = 4_000  # characters
_MOST_REREADINGS = 20  # of the whole text, since each open quote may run on to its end
_QUOTING = 'put the cell in quotes, and write each quote inside it as ""'


def _are_whole_rows(lines: list[str], cells: list[str]) -> bool:
    """Whether two stray quotes made one row of lines that each have all the cells."""
    tabs = len(cells) - 1
    return len(lines) > 1 and tabs > 0 and all(line.count("\t") == tabs for line in lines)


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """After a row with a stray quote, reading picks up at the next line."""
    lines, start, wasted = io.StringIO(text).readlines(), 0, 0
    while start < len(lines):
        rest = (lines[number] for number in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        first = start
        try:
            for cells in reader:
                spanned = lines[start : first + reader.line_num]
                if delimiter == "\t" and _are_whole_rows(spanned, cells):
                    for number, line in enumerate(spanned, start + 1):
                        yield Row(number, _as_typed(line, delimiter) or [])
                elif any(cell.strip() for cell in cells):
                    yield Row(start + 1, [cell.strip() for cell in cells])
                start = first + reader.line_num
            return
        except csv.Error:
            wasted += sum(map(len, lines[start + 1 : first + reader.line_num]))
            if wasted > _MOST_REREADINGS * len(text):
                message = f"row after row has a quote that is not closed, as at line {start + 1}"
                raise invalid(message, _QUOTING) from None
            yield _mended(lines[start], start + 1, delimiter)
            start += 1


def _as_typed(line: str, delimiter: str) -> list[str] | None:
    """Where quotes come in pairs within each cell, they only quote a word. In TSV they always do."""
    cells = [cell.strip() for cell in line.split(delimiter)]
    if delimiter != "\t" and any(cell.count('"') % 2 for cell in cells):
        return None
    return [cell[1:-1] if re.fullmatch(r'"[^"]*"', cell) else cell for cell in cells]


def _mended(line: str, number: int, delimiter: str) -> Row:
    """Padding after a closing quote, or a quote escaped with a backslash, has one meaning."""
    tidied = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line).replace('\\"', '""')
    try:
        cells = next(csv.reader([tidied], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        if typed := _as_typed(line, delimiter):
            return Row(number, typed)
        return Row(number, [], invalid("a quote is not closed, or text follows it", _QUOTING))
    return Row(number, [cell.strip() for cell in cells])


def _likeness_to_a_header(line: str) -> tuple[bool, int, bool]:
    cells = re.split(f"[{_DELIMITERS}]", line)
    return tables.likeness_to_a_header([cell.strip('" ') for cell in cells])


def _delimiter(text: str) -> str:
    """By the header alone: titles, ragged rows and decimal commas would mislead the sniffer."""
    lines = text[: decoding.SAMPLE_BYTES].split("\n")[: tables.HEADER_WITHIN]
    header = max((line[:_LONGEST_HEADER] for line in lines), key=_likeness_to_a_header)
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff(header, _DELIMITERS).delimiter
    except csv.Error:  # a lone column, in which a comma is only a comma
        return "\x1f"


def read_table(source: Source) -> Iterator[Item]:
    text = source.text()
    if text.lstrip().startswith("```"):  # pasted from a chat
        text = text.rstrip().removesuffix("```")
    csv.field_size_limit(decoding.MAX_LINE_CHARACTERS)
    yield from tables.read_rows(list(_rows(text, _delimiter(text))), source.name)
