"""Collect the candidates for a query from every index, and have them scored."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from vecmem.active_model import ModelInfo
from vecmem.clock import DAY
from vecmem.recall import periods, scoring
from vecmem.recall.keywords import Keys, Postings
from vecmem.recall.query import Query
from vecmem.recall.relevance import SUPPORTING, is_relevant
from vecmem.recall.scoring import Match, Scored
from vecmem.records import Place
from vecmem.store import chunks, search
from vecmem.store.database import Sql
from vecmem.store.scope import Scope
from vecmem.store.search import Found

if TYPE_CHECKING:
    from vecmem.archive.scan import Cosines
    from vecmem.privacy.index import SealedIndex

REACH = 2  # turns either side
_NOTES = 6  # candidates that are notes, however many turns rank above them
_LIVE = (Place.HOT, Place.PENDING)


class Effort(NamedTuple):
    """How many candidates each index gives, and how many turns get their neighbours."""

    by_meaning: int
    by_keyword: int
    in_context: int
    cold: bool = True  # whether archived memories take part at all

    @classmethod
    def for_limit(cls, limit: int) -> Effort:
        return cls(max(50, limit * 3 // 2), max(80, limit * 2), max(20, limit))


class Search:
    """One query against one view of the store."""

    def __init__(
        self,
        sql: Sql,
        query: Query,
        vector: bytes | None,
        model: ModelInfo | None,
        scope: Scope,
        effort: Effort,
        sealed: SealedIndex | None = None,
    ) -> None:
        self._sql, self._scope, self._effort = sql, scope, effort
        self.query, self.vector = query, vector
        self._scale = model.similarity if model else float
        self._archive: Cosines | None = None
        self._sealed = sealed
        self._sealed_cosines = sealed.cosines(vector) if sealed and vector else None
        self._found: dict[int, Found] = {}
        self._matches: dict[int, Match] = {}

        cold = effort.cold and chunks.any_in(sql, Place.ARCHIVED)
        self._tables = [chunks.WORDS[place] for place in (Place.HOT, Place.ARCHIVED)[: 1 + cold]]
        self._postings = Postings(sql, self._tables, query.weights)
        if sealed:
            self._postings.include(sealed.holders)
        size = chunks.count(sql) if effort.cold else chunks.count(sql, *_LIVE)
        self.keywords = scoring.weigh(query, self._postings.holders, size)
        self._by_keyword()
        self.cold_match = any(found.place == Place.ARCHIVED for found in self._found.values())
        self._by_meaning()

    def _add(self, found: Iterable[Found]) -> None:
        for chunk in found:
            if self._sealed and chunk.place == Place.SEALED:
                chunk = self._sealed.filled(chunk, self._sealed_cosines)
            if self._effort.cold or chunk.place != Place.ARCHIVED:
                self._found.setdefault(chunk.chunk, chunk)

    def _first_in_scope(self, ranked: Keys, count: int, scope: Scope) -> list[Found]:
        found: list[Found] = []
        start, size = 0, count
        while len(found) < count and start < len(ranked):
            batch = ranked[start : start + size].tolist()
            order = {key: place for place, key in enumerate(batch)}
            found += sorted(
                search.chunks_in_scope(self._sql, batch, scope, self.vector),
                key=lambda c: order[c.chunk],
            )
            start, size = start + size, size * 3
        return found[:count]

    def _views(self) -> list[tuple[Scope, int]]:
        """The scope, and the part of it that a named date points to, with a share of the effort."""
        scope, period = self._scope, self.query.period
        if period is None:
            return [(scope, 1)]
        since, until = (
            period.start - periods.DAYS_BEFORE * DAY,
            period.end + periods.DAYS_AFTER * DAY,
        )
        since = since if scope.since is None else max(since, scope.since)
        until = until if scope.until is None else min(until, scope.until)
        return [(scope, 1), (scope._replace(since=since, until=until), 2)]

    def _by_keyword(self) -> None:
        shares, count = self.keywords.for_notes, self._effort.by_keyword
        if self.query.names:
            shares = {
                term: share / (4 if term in self.query.names else 1)
                for term, share in shares.items()
            }
        ranked = self._postings.ranked(shares)
        for scope, part in self._views():
            self._add(self._first_in_scope(ranked, count // part, scope))
        if len(ranked) > count and self._crowded(self._found.values()):
            self._add(
                self._first_in_scope(ranked[: count * 8], _NOTES, self._scope._replace(turns=False))
            )
        # Only the newest holders of a common word were read. Reach the older ones where they
        # matter: when they hold every such word, or when too little else was found.
        common = sorted(self._postings.common)
        groups = [common] if len(common) > 1 and self.vector is None else []
        groups += [[term] for term in common] if len(self._found) < count else []
        for terms in groups:
            for table in self._tables:
                keys = search.holding_all(self._sql, table, terms, self._scope, count)
                self._add(search.chunks_in_scope(self._sql, keys, self._scope, self.vector))

    def _crowded(self, found: Iterable[Found]) -> bool:
        """Whether turns may have taken the places of notes."""
        notes = sum(chunk.thread is None for chunk in found)
        return (
            notes < _NOTES
            and self._scope.turns is None
            and search.has_notes(self._sql, self._scope)
        )

    def _nearest(self, vector: bytes, scope: Scope, count: int) -> None:
        near = search.nearest(self._sql, vector, scope, count)
        floor = near[-1].cosine or 0 if len(near) == count else -1
        self._add(near)
        if self._scale(floor) >= SUPPORTING and self._crowded(near):
            self._add(search.nearest(self._sql, vector, scope._replace(turns=False), _NOTES))
        if self._sealed and self._sealed_cosines is not None:
            closer = (self._sealed_cosines > floor).nonzero()[0]
            ranked = self._sealed.keys[closer[(-self._sealed_cosines[closer]).argsort()]]
            self._add(self._first_in_scope(ranked, count, scope))

    def _by_meaning(self) -> None:
        query, count = self.query, self._effort.by_meaning
        if self.vector is not None:
            for scope, part in self._views():
                self._nearest(self.vector, scope, count // part)
        if not query.subject and (query.period or query.speakers):
            scope = self._views()[-1][0]
            if query.period:
                scope = scope._replace(until=min(scope.until or query.period.end, query.period.end))
            for speaker in (
                sorted(query.speakers) if query.speakers and not scope.speaker else [scope.speaker]
            ):
                self._add(
                    search.newest(self._sql, scope._replace(speaker=speaker), count, self.vector)
                )

    def add_archive(self, cosines: Cosines) -> None:
        self._archive = cosines
        self._matches = {
            key: m for key, m in self._matches.items() if m.found.place != Place.ARCHIVED
        }
        for scope, part in self._views():
            self._add(self._first_in_scope(cosines.ranked, self._effort.by_meaning // part, scope))

    def _best(self) -> dict[int, Match]:
        for key, found in self._found.items():
            if key not in self._matches:
                if self._archive and found.place == Place.ARCHIVED:
                    found = found._replace(cosine=self._archive.of(key))
                self._matches[key] = scoring.match(found, self.query, self.keywords, self._scale)
        return scoring.best_chunks(self._matches.values())

    def _neighbours(self, best: dict[int, Match]) -> dict[int, dict[int, int | None]]:
        """Fetch the turns around the most promising ones, and say which stands where."""
        turns = [match for match in best.values() if match.found.thread is not None]
        turns.sort(key=lambda match: -match.own * (1 + sum(scoring.cues(match.found, self.query))))
        layout: dict[int, dict[int, int | None]] = {}
        for turn in turns[: self._effort.in_context]:
            at_turn = turn.found.project, turn.found.thread, turn.found.position, turn.found.memory
            before, after = search.around(self._sql, *at_turn, REACH + 1)
            padding: list[int | None] = [None] * (REACH + 1)
            line = [
                *[*before, *padding][REACH::-1],
                turn.found.memory,
                *[*after, *padding][: REACH + 1],
            ]
            for at, key in enumerate(line):
                if key is not None:
                    offsets = (o for o in scoring.NEIGHBOURS if 0 <= at + o < len(line))
                    layout.setdefault(key, {}).update({o: line[at + o] for o in offsets})
        if unseen := layout.keys() - best.keys():
            self._add(search.openings(self._sql, unseen, self._scope, self.vector))
        return layout

    def scored(self) -> dict[int, Scored]:
        """Every candidate memory's score, by its key."""
        neighbours = self._neighbours(self._best()) if self._effort.in_context else {}
        relevant = partial(is_relevant, query=self.query)
        return scoring.rank(self._best(), neighbours, self.query, self.keywords, relevant)
