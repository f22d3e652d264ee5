"""From a query's text to scored memories: the path that recall, injection and conflicts share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

from vecmem.core.errors import VecmemError
from vecmem.core.notices import NoticeCode, coded
from vecmem.core.records import Place, Privacy
from vecmem.embedding import pending
from vecmem.recall import evidence, relevance
from vecmem.recall.gather import Candidates, Effort
from vecmem.recall.lookup import Lookup, give, view_of
from vecmem.recall.query import (
    Query,
    literal_query,
    plain_opening,
    read_query,
    requests_in,
    within_bounds,
)
from vecmem.recall.resident import held
from vecmem.recall.scoring import Match, Scored
from vecmem.store import chunks, projects, search
from vecmem.store.database import Sql
from vecmem.store.scope import Scope
from vecmem.workspace.model import Model, is_active
from vecmem.workspace.workspace import Workspace, keyword_only
from vecmem_models.errands import Errand

if TYPE_CHECKING:
    from vecmem.embedding.sealed import SealedIndex


SETTLED = 13  # the first hits, which are the same whatever the limit
# What is left of a score and of a probability when only one sentence of a long query found it.
# Among many turns, one is always like some sentence.
PART, PART_FOR_A_NOTE, PART_FOR_A_TURN = 0.75, 0.7, 0.3
_FOR_A_REQUEST = Effort(blended=16, by_keyword=6, judged_notes=5, judged_turns=3, pool=5)


class Archive(Enum):
    """How archived memories take part. Only a scan of the Parquet files gives their cosines."""

    ALWAYS = auto()
    IF_NEEDED = auto()  # when one shares a word with the query, or nothing else is relevant
    NOTES_BY_KEYWORD = auto()  # no file is opened, and archived turns stay out


class Ranking(NamedTuple):
    """Memories, best first."""

    order: list[Scored]
    query: Query
    by_meaning: bool
    searched_archive: bool


@dataclass(frozen=True)
class Statement:
    """A passage to find the like of, and not a question to be read; with its vector, if stored."""

    text: str
    vector: bytes | None


class _Embedding:
    """The whole query is embedded on another core, while all that can do without it goes on."""

    def __init__(self, model: Model, text: str, as_query: bool, notices: list[str]) -> None:
        self._model, self._as_query, self._notices = model, as_query, notices
        self._whole, self._has_failed = Errand(self._embed, text), False

    def _embed(self, text: str) -> bytes:
        """One at a time: the int8 model's vectors depend a little on their batch."""
        return self._model.embed([text], query=self._as_query)[0]

    @contextmanager
    def _failure_noted(self) -> Iterator[None]:
        try:
            yield
        except VecmemError as error:
            if not self._has_failed:
                self._notices.append(keyword_only(error))
            self._has_failed = True

    def give_to_requests(self, requests: Sequence[Lookup]) -> None:
        with self._failure_noted():
            give(requests, [self._embed(request.query.text) for request in requests])

    def give_to_whole(self, whole: Lookup) -> None:
        with self._failure_noted():
            give([whole], [self._whole.result()])


def ready_model(
    workspace: Workspace, notices: list[str], catch_up: int, *, download: bool = True
) -> Model | None:
    """The model, once it has embedded up to `catch_up` waiting chunks. An empty store needs none."""
    with workspace.db.connection() as sql:
        if not (places := chunks.places_in_use(sql)):
            return None
    may_wait = Place.PENDING in places or Place.SEALED in places
    if (model := workspace.model(notices, download=download)) and catch_up and may_wait:
        pending.catch_up(workspace, model, catch_up)
    return model


def _fits_time_and_speaker(match: Match, query: Query) -> bool:
    """For "what happened yesterday?", which has no subject to judge by."""
    found, period = match.found, query.period
    said = not query.speakers or found.speaker in query.speakers or match.coverage >= 0.5
    return said and (not period or period.holds(found.created_at) or match.coverage >= 0.85)


def _judged(lookup: Lookup, effort: Effort, now: float) -> list[Scored]:
    candidates = Candidates(lookup, effort)
    order = candidates.scored()
    notes = [scored for scored in order if not scored.is_turn]
    turns = [scored for scored in order if scored.is_turn][: effort.judged_turns]
    judgements = relevance.judge_all(evidence.of_notes(lookup, notes, effort.judged_notes, now))
    judgements |= relevance.judge_all(
        evidence.of_turns(lookup, turns, candidates.matches.values(), now)
    )
    for at, scored in enumerate(order):
        if judgement := judgements.get(scored.key):
            if lookup.query.names_only_when_or_who:
                fits = _fits_time_and_speaker(scored.match, lookup.query)
                judgement = replace(judgement, probability=float(fits), parts={})
            order[at] = scored._replace(judgement=judgement)
    return order


def _as_a_part(scored: Scored) -> Scored:
    """What a sentence found counts for less than if it had been the whole query."""
    probability = scored.probability * (PART_FOR_A_TURN if scored.is_turn else PART_FOR_A_NOTE)
    judgement = scored.judgement and replace(scored.judgement, probability=probability)
    parts = {name: PART * getattr(scored, name) for name in ("score", "context", "speaker", "date")}
    return scored._replace(judgement=judgement, weight=PART, **parts)


