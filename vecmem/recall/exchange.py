"""A turn means little alone: find its question, or its answer."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from vecmem.store import memories, search
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.scope import Scope
from vecmem.workspace.workspace import Workspace

REACH = 8  # an agent may answer in several turns
MAX_CHARACTERS = 600


class Partner(NamedTuple):
    """The other half of an exchange. Its `role` is question or answer."""

    id: str
    role: str
    speaker: str | None
    text: str


def _asks(text: str) -> bool:
    return "?" in text[-200:] or "？" in text[-200:]


def _speaker(row: Row) -> str:
    return (row.speaker or "").lower()


def _other_half(turn: Row, before: Row | None, after: Row | None) -> tuple[str, Row | None]:
    if _speaker(turn) == "user":
        return "answer", after if after and _speaker(after) != "user" else None
    if before and (_speaker(before) == "user" or _asks(before.text)):
        return "question", before
    return "answer", after if _speaker(turn) != "assistant" and _asks(turn.text) else None


def partners(
    sql: Sql, workspace: Workspace, rows: Iterable[Row], scope: Scope
) -> dict[int, Partner]:
    """The other half of each turn that has one which the reader may see."""
    turns = {row.key: workspace.keys.open(sql, row) for row in rows if row.thread is not None}
    if not turns:
        return {}
    agents = {key for key, turn in turns.items() if _speaker(turn) == "assistant"}
    around = search.around(sql, turns, REACH if agents else 1)
    near: set[int] = set()
    for key, (before, after) in around.items():
        is_users = _speaker(turns[key]) == "user"
        if not is_users:
            near.update(before[: REACH if key in agents else 1])
        if is_users or _asks(turns[key].text):
            near.update(after[:1])
    readable = memories.among(sql, Scope(levels=scope.levels), near)
    known = {row.key: workspace.keys.open(sql, row) for row in memories.by_keys(sql, readable)}
    found = {}
    for key, (before, after) in around.items():
        earlier = (known.get(other) for other in before)
        if key in agents:  # pass over the earlier turns of the same answer
            earlier = (row for row in earlier if not (row and _speaker(row) == "assistant"))
        question = next(earlier, None)
        role, other = _other_half(turns[key], question, known.get(after[0]) if after else None)
        if other:
            cut = "…" if len(other.text) > MAX_CHARACTERS else ""
            found[key] = Partner(other.id, role, other.speaker, other.text[:MAX_CHARACTERS] + cut)
    return found
