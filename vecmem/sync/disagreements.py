"""Warn of what a teammate has written against the user's own notes."""

from __future__ import annotations

from vecmem.core import clock
from vecmem.core.errors import quoted
from vecmem.core.records import SEALED, Progress
from vecmem.store import arrivals, links, memories
from vecmem.store import projects as project_table
from vecmem.store.memories import Row
from vecmem.workspace.workspace import Workspace

MOST_CHECKED = 200  # in one sync
_MOST_TOLD = 5


def _disputes(
    workspace: Workspace, key: int, project: int, others: set[int], notices: list[str]
) -> list[tuple[Row, Row]]:
    """Record each conflict that one memory has with any of the others."""
    from vecmem.conflicts.detection import Newcomer, check

    now, found = clock.now(), []
    with workspace.db.read() as sql:
        rows = [workspace.keys.open(sql, row) for row in memories.by_keys(sql, [key])]
        names = project_table.names(sql)
    for row in (row for row in rows if row.text):
        new = Newcomer(row.text, row, project, names[project], None, row.title or "")
        warnings = check(workspace, new, now, notices, private=False, save=False)
        for warning in warnings.contradictions:
            with workspace.db.write() as sql:
                other = memories.by_id(sql, project if warning.project else 0, warning.id)
                if other and other.key in others:
                    older, newer = sorted((row, other), key=lambda each: each.stated_at)
                    hidden = row.privacy in SEALED or other.privacy in SEALED
                    reason = links.HIDDEN_REASON if hidden else warning.reason
                    links.add_clash(sql, links.Clash(older.key, newer.key, now, reason, False))
                    found.append((row, other))
    return found


def check_arrivals(
    workspace: Workspace, project: int, notices: list[str], progress: Progress | None
) -> int:
    """Gives the number of conflicts. It starts from whichever side has fewer memories."""
    with workspace.db.read() as sql:
        arrived = arrivals.unjudged(sql, project)
        own = arrivals.own_notes(sql, project) if arrived else []
    if not arrived:
        return 0
    from_own = len(own) < len(arrived) and len(own) <= MOST_CHECKED
    checked, others = (own, set(arrived)) if from_own else (arrived[:MOST_CHECKED], set(own))
    pairs: dict[frozenset[int], tuple[Row, Row]] = {}
    for done, key in enumerate(checked, 1):
        for one, other in _disputes(workspace, key, project, others, notices):
            pairs[frozenset((one.key, other.key))] = (other, one) if from_own else (one, other)
        if progress and len(checked) > 20:
            progress("Checking for contradictions", done, len(checked))
    with workspace.db.write(durable=False) as sql:
        arrivals.judged(sql, arrived if from_own else checked)
    for theirs, ours in list(pairs.values())[:_MOST_TOLD]:
        notices.append(
            f"{quoted(theirs.id)}, by {theirs.author}, contradicts your {quoted(ours.id)}"
        )
    if not from_own and (left := len(arrived) - len(checked)):
        notices.append(f"later syncs check {left:,} more of your team's memories against yours")
    return len(pairs)
