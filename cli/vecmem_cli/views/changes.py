"""What a command changed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vecmem.text.safe import one_line
from vecmem_cli.screen import Screen
from vecmem_cli.views.words import counted, place, quoted, size

if TYPE_CHECKING:
    from vecmem import Backup, Contradiction, Memory, Stored

_OUTCOMES = {
    "created": ("Stored", "Would store"),
    "updated": ("Updated", "Would update"),
    "unchanged": ("Already stored as", "Already stored as"),
    "restored": ("Brought back", "Would bring back"),
}


def headline(screen: Screen, verb: str, id: str, project: str | None, *remarks: str) -> None:
    where = ", ".join((place(project), *remarks))
    screen.line(
        (verb, "green"), (f" {one_line(id)}" if id else "", "bold cyan"), (f" ({where})", "dim")
    )


def stored(screen: Screen, result: Stored) -> None:
    remarks = [mark for mark in ("pinned", "forgotten") if getattr(result, mark)]
    if result.superseded:
        remarks.append(f"supersedes {one_line(result.superseded)}")
    did, would = _OUTCOMES[result.outcome]
    headline(screen, would if result.dry_run else did, result.id, result.project, *remarks)
    warnings(screen, result.contradiction_warnings, "" if result.dry_run else result.id)
    for repeat in result.repeat_warnings:
        screen.gap()
        screen.line(
            ("warning: ", "bold yellow"),
            "this may repeat ",
            (one_line(repeat.id), "bold cyan"),
            f" (by {one_line(repeat.author)})" if repeat.author else "",
        )
        screen.line(f'"{one_line(repeat.text, 300)}"', indent=2)
        screen.command("To keep only the new one:", repeat.command)


def warnings(screen: Screen, found: list[Contradiction], id: str) -> None:
    """`id` is that of the new memory, if it was stored."""
    for warning in found:
        screen.gap()
        screen.line(
            ("warning: ", "bold yellow"),
            "this may contradict ",
            (one_line(warning.id), "bold cyan"),
            f" ({one_line(warning.reason)})",
            hang=2,
        )
        for label, claim in (("old", warning.claim), ("new", warning.new_claim)):
            screen.line((f"{label}: ", "dim"), f'"{one_line(claim, 300)}"', indent=2, hang=6)
        screen.command("If the new one holds:", warning.command)
        if id:
            screen.command(
                "If both do:",
                f"vecmem conflicts --dismiss {quoted(warning.id)} {quoted(id)}",
            )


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


def copied(screen: Screen, verb: str, preposition: str, result: Backup) -> None:
    screen.line(
        (verb, "green"),
        f" {counted(result.memories, 'memory')} {preposition} {result.path} ({size(result.bytes)})",
    )
    if result.replaced:
        screen.line((f"What the store held before is in {result.replaced}", "dim"))
