"""Score fusion, as pure functions. docs/recall.md gives the reasons for its shape."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from vecmem.core.date_mentions import MONTHS
from vecmem.core.records import Role
from vecmem.recall.query import Query
from vecmem.recall.relevance import RELEVANT, Judgement
from vecmem.store.search import Found
from vecmem.text.stems import stem

KEYWORD = 0.8  # the weight of the keyword score, where that of similarity is 1
PARTIAL = 0.7  # how much of that is lost by matching next to nothing of the query
K1, B, USUAL_LENGTH = 0.9, 0.4, 20  # bm25; the length is in terms
UNSEEN_TERM = 0.6  # a word that no memory has says less than a rare one
PRIOR_CHUNKS = 20  # keeps idf sensible in a store of three notes
UNREADABLE_TRUST = 0.15

# The weights of a turn's context, where that of its own score is 1. Notes have no context.
NEIGHBOURS = {-2: 0.1, -1: 0.4, 1: 0.2, 2: 0.1}
NEARBY_WORDS, THREAD_WORDS, THREAD_BEST = 0.25, 0.3, 0.2
_ALL_WEIGHTS = 1 + sum(NEIGHBOURS.values()) + THREAD_BEST + (NEARBY_WORDS + THREAD_WORDS) / 2
THREAD_K1 = 1.2  # bm25's k1 for the number of a thread's turns that hold a word
SHORT_TURN, FULL_TURN = 0.02, 40  # a turn with fewer terms than FULL_TURN loses a little
TURN = 0.8  # turns count less than notes, since among thousands one is always close by chance

# A long query is matched with whole conversations. Its rare words say most of what it is about.
LONG_IDF_POWER = 1.5
WHOLE_WORDS, BEST_TURNS, BEST_TURNS_COUNTED = 0.7, 0.4, 3
NEXT_TURN = 0.85  # for each better turn of the same conversation, so that others are seen too

# A cue's match counts for less than a passage's, since it holds none of the answer.
_BY_ROLE: dict[str, float] = {Role.CUE: 0.9, Role.LEARNT: 0.7, Role.UNHELPFUL: 0.0}

# Factors, so that they lift a match and never make one.
SPEAKER, DATE, SAYS_WHEN = 0.25, 0.6, 0.15
WITHOUT_SUBJECT = 0.5  # what they lift in "what happened yesterday?", whose words match nothing
_TIME_WORDS = (
    "yesterday today tonight tomorrow ago last next recently since week weekend month year"
)
_TIME_TERMS = frozenset(map(stem, [*_TIME_WORDS.split(), *MONTHS]))

Thread = tuple[int, str]  # a project and a name
Share = TypeVar("Share", float, NDArray[np.float32])


class Keywords(NamedTuple):
    """Each query term's idf, and its share of the query for notes and for turns."""

    idf: dict[str, float]
    for_notes: dict[str, float]
    for_turns: dict[str, float]


class Match(NamedTuple):
    """How well one chunk answers a query by itself."""

    found: Found
    similarity: float | None
    keyword: float
    coverage: float
    matched: frozenset[str]
    own: float


class Explanation(NamedTuple):
    """The parts of a score. All from `meaning` on add up to it."""

    cosine: float | None
    bm25: float
    matched: tuple[str, ...]
    meaning: float
    keywords: float
    context: float
    speaker: float
    date: float
    retention: float
    rerank: float
    newer: float


