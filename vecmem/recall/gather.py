"""Collect the candidates for a query from every index, and have them scored.

Fetching a row costs more than scoring a vector or a keyword. So chunks are first ranked by a
rough blend of those two, and only the best are fetched and scored in full.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from vecmem.core.clock import DAY
from vecmem.core.records import TEXT_ROLES, Role
from vecmem.recall import periods, scoring
from vecmem.recall.conversations import whole_conversations
from vecmem.recall.keywords import Keys
from vecmem.recall.lookup import Lookup
from vecmem.recall.scoring import Match, Scored
from vecmem.store import chunks, search
from vecmem.store.scope import Scope
from vecmem.store.search import Found

REACH = 3  # turns fetched on each side, so that the next turn has its two of context as well
# For each place in such a line of turns, its neighbours' offsets and places.
_BESIDE = [
    [(offset, at + offset) for offset in scoring.NEIGHBOURS if 0 <= at + offset <= 2 * REACH]
    for at in range(2 * REACH + 1)
]


@dataclass(frozen=True)
class Effort:
    """How many chunks become candidates, and what is done with the best of them."""

    blended: int
    by_keyword: int
    memories: int = 0  # fewer chunks do if they are of so many, and more are taken if they are not
    notes: int = 6  # of each of those two, however many turns rank above them
    in_context: int = 0  # turns that get their neighbours
    judged_notes: int = 0
    judged_turns: int = 0
    pool: int = 14  # cosines taken from each of the two indexes, for each candidate wanted
    cues: bool = True

    def for_hits(self, limit: int) -> Effort:
        """At least enough for this many."""
        return replace(
            self,
            blended=max(self.blended, limit * 2),
            memories=max(self.memories, limit),
            by_keyword=max(self.by_keyword, limit),
            in_context=max(self.in_context, limit),
            judged_notes=max(self.judged_notes, limit),
            judged_turns=max(self.judged_turns, limit),
        )


class Candidates:
    """The chunks that are fetched for one query, each scored by itself."""

    def __init__(self, lookup: Lookup, effort: Effort) -> None:
        self._lookup, self._query = lookup, lookup.query
        self._sql, self._scope = lookup.view.sql, lookup.view.scope
        if lookup.query.long:  # many turns of a few conversations would take every place
            effort = replace(effort, blended=effort.blended * 3, pool=effort.pool // 2)
        self._effort = effort
        self.matches: dict[int, Match] = {}
        self._by_keyword()
        self._by_blend()
        self._by_time_or_speaker()

    def _add(self, found: Iterable[Found]) -> None:
        lookup = self._lookup
        new = [chunk for chunk in found if chunk.chunk not in self.matches]
        new = lookup.completed(
            new if self._effort.cues else [c for c in new if c.role in TEXT_ROLES]
        )
        for match in scoring.matches(new, self._query, lookup.keywords, lookup.similarity):
            self.matches[match.found.chunk] = match

    def _views(self) -> list[tuple[Scope, int]]:
        """The scope, and the part of it that a named date points to, with a share of the effort."""
        scope, period = self._scope, self._query.period
        if period is None:
            return [(scope, 1)]
        since = period.start - periods.DAYS_BEFORE * DAY
        until = period.end + periods.DAYS_AFTER * DAY
        since = since if scope.since is None else max(since, scope.since)
        until = until if scope.until is None else min(until, scope.until)
        return [(scope, 1), (scope._replace(since=since, until=until), 2)]

    def _crowded(self, found: list[Found], wanted: int) -> bool:
        """Whether turns may have taken the places of notes."""
        notes = sum(chunk.thread is None for chunk in found)
        full = len(found) == wanted and notes < min(wanted, self._effort.notes)
        return full and self._scope.turns is None and search.has_notes(self._sql, self._scope)

    def _by_keyword(self) -> None:
        """Reaches what has no cosine at hand: all of it without a model, else archived or pending."""
        lookup, effort = self._lookup, self._effort
        count = effort.by_keyword + (effort.blended if lookup.vector is None else 0)
        for scope, part in self._views():
            self._add(found := lookup.first_in_scope(lookup.by_words, count // part, scope))
            if part == 1 and self._crowded(found, count):
                notes = lookup.shares.ranked(among=lookup.postings.in_table(chunks.NOTE_WORDS))
                self._add(lookup.first_in_scope(notes, effort.notes, scope))
        # Only the newest holders of a very common word were read. Reach the older ones if
        # too little else was found.
        for term in sorted(lookup.postings.common) if len(self.matches) < count else ():
            for table in lookup.tables:
                keys = search.holding(self._sql, table, term, self._scope, count)
                self._add(search.chunks_in_scope(self._sql, keys, self._scope, lookup.vector))

    def _pools(self, size: int, scope: Scope) -> Iterator[Keys]:
        """Chunks by a rough blend, best first. Each next pool is surer and slower."""
        lookup, query = self._lookup, self._query
        stretch = lookup.view.model.stretch if lookup.view.model else 1
        trust = max(query.readable, scoring.UNREADABLE_TRUST) * stretch
        for keys, cosines in lookup.pools(size * self._effort.pool, scope):
            shares = lookup.shares.of(keys)
            rough = cosines * trust + scoring.KEYWORD * shares * scoring.completeness(shares, query)
            if len(keys) > 4 * (few := 4 * size):  # sorting them all is seldom needed
                best = np.argpartition(-rough, few)[:few]
                yield keys[best[np.argsort(-rough[best])]]
            yield keys[np.argsort(-rough)]

    def _add_nearest(self, size: int, scope: Scope, memories: int = 0) -> bool:
        """Whether turns may have taken the places of notes."""
        counts = [size]
        if memories and not self._query.long:
            # Turns lift each other, so one that is further down may yet rise. A note cannot.
            only_notes = scope.turns is False or self._lookup.tables == [chunks.NOTE_WORDS]
            counts = [size // 2, size, 3 * size] if only_notes else [size, 3 * size]
        pools, found = self._pools(size, scope), list[Found]()
        ranked = next(pools, None)
        for count in counts:
            while ranked is not None:
                if len(found := self._lookup.first_in_scope(ranked, count, scope)) == count:
                    break
                ranked = next(pools, None)
            if len({chunk.memory for chunk in found}) >= memories:
                break
        self._add(found)
        return ranked is not None and self._crowded(found, len(found))

    def _by_blend(self) -> None:
        effort = self._effort
        for scope, part in self._views():
            is_crowded = self._add_nearest(effort.blended // part, scope, effort.memories // part)
            if part == 1 and is_crowded:
                self._add_nearest(effort.notes, scope._replace(turns=False))

    def _by_time_or_speaker(self) -> None:
        """A query that names only a time or a speaker gets the newest of those."""
        query, scope = self._query, self._views()[-1][0]
        if not query.names_only_when_or_who:
            return
        if query.period:
            scope = scope._replace(until=min(scope.until or query.period.end, query.period.end))
        named = [] if scope.speaker else sorted(query.speakers)
        for view in [scope._replace(speaker=speaker) for speaker in named] or [scope]:
            self._add(search.newest(self._sql, view, self._effort.blended, self._lookup.vector))

    def _best(self) -> dict[int, Match]:
        unwanted = Role.UNHELPFUL
        return scoring.best_chunks(m for m in self.matches.values() if m.found.role != unwanted)

    def _neighbours(self) -> dict[int, dict[int, int | None]]:
        """Fetch the turns around the most promising ones, and say which stands where."""
        best, query = self._best(), self._query
        turns = [match for match in best.values() if match.found.thread is not None]
        turns.sort(key=lambda match: -match.own * (1 + sum(scoring.factors(match.found, query))))
        layout: dict[int, dict[int, int | None]] = {}
        padding: list[int | None] = [None] * REACH
        anchors = [match.found.memory for match in turns[: self._effort.in_context]]
        for turn, (before, after) in search.around(self._sql, anchors, REACH).items():
            earlier, later = [*before, *padding][:REACH], [*after, *padding][:REACH]
            line = [*reversed(earlier), turn, *later]
            for key, offsets in zip(line, _BESIDE, strict=True):
                if key is not None:
                    beside = layout.setdefault(key, {})
                    for offset, at in offsets:
                        beside[offset] = line[at]
        if unseen := layout.keys() - best.keys():
            self._add(search.openings(self._sql, unseen, self._scope, self._lookup.vector))
        return layout

    def scored(self) -> list[Scored]:
        """Every candidate memory, best first."""
        query, keywords = self._query, self._lookup.keywords
        neighbours = self._neighbours() if self._effort.in_context and not query.long else {}
        best = self._best()
        if query.long:
            thread_words = whole_conversations(self._lookup, best.values())
        else:
            thread_words = scoring.words_of_threads(best.values(), keywords.for_turns)
        return scoring.rank(best, neighbours, thread_words, query, keywords)
