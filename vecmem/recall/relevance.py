"""How likely a memory is to bear on a query. Something always ranks first; that proves nothing.

The judge is a logistic regression over a few signals, each measured against the store and the
query. It is pure. weights.json holds what tests/benchmarks/fitting.py fitted.
"""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vecmem.core.records import Role

RELEVANT = 0.2  # the probability from which `recall` marks a hit, and credits it

K1, LENGTH_WEIGHT, USUAL_LENGTH = 1.2, 0.3, 60  # bm25 over a whole note; the length is in terms
# The size of a store counts up to about the largest that the weights were fitted on.
MOST_NOTES, MOST_TURNS = 1_000, 10_000
# A cue's similarity says nothing up to the first. Any two prompts are alike up to the second.
UNRELATED, ALIKE = 0.25, 0.4
WORDS_IN_A_PASSAGE = 0.3  # beside its similarity's 1, in choosing the passage that answers
OPENING = 0.15  # for the first passage, when no word tells them apart
# A passage of up to so many terms is also judged by itself, as a fact. Under a heading it is more
# often a fragment, which says little alone.
FACT_LENGTH, FACT_LENGTH_UNDER_A_HEADING = 60, 10
# One shared word may be meant in another sense ("restart the container", "the shipping container").
# Over this span of similarities that goes from usual to rare.
OTHER_SENSE = 0.40, 0.48
BY_CHANCE, BY_ALL_WORDS = 0.2, 0.6
# These are set and not fitted: in the data no prompt repeats a cue, and no note is called unhelpful.
SET_WEIGHTS = {"cue_repeated": 5.0, "unhelpful_here": -7.0, "unhelpful": -0.5}


class Piece(NamedTuple):
    """A passage or a cue beside the query. `shared` has a term once for each time it stands there."""

    role: str
    span: tuple[int, int]
    similarity: float | None
    shared: list[str]
    length: int
    strength: float  # a learnt cue fades


@dataclass(frozen=True)
class Background:
    """The query against the store's notes, or against its turns."""

    terms: Mapping[str, float]  # each one's weight in the query, times its rarity there
    spans: Mapping[str, tuple[int, int]]
    size: int
    mean: float  # of the query's similarities
    deviation: float
    long: bool


@dataclass(frozen=True)
class Evidence:
    """One memory beside one query."""

    background: Background
    passages: list[Piece]
    cues: list[Piece]
    is_turn: bool = False
    headed: bool = False  # whether it opens with a heading
    behind: float = 0.0  # how far its score is from the best note's
    siblings: float = 1.0
    conversation: float = 0.0

    @property
    def form(self) -> str:
        """A sentence or two stored alone is about one thing, and a section of a file about many."""
        if self.is_turn:
            return "turn"
        return "note" if self.headed or len(self.passages) > 1 else "fact"

    @property
    def kind(self) -> str:
        """Which weights apply. Without a model, or a vector at hand, keywords must decide."""
        by_meaning = any(piece.similarity is not None for piece in self.passages)
        return self.form if by_meaning else f"{self.form} by keywords"


@dataclass(frozen=True)
class Weights:
    of_signals: Mapping[str, Mapping[str, float]]  # for each kind of evidence
    of_words: Mapping[str, float]  # for words that prompts often hold; any other has 1


@dataclass(frozen=True)
class Judgement:
    probability: float
    form: str
    parts: Mapping[str, float]  # what each signal added to the log-odds
    shared: tuple[str, ...]  # terms, the weightiest first
    shared_words: int
    passages: Mapping[
        tuple[int, int], float
    ]  # how well each of a note answers, in the order of the text


@cache
def fitted() -> Weights:
    return Weights(**json.loads(Path(__file__).with_name("weights.json").read_bytes()))


class Words:
    """What sharing each of a query's terms is worth."""

    def __init__(self, background: Background, of_words: Mapping[str, float]) -> None:
        self._spans = background.spans
        self.worth = {t: weight * of_words.get(t, 1.0) for t, weight in background.terms.items()}
        self.total = sum(self.worth.values())
        self.in_query = self.count(self.worth)

    def of(self, terms: Collection[str]) -> float:
        return sum(map(self.worth.__getitem__, self.worth.keys() & terms))

    def scaled(self, worth: float) -> float:
        """A longer query shares more by chance, though not in proportion to its length."""
        return worth / math.sqrt(self.total + 1)

    def share(self, terms: Collection[str]) -> float:
        return self.of(terms) / (self.total + 0.1)

    def count(self, terms: Iterable[str]) -> int:
        """Overlapping terms are one word of the query: 컴포, 포넌 and 넌트 are 컴포넌트."""
        count = reached = 0
        for start, end in sorted({self._spans[term] for term in terms if term in self._spans}):
            count += start >= reached
            reached = max(reached, end)
        return count


def _bm25(counts: Counter[str], length: int, words: Words) -> float:
    damping = K1 * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / USUAL_LENGTH)
    return sum(words.worth.get(t, 0.0) * n * (K1 + 1) / (n + damping) for t, n in counts.items())


def _beyond(cue: Piece, similarity: float) -> float:
    return max(0.0, (cue.similarity or 0.0) - similarity)


def _overlap(cue: Piece, words: Words) -> float:
    """1 where a cue and the query have the same words."""
    return math.sqrt(words.share(cue.shared) * len(cue.shared) / max(cue.length, 1))


def _likeness(cue: Piece, words: Words) -> float:
    """From 0 to 1, by meaning or by words."""
    return max(_beyond(cue, UNRELATED) / (1 - UNRELATED), _overlap(cue, words))


