"""What an import did."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from vecmem_cli.screen import Screen
from vecmem_cli.views.words import counted

if TYPE_CHECKING:
    from vecmem import Imported, Problem

_ERRORS_SHOWN = 200


def problem(found: Problem) -> str:
    line = "" if found.line is None else f"line {found.line}"
    source = "" if found.source in found.message else found.source
    return ": ".join(filter(None, (", ".join(filter(None, (source, line))), found.message)))


def imported(screen: Screen, result: Imported) -> None:
    errors = Screen(sys.stderr)
    for each in result.errors[:_ERRORS_SHOWN]:
        errors.line(problem(each), hang=2)
    if result.failed > _ERRORS_SHOWN:
        errors.line(f"… and {result.failed - _ERRORS_SHOWN:,} more; --json lists them")
    screen.line(
        (f"Imported {counted(result.imported, 'memory')}", "green"),
        f" ({result.updated:,} of them edits)" if result.updated else "",
        f", skipped {result.skipped:,} already known" if result.skipped else "",
        (f", {result.failed:,} failed" if result.failed else "", "red"),
        ".",
    )
