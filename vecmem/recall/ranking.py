"""From a query's text to scored memories: the path that recall, injection and conflicts share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

from vecmem.core.errors import VecmemError
from vecmem.core.notices import NoticeCode, coded
from vecmem.core.records import Place
from vecmem.embedding import pending
from vecmem.recall.gather import Effort, Search
from vecmem.recall.query import literal_query, parts, read_query
from vecmem.recall.relevance import beside_the_best
from vecmem.recall.resident import resident
from vecmem.recall.scoring import Scored
from vecmem.store import chunks, projects, search
from vecmem.store.database import Sql
from vecmem.store.scope import Scope
from vecmem.workspace.model import Model, is_active
from vecmem.workspace.workspace import Workspace, keyword_only

if TYPE_CHECKING:
    from vecmem.archive.scan import Cosines


class Ranking(NamedTuple):
    """Memories, best first."""

    order: list[Scored]
    by_meaning: bool
    searched_archive: bool


@dataclass(frozen=True)
class Statement:
    """A passage to find the like of, and not a question to be read; with its vector, if stored."""

    text: str
    vector: bytes | None


def ready_model(
    workspace: Workspace, notices: list[str], catch_up: int, *, download: bool = True
) -> Model | None:
    """The model, once it has embedded up to `catch_up` waiting chunks. An empty store needs none."""
    with workspace.db.connection() as sql:
        if not chunks.any_in(sql, *Place):
            return None
    if (model := workspace.model(notices, download=download)) and catch_up:
        pending.catch_up(workspace, model, catch_up)
    return model


def _merged(searches: Sequence[Search], archives: Sequence[Cosines] = ()) -> list[Scored]:
    best: dict[int, Scored] = {}
    for each, archive in zip_longest(searches, archives):
        for key, scored in beside_the_best(each.scored(archive), each.query).items():
            known = best.setdefault(key, scored)
            if known is not scored:
                higher = scored if scored.score > known.score else known
                best[key] = higher._replace(relevant=known.relevant or scored.relevant)
    return sorted(best.values(), key=lambda scored: (-scored.score, -scored.match.found.memory))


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
    deep: bool = False,
) -> Ranking:
    if model and not is_active(sql, model.info.fingerprint):
        switched = "the model was switched just now, so this search is keyword-only"
        notices.append(coded(NoticeCode.KEYWORD_ONLY, switched))
        model = None
    multilingual, sealed = bool(model and model.info.multilingual), None
    if scope.levels:
        from vecmem.embedding.sealed import sealed_index

        sealed = sealed_index(sql, workspace)
    vectors: list[bytes] = []
    if isinstance(asked, Statement):
        queries = [literal_query(asked.text, multilingual)]
        # Of a passage in mixed scripts only the readable words are looked for: another vector.
        whole = queries[0].text.split() == normalize("NFC", asked.text).split()
        vectors = [asked.vector] if model and asked.vector and whole else []
    else:
        seen = projects.names(sql).keys() if scope.projects is None else scope.projects
        speakers = search.speakers(sql, seen) | (sealed.names if sealed else set())
        latest = min(search.latest(sql, seen) or now, now)
        queries = [
            read_query(
                part, weight, speakers=speakers, multilingual=multilingual, now=now, latest=latest
            )
            for part, weight in parts(asked)
        ]
    try:
        if model and not vectors:
            vectors = model.embed([query.text for query in queries], query=isinstance(asked, str))
    except VecmemError as error:
        notices.append(keyword_only(error))
    info = model.info if model else None
    hot = resident(sql, workspace, info.dimensions) if info and vectors else None
    searches = [
        Search(sql, query, vectors[at] if vectors else None, info, scope, effort, sealed, hot)
        for at, query in enumerate(queries)
    ]
    if not (vectors and effort.cold and chunks.any_in(sql, Place.ARCHIVED)):
        return Ranking(_merged(searches), by_meaning=bool(vectors), searched_archive=False)
    if not (deep or any(each.has_cold_match() for each in searches)):
        order = _merged(searches)
        starved = scope.filtered and len(order) < effort.in_context
        if any(scored.relevant for scored in order) and not starved:
            return Ranking(order, by_meaning=True, searched_archive=False)

    from vecmem.archive.scan import scan

    order = _merged(searches, scan(sql, workspace, vectors, notices))
    return Ranking(order, by_meaning=True, searched_archive=True)