def _cue_signals(evidence: Evidence, words: Words, similarity: float) -> dict[str, float]:
    cues, found = evidence.cues, dict[str, float]()
    if written := [cue for cue in cues if cue.role == Role.CUE]:
        found["has_cues"] = 1.0
        found["cue_meaning"] = max(_beyond(cue, max(similarity, UNRELATED)) for cue in written)
        found["cue_words"] = max(_overlap(cue, words) for cue in written)
    if learnt := [cue for cue in cues if cue.role == Role.LEARNT]:
        found["learnt_meaning"] = max(
            c.strength * _beyond(c, max(similarity, ALIKE)) for c in learnt
        )
        found["learnt_words"] = max(cue.strength * _overlap(cue, words) for cue in learnt)
    if written or learnt:
        # A note's fitted weights cover all but a near repeat. A fact has less else to go by.
        power = 6 if evidence.form == "note" else 3
        likeness = (cue.strength * _likeness(cue, words) ** power for cue in written + learnt)
        found["cue_repeated"] = max(likeness)
    if against := [cue for cue in cues if cue.role == Role.UNHELPFUL]:
        found["unhelpful_here"] = max(cue.strength * _likeness(cue, words) ** 2 for cue in against)
        found["unhelpful"] = sum(cue.strength for cue in against)
    return found


def _lone_word(shared: int, words: Words, similarity: float | None) -> float:
    """1 where one of a query's two words is all that ties a memory to it."""
    if shared != 1 or words.in_query < 2:
        return 0.0
    usual, rare = OTHER_SENSE
    doubt = 1.0 if similarity is None else min(max((rare - similarity) / (rare - usual), 0), 1)
    return doubt * 2 / words.in_query


def _beyond_words(similarity: float, shared: int, words: Words) -> float:
    """How much closer two texts are than chance and their shared words would make them."""
    return max(0.0, similarity - BY_CHANCE - BY_ALL_WORDS * shared / max(words.in_query, 1))


def signals(evidence: Evidence, words: Words) -> dict[str, float]:
    """docs/recall.md says what each means. One that is left out is 0."""
    background, passages = evidence.background, evidence.passages
    counts = Counter(term for piece in passages for term in piece.shared)
    similarities = [piece.similarity for piece in passages if piece.similarity is not None]
    closest, shared = max(similarities, default=None), words.count(counts)
    length = sum(piece.length for piece in passages)
    found = {
        "base": 1.0,
        "words": math.log1p(words.scaled(_bm25(counts, length, words))),
        "shared_words": math.log1p(shared),
        "coverage": max((words.share(piece.shared) for piece in passages), default=0.0),
        "lone_word": _lone_word(shared, words, closest),
        "store_size": math.log(
            min(background.size, MOST_TURNS if evidence.is_turn else MOST_NOTES) + 10
        ),
    }
    if closest is not None:
        found["similarity"] = sum(similarities) / len(similarities)
        found["meaning"] = _beyond_words(closest, shared, words)
        found["standing"] = (closest - background.mean) / background.deviation
    if (form := evidence.form) == "turn":
        found["conversation"] = evidence.conversation
        found["long_query"] = float(background.long)
    elif form == "note":
        found["passages"] = math.log(len(passages))
        found["siblings"] = math.log(evidence.siblings)
    if form != "note":
        found["behind"] = evidence.behind
    return found | _cue_signals(evidence, words, closest or 0.0) if evidence.cues else found


def _passage_values(passages: list[Piece], words: Words) -> dict[tuple[int, int], float]:
    """A query that only names the note, as "deploy it" names a runbook, is answered by its opening."""
    worths = [words.scaled(words.of(piece.shared)) for piece in passages]
    values = {
        piece.span: (piece.similarity or 0.0) + WORDS_IN_A_PASSAGE * worth
        for piece, worth in zip(passages, worths, strict=True)
    }
    if passages and worths[0] == max(worths) == min(worths):
        values[passages[0].span] += OPENING
    return values


def _readings(evidence: Evidence) -> Iterator[Evidence]:
    """A note as a whole; and its closest passage, as if that had been stored alone."""
    yield evidence
    if evidence.kind == "note":
        closest = max(evidence.passages, key=lambda piece: piece.similarity or 0.0)
        if closest.length <= (FACT_LENGTH_UNDER_A_HEADING if evidence.headed else FACT_LENGTH):
            yield replace(evidence, passages=[closest], headed=False)


def _parts(evidence: Evidence, words: Words, weights: Weights) -> dict[str, float]:
    of_signals = {**weights.of_signals[evidence.kind], **SET_WEIGHTS}
    return {name: of_signals.get(name, 0.0) * x for name, x in signals(evidence, words).items()}


def judge(evidence: Evidence, words: Words, weights: Weights) -> Judgement:
    readings = ((each.form, _parts(each, words, weights)) for each in _readings(evidence))
    form, parts = max(readings, key=lambda reading: sum(reading[1].values()))
    probability = 1 / (1 + math.exp(-max(sum(parts.values()), -50)))
    pieces = [*evidence.passages, *(cue for cue in evidence.cues if cue.role != Role.UNHELPFUL)]
    shared = {term for piece in pieces for term in piece.shared if term in words.worth}
    if not shared and all(piece.similarity is None for piece in pieces):
        probability = 0.0  # nothing ties it to the query
    return Judgement(
        probability,
        form,
        parts,
        shared=tuple(sorted(shared, key=lambda term: (-words.worth[term], term))),
        shared_words=words.count(shared),
        passages={} if evidence.is_turn else _passage_values(evidence.passages, words),
    )


def judge_all(evidence: Mapping[int, Evidence]) -> dict[int, Judgement]:
    """Of memories that have one background."""
    if not evidence:
        return {}
    weights = fitted()
    words = Words(next(iter(evidence.values())).background, weights.of_words)
    return {key: judge(each, words, weights) for key, each in evidence.items()}