def _for_requests(requests: Sequence[Lookup], now: float) -> list[Scored]:
    """What is relevant to the requests within a long query."""
    found = (s for request in requests for s in _judged(request, _FOR_A_REQUEST, now))
    return [scored for scored in map(_as_a_part, found) if scored.relevant]


def _merged(order: list[Scored], for_requests: list[Scored]) -> list[Scored]:
    if not for_requests:
        return order
    best = {scored.key: scored for scored in order}
    for scored in for_requests:
        known = best.setdefault(scored.key, scored)
        surer = max(known, scored, key=lambda each: each.probability)
        higher = max(known, scored, key=lambda each: each.score)
        best[scored.key] = higher._replace(judgement=surer.judgement)
    return sorted(best.values(), key=lambda scored: (-scored.score, -scored.key))


def _extended(head: list[Scored], wider: list[Scored]) -> list[Scored]:
    """More hits, behind those that fewer candidates gave: the first ones never depend on a limit."""
    taken, wide = {scored.key for scored in head}, {scored.key: scored for scored in wider}
    rest = [scored for scored in wider if scored.key not in taken]
    scale = min(1.0, head[-1].score / rest[0].score) if head and rest and rest[0].score else 1.0
    head = [
        s if s.judgement or s.key not in wide else s._replace(judgement=wide[s.key].judgement)
        for s in head
    ]
    return head + [scored.rescored(scored.score * scale) for scored in rest]


def _queries(
    sql: Sql, text: str, scope: Scope, sealed: SealedIndex | None, multilingual: bool, now: float
) -> list[Query]:
    """The whole, and then the requests within it."""
    seen = projects.names(sql).keys() if scope.projects is None else scope.projects
    speakers = search.speakers(sql, seen) | (sealed.names if sealed else set())
    latest = min(search.latest(sql, seen) or now, now)
    return [
        read_query(part, speakers=speakers, multilingual=multilingual, now=now, latest=latest)
        for part in (text, *requests_in(text))
    ]


def _scan_archive(
    sql: Sql, workspace: Workspace, lookups: Sequence[Lookup], notices: list[str]
) -> None:
    from vecmem.archive.scan import scan

    vectors = {lookup: lookup.vector for lookup in lookups if lookup.vector}
    found = scan(sql, workspace, list(vectors.values()), notices)
    for lookup, cosines in zip(vectors, found, strict=True):
        lookup.archive = cosines


def rank(
    sql: Sql,
    workspace: Workspace,
    model: Model | None,
    asked: str | Statement,
    scope: Scope,
    effort: Effort,
    now: float,
    notices: list[str],
    *,
    archive: Archive = Archive.IF_NEEDED,
    limit: int = 0,
) -> Ranking:
    """With a `limit`, the effort grows to give at least that many."""
    if model and not is_active(sql, model.info.fingerprint):
        switched = "the model was switched just now, so this search is keyword-only"
        notices.append(coded(NoticeCode.KEYWORD_ONLY, switched))
        model = None
    multilingual, sealed = bool(model and model.info.multilingual), None
    if scope.levels:
        from vecmem.embedding.sealed import sealed_index

        sealed = sealed_index(sql, workspace, private=Privacy.P0 in scope.levels)
    known = embedding = None
    if isinstance(asked, Statement):
        query, others = literal_query(asked.text, multilingual), list[Query]()
        # Of a passage in mixed scripts only the readable words are looked for: another vector.
        if model and query.text.split() == normalize("NFC", asked.text).split():
            known = asked.vector
    else:
        text = within_bounds(asked)
        if model and (opening := plain_opening(text)):
            embedding = _Embedding(model, opening, True, notices)
        query, *others = _queries(sql, text, scope, sealed, multilingual, now)
    if model and not (known or embedding):
        embedding = _Embedding(model, query.text, isinstance(asked, str), notices)

    info = model.info if model else None
    hot = held(sql, workspace, info.dimensions) if info else None
    view = view_of(sql, scope, info, sealed, hot, archive is not Archive.NOTES_BY_KEYWORD)
    whole, requests = Lookup(view, query), [Lookup(view, each) for each in others if each.subject]
    may_scan = bool(model) and view.archived_turns and chunks.any_in(sql, Place.ARCHIVED)
    scanned = may_scan and (
        archive is Archive.ALWAYS or any(each.has_archived_match() for each in (whole, *requests))
    )
    if embedding:
        embedding.give_to_requests(requests)
    parts = [] if scanned else _for_requests(requests, now)
    if effort.judged_notes:
        evidence.look_ahead(whole)
    if embedding:
        embedding.give_to_whole(whole)
    elif known:
        give([whole], [known])

    order, scanned = list[Scored](), scanned and bool(whole.vector)
    if not scanned:
        order = _merged(_judged(whole, effort, now), parts)
        if may_scan and whole.vector:
            starved = scope.filtered and len(order) < max(limit, effort.in_context)
            scanned = starved or not any(scored.relevant for scored in order)
    if scanned:
        _scan_archive(sql, workspace, [whole, *requests], notices)
        parts = _for_requests(requests, now)
        order = _merged(_judged(whole, effort, now), parts)
    if (wider := effort.for_hits(limit)) != effort:
        order = _extended(order[:SETTLED], _merged(_judged(whole, wider, now), parts))
    return Ranking(order, query, by_meaning=bool(whole.vector), searched_archive=scanned)
