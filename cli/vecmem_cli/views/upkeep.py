"""The status dashboard, and the reports of check and prune."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from vecmem.text.safe import one_line
from vecmem_cli.screen import Screen
from vecmem_cli.views import injection
from vecmem_cli.views.words import TIER_STYLES, age, counted, day, place, size

if TYPE_CHECKING:
    from vecmem import Checked, Pruned, Status

_BAR = 40
_IDS_SHOWN = 20


def _tiers(screen: Screen, status: Status) -> None:
    if not screen.fancy:
        screen.line(
            f"{'tiers':9}", ", ".join(f"{count:,} {tier}" for tier, count in status.tiers.items())
        )
        return
    width = min(_BAR, screen.width - 32)
    for tier, count in status.tiers.items():
        filled = math.ceil(width * count / max(status.total, 1))
        screen.line(
            f"  {tier:16}{count:>8,}  ",
            ("█" * filled, TIER_STYLES[tier]),
            ("░" * (width - filled), "dim"),
        )


def dashboard(screen: Screen, status: Status) -> None:
    screen.line(
        (counted(status.total, "memory"), "bold"),
        (
            f" in {status.home}; {counted(status.projects, 'project')}, here: {place(status.project)}",
            "dim",
        ),
    )
    screen.gap()
    _tiers(screen, status)
    screen.gap()
    facts = {
        "vectors": ", ".join(
            f"{n:,} {where}"
            for where, n in status.vectors.items()
            if n or where in ("hot", "archived")
        ),
        "on disk": ", ".join(f"{part} {size(count)}" for part, count in status.sizes.items()),
        "model": status.model.name + ("" if status.model.available else " (not available)"),
        "marks": f"{status.pinned:,} pinned, {status.forgotten:,} forgotten"
        + (f", {status.retired:,} retired" if status.retired else ""),
        "decay": f"{status.dormant:,} dormant, {status.fading:,} fading,"
        f" {status.going_cold:,} going cold within two weeks",
        "pruned": age(status.pruned_at) if status.pruned_at else "never",
    }
    facts |= injection.summary(status.injection) if status.injection else {}
    if status.remotes:
        from vecmem_cli.views.syncing import standing

        facts["sync"] = "; ".join(f"{each.name}: {standing(each)}" for each in status.remotes)
    for label, value in facts.items():
        screen.line((f"{label:9}", "dim"), value, indent=2 if screen.fancy else 0, hang=9)
    if status.next_to_go_cold:
        screen.gap()
        screen.line(("Next to go cold", "bold"), (" (vecmem keep ID holds on to one)", "dim"))
        rows = [
            [
                (f"  {one_line(each.id)}", "cyan"),
                (day(each.goes_cold_at) if each.goes_cold_at else "", "dim"),
                each.excerpt,
            ]
            for each in status.next_to_go_cold
        ]
        screen.table(["", "", ""], rows)  # type: ignore[arg-type]
    if status.injection:
        injection.never_used(screen, status.injection)
    screen.gap()
    screen.line(
        ("Needs attention", "bold yellow")
        if status.attention
        else ("Nothing needs attention.", "green")
    )
    for note in status.attention:
        screen.line(("! ", "yellow"), note, indent=2, hang=2)


def checked(screen: Screen, result: Checked) -> None:
    for fault in result.repaired:
        screen.line(("repaired ", "green"), f"{fault.part}: {fault.message}", hang=9)
    for fault in result.faults:
        screen.line(("fault    ", "red"), f"{fault.part}: {fault.message}", hang=9)
    if result.ok:
        screen.line(
            ("The store is sound: ", "green"), f"{counted(result.memories, 'memory')} checked."
        )


def pruned(screen: Screen, result: Pruned) -> None:
    archive, bring, compact = (
        ("Would archive", "bring", "compact")
        if result.dry_run
        else ("Archived", "brought", "compacted")
    )
    screen.line(
        (f"{archive} {counted(result.archived, 'cold memory')}", "green"),
        f", {bring} back {result.revived:,}" if result.revived else "",
        f", {compact} {counted(result.compacted, 'file')}" if result.compacted else "",
        f", freed {size(result.freed_bytes)}" if result.freed_bytes else "",
        ".",
    )
    if result.dry_run and result.ids:
        more = ", …" if result.archived > _IDS_SHOWN else ""
        screen.line((one_line(", ".join(result.ids[:_IDS_SHOWN])) + more, "cyan"), indent=2)
