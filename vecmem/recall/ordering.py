"""The last word on order: the reranker, retention, room for notes, and the newer side of a conflict."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from vecmem.core.records import Privacy
from vecmem.core.retention import retention
from vecmem.recall.disputes import asked_about
from vecmem.recall.excerpts import excerpt
from vecmem.recall.ranking import SETTLED
from vecmem.recall.relevance import Judgement
from vecmem.recall.scoring import Match, Scored
from vecmem.store import memories, search, uses
from vecmem.store.database import Sql
from vecmem.store.scope import Scope
from vecmem.workspace.workspace import Workspace

Reranker = Callable[[Sequence[tuple[str, str]]], Sequence[float]]

RETENTION = 0.01  # the most that it adds, as a share of the score
RERANKED = 30
RERANK_GAIN = 0.024  # for each unit of the cross-encoder's logit
_LOGIT_FLOOR = -12.0
_JUST_AHEAD = 0.001


def _by_score(order: list[Scored]) -> list[Scored]:
    return sorted(order, key=lambda scored: -scored.score)


def reranked(
    sql: Sql, workspace: Workspace, query: str, order: list[Scored], reranker: Reranker
) -> list[Scored]:
    """The reranker reads one passage and knows nothing of its context, so it adds to the score."""
    head = order[:RERANKED]
    rows = [workspace.keys.open(sql, row) for row in memories.by_keys(sql, [s.key for s in head])]
    passages = [
        (f"{row.speaker}: " if row.speaker else "") + excerpt(row.text, scored).text
        for scored, row in zip(head, rows, strict=True)
    ]
    logits = reranker([(query[-1000:], passage) for passage in passages]) if head else []
    gains = [RERANK_GAIN * max(0.0, logit - _LOGIT_FLOOR) for logit in logits]
    lifted = [
        s._replace(score=s.score + gain, rerank=gain) for s, gain in zip(head, gains, strict=True)
    ]
    return _by_score(lifted) + order[RERANKED:]


def _with_room_for_notes(order: list[Scored], limit: int) -> list[Scored]:
    """However much was said on a subject, its relevant notes get up to half of the places.

    The best hit always keeps its own.
    """
    notes = [s for s in order if s.relevant and not s.is_turn][: (limit + 1) // 2]
    wanted = {scored.key: scored for scored in [*order[:1], *notes, *order[:limit]]}
    return _by_score(list(wanted.values())[:limit])


def _as_likely(newer: Scored, older: Scored) -> Judgement | None:
    """Whatever the older side bears on, the newer does too."""
    if older.judgement is None or newer.probability >= older.probability:
        return newer.judgement
    own = newer.judgement or replace(older.judgement, parts={}, passages={})
    return replace(own, probability=older.probability)


def newer_first(
    sql: Sql, workspace: Workspace, head: list[Scored], order: list[Scored], scope: Scope
) -> list[Scored]:
    """Put the newer side of each conflict that is asked about just ahead of the older, found or not."""
    clashes = asked_about(sql, workspace, head, Privacy.P0 in scope.levels)
    if not clashes:
        return head
    chosen, known = {s.key: s for s in head}, {s.key: s for s in order}
    unranked = {clash.newer for clash in clashes} - known.keys()
    for found in search.openings(sql, unranked, scope, vector=None):
        match = Match(found, similarity=None, keyword=0, coverage=0, matched=frozenset(), own=0)
        known.setdefault(found.memory, Scored(match, score=0))
    for _ in clashes:  # once for each link, so that a chain comes out in order
        moved = False
        for clash in clashes:
            older = chosen.get(clash.older)
            newer = chosen.get(clash.newer) or known.get(clash.newer)
            if older and newer:
                behind = older.score >= newer.score
                lift = older.score + _JUST_AHEAD - newer.score if behind else 0.0
                moved |= lift > 0
                chosen[clash.newer] = newer._replace(
                    score=newer.score + lift,
                    newer=newer.newer + lift,
                    judgement=_as_likely(newer, older),
                )
        if not moved:
            break
    return _by_score(list(chosen.values()))


def final(
    sql: Sql, workspace: Workspace, order: list[Scored], scope: Scope, limit: int, now: float
) -> list[Scored]:
    head, config = order[:SETTLED], workspace.config
    standings = dict(uses.standings(sql, now, config, [s.key for s in head]))
    for at, scored in enumerate(head):
        bonus = scored.score * RETENTION * min(retention(standings[scored.key], now, config) / 2, 1)
        head[at] = scored._replace(score=scored.score + bonus, retention=bonus)
    order = _by_score(head) + order[len(head) :]
    return newer_first(sql, workspace, _with_room_for_notes(order, limit), order, scope)[:limit]
