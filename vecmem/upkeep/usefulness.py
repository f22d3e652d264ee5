"""How injection is doing, for `status`."""

from __future__ import annotations

from dataclasses import dataclass

from vecmem.core.clock import DAY
from vecmem.core.records import Outcome
from vecmem.privacy import gate
from vecmem.store import injections, memories, projects
from vecmem.store.database import Sql
from vecmem.text.titles import made_title

LISTED, LEAST_SHOWN = 5, 2


@dataclass(frozen=True)
class Unused:
    """A memory that has been shown this often, and neither opened nor used."""

    id: str
    project: str | None
    title: str
    shown: int


@dataclass(frozen=True)
class Usefulness:
    """Over the last `days`, in every project. `served` counts the prompts that were shown a note.

    `shown` and the counts after it are of memories, once for each block that they were in.
    """

    days: int
    prompts: int
    served: int
    share_served: float
    actions: int
    bytes: int
    shown: int
    offered: int
    opened: int
    credited: int
    unhelpful: int
    never_used: list[Unused]


def usefulness(sql: Sql, now: float) -> Usefulness:
    since, names = now - injections.KEPT_DAYS * DAY, projects.names(sql)
    totals, counts = injections.totals(sql, since), injections.counts(sql, since)
    unused = dict(injections.never_used(sql, since, LEAST_SHOWN, LISTED))

    def ending(outcome: Outcome) -> int:
        return counts[True, outcome] + counts[False, outcome]

    return Usefulness(
        days=injections.KEPT_DAYS,
        **totals,
        share_served=round(totals["served"] / max(totals["prompts"], 1), 3),
        shown=sum(count for (shown, _), count in counts.items() if shown),
        offered=sum(count for (shown, _), count in counts.items() if not shown),
        opened=ending(Outcome.OPENED),
        credited=ending(Outcome.USED),
        unhelpful=ending(Outcome.UNHELPFUL),
        never_used=[
            Unused(
                row.id,
                names[row.project],
                "(encrypted)" if row.sealed else row.title or made_title(row.text),
                unused[row.key],
            )
            for row in memories.by_keys(sql, unused)
            if gate.may_see(row, private=False)
        ],
    )
