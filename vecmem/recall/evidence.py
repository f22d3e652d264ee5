"""Gather what the judge of relevance needs to know of the best candidates, and of the store."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np

from vecmem.core.records import TEXT_ROLES, Role
from vecmem.recall.keywords import Floats
from vecmem.recall.lookup import Lookup
from vecmem.recall.query import Query
from vecmem.recall.relevance import Background, Evidence, Piece
from vecmem.recall.scoring import Match, Scored, idf
from vecmem.store import chunks, search
from vecmem.store.search import Found, NoteFacts
from vecmem.text.outline import opens_with_heading
from vecmem.text.scripts import latin_share
from vecmem.workspace.model import ModelInfo

# What a store is taken to be like until it has shown otherwise, and how many passages that is worth.
PRIOR_MEAN, PRIOR_DEVIATION, PRIOR_COUNT = 0.08, 0.08, 10
SIBLINGS_AMONG = 16  # the best notes
_POSTINGS_READ = 2_000  # in all, to learn how many notes hold each word


def spread(cosines: Floats, model: ModelInfo | None) -> tuple[float, float]:
    """The mean and deviation of a query's similarities."""
    # The closest is what is being judged, and in a small store would set its own standard.
    cosines = np.delete(cosines, cosines.argmax()) if len(cosines) else cosines
    found = model.similarity(0.0) + cosines * model.stretch if model else cosines
    count = len(found) + PRIOR_COUNT
    mean = (float(found.sum()) + PRIOR_COUNT * PRIOR_MEAN) / count
    squares = float(np.square(found - mean).sum()) + PRIOR_COUNT * PRIOR_DEVIATION**2
    return mean, math.sqrt(squares / count)


