"""xlsx: each sheet is a table, and is read as its CSV would be."""

from __future__ import annotations

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from vecmem.core.errors import VecmemError, invalid
from vecmem.formats.items import Item
from vecmem.text import decoding
from vecmem_adapters.readers import tables, zips
from vecmem_adapters.readers.reading import Source

_LAST_ROW, _MOST_COLUMNS = 1_048_576, 256
_RESAVE = "open it in a spreadsheet and save it again, or save it as CSV"


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(unescape(str(value))).replace("\r\n", "\n").replace("\r", "\n").strip()


def _rows(sheet: Any, formulas: Any) -> Iterator[tables.Row]:
    """A formula that was never calculated has no value, and would pass for an empty cell."""
    for each in (sheet, formulas):
        each.reset_dimensions()  # some programs declare them wrongly
    size = 0
    for number, (cells, written) in enumerate(zip(sheet.rows, formulas.rows, strict=True), 1):
        if number > _LAST_ROW:
            raise invalid("a sheet has more rows than a workbook can", _RESAVE)
        texts = [_cell_text(cell) for cell in cells[:_MOST_COLUMNS]]
        # Many cells may share one long string, and one cell far to the right stands for thousands.
        if (size := size + len(cells) + sum(map(len, texts))) > decoding.MAX_FILE_BYTES:
            raise VecmemError("too_large", "a sheet is over the limit of 256 MB", "split it up")
        if any(texts):
            yield tables.Row(number, texts)
        elif any(cell.data_type == "f" for cell in written[:_MOST_COLUMNS]) and all(
            cell.data_type == "n" for cell in cells[:_MOST_COLUMNS]
        ):
            yield tables.Row(number, [], invalid("its formulas were never calculated", _RESAVE))


def _sheets(source: Source) -> list[tuple[str, list[tables.Row] | None]]:
    """Each sheet's name, and its rows unless it is hidden."""

    def load(file: Any, *, results: bool) -> Any:
        return closing(openpyxl.load_workbook(file, read_only=True, data_only=results))

    try:
        with warnings.catch_warnings(), source.open() as file, source.open() as again:
            warnings.simplefilter("ignore")  # about styles and extensions, which we do not read
            with load(file, results=True) as book, load(again, results=False) as formulas:
                return [
                    (
                        sheet.title,
                        list(_rows(sheet, twin)) if sheet.sheet_state == "visible" else None,
                    )
                    for sheet, twin in zip(book.worksheets, formulas.worksheets, strict=True)
                ]
    except VecmemError:
        raise
    except Exception as error:  # the library has no error of its own for a damaged workbook
        raise invalid(f"the workbook cannot be read: {str(error)[:200]}", _RESAVE) from None


def read_workbook(source: Source, bundle: zipfile.ZipFile) -> Iterator[Item]:
    parts = [each for each in bundle.infolist() if not each.filename.startswith("xl/media/")]
    zips.check(parts, decoding.MAX_FILE_BYTES)
    sheets = [(title, rows) for title, rows in _sheets(source) if rows != []]
    passed_over: list[Item] = []
    for title, rows in sheets:
        name = source.name if len(sheets) == 1 else f"{source.name}, sheet {title}"
        if rows is None:
            passed_over.append(Item("skipped: the sheet is hidden", name))
        elif tables.find_header(rows) is None:
            passed_over.append(Item(f"skipped: {tables.no_header().message}", name))
        else:
            yield from tables.read_rows(rows, name)
    if len(passed_over) == len(sheets) and any(rows for _, rows in sheets):
        raise tables.no_header()
    yield from passed_over
