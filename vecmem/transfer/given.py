"""What a memory's source last gave, which tells the source's changes from those made in vecmem."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from vecmem.store.memories import Row


@dataclass(frozen=True)
class Given:
    """Any source gives a `title` and `cues`. The rest is kept only for a file of notes."""

    title: str | None = None
    cues: Sequence[str] = ()
    tags: Sequence[str] = ()
    kind: str | None = None
    words: str | None = None  # a digest of the file's text; None if an earlier release read it
    # For each earlier text of the file's that was edited in vecmem, the digest of that edit.
    edits: dict[str, str] = field(default_factory=dict)
    missing: bool = False  # whether the file lacked the note when it was last read
    also_in: Sequence[str] = ()  # other files that were found to say the same
    marks: dict[str, Any] = field(default_factory=dict)  # its privacy, importance and pin

    @classmethod
    def of(cls, row: Row) -> Given:
        return cls(**json.loads(row.given or "{}"))

    def encoded(self) -> str | None:
        stated = {name: value for name, value in asdict(self).items() if value}
        return json.dumps(stated, ensure_ascii=False) if stated else None


def merge_lists(
    stored: Sequence[str], before: Sequence[str], now: Sequence[str], limit: int
) -> tuple[tuple[str, ...], list[str]]:
    """A memory's cues or tags after its source went from `before` to `now`, and the source's share.

    One that was added or removed in vecmem stays so.
    """
    own = [each for each in stored if each not in before]
    share = [each for each in now if each not in own]
    arriving = [each for each in share if each in stored or each not in before]
    merged = [*arriving[: limit - len(own)], *own]
    return tuple(stored if set(merged) == set(stored) else merged), share