class Scored(NamedTuple):
    match: Match
    score: float
    judgement: Judgement | None = None  # only the best few are judged
    conversation: float = 0.0  # the share of the query's words in a turn's conversation
    weight: float = 1.0
    context: float = 0.0
    speaker: float = 0.0
    date: float = 0.0
    retention: float = 0.0
    rerank: float = 0.0
    newer: float = 0.0

    @property
    def key(self) -> int:
        return self.match.found.memory

    @property
    def is_turn(self) -> bool:
        return self.match.found.thread is not None

    @property
    def probability(self) -> float:
        return self.judgement.probability if self.judgement else 0.0

    @property
    def relevant(self) -> bool:
        return self.probability >= RELEVANT

    def rescored(self, score: float) -> Scored:
        """The difference counts as context, so that the parts still add up."""
        return self._replace(score=score, context=self.context + score - self.score)

    def explain(self) -> Explanation:
        keywords, cosine = self.weight * KEYWORD * self.match.keyword, self.match.found.cosine
        return Explanation(
            cosine=None if cosine is None else round(cosine, 4),
            bm25=round(self.match.keyword, 4),
            matched=tuple(sorted(self.match.matched)),
            meaning=round(self.weight * self.match.own - keywords, 4),
            keywords=round(keywords, 4),
            context=round(self.context, 4),
            speaker=round(self.speaker, 4),
            date=round(self.date, 4),
            retention=round(self.retention, 4),
            rerank=round(self.rerank, 4),
            newer=round(self.newer, 4),
        )


def idf(holders: float, chunks: int) -> float:
    return math.log(1 + (max(chunks - holders, 0) + PRIOR_CHUNKS + 0.5) / (holders + 0.5))


def saturation(count: int, k1: float, length: float = 1.0) -> float:
    """bm25's worth of `count` occurrences: 1 for one at the usual length, and never over k1 + 1."""
    return count * (k1 + 1) / (count + k1 * length)


@lru_cache(maxsize=256)
def brevity(terms: int) -> float:
    """What a short turn loses: "yes" is close to many questions and answers none."""
    return SHORT_TURN * math.log((1 + FULL_TURN) / (1 + min(terms, FULL_TURN)))


def weigh(query: Query, holders: Mapping[str, float], chunks: int) -> Keywords:
    """Dividing by the query's whole idf keeps one incidental word from burying a paraphrase."""
    power = LONG_IDF_POWER if query.long else 1
    worth = {
        term: weight * idf(holders[term], chunks) ** power * (1 if holders[term] else UNSEEN_TERM)
        for term, weight in query.weights.items()
        if holders[term] or not (query.long or term in query.joined)
    }

    def shares(terms: list[str]) -> dict[str, float]:
        total = sum(worth[term] for term in terms)
        return {term: worth[term] / total for term in terms if holders[term]}

    return Keywords(worth, shares(list(worth)), shares([t for t in worth if t not in query.names]))


def completeness(coverage: Share, query: Query) -> Share:
    """One incidental word should count for less than its share, where meaning can do better."""
    partial = 0.0 if query.long else PARTIAL  # nothing holds most of a document
    return 1 - partial * query.readable * (1 - coverage)


def matches(
    found: Iterable[Found], query: Query, keywords: Keywords, scale: Callable[[float], float]
) -> Iterator[Match]:
    trust = max(query.readable, UNREADABLE_TRUST)
    for chunk in found:
        as_note = chunk.thread is None and chunk.speaker not in query.speakers
        shares = keywords.for_notes if as_note else keywords.for_turns
        terms = chunk.terms.split()
        keyword = coverage = meaning = 0.0
        if matched := frozenset(shares.keys() & terms):
            length = 1 - B + B * len(terms) / USUAL_LENGTH
            for term in matched:
                keyword += shares[term] * saturation(terms.count(term), K1, length)
                coverage += shares[term]
            keyword *= completeness(coverage, query)
        similarity = None if chunk.cosine is None else scale(chunk.cosine)
        if similarity and similarity > 0:
            meaning = similarity * trust
        worth = _BY_ROLE.get(chunk.role, 1.0)
        own = worth * (meaning + KEYWORD * keyword)
        yield Match(chunk, similarity, worth * keyword, coverage, matched, own)


def best_chunks(matches: Iterable[Match]) -> dict[int, Match]:
    """A memory is ranked by its best chunk."""
    best: dict[int, Match] = {}
    for candidate in matches:
        known = best.get(candidate.found.memory)
        if known is None or candidate.own > known.own:
            best[candidate.found.memory] = candidate
    return best


