"""A table's rows as records: a header names the fields, whatever kind of file held the cells."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from vecmem.core import clock
from vecmem.core.date_mentions import IN_A_TITLE
from vecmem.core.dates import in_one_order
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.formats import jsonl
from vecmem.formats.aliases import OTHER_NAMES
from vecmem.formats.items import KNOWN_KEYS, Item, tidy_keys
from vecmem.formats.labels import split_cues

HEADER_WITHIN = 100  # lines; a title and notes may stand above it
_NO_VALUE = ("n/a", "#n/a", "na", "null", "nan", "none", "-", "\\n")
_TEXT_FIELDS = ("text", "id", "project", "thread", "speaker")
# What a spreadsheet shows of a date, from 1982 to 2064, in a cell that has lost its format.
_DAY_NUMBER, _DAY_ZERO = r"[345][0-9]{4}(?:\.[0-9]+)?", datetime(1899, 12, 30, tzinfo=UTC)
_DATUM = rf"{IN_A_TITLE}|\d\d?[/.-]\d\d?[/.-]\d\d|\d{{1,3}}$|\d{{5}}|\d+[.,]\d+$"  # but not a year


class Row(NamedTuple):
    line: int
    cells: list[str]
    problem: VecmemError | None = None


def _tidy(cell: str) -> str:
    return next(iter(tidy_keys({cell[:200].strip("#*:'\" \xa0"): 0})))


def _column_names(cells: list[str]) -> list[str]:
    names = list(map(_tidy, cells))
    for field, others in OTHER_NAMES.items():
        other = next((other for other in others if other in names), None)
        if other and field not in names:
            names[names.index(other)] = field
    return names


def likeness_to_a_header(cells: list[str]) -> tuple[bool, int, bool]:
    fields = KNOWN_KEYS.intersection(_column_names(cells))
    return "text" in fields, len(fields), "text" in map(str.lower, cells)


def _are_phrases(rows: Sequence[Row], column: int) -> bool:
    return all(" " in cell for row in rows for cell in row.cells[column:][:1] if cell)


def _is_data(row: Row, rows: Sequence[Row]) -> bool:
    """Whether a row's only field name, such as `note`, is more likely a value of its column."""
    column = _column_names(row.cells).index("text")
    others = [cell for at, cell in enumerate(row.cells) if at != column and cell]
    above = [each for each in rows if each.line < row.line and any(each.cells[column:])]
    values = [cell for each in rows if each is not row for cell in each.cells[column:][:1] if cell]
    are_labels = all(len(value.split()) == 1 and value.isascii() for value in values)
    has_phrases = any(
        len(cell.split()) > 2 or (" " in cell and _are_phrases(rows, at))
        for at, cell in enumerate(row.cells)
        if at != column
    )
    return any(re.match(_DATUM, cell) for cell in others) or (
        bool(others) and are_labels and (bool(column and above) or has_phrases)
    )


def find_header(rows: Sequence[Row]) -> Row | None:
    """The first row that names the most fields, the text among them."""
    opening = rows[:HEADER_WITHIN]
    best = max(opening, key=lambda row: likeness_to_a_header(row.cells), default=Row(0, []))
    has_text, count, _ = likeness_to_a_header(best.cells)
    return best if has_text and (count > 1 or not _is_data(best, opening)) else None


def no_header() -> VecmemError:
    return VecmemError(
        "unsupported",
        "no column is headed text (or content, memory, note, body)",
        "add a first row that names the columns, such as: text,created_at,tags",
    )


def _record(names: list[str], row: Row, width: int) -> dict[str, Any] | VecmemError:
    if row.problem:
        return row.problem
    if any(row.cells[width:]):
        return invalid(
            f"the row has {len(row.cells)} cells, and the header {width}",
            "put quotes around a cell that holds the delimiter, or give its column a name",
        )
    return {"text": ""} | {
        name: split_cues(cell) if name == "cues" else cell
        for name, cell in zip(names, row.cells, strict=False)
        if name and (name in _TEXT_FIELDS or cell.lower() not in _NO_VALUE)
    }


def _values(rows: Sequence[Row], header: Row, names: list[str]) -> list[jsonl.Value]:
    width = max(number for number, name in enumerate(names, 1) if name)
    records = [
        (row.line, _record(names, row, width))
        for row in rows
        if row.line > header.line and row.cells != header.cells  # joined files repeat the header
    ]
    good = [record for _, record in records if isinstance(record, dict) and "created_at" in record]
    for record, date in zip(good, in_one_order([r["created_at"] for r in good]), strict=True):
        record["created_at"] = date
        if re.fullmatch(_DAY_NUMBER, date):
            record["created_at"] = _DAY_ZERO + timedelta(seconds=round(float(date) * clock.DAY))
    return records


def _is_a_total(row: Row, at: int) -> bool:
    others = [cell for column, cell in enumerate(row.cells) if column != at and cell]
    is_labelled = "".join(row.cells[at:][:1]).lower().rstrip(":") in ("total", "grand total", "sum")
    return is_labelled and not any(map(str.isalpha, "".join(others)))


def read_rows(rows: Sequence[Row], source: str) -> Iterator[Item]:
    if (header := find_header(rows)) is None:
        raise no_header()
    names = _column_names(header.cells)
    if twice := [name for name in KNOWN_KEYS if names.count(name) > 1]:
        raise invalid(f"two columns are headed {quoted(twice[0])}", "rename one of them")
    if header is not rows[0]:
        yield Item(
            f"line {header.line} was taken as the header, and those above as a title", source
        )
    at = names.index("text")
    if _is_a_total(rows[-1], at):
        yield Item(f"left out line {rows[-1].line}, as a row of totals", source)
        rows = rows[:-1]
    titles_lead = _tidy(header.cells[at]) != "text" or "title" in names[:at]
    values = _values(rows, header, names)
    if any(isinstance(v, dict) and isinstance(v.get("created_at"), datetime) for _, v in values):
        yield Item("dates such as 46095 were read as Excel's day numbers (2026-03-14)", source)
    yield from jsonl.to_items(values, source, titles_lead=titles_lead)
