"""Which of a passage's neighbours it contradicts, and in which claims."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from pathlib import Path

from vecmem.judge.claims import Claim, Passage
from vecmem.judge.differences import Difference, Kind, Pair
from vecmem.judge.lexicon import Lexicon
from vecmem.judge.reading import is_english, read
from vecmem.judge.signs import (
    UNRELATED,
    Inference,
    Side,
    Signs,
    closeness,
    inference_signs,
    shared_signs,
    signs_of,
)
from vecmem.judge.subjects import are_apart

Nli = Callable[[Sequence[tuple[str, str]]], Sequence[Inference]]
Weights = Mapping[str, float]

WEIGHTS = Path(__file__).with_name("weights.json")
THRESHOLD, SCAN_THRESHOLD = 0.5, 0.7
MODEL_CANDIDATES = 3  # each costs two passes through the model
MODEL_REASON = "the nli model finds that both cannot be true"
_PAIRS = 3  # of claims, that are judged for two passages
_OVERLAP, _OVERLAP_FROM_AFAR = 0.3, 0.45  # of two claims; the second, if other passages are nearer
_NEAR_WITHOUT_A_WORD = 0.35  # the closeness at which an announcement needs no shared word
_AN_EDIT = 0.55  # the share of words that are in the same order
_HOPELESS = -5.0  # log-odds, from which the model could not raise a pair
_TIE, _FAR_BEHIND = 0.03, 0.15  # in closeness, from the nearest candidate


@dataclass(frozen=True)
class Candidate:
    """`similarity` is a cosine on the default model's scale, or None without a model."""

    passage: Passage
    similarity: float | None


class Family(StrEnum):
    """Each has weights of its own, since a sign may speak for one and against another."""

    REVERSAL = "reversal"
    EDIT = "edit"  # one thing for another, in much the same sentence
    REWORDING = "rewording"  # the same, in other words
    ANNOUNCEMENT = "announcement"


@dataclass(frozen=True)
class Suspect:
    """One difference between a claim of the new passage and one of the candidate at `index`."""

    index: int
    old: Claim
    new: Claim
    difference: Difference
    signs: Signs
    inferred: Signs | None = None  # what the nli model makes of the two

    @property
    def family(self) -> Family:
        if self.difference.kind in (Kind.DENIAL, Kind.ORDER):
            return Family.REVERSAL
        if self.difference.kind is Kind.ANNOUNCED:
            return Family.ANNOUNCEMENT
        return Family.EDIT if self.signs["words in order"] >= _AN_EDIT else Family.REWORDING

    def second_signs(self, weights: Mapping[str, Weights]) -> Signs:
        """The model's answer, beside the first judge's."""
        first = log_odds(self.signs, weights[self.family]) / 4
        unseen = float(self.difference.kind is Kind.UNSEEN)
        return {"first judge": first, "unseen": unseen, **(self.inferred or {})}

    def confidence(self, weights: Mapping[str, Weights]) -> float:
        if self.inferred:
            return probability(self.second_signs(weights), weights["nli"])
        if self.difference.kind is Kind.UNSEEN:
            return 0.0
        return probability(self.signs, weights[self.family])


@dataclass(frozen=True)
class Verdict:
    """`index` is the candidate's place in the list that was judged."""

    index: int
    old: Claim
    new: Claim
    reason: str
    confidence: float


@cache
def fitted() -> Mapping[str, Weights]:
    """What each sign adds to the log-odds. `python -m tests.benchmarks.claim_fitting` fits them."""
    found: dict[str, Weights] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return found


def log_odds(signs: Signs, weights: Weights) -> float:
    return weights["bias"] + sum(weights.get(name, 0.0) * sign for name, sign in signs.items())


def probability(signs: Signs, weights: Weights) -> float:
    return 1 / (1 + math.exp(-log_odds(signs, weights)))


def _claim_pairs(old: Passage, new: Passage, is_near: bool) -> list[tuple[Claim, Claim]]:
    """Those that have most in common. A claim that both notes make is settled, and is in none."""
    least = 0.0 if is_near else _OVERLAP_FROM_AFAR
    pairs = [
        (overlap, was, now)
        for was in old.claims
        for now in new.claims
        if (overlap := was.overlap(now)) >= least
    ]
    if pairs and old.note is not new.note:
        same = old.said & new.said
        pairs = [pair for pair in pairs if pair[1].text not in same and pair[2].text not in same]
    pairs.sort(key=lambda pair: -pair[0])
    # Two claims with few words in common are judged only where there is little else to go by.
    most = _PAIRS if len(old.claims) * len(new.claims) <= _PAIRS + 1 else 1
    return [
        (was, now)
        for at, (overlap, was, now) in enumerate(pairs[:_PAIRS])
        if at < most or overlap >= _OVERLAP
    ]


