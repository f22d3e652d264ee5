"""The one rule on P0: a caller that has not said `private` learns nothing of what it holds.

To such a caller a P0 memory is never listed, matched or compared, since even a match confirms a
guess. Given its id, which is not encrypted, the caller may keep it alive but not alter or hide it.
"""

from __future__ import annotations

from vecmem.core.errors import VecmemError, quoted
from vecmem.core.records import SEALED, Privacy
from vecmem.store.memories import Row


def hidden_levels(private: bool) -> tuple[Privacy, ...]:
    return () if private else (Privacy.P0,)


def sealed_levels(private: bool) -> tuple[Privacy, ...]:
    """The encrypted levels that this caller may read."""
    return tuple(level for level in SEALED if level not in hidden_levels(private))


def may_see(row: Row, private: bool) -> bool:
    return row.privacy not in hidden_levels(private)


def to_change(row: Row, private: bool) -> Row:
    """The memory that a caller has named, unless it is not this caller's to change."""
    if not may_see(row, private):
        raise VecmemError(
            "private",
            f"{quoted(row.id)} is {row.privacy}, so it is changed only with --private",
            "the user can add --private at the command line, or private=True in Python",
        )
    return row
