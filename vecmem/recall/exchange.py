"""A turn means little alone: find its question, or its answer."""

from __future__ import annotations

from typing import NamedTuple

from vecmem.store import memories, search
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.scope import Scope
from vecmem.workspace import Workspace

REACH = 8  # an agent may answer in several turns
MAX_CHARACTERS = 600


class Partner(NamedTuple):
    """The other half of an exchange. Its `role` is question or answer."""

    id: str
    role: str
    speaker: str | None
    text: str


def _asks(text: str) -> bool:
    return any(mark in text[-200:] for mark in "?？")


def partner(sql: Sql, workspace: Workspace, turn: Row, scope: Scope) -> Partner | None:
    if turn.thread is None:
        return None
    turn, readable = workspace.keys.open(sql, turn), Scope(levels=scope.levels)
    speaker = (turn.speaker or "").lower()
    roles = speaker in ("user", "assistant")
    before, after = search.around(
        sql, turn.project, turn.thread, turn.position, turn.key, REACH if roles else 1
    )

    def other(keys: list[int]) -> Row | None:
        for key in keys:
            row = workspace.keys.open(sql, memories.by_keys(sql, [key])[0])
            if not roles or row.speaker != turn.speaker:
                return row if memories.among(sql, readable, [key]) else None
        return None

    role, found = "question", None if speaker == "user" else other(before)
    if not (found and (roles or _asks(found.text))):
        role, found = (
            "answer",
            other(after[:1]) if speaker == "user" or (not roles and _asks(turn.text)) else None,
        )
    if found is None:
        return None
    text = found.text if len(found.text) <= MAX_CHARACTERS else f"{found.text[:MAX_CHARACTERS]}…"
    return Partner(found.id, role, found.speaker, text)
