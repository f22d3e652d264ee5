"""Recall's hits, and lists of memories."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from vecmem.core.records import SEALED, Privacy
from vecmem.text.outline import TRAIL
from vecmem.text.safe import one_line
from vecmem_cli.screen import Part, Screen
from vecmem_cli.views.words import TIER_STYLES, age, counted, day, quoted

if TYPE_CHECKING:
    from vecmem import Hit, Hits, Memory, Stream

_WEAK_EXCERPT = 160
_WARNING = "bold red"


def marks(memory: Memory) -> list[tuple[str, str]]:
    """What a reader should know before trusting a memory, each with a style."""
    successor = f" by {memory.superseded_by}" if memory.superseded_by else ""
    possible = (
        (memory.pinned, "pinned", "cyan"),
        (memory.forgotten, "forgotten", "red"),
        (memory.retired, "gone from its source", "red"),
        (memory.superseded, f"superseded{successor}", "red"),
        (memory.conflicts, f"conflicts with {', '.join(memory.conflicts)}", _WARNING),
        (
            memory.file_state in ("changed", "missing"),
            f"file {memory.file_state}: {memory.file}",
            _WARNING,
        ),
        (memory.privacy in SEALED, memory.privacy, "magenta"),
        (memory.fading, "fading", "dim"),
    )
    return [(one_line(label), style) for applies, label, style in possible if applies]


def _passage(hit: Hit) -> Iterator[Part]:
    whole = not hit.excerpt
    if hit.speaker:
        yield f"{one_line(hit.speaker)}: ", "bold"
    if not (whole or hit.text.lstrip().startswith(hit.passage[:80])):
        yield "… ", "dim"
    at = 0
    for start, end in (*hit.highlights, (len(hit.passage), len(hit.passage))):
        yield re.sub(r"\s*\n\s*", "\n", hit.passage[at:start])
        yield hit.passage[start:end], "bold yellow"
        at = end
    if not (whole or hit.text.rstrip().endswith(hit.passage[-80:])):
        yield " …", "dim"


def _heading(hit: Hit) -> str:
    """What a passage stands under, unless it begins by saying so itself."""
    heading = TRAIL.join(hit.headings) or hit.title
    words = heading.removesuffix("…").split(TRAIL)[-1]
    return "" if words in one_line(hit.passage, 400) else heading


def _show_command(hit: Hit) -> str:
    where = "--global" if hit.project is None else f"--project {quoted(hit.project)}"
    private = " --private" if hit.privacy is Privacy.P0 else ""
    return f"vecmem show {quoted(hit.id)} {where}{private}"


def _sum(hit: Hit) -> str:
    parts = hit.explanation
    names = ("meaning", "keywords", "context", "speaker", "date", "retention", "rerank", "newer")
    shown = [name for name in names if getattr(parts, name) or name in ("meaning", "keywords")]
    terms = [f"{getattr(parts, name):+.3f} {name}" for name in shown]
    cosine = "none" if parts.cosine is None else f"{parts.cosine:.3f}"
    matched = f" ({', '.join(parts.matched)})" if parts.matched else ""
    return (
        f"{'  '.join(terms)}\n"
        f"probability {hit.probability:.2f}, cosine {cosine}, bm25 {parts.bm25:.3f}{matched}"
    )


def _other_half(screen: Screen, hit: Hit, role: str) -> None:
    if (other := hit.partner) and other.role == role:
        room = 2 * _WEAK_EXCERPT if role == "answer" else _WEAK_EXCERPT
        said = one_line(f"{other.speaker or role}: {other.text}", room)
        screen.line((f"{'↱' if role == 'question' else '↳'} {said}", "dim"), indent=2, hang=2)


def text_of(memory: Memory) -> str:
    if not memory.locked:
        return memory.text
    return (
        "(encrypted; --private and the key show it)"
        if memory.privacy == "P0"
        else "(encrypted; the key is missing)"
    )


def _hit(screen: Screen, hit: Hit, several_projects: bool, explain: bool) -> None:
    stated = hit.edited_at or hit.created_at
    warnings = [mark for mark in marks(hit) if screen.fancy and mark[1] == _WARNING]
    facts = [
        (f"score {hit.score:.2f}", "green" if hit.relevant else "dim"),
        (age(stated) if screen.fancy else day(stated), "dim"),
        (f"{hit.tier} {hit.retention:.2f}", TIER_STYLES[hit.tier] if hit.relevant else "dim"),
        *([(one_line(hit.project or "global"), "dim")] if several_projects else []),
        *(mark for mark in marks(hit) if mark not in warnings),
        *([] if hit.relevant or screen.fancy else [("not relevant", "")]),
    ]
    bullet = (("● ", "green") if hit.relevant else ("○ ", "dim")) if screen.fancy else ""
    separated = (
        part for fact in facts for part in ((" · " if screen.fancy else " | ", "dim"), fact)
    )
    screen.line(
        bullet, (one_line(hit.id), "bold cyan" if hit.relevant else "dim"), *separated, hang=2
    )
    if hit.relevant or explain:
        _other_half(screen, hit, "question")
        if heading := _heading(hit):
            screen.line((one_line(heading), "bold"), indent=2)
        screen.text(*_passage(hit), indent=2)
        if hit.excerpt:
            screen.line((f"An excerpt; for all of it: {_show_command(hit)}", "dim"), indent=2)
        _other_half(screen, hit, "answer")
    else:
        screen.line((one_line(hit.passage, _WEAK_EXCERPT), "dim"), indent=2)
    for label, style in warnings:
        screen.line((f"! {label}", style), indent=2, hang=2)
    if explain:
        screen.text((_sum(hit), "dim"), indent=2)


def hits(screen: Screen, found: Hits, explain: bool) -> None:
    if not any(hit.relevant for hit in found):
        screen.line(("Nothing relevant.", "bold"), (" The closest:" if found else "", "dim"))
        if found:
            screen.gap()
    several_projects = len({hit.project for hit in found}) > 1
    for number, hit in enumerate(found):
        if number:
            screen.gap()
        _hit(screen, hit, several_projects, explain)


def listing(screen: Screen, found: Stream) -> None:
    if not found.total:
        screen.line(
            "No memories here.", (' Add one: vecmem store "…"' if screen.fancy else "", "dim")
        )
        return
    several_projects = len(found.projects) > 1

    def row(memory: Memory) -> list[Part]:
        flags = "".join(f"({label}) " for label, _ in marks(memory) if label != "fading")
        who = f"{memory.speaker}: " if memory.speaker else ""
        return [
            (one_line(memory.id), "cyan"),
            *([(one_line(memory.project or "global"), "dim")] if several_projects else []),
            (
                age(memory.created_at).removesuffix(" ago")
                if screen.fancy
                else day(memory.created_at),
                "dim",
            ),
            (memory.tier, TIER_STYLES[memory.tier]),
            f"{memory.retention:.2f}",
            flags + one_line(who + memory.text[:2000], 200),
        ]

    screen.table(
        ["id", *(["project"] if several_projects else []), "age", "tier", "R", "text"],
        map(row, found),
    )
    if found.total > len(found):
        screen.line(
            (f"{len(found)} of {counted(found.total, 'memory')}; --limit shows more.", "dim")
        )