def _suspects(
    index: int, old: Passage, new: Passage, close: float, nearest: float, lexicon: Lexicon, unseen: bool
) -> Iterator[Suspect]:  # fmt: skip
    for was, now in _claim_pairs(old, new, is_near=nearest > 0 and close > UNRELATED):
        pair = Pair(read(was.text, lexicon), read(now.text, lexicon), lexicon)
        if not (pair.old.words and pair.new.words):
            continue
        differences = pair.differences
        if len(pair.come) == len(pair.new.words) and close < _NEAR_WITHOUT_A_WORD:
            differences = [each for each in differences if each.kind is not Kind.ANNOUNCED]
        if unseen and not (differences or pair.substitutions) and (pair.gone or pair.come):
            differences = [Difference(Kind.UNSEEN, (), (), MODEL_REASON)]
        if not differences or are_apart(was, now, pair):
            continue
        sides = Side(was, old, lexicon), Side(now, new, lexicon)
        shared = {"nearest": nearest} | shared_signs(pair, *sides, close)
        for difference in differences:
            yield Suspect(index, was, now, difference, shared | signs_of(pair, *sides, difference))


def _closeness(new: Passage, candidate: Candidate, lexicon: Lexicon) -> float:
    similarity, old = candidate.similarity, candidate.passage
    if similarity is not None and is_english(old.text) and is_english(new.text):
        return min(max(similarity, 0.0), 1.0) if math.isfinite(similarity) else 0.0
    return closeness(read(old.text, lexicon), read(new.text, lexicon), None)


def suspects(
    new: Passage, candidates: Sequence[Candidate], lexicon: Lexicon, *, unseen: bool = False
) -> list[Suspect]:
    """With `unseen`, two claims in which no difference is seen are a suspect too."""
    if not new.claims:
        return []
    close = [_closeness(new, candidate, lexicon) for candidate in candidates]
    found: list[Suspect] = []
    for index, candidate in enumerate(candidates):
        # Several notes may state the old fact, so one that is almost as near counts as nearest.
        nearest = max(0.0, 1 - max(0.0, max(close) - close[index] - _TIE) / _FAR_BEHIND)
        found += _suspects(index, candidate.passage, new, close[index], nearest, lexicon, unseen)
    return found


def with_inferences(
    found: Sequence[Suspect], nli: Nli, weights: Mapping[str, Weights]
) -> list[Suspect]:
    """The model reads the likeliest few pairs of claims, if they are English."""
    odds = [(log_odds(each.signs, weights[each.family]), each) for each in found]
    readable = [
        (each.old.text, each.new.text)
        for first, each in sorted(odds, key=lambda pair: -pair[0])
        if first > _HOPELESS and is_english(each.old.text) and is_english(each.new.text)
    ]
    asked = list(dict.fromkeys(readable))[:MODEL_CANDIDATES]
    answers = nli([way for pair in asked for way in (pair, pair[::-1])]) if asked else ()
    signs = {
        pair: inference_signs(answers[2 * at], answers[2 * at + 1]) for at, pair in enumerate(asked)
    }
    return [replace(each, inferred=signs.get((each.old.text, each.new.text))) for each in found]


def verdicts(
    found: Sequence[Suspect], weights: Mapping[str, Weights], threshold: float
) -> list[Verdict]:
    """One for each candidate at most, the surest first."""
    weighed = [(suspect.confidence(weights), suspect) for suspect in found]
    sure = sorted((each for each in weighed if each[0] >= threshold), key=lambda each: -each[0])
    best: dict[int, Verdict] = {}
    for confidence, s in sure:
        alike = (other.difference for _, other in sure if (other.old, other.new) == (s.old, s.new))
        plainest = min(alike, key=lambda difference: list(Kind).index(difference.kind))
        best.setdefault(s.index, Verdict(s.index, s.old, s.new, plainest.reason, confidence))
    return list(best.values())


def judge(
    new: Passage,
    candidates: Sequence[Candidate],
    lexicon: Lexicon,
    nli: Nli | None = None,
    threshold: float = THRESHOLD,
) -> list[Verdict]:
    """The candidates that `new` contradicts, the surest first."""
    found = suspects(new, candidates, lexicon, unseen=nli is not None)
    return verdicts(with_inferences(found, nli, fitted()) if nli else found, fitted(), threshold)
