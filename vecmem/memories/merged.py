"""A memory that is merged into another is superseded by it and forgotten, at one instant.

It keeps its own texts, and `show` gives them in the other's history. So there is no second copy
for a purge or a change of level to miss.
"""

from __future__ import annotations

from vecmem.store import links, memories
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.workspace.workspace import Workspace


def is_more_private(one: Row, other: Row) -> bool:
    """Of a row as it is stored. P0, the highest level, sorts first."""
    return one.sealed is not None and one.privacy < other.privacy


def whole_history(sql: Sql, workspace: Workspace, row: Row) -> list[tuple[float, str]]:
    """The earlier texts of a row that `open` has given, and those of all that was merged into it."""
    keys = workspace.keys
    own, gained, due, seen = keys.history(sql, row), dict[str, float](), [row.key], {row.key}
    while due and row.sealed is None:
        marks = {mark.old: mark.at for mark in links.supersessions(sql, due, side="new")}
        found = memories.by_keys(sql, marks.keys() - seen)
        merged = [each for each in found if each.forgotten_at == marks[each.key]]
        due = [each.key for each in merged]
        seen.update(due)
        for stored in merged:
            if not is_more_private(stored, row) and not (other := keys.open(sql, stored)).sealed:
                texts = [*keys.history(sql, other), (marks[other.key], other.text)]
                gained |= {text: at for at, text in texts}
    known = {row.text, *(text for _, text in own)}
    others = [(at, text) for text, at in gained.items() if text not in known]
    return sorted([*own, *others], key=lambda revision: revision[0]) if others else own
