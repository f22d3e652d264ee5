"""`recall --remote`: the server picks candidates, and they are scored and judged as local ones are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from vecmem.recall import evidence, relevance, scoring
from vecmem.recall.query import Query
from vecmem.recall.relevance import Background, Evidence
from vecmem.recall.scoring import Scored
from vecmem.store.search import Found
from vecmem.sync.postgres.search import Search
from vecmem.text.outline import opens_with_heading
from vecmem.text.terms import as_asked
from vecmem.workspace.model import ModelInfo

BY_MEANING, BY_WORDS = 100, 100  # the candidates that each way sends
POOL = 1_000  # of the best by words, whose cosines the server works out
POSTINGS, POSTINGS_OF_A_TERM = 120_000, 60_000  # the most that are read
_MOST_TERMS = 100  # of a long query


class Ranker:
    """One query against one server."""

    def __init__(self, search: Search, query: Query, model: ModelInfo | None) -> None:
        self._search, self._query, self._model = search, query, model
        weightiest = sorted(query.weights, key=lambda term: -query.weights[term])[:_MOST_TERMS]
        self._query = query._replace(weights={term: query.weights[term] for term in weightiest})
        self._spellings = {term: term for term in weightiest}
        self._spellings |= {root: term for root, term in query.roots.items() if term in weightiest}
        self._held = search.holders(list(self._spellings))
        self._holders = dict.fromkeys(weightiest, 0.0)
        for spelling, term in self._spellings.items():
            self._holders[term] = max(self._holders[term], self._held[spelling])
        self._keywords = scoring.weigh(self._query, self._holders, search.size)

    def _similarity(self, cosine: float) -> float:
        return self._model.similarity(cosine) if self._model else cosine

    def _picking_terms(self) -> dict[str, float]:
        """The rarest, while their holders can all be read. The others still count in a score."""
        shares, picked, read = self._keywords.for_notes, dict[str, float](), 0.0
        stretch = self._model.stretch if self._model else 1
        trust = max(self._query.readable, scoring.UNREADABLE_TRUST) * stretch
        for spelling in sorted(filter(self._held.get, self._held), key=self._held.__getitem__):
            read += min(self._held[spelling], POSTINGS_OF_A_TERM)
            if read > POSTINGS:
                break
            picked[spelling] = scoring.KEYWORD * shares[self._spellings[spelling]] / trust
        return picked

    def _as_asked(self, found: Sequence[Found]) -> list[Found]:
        return [each._replace(terms=as_asked(each.terms, self._query.roots)) for each in found]

    def ranked(self, count: int) -> list[Scored]:
        """At least `count` notes, if there are so many, best first."""
        found = self._search.by_meaning(max(BY_MEANING, 3 * count))
        if terms := self._picking_terms():
            wanted = max(BY_WORDS, 3 * count)
            found += self._search.by_words(terms, POSTINGS_OF_A_TERM, max(POOL, wanted), wanted)
        query, keywords = self._query, self._keywords
        best = scoring.best_chunks(
            scoring.matches(self._as_asked(found), query, keywords, self._similarity)
        )
        return scoring.rank(best, {}, {}, query, keywords)

    def _background(self) -> Background:
        query, size = self._query, self._search.size
        cosines = np.array(self._search.usual_cosines() if self._model else [], np.float32)
        terms = evidence.weighted_terms(query, self._holders, self._holders, size)
        spread = evidence.spread(cosines, self._model)
        return Background(terms, query.spans, size, *spread, long=query.long)

    def judged(self, best: Sequence[Scored], texts: Mapping[int, str]) -> list[Scored]:
        found = self._as_asked(self._search.wholes([scored.key for scored in best]))
        pieces = evidence.pieces_of(found, self._query, self._similarity, strengths={})
        background, first = self._background(), max(scored.match.own for scored in best)
        judgements = relevance.judge_all(
            {
                scored.key: Evidence(
                    background,
                    *evidence.split(pieces[scored.key]),
                    headed=opens_with_heading(texts[scored.key]),
                    behind=scored.match.own - first,
                )
                for scored in best
            }
        )
        return [scored._replace(judgement=judgements[scored.key]) for scored in best]
