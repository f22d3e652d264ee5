"""`injections`: what each conversation was shown and offered, when, and why."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from vecmem.core import clock, fields
from vecmem.core.records import Occasion, Outcome
from vecmem.store import injections, memories
from vecmem.store import projects as project_table
from vecmem.store.injections import Logged
from vecmem.store.memories import Row
from vecmem.store.scope import Scope
from vecmem.text.titles import made_title
from vecmem.workspace.filters import Filters, to_scope
from vecmem.workspace.workspace import Workspace


@dataclass(frozen=True)
class Injected:
    """One memory in a block: `shown`, or only offered. `outcome` is what the agent made of it."""

    id: str
    project: str | None
    title: str
    shown: bool
    why: str
    probability: float | None
    outcome: Outcome | None


@dataclass(frozen=True)
class Injection:
    """One block. `ids` were shown, and `offered` only named. A `prompt` is kept for a week."""

    number: int
    at: datetime
    session: str | None
    project: str | None
    occasion: Occasion
    prompt: str | None
    memories: tuple[Injected, ...]

    DERIVED = ("ids", "offered")  # given with the fields as JSON

    @property
    def ids(self) -> list[str]:
        return [each.id for each in self.memories if each.shown]

    @property
    def offered(self) -> list[str]:
        return [each.id for each in self.memories if not each.shown]


class Injections(list[Injection]):
    """Blocks, the latest first, and the `total` that matched before the limit."""

    total = 0
    notices: Sequence[str] = ()


def _why(entry: Logged, row: Row) -> str:
    if entry.probability is not None:
        return f"{entry.probability:.0%} likely to bear on the prompt"
    if entry.occasion != Occasion.START:
        return "it is about a file, a command or an error that the agent met"
    return "it is pinned" if row.pinned else "it was used lately, or is a handoff"


def list_injections(
    workspace: Workspace, filters: Filters, session: str | None, limit: int | None
) -> Injections:
    limit = None if limit is None else fields.whole("limit", limit, 1)
    session = None if session is None else fields.name("session", session)
    found, now, notices = Injections(), clock.now(), list[str]()
    with workspace.db.read() as sql:
        scope = to_scope(sql, workspace, filters, now, notices)
        since = max(scope.since or 0, now - injections.KEPT_DAYS * clock.DAY)
        scope = Scope(scope.projects, since=since, until=scope.until, levels=scope.levels)
        blocks: dict[int, list[Logged]] = {}
        for entry in injections.logged(sql, scope, session):
            blocks.setdefault(entry.injection, []).append(entry)
        listed, names = list(blocks.values())[:limit], project_table.names(sql)
        stored = memories.by_keys(sql, {entry.memory for block in listed for entry in block})
        rows = {row.key: workspace.keys.open(sql, row, private=filters.private) for row in stored}
    titles = {key: row.title or made_title(row.text) for key, row in rows.items()}

    def injected(entry: Logged) -> Injected:
        row = rows[entry.memory]
        return Injected(
            id=row.id,
            project=names[row.project],
            title=titles[row.key],
            shown=bool(entry.shown),
            why=_why(entry, row),
            probability=entry.probability and round(entry.probability, 3),
            outcome=Outcome(entry.outcome) if entry.outcome else None,
        )

    for block in listed:
        first = block[0]
        found.append(
            Injection(
                number=first.injection,
                at=clock.moment(first.at),
                session=first.session,
                project=names.get(first.project),
                occasion=Occasion(first.occasion),
                prompt=first.prompt,
                memories=tuple(map(injected, block)),
            )
        )
    found.total, found.notices = len(blocks), notices
    return found
