"""From a query's text to a ranked list: the path that recall and injection share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from vecmem import embedding
from vecmem.active_model import Model, is_active
from vecmem.errors import VecmemError
from vecmem.recall.gather import Effort, Search
from vecmem.recall.query import parts, read_query
from vecmem.recall.relevance import BESIDE_THE_BEST
from vecmem.recall.scoring import Scored
from vecmem.records import Place
from vecmem.store import chunks, projects, search
from vecmem.store.database import Sql
from vecmem.store.scope import Scope
from vecmem.workspace import Workspace, keyword_only


class Ranking(NamedTuple):
    """Memories, best first."""

    order: list[Scored]
    by_meaning: bool
    searched_archive: bool


def ready_model(
    workspace: Workspace, notices: list[str], catch_up: int, *, download: bool = True
) -> Model | None:
    """The model, once it has embedded up to `catch_up` waiting chunks. An empty store needs none."""
    with workspace.db.connection() as sql:
        if not any(chunks.any_in(sql, place) for place in Place):
            return None
    if model := workspace.model(notices, download=download):
        embedding.catch_up(workspace, model, catch_up)
    return model


def _merged(searches: Iterable[Search]) -> list[Scored]:
    best: dict[int, Scored] = {}
    for each in searches:
        found = each.scored()
        strongest = max(
            (scored.match.own for scored in found.values() if scored.relevant), default=0
        )
        for key, scored in found.items():
            if (
                scored.relevant
                and each.query.subject
                and scored.match.own < BESIDE_THE_BEST * strongest
            ):
                scored = scored._replace(relevant=False)
            known = best.setdefault(key, scored)
            if known is not scored:
                higher = scored if scored.score > known.score else known
                best[key] = higher._replace(relevant=known.relevant or scored.relevant)
    return sorted(best.values(), key=lambda scored: (-scored.score, -scored.match.found.memory))


def rank(
    sql: Sql,
    workspace: Workspace,
    model: Model | None,
    text: str,
    scope: Scope,
    effort: Effort,
    now: float,
    notices: list[str],
    *,
    deep: bool = False,
) -> Ranking:
    if model and not is_active(sql, model.info.fingerprint):
        notices.append("the model was switched just now, so this recall is keyword-only")
        model = None
    seen = projects.names(sql).keys() if scope.projects is None else scope.projects
    speakers, latest = search.speakers(sql, seen), min(search.latest(sql, seen) or now, now)
    multilingual = bool(model and model.info.multilingual)
    queries = [
        read_query(
            part, weight, speakers=speakers, multilingual=multilingual, now=now, latest=latest
        )
        for part, weight in parts(text)
    ]
    vectors: list[bytes] = []
    try:
        vectors = model.embed([query.text for query in queries], query=True) if model else []
    except VecmemError as error:
        notices.append(keyword_only(error))
    searches = [
        Search(sql, query, vectors[at] if vectors else None, model and model.info, scope, effort)
        for at, query in enumerate(queries)
    ]
    if not (vectors and effort.cold and chunks.any_in(sql, Place.ARCHIVED)):
        return Ranking(_merged(searches), bool(vectors), False)
    if not (deep or any(each.cold_match for each in searches)):
        order = _merged(searches)
        starved = scope.filtered and len(order) < effort.in_context
        if any(scored.relevant for scored in order) and not starved:
            return Ranking(order, True, False)

    from vecmem.archive.scan import scan

    for each, cosines in zip(searches, scan(sql, workspace, vectors, notices), strict=True):
        each.add_archive(cosines)
    return Ranking(_merged(searches), True, True)