def factors(found: Found, query: Query) -> tuple[float, float]:
    """The factors for a named speaker, and for a named or asked-for date."""
    speaker = SPEAKER if found.speaker in query.speakers else 0.0
    date = DATE * query.period.closeness(found.created_at) if query.period else 0.0
    if (
        query.asks_when
        and found.thread is not None
        and not _TIME_TERMS.isdisjoint(found.terms.split())
    ):
        date += SAYS_WHEN
    return speaker, date


def words_of_threads(best: Iterable[Match], shares: Mapping[str, float]) -> dict[Thread, float]:
    """bm25 of each conversation, by its candidate turns: for a short query, few others match."""
    counts = Counter(
        (turn.found.project, turn.found.thread, term)
        for turn in best
        if turn.found.thread is not None
        for term in turn.matched
    )
    words: dict[Thread, float] = defaultdict(float)
    for (project, thread, term), count in counts.items():
        words[project, thread] += shares[term] * saturation(count, THREAD_K1)
    return words


def _best_turns(best: Iterable[Match]) -> dict[Thread, list[Match]]:
    turns: dict[Thread, list[Match]] = defaultdict(list)
    for turn in sorted(best, key=attrgetter("own"), reverse=True):
        if turn.found.thread is not None:
            turns[turn.found.project, turn.found.thread].append(turn)
    return turns


def _in_whole(turn: Match, turns: list[Match], words: float) -> float:
    """For a long query: a turn's score with its conversation's words and best turns."""
    best = [match.own for match in turns[:BEST_TURNS_COUNTED]]
    # A turn that was no candidate is taken to be a little worse than the worst that was.
    best += [0.8 * best[-1]] * (BEST_TURNS_COUNTED - len(best))
    total = (1 - BEST_TURNS) * turn.own + BEST_TURNS * sum(best) / len(best) + WHOLE_WORDS * words
    better = next((at for at, other in enumerate(turns[:4]) if other is turn), 4)
    return total * NEXT_TURN**better


def _in_context(
    turn: Match,
    best: Mapping[int, Match],
    around: Mapping[int, int | None],
    shares: Mapping[str, float],
) -> float:
    """`around` maps an offset to the memory there, or to None past the end of the thread."""
    total, words = turn.own, turn.matched
    for offset, weight in NEIGHBOURS.items():
        key = around.get(offset, -1)
        if neighbour := turn if key is None else best.get(key):
            total += weight * neighbour.own
            words |= neighbour.matched
        else:
            total += weight * turn.own / 3
    penalty = brevity(turn.found.terms.count(" ") + 1) * _ALL_WEIGHTS
    return total + NEARBY_WORDS * sum(map(shares.__getitem__, words)) - penalty


def rank(
    best: Mapping[int, Match],
    neighbours: Mapping[int, Mapping[int, int | None]],
    thread_words: Mapping[Thread, float],
    query: Query,
    keywords: Keywords,
) -> list[Scored]:
    """Best first; the newest first among equals."""
    turns, scored = _best_turns(best.values()), []
    without_subject = query.names_only_when_or_who
    for key, candidate in best.items():
        found, base, words = candidate.found, candidate.own, 0.0
        if found.thread is not None:
            thread = found.project, found.thread
            words = thread_words.get(thread, 0.0)
            if query.long:
                base = TURN * _in_whole(candidate, turns[thread], words)
            else:
                near = _in_context(candidate, best, neighbours.get(key, {}), keywords.for_turns)
                whole = THREAD_BEST * turns[thread][0].own + THREAD_WORDS * words
                base = TURN * max(0.0, near + whole) / _ALL_WEIGHTS
        if without_subject:
            base = WITHOUT_SUBJECT + base / 4
        for_speaker, for_date = factors(found, query)
        speaker, date, context = base * for_speaker, base * for_date, base - candidate.own
        score = base + speaker + date
        scored.append(
            Scored(
                candidate, score, conversation=words, context=context, speaker=speaker, date=date
            )
        )
    return sorted(scored, key=attrgetter("score", "match.found.memory"), reverse=True)
