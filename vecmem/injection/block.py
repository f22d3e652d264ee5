"""Lay memories out as a block that fits a byte budget. Pure."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from vecmem.text.fence import fenced, neutralise

LEAST_TEXT_BYTES = 140  # a shorter stump of a long note says too little to be worth its room
EXCERPT = "excerpt; show has the rest"
OFFERS = "May apply too (open with show):"


@dataclass(frozen=True)
class Entry:
    """A memory to show; or, with no facts, to offer, and then its text is its title."""

    id: str
    facts: Sequence[str]  # its date, and marks
    text: str
    excerpt: bool = False

    @property
    def head(self) -> str:
        facts = "; ".join([*self.facts, EXCERPT] if self.excerpt else self.facts)
        return f"- [{neutralise(self.id)}] " + (f"({neutralise(facts)}) " if facts else "")


def _size(text: str) -> int:
    return len(text.encode())


def _cut(text: str, room: int) -> str:
    if _size(text) <= room:
        return text
    return text.encode()[: room - _size("…")].decode(errors="ignore").rstrip() + "…"


def _rooms(entries: Sequence[Entry], texts: Sequence[str], spare: int) -> dict[int, int]:
    """The bytes that each text gets, if any. Earlier ones have the first claim."""
    rooms: dict[int, int] = {}
    offering = False
    for at, (entry, text) in enumerate(zip(entries, texts, strict=True)):
        least = min(_size(text), LEAST_TEXT_BYTES)
        needed = 1 + _size(entry.head) + least
        if not (entry.facts or offering):
            needed += 1 + _size(OFFERS)
        if needed <= spare:
            rooms[at], spare, offering = least, spare - needed, offering or not entry.facts
    # What is left goes in equal shares, and a short text passes its share on.
    shown = sorted((at for at in rooms if entries[at].facts), key=lambda at: _size(texts[at]))
    for done, at in enumerate(shown):
        more = min(_size(texts[at]) - rooms[at], spare // (len(shown) - done))
        rooms[at], spare = rooms[at] + more, spare - more
    return rooms


def render(entries: Sequence[Entry], max_bytes: int) -> tuple[str, list[int]]:
    """The block, and which entries are in it."""
    entries = list(entries)
    texts = [neutralise(entry.text[: 2 * max_bytes]) for entry in entries]
    while True:  # a text that is cut becomes an excerpt, and that mark needs room too
        rooms = _rooms(entries, texts, max_bytes - _size(fenced([])))
        cut = [at for at in rooms if entries[at].facts and rooms[at] < _size(texts[at])]
        if all(entries[at].excerpt for at in cut):
            break
        for at in cut:
            entries[at] = replace(entries[at], excerpt=True)
    lines = {at: entries[at].head + _cut(texts[at], room) for at, room in rooms.items()}
    shown = [line for at, line in lines.items() if entries[at].facts]
    offered = [line for at, line in lines.items() if not entries[at].facts]
    return fenced([*shown, OFFERS, *offered] if offered else shown) if lines else "", list(rooms)
