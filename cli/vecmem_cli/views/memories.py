"""Recall's hits, and lists of memories."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from vecmem.core.records import SEALED, Privacy
from vecmem.text.outline import TRAIL, Outline
from vecmem.text.safe import one_line
from vecmem.text.titles import made_title
from vecmem_cli.screen import Part, Screen
from vecmem_cli.views.gists import body_start, gist, title_of
from vecmem_cli.views.words import TIER_STYLES, age, counted, day, quoted, separated

if TYPE_CHECKING:
    from vecmem import Hit, Hits, Memory, Stream

_WEAK_EXCERPT = 160
_WARNING = "bold red"


def marks(memory: Memory) -> list[tuple[str, str]]:
    """What a reader should know before trusting a memory, each with a style."""
    successor = f" by {memory.superseded_by}" if memory.superseded_by else ""
    possible = (
        (memory.author, f"by {memory.author}", "yellow"),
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


def _tidy(text: str) -> str:
    """Without blank lines, or the spaces that pad the cells of a table."""
    text = re.sub(r"(?<=[|:]) *-{4,} *(?=:? ?\|)", " --- ", re.sub(r"(?<! ) {2,}(?=\|)", " ", text))
    return re.sub(r"\r?\n(?:[ \t\r]*\n)*", "\n", text)


def _highlighted(hit: Hit, start: int, stop: int, style: str = "") -> Iterator[Part]:
    for begin, end in hit.highlights:
        if start <= begin and end <= stop:
            yield _tidy(hit.passage[start:begin]), style
            yield hit.passage[begin:end], "bold yellow"
            start = end
    yield _tidy(hit.passage[start:stop].rstrip()), style


def _lead(hit: Hit, *, may_quote: bool) -> tuple[list[Part], int]:
    """The line that says what a hit is, and where in the passage to go on after it.

    A turn, or a note whose title is its first sentence, can only be led by quoting it.
    """
    title, passage = one_line(hit.title), hit.passage
    if hit.thread is not None:
        said = [(one_line(hit.speaker or "said"), "bold"), (" in a conversation", "dim")]
        return [*said] if may_quote else [], 0
    is_opening = hit.text.lstrip().startswith(passage.lstrip()[:80])
    start = body_start(passage) if is_opening else 0
    if is_opening and not start and hit.title == made_title(hit.text):
        if not may_quote:
            return [], 0
        if passage.startswith(title):
            return list(_highlighted(hit, 0, len(title), "bold")), len(title)
        if not hit.excerpt and "\n" not in passage.strip():  # one long sentence
            return list(_highlighted(hit, 0, len(passage), "bold")), len(passage)
    headings = hit.headings or Outline(passage).above(start - 1)
    nearest = [heading for heading in headings[-1:] if heading[:20] not in title]
    return [(one_line(TRAIL.join([title, *nearest])), "bold")], start


def _passage(hit: Hit, start: int) -> list[Part]:
    start = len(hit.passage) - len(hit.passage[start:].lstrip())
    if start == len(hit.passage):
        return []
    parts = list(_highlighted(hit, start, len(hit.passage)))
    if hit.excerpt and not hit.text[body_start(hit.text) :].lstrip().startswith(
        hit.passage[start:][:80]
    ):
        parts.insert(0, ("… ", "dim"))
    if hit.excerpt and not hit.text.rstrip().endswith(hit.passage[-80:]):
        parts.append((" …", "dim"))
    return parts


def _show_command(hit: Hit) -> str:
    if hit.remote:  # it may not be in this store
        return "add --json"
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
    standing = f"{hit.tier} {hit.retention:.2f}", TIER_STYLES[hit.tier] if hit.relevant else "dim"
    facts = [
        (f"score {hit.score:.2f}", "green" if hit.relevant else "dim"),
        (age(stated) if screen.fancy else day(stated), "dim"),
        *([] if hit.remote else [standing]),
        *([(one_line(hit.project or "global"), "dim")] if several_projects or hit.remote else []),
        *(mark for mark in marks(hit) if mark not in warnings),
        *([] if hit.relevant or screen.fancy else [("not relevant", "")]),
    ]
    in_full = hit.relevant or explain
    lead, start = _lead(hit, may_quote=screen.fancy) if in_full else ([(title_of(hit), "dim")], 0)
    id = one_line(hit.id), "cyan" if hit.relevant else "dim"
    if screen.fancy:
        screen.line(("● ", "green") if hit.relevant else ("○ ", "dim"), *lead, hang=2)
        screen.line(id, *separated(screen, facts), indent=2)
    else:
        screen.line(id, " | " if lead else "", *lead, *separated(screen, facts))
    if in_full:
        _other_half(screen, hit, "question")
        if passage := _passage(hit, start):
            who = f"{one_line(hit.speaker)}: " if hit.speaker and not lead else ""
            screen.text(who, *passage, indent=2)
        if hit.excerpt:
            screen.line((f"An excerpt; for all of it: {_show_command(hit)}", "dim"), indent=2)
        _other_half(screen, hit, "answer")
    elif rest := gist(hit, _WEAK_EXCERPT):
        screen.clipped((rest, "dim"), indent=2)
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


def _entry(screen: Screen, memory: Memory, several_projects: bool) -> None:
    facts: list[Part] = [
        *([(one_line(memory.project or "global"), "dim")] if several_projects else []),
        (age(memory.created_at) if screen.fancy else day(memory.created_at), "dim"),
        (f"{memory.tier} {memory.retention:.2f}", TIER_STYLES[memory.tier]),
    ]
    flags, id = [mark for mark in marks(memory) if mark[0] != "fading"], one_line(memory.id)
    if not screen.fancy:  # one line, with the id first, for cut and awk
        said = " — ".join(filter(None, [title_of(memory), gist(memory)])).replace("… — …", "")
        cells = [id, said, *facts, *(f"({label})" for label, _ in flags)]
        screen.table([], [cells])
        return
    screen.clipped((title_of(memory), "bold" if memory.thread is None else ""))
    if rest := gist(memory):
        screen.clipped(rest, indent=2)
    screen.line((id, "cyan"), *separated(screen, [*facts, *flags]), indent=2)


def listing(screen: Screen, found: Stream) -> None:
    if not found.total:
        screen.line(
            "No memories here.", (' Add one: vecmem store "…"' if screen.fancy else "", "dim")
        )
    for memory in found:
        _entry(screen, memory, several_projects=len(found.projects) > 1)
    if found.total > len(found):
        screen.line(
            (f"{len(found)} of {counted(found.total, 'memory')}; --limit shows more.", "dim")
        )
