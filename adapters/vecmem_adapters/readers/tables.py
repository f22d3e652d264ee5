"""CSV and TSV as spreadsheets save them: a row is a record, and its columns are the fields."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.formats import jsonl
from vecmem.formats.items import KNOWN_KEYS, Item, tidy_keys
from vecmem.text import decoding
from vecmem_adapters.readers.reading import Reading, Source

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30  # rows; a title and notes may stand above it
_OTHER_NAMES = {
    "text": ("content", "memory", "note", "notes", "body", "fact", "message"),
    "created_at": ("created", "date", "timestamp", "datetime", "time", "created_on"),
    "tags": ("tag", "labels", "keywords"),
    "speaker": ("role",),
}
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([/-])(\d{1,2})\2(\d{4}|\d\d)(?!\d)(.*)")
_NO_VALUE = ("n/a", "#n/a", "na", "null", "nan", "none", "-", "\\n")
_TEXT_FIELDS = ("text", "id", "project", "thread", "speaker")


class _Row(NamedTuple):
    line: int
    cells: list[str]
    problem: VecmemError | None = None


def _rows(text: str, delimiter: str) -> Iterator[_Row]:
    """After a row with a stray quote, reading picks up at the next line."""
    lines, start = io.StringIO(text).readlines(), 0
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
            yield _mended(lines[start], start + 1, delimiter)
            start += 1


def _mended(line: str, number: int, delimiter: str) -> _Row:
    """Padding after a closing quote, or a quote escaped with a backslash, has one meaning."""
    tidied = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', line).replace('\\"', '""')
    try:
        cells = next(csv.reader([tidied], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        hint = 'put the cell in quotes, and write each quote inside it as ""'
        return _Row(number, [], invalid("a quote is not closed, or text follows it", hint))
    return _Row(number, [cell.strip() for cell in cells])


def _column_names(cells: list[str]) -> list[str]:
    names = [next(iter(tidy_keys({cell.strip("#*:'\" \xa0"): 0}))) for cell in cells]
    for field, others in _OTHER_NAMES.items():
        other = next((other for other in others if other in names), None)
        if other and field not in names:
            names[names.index(other)] = field
    return names


def _header(text: str) -> tuple[str, _Row, list[str]]:
    """The delimiter and the row that name the most fields, the text among them."""
    candidates = [
        (len(KNOWN_KEYS.intersection(names)), "text" in map(str.lower, row.cells), -row.line,
         len(names), -rank, delimiter, row, names)
        for rank, delimiter in enumerate(_DELIMITERS)
        for row in islice(_rows(text[: decoding.SAMPLE_BYTES], delimiter), _HEADER_WITHIN)
        if "text" in (names := _column_names(row.cells))
    ]  # fmt: skip
    if not candidates:
        raise VecmemError(
            "unsupported",
            "no column is headed text (or content, memory, note, body)",
            "add a first row that names the columns, such as: text,created_at,tags",
        )
    return max(candidates, key=lambda candidate: candidate[:5])[5:]


def _day_comes_first(dates: list[str]) -> bool | None:
    """What the unambiguous dates of a column show, if they agree."""
    found = [match for date in dates if (match := _DAY_AND_MONTH.match(date))]
    orders = {int(m[1]) > 12 for m in found if (int(m[1]) > 12) != (int(m[3]) > 12)}
    return orders.pop() if len(orders) == 1 else None


def _settled(date: str, day_first: bool | None) -> str:
    found = _DAY_AND_MONTH.match(date)
    if found is None or day_first is None:
        return date
    day, month = (found[1], found[3]) if day_first else (found[3], found[1])
    return f"{day}.{month}.{found[4]}{found[5]}"  # with dots, the day is always first


def _record(names: list[str], row: _Row, width: int) -> dict[str, str] | VecmemError:
    if row.problem:
        return row.problem
    if any(row.cells[width:]):
        return invalid(
            f"the row has {len(row.cells)} cells, and the header {width}",
            "put quotes around a cell that holds the delimiter",
        )
    return {"text": ""} | {
        name: cell
        for name, cell in zip(names, row.cells, strict=False)
        if name and (name in _TEXT_FIELDS or cell.lower() not in _NO_VALUE)
    }


def _values(text: str, delimiter: str, header: _Row, names: list[str]) -> Iterator[jsonl.Value]:
    if twice := [name for name in KNOWN_KEYS if names.count(name) > 1]:
        raise invalid(f"two columns are headed {quoted(twice[0])}", "rename one of them")
    if len(names) == 1 and delimiter == ",":  # in a lone column a comma is only a comma
        delimiter = "\x1f"
    width = max(number for number, name in enumerate(names, 1) if name)
    records = [
        (row.line, _record(names, row, width))
        for row in _rows(text, delimiter)
        if row.line > header.line and row.cells != header.cells  # joined files repeat the header
    ]
    good = [record for _, record in records if isinstance(record, dict) and "created_at" in record]
    day_first = _day_comes_first([record["created_at"] for record in good])
    for record in good:
        record["created_at"] = _settled(record["created_at"], day_first)
    yield from records


def read_table(reading: Reading, source: Source) -> Iterator[Item]:
    text, guess = source.text(reading.encoding)
    yield from jsonl.guessed_encoding(guess, source.name)
    if text.lstrip().startswith("```"):  # pasted from a chat
        text = text.rstrip().removesuffix("```")
    csv.field_size_limit(decoding.MAX_LINE_CHARACTERS)
    delimiter, header, names = _header(text)
    if header.line > 1:
        yield Item(
            f"line {header.line} was taken as the header, and those above as a title", source.name
        )
    yield from jsonl.to_items(_values(text, delimiter, header, names), source.name)
