"""Choose memories for a change: by their ids, or by what `list` would show."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, TypedDict

from vecmem.core import fields
from vecmem.core.errors import VecmemError, invalid
from vecmem.core.records import ProjectChoice
from vecmem.memories.browsing import Selection, matching
from vecmem.memories.journal import Action
from vecmem.memories.memory import Memory, load
from vecmem.store import memories
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.workspace import projects
from vecmem.workspace.filters import Filters
from vecmem.workspace.workspace import Workspace

PREVIEW = 10
# The others only say where to look, or widen the choice.
_NARROWING = ("source", "batch", "kind", "since", "until", "thread", "speaker")

Which = str | Memory | Iterable[str | Memory]


class Selectors(TypedDict, total=False):
    """The keywords of `list` that choose memories."""

    source: str | None
    batch: int | None
    tier: str | None
    pinned: bool
    forgotten: bool
    project: ProjectChoice
    with_global: bool
    all_projects: bool
    kind: str | Sequence[str] | None
    tags: str | Sequence[str] | None
    since: str | date | None
    until: str | date | None
    thread: str | None
    speaker: str | None
    history: bool
    private: bool


@dataclass(frozen=True)
class Selector:
    """Either `ids`, or filters."""

    ids: tuple[str | Memory, ...]
    filters: Filters
    tier: str | None = None
    pinned: bool = False
    forgotten: bool = False

    @classmethod
    def of(cls, which: Which, selectors: Mapping[str, Any]) -> Selector:
        given = dict(selectors)
        if isinstance(tags := given.get("tags"), str) and not fields.tags("tags", tags):
            # As from a shell variable that is not set. Passing over it would widen the choice.
            raise VecmemError("usage", "the tag to choose by is blank", "give one, or no --tag")
        states = {
            name: given.pop(name) for name in ("tier", "pinned", "forgotten") if name in given
        }
        ids = (which,) if isinstance(which, str | Memory) else tuple(which)
        return cls(ids, Filters(**given), **states)

    @property
    def private(self) -> bool:
        return self.filters.private

    @property
    def narrows(self) -> bool:
        """Whether it has a selector. An empty list, as of tags, is none."""
        values = [getattr(self.filters, name) for name in _NARROWING]
        values += [self.tier, fields.tags("tags", self.filters.tags or ())]
        return self.pinned or self.forgotten or any(v not in (None, (), []) for v in values)

    def keys(self, sql: Sql, workspace: Workspace, now: float, notices: list[str]) -> list[int]:
        """What its filters match, newest first."""
        listed = Selection("newest", None, self.tier, self.pinned, self.forgotten)
        return matching(sql, workspace, self.filters, listed, now, notices)[1]


def named(sql: Sql, workspace: Workspace, one: str | Memory, project: ProjectChoice) -> Row:
    """A `Memory` says which project it is in."""
    id, place = (one.id, one.project) if isinstance(one, Memory) else (one, project)
    return projects.resolve(sql, workspace.folder, id, place)


def select(
    sql: Sql, workspace: Workspace, selector: Selector, now: float, notices: list[str]
) -> list[Row]:
    """The rows as they are stored. A P0 memory that is named by its id is among them."""
    if selector.ids and selector.narrows:
        raise VecmemError("usage", "there are both ids and selectors", "give one or the other")
    if selector.ids:
        found = (named(sql, workspace, one, selector.filters.project) for one in selector.ids)
        return list({row.key: row for row in found}.values())
    if not selector.narrows:
        raise VecmemError(
            "usage",
            "no id and no selector was given",
            "give an ID, or choose by --source, --batch, --tag, --kind, --since or another of"
            " `list`'s filters; --project and --global only say where to look",
        )
    return memories.by_keys(sql, selector.keys(sql, workspace, now, notices))


def refuse_other_count(expect: int | None, count: int) -> None:
    """A person has agreed to a number, and others may have written since."""
    if expect is not None and expect != count:
        raise invalid(
            f"this would now change {count:,} memories, not {expect:,}, so nothing was changed",
            "run it again",
        )


@dataclass(frozen=True)
class Changed:
    """What a change to many did, or would do.

    `skipped` memories were chosen, and left as they were. `preview` has the first few that change.
    `batch` is what `undo` knows the change by, if there is anything to undo.
    """

    action: Action | str
    count: int
    ids: list[str]
    skipped: int
    batch: int | None
    dry_run: bool
    preview: list[Memory]
    notices: list[str]


def preview(
    sql: Sql, workspace: Workspace, rows: Sequence[Row], now: float, private: bool
) -> list[Memory]:
    return load(sql, workspace, [row.key for row in rows[:PREVIEW]], now, private=private)
