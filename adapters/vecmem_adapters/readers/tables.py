"""CSV and TSV as spreadsheets save them: a row is a record, and its columns are the fields."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from vecmem.core.dates import in_one_order
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.formats import jsonl
from vecmem.formats.items import KNOWN_KEYS, Item, tidy_keys
from vecmem.formats.labels import split_cues
from vecmem.text import decoding
from vecmem_adapters.readers.reading import Source

_DELIMITERS = "\t;|,"  # the comma is last, as the likeliest to stand inside a column's name
_HEADER_WITHIN = 100  # lines; a title and notes may stand above it
_LONGEST_HEADER = 4_000  # characters
_MOST_REREADINGS = 20  # of the whole text, since each open quote may run on to its end
_QUOTING = 'put the cell in quotes, and write each quote inside it as ""'
_OTHER_NAMES = {
    "text": ("content", "memory", "note", "notes", "body", "fact", "message"),
    "created_at": ("created", "date", "timestamp", "datetime", "time", "created_on"),
    "tags": ("tag", "labels", "keywords"),
    "speaker": ("role",),
    "cues": ("cue",),
}
_NO_VALUE = ("n/a", "#n/a", "na", "null", "nan", "none", "-", "\\n")
_TEXT_FIELDS = ("text", "id", "project", "thread", "speaker")


class _Row(NamedTuple):
    line: int
    cells: list[str]
    problem: VecmemError | None = None


def _rows(text: str, delimiter: str) -> Iterator[_Row]:
    """After a row with a stray quote, reading picks up at the next line."""
    lines, start, wasted = io.StringIO(text).readlines(), 0, 0
    while start < len(lines):
        rest = (lines[number] for number in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        first = start
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    yield _Row(start + 1, [cell.strip() for cell in cells])
                start = first + reader.line_num
            return
        except csv.Error:
            wasted += sum(map(len, lines[start + 1 : first + reader.line_num]))
            if wasted > _MOST_REREADINGS * len(text):
                message = f"row after row has a quote that is not closed, as at line {start + 1}"
                raise invalid(message, _QUOTING) from None
            yield _mended(lines[start], start + 1, delimiter)
            start += 1


def _mended(line: str, number: int, delimiter: str) -> _Row:
    """Padding after a closing quote, or a quote escaped with a backslash, has one meaning."""
    tidied = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line).replace('\\"', '""')
    try:
        cells = next(csv.reader([tidied], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return _Row(number, [], invalid("a quote is not closed, or text follows it", _QUOTING))
    return _Row(number, [cell.strip() for cell in cells])


def _column_names(cells: list[str]) -> list[str]:
    names = [next(iter(tidy_keys({cell.strip("#*:'\" \xa0"): 0}))) for cell in cells]
    for field, others in _OTHER_NAMES.items():
        other = next((other for other in others if other in names), None)
        if other and field not in names:
            names[names.index(other)] = field
    return names


def _likeness_to_a_header(line: str) -> tuple[bool, int, bool]:
    cells = [cell.strip('" ').lower() for cell in re.split(f"[{_DELIMITERS}]", line)]
    fields = KNOWN_KEYS.intersection(_column_names(cells))
    return "text" in fields, len(fields), "text" in cells


def _delimiter(header: str) -> str:
    """By the header alone: titles, ragged rows and decimal commas would mislead the sniffer."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    try:
        return sniffer.sniff(header, _DELIMITERS).delimiter
    except csv.Error:  # a lone column, in which a comma is only a comma
        return "\x1f"


def _header(text: str) -> tuple[str, _Row, list[str]]:
    """The delimiter, and the first row that names the most fields, the text among them."""
    sample = text[: decoding.SAMPLE_BYTES]
    lines = [line[:_LONGEST_HEADER] for line in sample.split("\n")[:_HEADER_WITHIN]]
    best = max(lines, key=_likeness_to_a_header)
    delimiter, number = _delimiter(best), lines.index(best) + 1
    rows = list(takewhile(lambda row: row.line <= number, _rows(sample, delimiter)))
    if not rows or "text" not in (names := _column_names(rows[-1].cells)):
        raise VecmemError(
            "unsupported",
            "no column is headed text (or content, memory, note, body)",
            "add a first row that names the columns, such as: text,created_at,tags",
        )
    return delimiter, rows[-1], names


def _record(names: list[str], row: _Row, width: int) -> dict[str, Any] | VecmemError:
    if row.problem:
        return row.problem
    if any(row.cells[width:]):
        return invalid(
            f"the row has {len(row.cells)} cells, and the header {width}",
            "put quotes around a cell that holds the delimiter",
        )
    return {"text": ""} | {
        name: split_cues(cell) if name == "cues" else cell
        for name, cell in zip(names, row.cells, strict=False)
        if name and (name in _TEXT_FIELDS or cell.lower() not in _NO_VALUE)
    }


def _values(text: str, delimiter: str, header: _Row, names: list[str]) -> Iterator[jsonl.Value]:
    if twice := [name for name in KNOWN_KEYS if names.count(name) > 1]:
        raise invalid(f"two columns are headed {quoted(twice[0])}", "rename one of them")
    width = max(number for number, name in enumerate(names, 1) if name)
    records = [
        (row.line, _record(names, row, width))
        for row in _rows(text, delimiter)
        if row.line > header.line and row.cells != header.cells  # joined files repeat the header
    ]
    good = [record for _, record in records if isinstance(record, dict) and "created_at" in record]
    for record, date in zip(good, in_one_order([r["created_at"] for r in good]), strict=True):
        record["created_at"] = date
    yield from records


def read_table(source: Source) -> Iterator[Item]:
    text = source.text()
    if text.lstrip().startswith("```"):  # pasted from a chat
        text = text.rstrip().removesuffix("```")
    csv.field_size_limit(decoding.MAX_LINE_CHARACTERS)
    delimiter, header, names = _header(text)
    if header.line > 1:
        yield Item(
            f"line {header.line} was taken as the header, and those above as a title", source.name
        )
    yield from jsonl.to_items(_values(text, delimiter, header, names), source.name)
