"""Lay memories out as a block that fits a byte budget. Pure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from vecmem.text.fence import fenced, neutralise

LEAST_TEXT_BYTES = 140  # a shorter stump of a long note says too little to be worth its room


class Entry(NamedTuple):
    id: str
    facts: Sequence[str]  # its date, and marks
    text: str


def _size(text: str) -> int:
    return len(text.encode())


def _cut(text: str, room: int) -> str:
    if _size(text) <= room:
        return text
    return text.encode()[: room - _size("…")].decode(errors="ignore").rstrip() + "…"


def render(entries: Sequence[Entry], max_bytes: int) -> tuple[str, list[int]]:
    """The block, and which entries are in it. Earlier ones have the first claim on its room."""
    heads = [f"- [{neutralise(e.id)}] ({neutralise('; '.join(e.facts))}) " for e in entries]
    texts = [neutralise(entry.text[:max_bytes]) for entry in entries]
    spare, room = max_bytes - _size(fenced([])), {}
    for at, (head, text) in enumerate(zip(heads, texts, strict=True)):
        least = min(_size(text), LEAST_TEXT_BYTES)
        if (needed := 1 + _size(head) + least) <= spare:
            room[at], spare = least, spare - needed
    # What is left goes in equal shares, and a short text passes its share on.
    for done, at in enumerate(sorted(room, key=lambda at: _size(texts[at]))):
        more = min(_size(texts[at]) - room[at], spare // (len(room) - done))
        room[at], spare = room[at] + more, spare - more
    lines = [heads[at] + _cut(texts[at], size) for at, size in room.items()]
    return (fenced(lines) if lines else ""), list(room)
