"""One query's words and vector against one view of the store, wherever each chunk is kept."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from vecmem.core.records import Place
from vecmem.recall import scoring
from vecmem.recall.keywords import Floats, Keys, Postings, WordIndexes
from vecmem.recall.query import Query
from vecmem.recall.resident import Resident
from vecmem.store import chunks, nearest, search, vectors
from vecmem.store.database import Sql
from vecmem.store.sample import Sample
from vecmem.store.scope import Scope
from vecmem.store.search import Found
from vecmem.text.terms import as_asked
from vecmem.text.word_forms import may_have_roots
from vecmem.workspace.model import ModelInfo

if TYPE_CHECKING:
    from vecmem.archive.scan import Cosines
    from vecmem.embedding.sealed import SealedIndex

_ENOUGH = 200  # cosines, to tell what is usual


class View(NamedTuple):
    """What every query of one request is looked up in."""

    sql: Sql
    scope: Scope
    model: ModelInfo | None
    sealed: SealedIndex | None
    hot: Resident | Sample | None  # None without a model
    archived_turns: bool  # whether they take part
    words: WordIndexes


def _word_indexes(sql: Sql, archived_turns: bool) -> WordIndexes:
    """Those that may hold anything. Counting a whole table is quick, and counting a part is not."""
    tables = [chunks.NOTE_WORDS] if chunks.any_of_notes(sql, *Place) else []
    if turns := search.has_turns(sql):
        tables.append(chunks.LIVE_WORDS)
    if not (turns and chunks.any_in(sql, Place.ARCHIVED)):
        return WordIndexes(sql, tables, chunks.count(sql))
    if archived_turns:
        return WordIndexes(sql, [*tables, chunks.ARCHIVED_WORDS], chunks.count(sql))
    live = vectors.count(sql) + chunks.count(sql, Place.PENDING)
    return WordIndexes(sql, tables, live + chunks.about_how_many_of_notes(sql, Place.ARCHIVED))


def view_of(
    sql: Sql,
    scope: Scope,
    model: ModelInfo | None,
    sealed: SealedIndex | None,
    hot: Resident | Sample | None,
    archived_turns: bool,
) -> View:
    words = _word_indexes(sql, archived_turns)
    return View(sql, scope, model, sealed, hot, archived_turns, words)


class Lookup:
    """It goes by the query's words alone, until it is given a vector."""

    def __init__(self, view: View, query: Query) -> None:
        self.view, self.query = view, query
        self.vector: bytes | None = None
        self.similarity: Callable[[float], float] = view.model.scale() if view.model else float
        self.archive: Cosines | None = None  # once it is set, archived chunks rank as if hot
        # Among every nth passage that holds a term, as evidence.py has counted them.
        self.notes_per_passage: dict[tuple[str, int], float] = {}
        self._sealed_cosines: Floats | None = None
        self._hot_cosines: Floats | None = None

        self.tables, self.size = view.words.tables, view.words.size
        hidden = view.sealed.holders if view.sealed else {}
        self.postings = Postings(view.words, query.weights, query.roots, hidden)
        self.keywords = scoring.weigh(query, self.postings.holders, self.size)
        # A speaker's name counts for notes but not for turns, and either may be wanted.
        names = {name: self.keywords.for_notes.get(name, 0) / 4 for name in query.names}
        self.shares = self.postings.shares(self.keywords.for_turns | names)
        self.by_words = self.shares.ranked()

    def take(self, vector: bytes, hot_cosines: Floats | None) -> None:
        self.vector, self._hot_cosines = vector, hot_cosines
        self._sealed_cosines = self.view.sealed.cosines(vector) if self.view.sealed else None

    def completed(self, found: list[Found]) -> list[Found]:
        """Ready to be scored: another form of a query's word stands as that word."""
        return [
            chunk._replace(terms=as_asked(chunk.terms, self.query.roots))
            if may_have_roots(chunk.terms)
            else chunk
            for chunk in self._filled(found)
        ]

    def _filled(self, found: list[Found]) -> Iterator[Found]:
        """With what SQL does not know of a sealed or an archived chunk."""
        view, hot = self.view, Place.HOT
        for chunk in found:
            if chunk.place == hot:
                yield chunk
            elif view.sealed and chunk.place == Place.SEALED:
                yield view.sealed.filled(chunk, self._sealed_cosines)
            elif self.archive and chunk.place == Place.ARCHIVED:
                yield chunk._replace(cosine=self.archive.of(chunk.chunk))
            elif view.archived_turns or chunk.thread is None or chunk.place != Place.ARCHIVED:
                yield chunk

    def first_in_scope(self, ranked: Keys, count: int, scope: Scope) -> list[Found]:
        found: list[Found] = []
        start, size = 0, count
        while len(found) < count and start < len(ranked):
            keys = ranked[start : start + size].tolist()
            found += search.chunks_in_scope(self.view.sql, keys, scope, self.vector)
            start, size = start + size, size * 3
        return found[:count]

    def has_archived_match(self) -> bool:
        """Whether an archived memory shares a word with the query."""
        sql, scope = self.view.sql, self.view.scope
        if self.first_in_scope(self.postings.in_table(chunks.ARCHIVED_WORDS), 1, scope):
            return True
        if not chunks.any_of_notes(sql, Place.ARCHIVED):
            return False
        return search.archived_note_holds(sql, self.keywords.for_notes, scope)

    def _hot_pools(self, vector: bytes, size: int, scope: Scope) -> Iterator[tuple[Keys, Floats]]:
        sql, hot = self.view.sql, self.view.hot
        if isinstance(hot, Resident) and self._hot_cosines is not None:
            only = nearest.eligible(sql, scope) if scope.filtered else None
            yield hot.within(scope, self._hot_cosines, only)
        if not isinstance(hot, Sample):
            return
        for near in nearest.pools(sql, hot, vector, scope, size, self.by_words[:size].tolist()):
            keys = np.array([key for key, _ in near], np.int64)
            yield keys, np.array([cosine for _, cosine in near], np.float32)

    def pools(self, size: int, scope: Scope) -> Iterator[tuple[Keys, Floats]]:
        """Near chunks with their cosines, not all in scope. The next pool is surer and slower."""
        for keys, cosines in self._hot_pools(self.vector, size, scope) if self.vector else ():
            if self.view.sealed and self._sealed_cosines is not None:
                keys = np.append(keys, self.view.sealed.keys)
                cosines = np.append(cosines, self._sealed_cosines)
            if self.archive:
                keys = np.append(keys, self.archive.keys)
                cosines = np.append(cosines, self.archive.cosines)
            yield keys, cosines

    def usual_cosines(self, turns: bool) -> Floats:
        """The query's cosines with the projects' notes or turns at large, whatever the filters."""
        scope, hot = Scope(projects=self.view.scope.projects, turns=turns), self.view.hot
        if isinstance(hot, Resident) and self._hot_cosines is not None:
            _, cosines = hot.within(scope, self._hot_cosines, None)
        elif isinstance(hot, Sample) and self.vector:
            matrix, _ = nearest.spread(self.view.sql, hot, scope)
            cosines = np.einsum("cd,d->c", matrix, np.frombuffer(self.vector, np.float32))
        else:
            return np.empty(0, np.float32)
        if self.archive and len(cosines) < _ENOUGH:
            return np.append(cosines, self.archive.cosines)
        return cosines


def give(lookups: Sequence[Lookup], vectors: Sequence[bytes]) -> None:
    """The lookups share a view, whose vectors are gone through once for them all."""
    hot = lookups[0].view.hot if lookups else None
    cosines = hot.cosines(vectors) if isinstance(hot, Resident) else [None] * len(lookups)
    for lookup, vector, own in zip(lookups, vectors, cosines, strict=True):
        lookup.take(vector, own)
