"""`recall`: rank, dress the best as hits, and credit those that were relevant."""

from __future__ import annotations

import unicodedata
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from vecmem.core import clock, fields
from vecmem.core.errors import VecmemError
from vecmem.core.records import MAX_LIMIT, Layer, Place, Privacy
from vecmem.embedding import pending
from vecmem.memories import lifecycle
from vecmem.memories.memory import Memory, describe
from vecmem.recall import ordering
from vecmem.recall.excerpts import excerpt
from vecmem.recall.exchange import Partner, partners
from vecmem.recall.gather import Effort
from vecmem.recall.ordering import RERANKED
from vecmem.recall.ranking import SETTLED, Archive, rank, ready_model
from vecmem.recall.scoring import Explanation, Scored
from vecmem.store import chunks, memories
from vecmem.store.database import Sql
from vecmem.store.scope import Scope
from vecmem.text.terms import scan
from vecmem.workspace.filters import Filters, to_scope
from vecmem.workspace.model import model_errors
from vecmem.workspace.workspace import Workspace

MAX_CREDITED = 3


@dataclass(frozen=True, repr=False, eq=False)
class Hit(Memory):
    """A memory that recall found. `passage` is the part that answers: an `excerpt`, or all of it."""

    score: float
    relevant: bool
    passage: str
    partner: Partner | None
    explanation: Explanation
    _: KW_ONLY
    probability: float = 0.0
    excerpt: bool = False
    headings: tuple[str, ...] = ()
    remote: str | None = None  # where it was found, if not in this store

    DERIVED = ("highlights",)  # given with the fields as JSON

    @cached_property
    def highlights(self) -> tuple[tuple[int, int], ...]:
        """Where the query's words stand in `passage`."""
        spans: list[tuple[int, int]] = []
        terms = scan(self.passage, only=self.explanation.matched)
        for start, end in sorted((term.start, term.end) for term in terms):
            if spans and start <= spans[-1][1]:
                start, end = spans[-1][0], max(end, spans.pop()[1])
            spans.append((start, end))
        return tuple(spans)

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score}, relevant={self.relevant}, passage={self.passage!r})"


class Hits(list[Hit]):
    """The hits, best first, and how the search went."""

    def __init__(
        self, hits: list[Hit], *, by_meaning: bool, searched_archive: bool, notices: list[str]
    ) -> None:
        super().__init__(hits)
        self.mode = "hybrid" if by_meaning else "keyword"
        self.searched_archive = searched_archive
        self.notices = notices
        self.reinforced = False
        self.credited: list[str] = []


def _hits(
    sql: Sql, workspace: Workspace, best: list[Scored], scope: Scope, now: float
) -> dict[int, Hit]:
    rows, hits = memories.by_keys(sql, [scored.match.found.memory for scored in best]), {}
    described = describe(sql, workspace, rows, now, private=Privacy.P0 in scope.levels)
    halves = partners(sql, workspace, rows, scope)
    for scored, row, given in zip(best, rows, described, strict=True):
        part = excerpt(given["text"], scored)
        hits[row.key] = Hit(
            **given,
            score=round(scored.score, 4),
            relevant=scored.relevant,
            probability=round(scored.probability, 3),
            passage=unicodedata.normalize("NFC", part.text),
            excerpt=not part.whole,
            headings=part.headings,
            partner=halves.get(row.key),
            explanation=scored.explain(),
        )
    return hits


def recall(
    workspace: Workspace,
    query: str,
    filters: Filters,
    *,
    limit: int,
    layer: str,
    reinforce: bool,
    deep: bool,
    rerank: bool,
) -> Hits:
    query, limit = fields.text("query", query), fields.whole("limit", limit, 1, MAX_LIMIT)
    credit_as, now, notices = fields.choice("layer", layer, Layer), clock.now(), list[str]()
    reranker = workspace.models.scorer("rerank") if rerank else None
    judged = RERANKED if rerank else min(limit + 3, SETTLED)  # retention may reorder a near-tie
    effort = Effort(
        blended=48,
        by_keyword=10,
        memories=SETTLED,
        in_context=16,
        judged_notes=judged,
        judged_turns=judged,
    )
    model = ready_model(workspace, notices, pending.BATCH)
    with workspace.db.read() as sql:
        scope = to_scope(sql, workspace, filters, now, notices)
        archive = Archive.ALWAYS if deep else Archive.IF_NEEDED
        ranking = rank(
            sql, workspace, model, query, scope, effort, now, notices, archive=archive, limit=limit
        )
        order = ranking.order
        if reranker:
            with model_errors():
                order = ordering.reranked(sql, workspace, query, order, reranker.relevance)
        best = _hits(
            sql, workspace, ordering.final(sql, workspace, order, scope, limit, now), scope, now
        )
        if model and chunks.any_in(sql, Place.PENDING):
            notices.append("some memories are not embedded yet, and are found by keyword only")
    hits = Hits(
        list(best.values()),
        by_meaning=ranking.by_meaning,
        searched_archive=ranking.searched_archive,
        notices=notices,
    )
    due = [key for key, hit in best.items() if hit.relevant and not hit.superseded][:MAX_CREDITED]
    if reinforce and due:
        try:
            credited = lifecycle.credit(workspace, due, credit_as, now, notices, short_wait=True)
            hits.reinforced, hits.credited = bool(credited), [best[key].id for key in credited]
        except VecmemError as error:
            notices.append(f"this use was not counted: {error.message}")
    return hits
