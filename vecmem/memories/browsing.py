"""`show` and `list`: reading without a query. Neither counts as a use."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import datetime

from vecmem.core import clock, fields, retention
from vecmem.core.clock import DAY, moment
from vecmem.core.errors import invalid, quoted
from vecmem.core.records import Layer, LearntCue, ProjectChoice, Revision, Tier, Use
from vecmem.memories.audiences import teams_of
from vecmem.memories.memory import Memory, describe, load
from vecmem.memories.merged import whole_history
from vecmem.store import memories, search, uses
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.scope import Scope
from vecmem.workspace import projects
from vecmem.workspace.filters import Filters, to_scope
from vecmem.workspace.visibility import visible
from vecmem.workspace.workspace import Workspace

SORTS = (*memories.ORDERS, "retention")
PAGE = 200  # memories
CURVE_POINTS = 49
TURNS_AROUND = 2  # on each side


@dataclass(frozen=True, repr=False, eq=False)
class Detail(Memory):
    """A memory with its past, and its future if nothing touches it.

    For a turn, `before` and `after` are the nearest others in its thread, in the order said.
    """

    entered_at: datetime
    touched_at: datetime
    use_weight: float
    use_log: tuple[Use, ...]
    history: tuple[Revision, ...]
    goes_cold_at: datetime | None
    curve: tuple[tuple[datetime, float], ...]
    _: KW_ONLY
    before: tuple[Memory, ...] = ()
    after: tuple[Memory, ...] = ()
    learnt_cues: tuple[LearntCue, ...] = ()
    shared_with: tuple[str, ...] = ()  # the teams' remotes that carry it


class Listing(list[Memory]):
    """Memories, and the `total` that matched before the limit."""

    total = 0
    notices: Sequence[str] = ()


def _turns_around(
    sql: Sql, workspace: Workspace, row: Row, now: float, private: bool
) -> tuple[tuple[Memory, ...], tuple[Memory, ...]]:
    """Those before it and those after it, less any that recall would not give this reader."""
    if row.thread is None:
        return (), ()
    before, after = search.around(sql, [row.key], TURNS_AROUND)[row.key]
    scope = visible(sql, workspace, Scope(), [], private=private)
    readable = memories.among(sql, scope, [*before, *after])

    def loaded(keys: list[int]) -> tuple[Memory, ...]:
        wanted = [key for key in keys if key in readable]
        return tuple(load(sql, workspace, wanted, now, private=private))

    return loaded(before[::-1]), loaded(after)


def show(workspace: Workspace, id: str, project: ProjectChoice, private: bool) -> Detail:
    now, config = clock.now(), workspace.config
    with workspace.db.read() as sql:
        row = projects.resolve(sql, workspace.folder, id, project)
        ((_, standing),) = uses.standings(sql, now, config, [row.key])
        cold = retention.goes_cold_at(standing, config)
        start = min(row.touched_at, now)
        span = max(((cold or start + config.cold_days * DAY) - start) * 1.25, now - start, DAY)
        times = [start + span * step / (CURVE_POINTS - 1) for step in range(CURVE_POINTS)]
        earlier = whole_history(sql, workspace, workspace.keys.open(sql, row, private=private))
        before, after = _turns_around(sql, workspace, row, now, private)
        return Detail(
            **describe(sql, workspace, [row], now, private)[0],
            entered_at=moment(row.entered_at),
            touched_at=moment(row.touched_at),
            use_weight=round(row.use_weight, 4),
            use_log=tuple(
                Use(moment(at), Layer(layer), weight)
                for at, layer, weight in uses.log(sql, row.key)
            ),
            history=tuple(Revision(text, moment(at)) for at, text in earlier),
            goes_cold_at=moment(cold),
            learnt_cues=tuple(lesson.as_cue() for lesson in row.lesson_list),
            curve=tuple(
                (moment(round(at)), round(retention.retention(standing, at, config), 3))
                for at in times
            ),
            shared_with=tuple(remote.name for remote in teams_of(sql, row)),
            before=before,
            after=after,
        )


@dataclass(frozen=True)
class Selection:
    """What `list` takes besides its filters."""

    sort: str
    limit: int | None
    tier: str | None
    pinned: bool
    forgotten: bool

    @property
    def by_standing(self) -> bool:
        """Whether it takes a tier or a retention, which SQL does not know."""
        return self.tier is not None or self.sort == "retention"


def matching(
    sql: Sql,
    workspace: Workspace,
    filters: Filters,
    chosen: Selection,
    now: float,
    notices: list[str],
) -> tuple[Scope, list[int]]:
    """The scope, and the keys of those that match, in order. There may be more than the limit."""
    sort, config = chosen.sort, workspace.config
    if sort not in SORTS:
        raise invalid(f"sort must be one of {', '.join(SORTS)}, got {quoted(sort)}")
    wanted = None if chosen.tier is None else fields.choice("tier", chosen.tier, Tier)
    scope = to_scope(sql, workspace, filters, now, notices)._replace(
        pinned=chosen.pinned, forgotten=chosen.forgotten, retired=True
    )
    if not chosen.by_standing:
        return scope, memories.keys_in(sql, scope, sort, _limit(chosen))
    keys = memories.keys_in(sql, scope, sort if sort in memories.ORDERS else "newest")
    kept = {
        key: retention.retention(standing, now, config)
        for page in _pages(keys)
        for key, standing in uses.standings(sql, now, config, page)
        if wanted in (None, retention.tier(standing, now, config))
    }
    keys = [key for key in keys if key in kept]
    if sort == "retention":
        keys.sort(key=lambda key: -kept[key])
    return scope, keys


def _total(sql: Sql, scope: Scope, chosen: Selection, keys: list[int]) -> int:
    was_cut = not chosen.by_standing and len(keys) == _limit(chosen)
    return scope.size(sql) if was_cut else len(keys)


def _pages(keys: list[int]) -> Iterator[list[int]]:
    return (keys[start : start + PAGE] for start in range(0, len(keys), PAGE))


def _limit(chosen: Selection) -> int | None:
    return None if chosen.limit is None else fields.whole("limit", chosen.limit, 1)


def list_memories(workspace: Workspace, filters: Filters, chosen: Selection) -> Listing:
    limit, now, notices = _limit(chosen), clock.now(), list[str]()
    with workspace.db.read() as sql:
        scope, keys = matching(sql, workspace, filters, chosen, now, notices)
        listing = Listing(load(sql, workspace, keys[:limit], now, private=filters.private))
        listing.total, listing.notices = _total(sql, scope, chosen, keys), notices
    return listing


class Stream:
    """A listing that is read a page at a time, with its `total`, `notices` and `projects`.

    No transaction stays open between pages, so a slow reader holds up no checkpoint. A memory that
    is purged or hidden before its page is read is left out.
    """

    def __init__(self, workspace: Workspace, filters: Filters, chosen: Selection) -> None:
        self._workspace, self._private, self._now = workspace, filters.private, clock.now()
        limit = _limit(chosen)
        self.notices: list[str] = []
        with workspace.db.read() as sql:
            self._scope, keys = matching(sql, workspace, filters, chosen, self._now, self.notices)
            self._keys, self.total = keys[:limit], _total(sql, self._scope, chosen, keys)
            self.projects = memories.projects_of(sql, self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Memory]:
        for page in _pages(self._keys):
            with self._workspace.db.read() as sql:
                remaining = set(memories.among(sql, self._scope, page))
                keys = [key for key in page if key in remaining]
                loaded = load(sql, self._workspace, keys, self._now, private=self._private)
            yield from loaded
