"""What an import did."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from vecmem.text.safe import one_line
from vecmem_cli.screen import Screen
from vecmem_cli.views.words import counted, short_paths

if TYPE_CHECKING:
    from vecmem import Imported, Problem
    from vecmem_adapters.readers.reading import Reading

_ERRORS_SHOWN = 200
_SOURCES_SHOWN = 40


def problem(found: Problem) -> str:
    line = "" if found.line is None else f"line {found.line}"
    source = "" if found.source in found.message else found.source
    return ": ".join(filter(None, (", ".join(filter(None, (source, line))), found.message)))


def _sources(screen: Screen, sources: dict[str, int]) -> None:
    """The largest first."""
    ranked = sorted(sources.items(), key=lambda source: -source[1])
    for source, count in ranked[:_SOURCES_SHOWN]:
        screen.line(
            (f"{count:7,}  ", "bold"), short_paths(source) if screen.fancy else source, hang=9
        )
    if rest := ranked[_SOURCES_SHOWN:]:
        total = sum(count for _, count in rest)
        screen.line(f"{total:7,}  ", (f"from {len(rest):,} more; --json lists them", "dim"))


def imported(screen: Screen, result: Imported, reading: Reading) -> None:
    errors = Screen(sys.stderr)
    for each in result.errors[:_ERRORS_SHOWN]:
        errors.line(problem(each), hang=2)
    if result.failed > _ERRORS_SHOWN:
        errors.line(f"… and {result.failed - _ERRORS_SHOWN:,} more; --json lists them")
    if reading.dry_run or len(result.sources) > 1:
        _sources(screen, result.sources)
    if result.projects and (reading.dry_run or len(result.projects) > 1):
        screen.line(("By project:", "dim"))
        _sources(screen, {name or "(global)": count for name, count in result.projects})
    if reading.dry_run and result.preview:
        screen.line(("Among them:", "dim"))
        for excerpt in result.preview:
            screen.line(one_line(excerpt, screen.width - 2), indent=2)
    verb = "Would import" if reading.dry_run else "Imported"
    screen.line(
        (f"{verb} {counted(result.imported, 'memory')}", "green"),
        f" ({result.updated:,} of them edits)" if result.updated else "",
        f", skipped {result.skipped:,} already known" if result.skipped else "",
        f", {counted(reading.unchanged, 'conversation')} unchanged" if reading.unchanged else "",
        f", {counted(reading.outside, 'conversation')} in no project" if reading.outside else "",
        f", {reading.turned_off:,} left out where capture is off" if reading.turned_off else "",
        (f", {result.failed:,} failed" if result.failed else "", "red"),
        ".",
    )
    if result.restored:
        screen.line(f"Back in their files, and no longer retired: {result.restored:,}.")
    if result.retired:
        verb = "Would retire" if reading.dry_run else "Retired"
        screen.line(
            (f"{verb} {counted(result.retired, 'memory')}", "yellow"),
            " (kept, but no longer recalled), gone from:",
        )
        _sources(screen, result.retired_from)
    if result.batch:
        screen.line(
            (f"That was batch {result.batch}. Undo with: vecmem undo {result.batch}", "dim")
        )
