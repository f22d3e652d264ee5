"""How one memory reads in a block."""

from __future__ import annotations

from collections.abc import Sequence

from vecmem.core import clock
from vecmem.injection.block import Entry
from vecmem.memories.memory import Memory
from vecmem.recall.excerpts import Excerpt
from vecmem.recall.exchange import Partner
from vecmem.text.outline import TRAIL
from vecmem.text.titles import made_title

_QUESTION = 200  # characters of the question that stands before an answer


def _facts(memory: Memory, handoff: bool) -> list[str]:
    facts = [f"{clock.local(memory.edited_at or memory.created_at):%Y-%m-%d}"]
    if memory.author:
        facts.append(f"by {memory.author}")
    if handoff:
        facts.append(f"handoff from the last conversation, in {memory.source}")
    if memory.pinned:
        facts.append("pinned")
    if memory.conflicts:
        facts.append(f"CONFLICTS with {', '.join(memory.conflicts[:3])}")
    if memory.file_state in ("changed", "missing"):
        facts.append(f"its file {memory.file} is {memory.file_state}")
    return facts


def offered(memory: Memory) -> Entry:
    by = f"(by {memory.author}) " if memory.author else ""
    return Entry(memory.id, (), by + memory.title)


def _over(memory: Memory, part: Excerpt) -> list[str]:
    """What leads a part of a note: its headings, and a title that says something more."""
    headings = list(part.headings[-2:])
    if memory.title == made_title(memory.text):
        return headings if headings or part.span[0] == 0 else [memory.title]
    if memory.title in " ".join([*headings, *part.text[:1_000].split()]):
        return headings
    return [memory.title, *(heading for heading in headings[-1:] if heading not in memory.title)]


def note(memory: Memory, parts: Sequence[Excerpt], *, handoff: bool) -> Entry:
    part, *later = sorted(parts, key=lambda each: each.span)
    over = _over(memory, part)
    text = f"{TRAIL.join(over)}: {part.text}" if over else part.text
    for other in later:
        heading = f"{other.headings[-1]}: " if other.headings not in ((), part.headings) else ""
        text += f" … {heading}{other.text}"
    return Entry(memory.id, _facts(memory, handoff), text, excerpt=not part.whole)


def turn(memory: Memory, part: Excerpt, other: Partner | None) -> Entry:
    said = [f"{memory.speaker or 'said'}: {part.text}"]
    if other:
        said.insert(1 if other.role == "answer" else 0, f"{other.speaker or 'said'}: {other.text}")
        said[0] = said[0] if len(said[0]) < _QUESTION else f"{said[0][:_QUESTION]}…"
    facts = [*_facts(memory, handoff=False), "from a conversation"]
    return Entry(memory.id, facts, " → ".join(said), excerpt=not part.whole)
