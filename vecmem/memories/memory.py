"""A stored memory as callers see it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import datetime
from functools import partial
from typing import Any

from vecmem.core import retention
from vecmem.core.clock import moment
from vecmem.core.records import CURRENT, Kind, Place, Privacy, Tier
from vecmem.memories.tied_files import file_state
from vecmem.privacy import gate
from vecmem.store import chunks, links, memories, uses
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.text.titles import made_title
from vecmem.workspace import projects
from vecmem.workspace.workspace import Workspace


@dataclass(frozen=True)
class Memory:
    """A record's fields, and how the memory stands today. docs/library.md lists them."""

    id: str
    project: str | None
    text: str
    kind: Kind
    created_at: datetime
    edited_at: datetime | None
    thread: str | None
    position: int | None
    speaker: str | None
    source: str | None
    source_key: str | None
    tags: tuple[str, ...]
    importance: float
    emotion: float
    privacy: Privacy
    pinned: bool
    tier: Tier
    retention: float
    fading: bool
    dormant: bool
    uses: int
    last_used_at: datetime | None
    place: Place
    forgotten: bool
    superseded: bool
    superseded_by: str | None
    conflicts: tuple[str, ...]
    file: str | None
    file_state: str | None
    locked: bool
    _: KW_ONLY
    title: str = ""
    cues: tuple[str, ...] = ()
    author: str | None = None
    retired: bool = False


def _rivals(
    sql: Sql, keys: list[int], visible: Callable[[], tuple[int, ...]], private: bool
) -> dict[int, list[str]]:
    """The ids that each memory has an open conflict with, where both can be seen."""
    found: dict[int, list[str]] = {}
    for clash in links.clashes(sql, keys, private=private):
        older, newer = memories.by_keys(sql, [clash.older, clash.newer])
        for one, other in ((older, newer), (newer, older)):
            if other.project == one.project or other.project in visible():
                found.setdefault(one.key, []).append(other.id)
    return found


def describe(
    sql: Sql, workspace: Workspace, rows: Sequence[Row], now: float, private: bool = False
) -> list[dict[str, Any]]:
    """The arguments of `Memory`, or of a class that extends it, for each row."""
    if not rows:
        return []
    config, keys = workspace.config, [row.key for row in rows]
    names, places = project_table.names(sql), chunks.places(sql, keys)
    standings = dict(uses.standings(sql, now, config, keys))
    visible = partial(projects.for_reading, sql, workspace.folder, CURRENT)
    rivals = _rivals(sql, keys, visible, private)
    own = {row.key: row.project for row in rows}
    marks = links.supersessions(sql, keys)
    successors = {m.old: m for m in marks if m.project == own[m.old] or m.project in visible()}
    newer = memories.by_keys(sql, [mark.new for mark in marks if mark.new])
    nameable = {row.key: row.id for row in newer if gate.may_see(row, private)}

    def one(stored: Row) -> dict[str, Any]:
        row = workspace.keys.open(sql, stored, private=private)
        standing, successor = standings[row.key], successors.get(row.key)
        seen = gate.may_see(row, private)
        tier = retention.tier(standing, now, config)
        kept = retention.retention(standing, now, config)
        return {
            "id": row.id,
            "project": names[row.project],
            "text": row.text,
            "kind": Kind(row.kind),
            "created_at": moment(row.created_at),
            "edited_at": moment(row.edited_at),
            "thread": row.thread,
            "position": row.position,
            "speaker": row.speaker,
            "source": row.source,
            "source_key": row.source_key,
            "tags": row.tag_list,
            "importance": row.importance,
            "emotion": row.emotion,
            "privacy": Privacy(row.privacy),
            "pinned": bool(row.pinned),
            "tier": tier,
            "retention": round(kept, 4),
            "fading": tier is Tier.WARM_EPISODIC and kept < config.fading_below,
            "dormant": retention.idle_days(standing, now) >= config.dormant_days,
            "uses": row.use_count,
            "last_used_at": moment(row.last_used_at),
            "place": places.get(row.key, Place.PENDING),
            "forgotten": row.forgotten_at is not None,
            "superseded": successor is not None,
            "superseded_by": nameable.get(successor.new or 0) if successor and seen else None,
            "conflicts": tuple(rivals.get(row.key, ())),
            "file": row.file,
            "file_state": file_state(sql, workspace, row),
            "locked": row.sealed is not None,
            "title": row.title or made_title(row.text),
            "cues": row.cue_list,
            "author": row.author,
            "retired": row.retired_at is not None,
        }

    return [one(row) for row in rows]


def load(
    sql: Sql, workspace: Workspace, keys: Sequence[int], now: float, *, private: bool = False
) -> list[Memory]:
    return [
        Memory(**given)
        for given in describe(sql, workspace, memories.by_keys(sql, keys), now, private)
    ]
