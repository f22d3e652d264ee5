"""The store as a hook sees it: one that starts no long chore."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from vecmem import Vecmem


@contextmanager
def opened(home: Path, warm: Vecmem | None) -> Iterator[Vecmem]:
    """A server passes its `warm` one, which stays open."""
    with nullcontext(warm) if warm else Vecmem(home, download=False) as memory:
        yield memory.in_a_hurry()
