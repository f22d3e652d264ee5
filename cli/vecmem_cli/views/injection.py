"""Why memories were injected, what they have learnt, and how injection is doing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vecmem.text.safe import one_line
from vecmem_cli.screen import Screen
from vecmem_cli.views import changes
from vecmem_cli.views.words import counted, size

if TYPE_CHECKING:
    from vecmem import Credited, LearntCue, Reason, Usefulness

_STYLES = {"shown": "green", "offered": "yellow"}


def reasons(screen: Screen, found: Sequence[Reason]) -> None:
    if not found:
        screen.line("No memory was a candidate.")
    for each in found:
        chance = "" if each.probability is None else f"{each.probability:.0%}"
        screen.line(
            (f"{each.verdict:12}", _STYLES.get(each.verdict, "dim")),
            f"{chance:>4} ",
            (one_line(each.id), "bold cyan"),
            f" {one_line(each.title)}",
            hang=17,
        )
        remarks = [each.why]
        if each.shared:
            remarks.append(f"shares {one_line(', '.join(each.shared))}")
        signals = sorted(each.signals.items(), key=lambda signal: -signal[1])
        if signals:
            remarks.append(", ".join(f"{name} {part:+.1f}" for name, part in signals))
        screen.line(("; ".join(remarks), "dim"), indent=17)


def credited(screen: Screen, found: Credited, unhelpful: bool) -> None:
    for memory in found:
        changes.changed(screen, "Noted as unhelpful:" if unhelpful else "Credited", memory)
        if prompt := found.learnt.get(memory.id):
            lesson = "stay away from" if unhelpful else "come for"
            screen.line((f'It has learnt to {lesson} "{one_line(prompt, 80)}"', "dim"), indent=2)


def unlearnt(screen: Screen, gone: Sequence[LearntCue]) -> None:
    screen.line(("Removed ", "green"), counted(len(gone), "learnt cue"))
    for cue in gone:
        screen.line(f'"{one_line(cue.text)}"', indent=2)


def summary(found: Usefulness) -> dict[str, str]:
    """Lines for the status dashboard, by their labels."""
    if not (found.prompts or found.shown):
        return {}
    return {
        "injected": f"in {found.days} days: {counted(found.prompts, 'prompt')},"
        f" {found.share_served:.0%} shown a note; {counted(found.actions, 'action')} shown one;"
        f" {size(found.bytes)} added",
        "notes": f"{found.shown:,} shown, {found.offered:,} offered; {found.opened:,} opened,"
        f" {found.credited:,} credited, {found.unhelpful:,} unhelpful",
    }


def never_used(screen: Screen, found: Usefulness) -> None:
    if found.never_used:
        screen.gap()
        screen.line(("Shown and never used", "bold"), (" (vecmem forget ID hides one)", "dim"))
        screen.table(
            ["", "", ""],
            [
                [(f"  {one_line(e.id)}", "cyan"), (f"{e.shown} times", "dim"), one_line(e.title)]
                for e in found.never_used
            ],
        )
