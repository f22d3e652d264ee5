"""What a command changed."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from vecmem.text.safe import one_line
from vecmem_cli.screen import Screen
from vecmem_cli.views.words import counted, place, quoted, size

if TYPE_CHECKING:
    from vecmem import Backup, Imported, Memory, Problem, Stored

_OUTCOMES = {
    "created": ("Stored", "Would store"),
    "updated": ("Updated", "Would update"),
    "unchanged": ("Already stored as", "Already stored as"),
    "restored": ("Brought back", "Would bring back"),
}
_ERRORS_SHOWN = 200


def headline(screen: Screen, verb: str, id: str, project: str | None, *remarks: str) -> None:
    where = ", ".join((place(project), *remarks))
    screen.line(
        (verb, "green"), (f" {one_line(id)}" if id else "", "bold cyan"), (f" ({where})", "dim")
    )


def stored(screen: Screen, result: Stored) -> None:
    remarks = ["pinned"] * result.pinned + ["forgotten"] * result.forgotten
    headline(screen, _OUTCOMES[result.outcome][result.dry_run], result.id, result.project, *remarks)


def changed(screen: Screen, verb: str, *memories: Memory) -> None:
    for memory in memories:
        headline(screen, verb, memory.id, memory.project, f"{memory.tier} {memory.retention:.2f}")


def forgotten(screen: Screen, memory: Memory) -> None:
    if not memory.forgotten:
        changed(screen, "Brought back", memory)
        return
    headline(screen, "Forgot", memory.id, memory.project)
    where = "--global" if memory.project is None else f"--project {quoted(memory.project)}"
    screen.line((f"Undo with: vecmem forget {quoted(memory.id)} --undo {where}", "dim"))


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


def copied(screen: Screen, verb: str, preposition: str, result: Backup) -> None:
    screen.line(
        (verb, "green"),
        f" {counted(result.memories, 'memory')} {preposition} {result.path} ({size(result.bytes)})",
    )
    if result.replaced:
        screen.line((f"What the store held before is in {result.replaced}", "dim"))