def _notes_holding(lookup: Lookup, shared: Collection[str]) -> dict[str, float]:
    """How many of the projects' notes hold each term. The index counts passages, of any project."""
    postings = {term: lookup.postings.of(term, chunks.NOTE_WORDS) for term in lookup.query.weights}
    holders = {term: float(len(keys)) for term, keys in postings.items()}
    most, known = max(20, _POSTINGS_READ // max(len(shared), 1)), lookup.notes_per_passage
    steps = [(term, math.ceil(holders[term] / most)) for term in shared if holders[term]]
    samples = {
        (t, step): postings[t][::step].tolist() for t, step in steps if (t, step) not in known
    }
    notes = search.notes_among(lookup.view.sql, samples.values(), lookup.view.scope)
    for (way, sample), count in zip(samples.items(), notes, strict=True):
        known[way] = count / len(sample)
    return holders | {term: holders[term] * known[term, step] for term, step in steps}


def look_ahead(lookup: Lookup) -> None:
    """Count now, while the query is being embedded, what its candidates will probably need."""
    if chunks.NOTE_WORDS in lookup.tables and not lookup.query.long:
        _notes_holding(lookup, lookup.keywords.for_notes)


def weighted_terms(
    query: Query, holders: Mapping[str, float], anywhere: Mapping[str, float], size: int
) -> dict[str, float]:
    """Each term's weight, times its rarity among `size` memories. `anywhere` counts all holders."""
    rarest = idf(1, size)
    return {
        term: weight * min(1.0, idf(holders[term], size) / rarest)
        for term, weight in query.weights.items()
        if term not in query.names and (anywhere[term] or term not in query.joined)
    }


def _background(lookup: Lookup, turns: bool, shared: set[str]) -> Background:
    query = lookup.query
    if turns:
        size, holders = lookup.size, lookup.postings.holders
    else:
        size = search.count_notes(lookup.view.sql, lookup.view.scope)
        holders = _notes_holding(lookup, shared)
    terms = weighted_terms(query, holders, lookup.postings.holders, size)
    usual = spread(lookup.usual_cosines(turns), lookup.view.model)
    return Background(terms, query.spans, size, *usual, long=query.long)


def _siblings(notes: Sequence[NoteFacts], size: int) -> dict[int, float]:
    """How many of the best notes come from a note's file, beside what chance would give."""
    best = notes[:SIBLINGS_AMONG]
    counts, found = Counter(note.source for note in best), {}
    for at, note in enumerate(notes):
        if note.source is not None:
            others = counts[note.source] - (at < len(best))
            by_chance = len(best) * (note.from_source - 1) / max(size, note.from_source)
            found[note.key] = (others + 1) / (by_chance + 1)
    return found


def _pieces(lookup: Lookup, found: Iterable[Found], now: float) -> dict[int, list[Piece]]:
    chunks_ = list(found)
    taught = {c.memory for c in chunks_ if c.role in (Role.LEARNT, Role.UNHELPFUL)}
    strengths = {}
    if taught:
        from vecmem.memories import learning

        strengths = learning.strengths(lookup.view.sql, taught, now)
    return pieces_of(chunks_, lookup.query, lookup.similarity, strengths)


def pieces_of(
    found: Iterable[Found],
    query: Query,
    scale: Callable[[float], float],
    strengths: Mapping[int, Sequence[float]],
) -> dict[int, list[Piece]]:
    """For each memory. `strengths` are those of its learnt cues."""
    pieces = defaultdict(list)
    for chunk in sorted(found, key=lambda chunk: (chunk.start, chunk.chunk)):
        terms, similarity = chunk.terms.split(), None
        # To an English model, one text in a script that it cannot read is much like another.
        readable = query.multilingual or latin_share(chunk.terms) >= 0.5
        if chunk.cosine is not None and query.understood and readable:
            similarity = scale(chunk.cosine)
        shared = [term for term in terms if term in query.weights]
        learnt = chunk.role in (Role.LEARNT, Role.UNHELPFUL)
        strength = strengths[chunk.memory][chunk.start] if learnt else 1.0
        span = chunk.start, chunk.stop
        pieces[chunk.memory].append(
            Piece(chunk.role, span, similarity, shared, len(terms), strength)
        )
    return pieces


def _shared(pieces: dict[int, list[Piece]]) -> set[str]:
    return {term for own in pieces.values() for piece in own for term in piece.shared}


def split(pieces: list[Piece]) -> tuple[list[Piece], list[Piece]]:
    passages = [piece for piece in pieces if piece.role in TEXT_ROLES]
    return passages, [piece for piece in pieces if piece.role not in TEXT_ROLES]


def of_notes(
    lookup: Lookup, notes: Sequence[Scored], count: int, now: float
) -> dict[int, Evidence]:
    """For the first `count`. A note is judged by all of its passages and cues."""
    view, judged = lookup.view, notes[:count]
    if not judged:
        return {}
    found = search.wholes(view.sql, (scored.key for scored in judged), view.scope, lookup.vector)
    pieces = _pieces(lookup, lookup.completed(found), now)
    background = _background(lookup, False, _shared(pieces))
    facts = search.note_facts(view.sql, (s.key for s in notes[: max(count, SIBLINGS_AMONG)]))
    siblings, best = _siblings(facts, background.size), max(s.match.own for s in judged)
    return {
        scored.key: Evidence(
            background,
            *split(pieces[scored.key]),
            headed=opens_with_heading(note.opening),
            behind=scored.match.own - best,
            siblings=siblings.get(scored.key, 1.0),
        )
        for scored, note in zip(judged, facts, strict=False)
    }


def of_turns(
    lookup: Lookup, turns: Sequence[Scored], matches: Iterable[Match], now: float
) -> dict[int, Evidence]:
    """A turn is judged by those of its chunks that were candidates, and by its conversation."""
    if not turns:
        return {}
    keys = {scored.key for scored in turns}
    pieces = _pieces(lookup, (match.found for match in matches if match.found.memory in keys), now)
    background = _background(lookup, True, _shared(pieces))
    return {
        scored.key: Evidence(
            background,
            *split(pieces[scored.key]),
            is_turn=True,
            behind=scored.score - turns[0].score,
            conversation=scored.conversation,
        )
        for scored in turns
    }
