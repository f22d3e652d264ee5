"""How one memory reads in a block."""

from __future__ import annotations

from vecmem.injection.block import Entry
from vecmem.memories.memory import Memory
from vecmem.recall.excerpts import Excerpt
from vecmem.recall.exchange import Partner
from vecmem.text.outline import TRAIL

_QUESTION = 200  # characters of the question that stands before an answer


def _facts(memory: Memory, handoff: bool) -> list[str]:
    facts = [f"{memory.edited_at or memory.created_at:%Y-%m-%d}"]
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
    return Entry(memory.id, (), memory.title)


def note(memory: Memory, part: Excerpt, *, handoff: bool) -> Entry:
    """Under its title and headings, unless its own words say the same."""
    over = list(part.headings[-2:])
    title = memory.title.removesuffix("…")
    said = " ".join([*part.headings, *part.text[:1_000].replace("**", "").split()])
    if not all(piece.removesuffix("…") in said for piece in title.split(TRAIL)):
        over = [memory.title, *(heading for heading in over[-1:] if heading not in title)]
    text = f"{TRAIL.join(over)}: {part.text}" if over else part.text
    return Entry(memory.id, _facts(memory, handoff), text, excerpt=not part.whole)


def turn(memory: Memory, part: Excerpt, other: Partner | None) -> Entry:
    said = [f"{memory.speaker or 'said'}: {part.text}"]
    if other:
        said.insert(1 if other.role == "answer" else 0, f"{other.speaker or 'said'}: {other.text}")
        said[0] = said[0] if len(said[0]) < _QUESTION else f"{said[0][:_QUESTION]}…"
    facts = [*_facts(memory, handoff=False), "from a conversation"]
    return Entry(memory.id, facts, " → ".join(said), excerpt=not part.whole)
