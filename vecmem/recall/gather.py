"""Collect the candidates for a query from every index, and have them scored.

Fetching a row costs more than scoring a vector or a keyword. So chunks are first ranked by a
rough blend of those two, and only the best are fetched and scored in full.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vecmem.core.clock import DAY
from vecmem.core.records import TEXT_ROLES, Place
from vecmem.recall import periods, scoring
from vecmem.recall.keywords import Floats, Keys, Postings
from vecmem.recall.query import Query
from vecmem.recall.relevance import SUPPORTING, is_relevant
from vecmem.recall.resident import Resident
from vecmem.recall.scoring import Match, Scored
from vecmem.store import chunks, nearest, search
from vecmem.store.database import Sql
from vecmem.store.scope import Scope
from vecmem.store.search import Found
from vecmem.workspace.model import ModelInfo

if TYPE_CHECKING:
    from vecmem.archive.scan import Cosines
    from vecmem.embedding.sealed import SealedIndex

REACH = 3  # turns fetched on each side, so that the next turn has its two of context as well
_NOTES = 6  # candidates that are notes, however many turns rank above them


class Effort(NamedTuple):
    """Candidates by the blend and by keywords alone, and how many turns get their neighbours."""

    blended: int
    by_keyword: int
    in_context: int
    pool: int = 14  # cosines taken from each of the two indexes, for each candidate wanted
    cold: bool = True  # whether archived memories take part at all

    @classmethod
    def for_limit(cls, limit: int) -> Effort:
        return cls(blended=max(48, limit * 2), by_keyword=max(10, limit), in_context=max(16, limit))


def _word_indexes(sql: Sql, effort: Effort) -> tuple[list[str], int]:
    """The keyword indexes to look in, and how many chunks they hold."""
    if not chunks.any_in(sql, Place.ARCHIVED):
        return [chunks.NOTE_WORDS, chunks.LIVE_WORDS], chunks.count(sql)
    if effort.cold:
        return [chunks.NOTE_WORDS, chunks.LIVE_WORDS, chunks.ARCHIVED_WORDS], chunks.count(sql)
    size = chunks.count(sql, Place.HOT, Place.PENDING) + chunks.count_of_notes(sql, Place.ARCHIVED)
    return [chunks.NOTE_WORDS, chunks.LIVE_WORDS], size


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
        sealed: SealedIndex | None,
        resident: Resident | None,
    ) -> None:
        self._sql, self._scope, self._effort = sql, scope, effort
        self.query, self._vector, self._model = query, vector, model
        self._archive: Cosines | None = None
        self._sealed = sealed
        self._sealed_cosines = sealed.cosines(vector) if sealed and vector else None
        self._resident = resident
        self._hot_cosines = resident.cosines(vector) if resident and vector else None
        self._matches: dict[int, Match] = {}

        self._tables, size = _word_indexes(sql, effort)
        self._postings = Postings(
            sql, self._tables, query.weights, sealed.holders if sealed else {}
        )
        self.keywords = scoring.weigh(query, self._postings.holders, size)
        # A speaker's name counts for notes but not for turns, and either may be wanted.
        self._shares = self._postings.shares(
            self.keywords.for_turns
            | {name: self.keywords.for_notes.get(name, 0) / 4 for name in query.names}
        )
        self._ranked = self._shares.ranked()

    def has_cold_match(self) -> bool:
        """Whether an archived memory shares a word with the query."""
        sql, scope = self._sql, self._scope
        if self._first_in_scope(self._postings.in_table(chunks.ARCHIVED_WORDS), 1, scope):
            return True
        archived_notes = chunks.count_of_notes(sql, Place.ARCHIVED)
        return archived_notes > 0 and search.archived_note_holds(
            sql, self.keywords.for_notes, scope
        )

    def _completed(self, chunk: Found) -> Found:
        """With what SQL does not know of a sealed or an archived chunk."""
        if self._sealed and chunk.place == Place.SEALED:
            return self._sealed.filled(chunk, self._sealed_cosines)
        if self._archive and chunk.place == Place.ARCHIVED:
            return chunk._replace(cosine=self._archive.of(chunk.chunk))
        return chunk

    def _add(self, found: Iterable[Found]) -> None:
        for chunk in found:
            if (
                chunk.role in TEXT_ROLES
                and chunk.chunk not in self._matches
                and (self._effort.cold or chunk.place != Place.ARCHIVED)
            ):
                scale = self._model.similarity if self._model else float
                self._matches[chunk.chunk] = scoring.match(
                    self._completed(chunk), self.query, self.keywords, scale
                )

    def _first_in_scope(self, ranked: Keys, count: int, scope: Scope) -> list[Found]:
        found: list[Found] = []
        start, size = 0, count
        while len(found) < count and start < len(ranked):
            found += search.chunks_in_scope(
                self._sql, ranked[start : start + size].tolist(), scope, self._vector
            )
            start, size = start + size, size * 3
        return found[:count]

    def _views(self) -> list[tuple[Scope, int]]:
        """The scope, and the part of it that a named date points to, with a share of the effort."""
        scope, period = self._scope, self.query.period
        if period is None:
            return [(scope, 1)]
        since = period.start - periods.DAYS_BEFORE * DAY
        until = period.end + periods.DAYS_AFTER * DAY
        since = since if scope.since is None else max(since, scope.since)
        until = until if scope.until is None else min(until, scope.until)
        return [(scope, 1), (scope._replace(since=since, until=until), 2)]

    def _crowded(self, found: Iterable[Found]) -> bool:
        """Whether turns may have taken the places of notes."""
        notes = sum(chunk.thread is None for chunk in found)
        return (
            notes < _NOTES
            and self._scope.turns is None
            and search.has_notes(self._sql, self._scope)
        )

    def _by_keyword(self) -> None:
        """Reaches what has no cosine at hand: all of it without a model, else cold or pending."""
        alone = self._vector is None
        count = self._effort.by_keyword + (self._effort.blended if alone else 0)
        for scope, part in self._views():
            self._add(self._first_in_scope(self._ranked, count // part, scope))
        found = (match.found for match in self._matches.values())
        if alone and len(self._ranked) > count and self._crowded(found):
            self._add(self._first_in_scope(self._ranked, _NOTES, self._scope._replace(turns=False)))
        # Only the newest holders of a very common word were read. Reach the older ones if
        # too little else was found.
        for term in sorted(self._postings.common) if len(self._matches) < count else ():
            for table in self._tables:
                keys = search.holding(self._sql, table, term, self._scope, count)
                self._add(search.chunks_in_scope(self._sql, keys, self._scope, self._vector))

    def _best_of(self, keys: Keys, cosines: Floats, count: int, scope: Scope) -> list[Found]:
        stretch = self._model.stretch if self._model else 1
        trust = max(self.query.readable, scoring.UNREADABLE_TRUST) * stretch
        shares = self._shares.of(keys)
        keywords = scoring.KEYWORD * shares * scoring.completeness(shares, self.query)
        rough = cosines * trust + keywords
        return self._first_in_scope(keys[np.argsort(-rough)], count, scope)

    def _hot_pools(self, vector: bytes, size: int, scope: Scope) -> Iterator[tuple[Keys, Floats]]:
        if self._resident and self._hot_cosines is not None:
            only = nearest.eligible(self._sql, scope) if scope.filtered else None
            yield self._resident.within(scope, self._hot_cosines, only)
            return
        for near in nearest.pools(self._sql, vector, scope, size, self._ranked[:size].tolist()):
            keys = np.array([key for key, _ in near], np.int64)
            yield keys, np.array([cosine for _, cosine in near], np.float32)

    def _nearest(self, vector: bytes, count: int, scope: Scope) -> list[Found]:
        found: list[Found] = []
        for keys, cosines in self._hot_pools(vector, count * self._effort.pool, scope):
            if self._sealed and self._sealed_cosines is not None:
                keys = np.append(keys, self._sealed.keys)
                cosines = np.append(cosines, self._sealed_cosines)
            if self._archive:
                keys = np.append(keys, self._archive.keys)
                cosines = np.append(cosines, self._archive.cosines)
            if len(found := self._best_of(keys, cosines, count, scope)) == count:
                break
        return found

    def _by_blend(self) -> None:
        if self._vector is None or self._model is None:
            return
        for scope, part in self._views():
            found = self._nearest(self._vector, self._effort.blended // part, scope)
            self._add(found)
            weakest = min((chunk.cosine for chunk in found if chunk.cosine is not None), default=-1)
            close = self._model.similarity(weakest) >= SUPPORTING or len(self._ranked) > len(found)
            if part == 1 and len(found) == self._effort.blended and close and self._crowded(found):
                self._add(self._nearest(self._vector, _NOTES, scope._replace(turns=False)))

    def _by_cues(self) -> None:
        """A query that names only a time or a speaker gets the newest of those."""
        query, scope = self.query, self._views()[-1][0]
        if query.subject or not (query.period or query.speakers):
            return
        if query.period:
            scope = scope._replace(until=min(scope.until or query.period.end, query.period.end))
        named = [] if scope.speaker else sorted(query.speakers)
        for view in [scope._replace(speaker=speaker) for speaker in named] or [scope]:
            self._add(search.newest(self._sql, view, self._effort.blended, self._vector))

    def _neighbours(self, best: dict[int, Match]) -> dict[int, dict[int, int | None]]:
        """Fetch the turns around the most promising ones, and say which stands where."""
        turns = [match for match in best.values() if match.found.thread is not None]
        turns.sort(key=lambda match: -match.own * (1 + sum(scoring.cues(match.found, self.query))))
        layout: dict[int, dict[int, int | None]] = {}
        padding: list[int | None] = [None] * REACH
        anchors = [match.found.memory for match in turns[: self._effort.in_context]]
        for turn, (before, after) in search.around(self._sql, anchors, REACH).items():
            earlier, later = [*before, *padding][:REACH], [*after, *padding][:REACH]
            line = [*reversed(earlier), turn, *later]
            for at, key in enumerate(line):
                if key is not None:
                    beside = layout.setdefault(key, {})
                    for offset in scoring.NEIGHBOURS:
                        if 0 <= at + offset <= 2 * REACH:
                            beside[offset] = line[at + offset]
        if unseen := layout.keys() - best.keys():
            self._add(search.openings(self._sql, unseen, self._scope, self._vector))
        return layout

    def scored(self, archive: Cosines | None = None) -> dict[int, Scored]:
        """Every candidate memory's score, by its key. With `archive`, cold ones rank as if hot."""
        self._archive, self._matches = archive, {}
        self._by_keyword()
        self._by_blend()
        self._by_cues()
        neighbours = {}
        if self._effort.in_context:
            neighbours = self._neighbours(scoring.best_chunks(self._matches.values()))
        best = scoring.best_chunks(self._matches.values())
        return scoring.rank(
            best, neighbours, self.query, self.keywords, partial(is_relevant, query=self.query)
        )
