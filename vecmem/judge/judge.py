"""Which of a new note's neighbours it contradicts."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from vecmem.judge import weights
from vecmem.judge.evidence import (
    MODEL_CONTRADICTIONS,
    UNRELATED,
    Evidence,
    Inference,
    closeness,
    gather,
    inference_signs,
)
from vecmem.judge.lexicon import Lexicon
from vecmem.judge.reading import Reading, read

Nli = Callable[[Sequence[tuple[str, str]]], Sequence[Inference]]
Weights = Mapping[str, float]

THRESHOLD, THRESHOLD_WITH_MODEL = 0.6, 0.45
MODEL_CANDIDATES = 3  # each costs two passes through the model
TIE, FAR_BEHIND = 0.03, 0.15  # in closeness, from the first candidate
MODEL_REASON = "the nli model finds that both cannot be true"


@dataclass(frozen=True)
class Candidate:
    """`similarity` is a cosine on the default model's scale, or None without a model."""

    text: str
    similarity: float | None


@dataclass(frozen=True)
class Verdict:
    """`index` is the candidate's place in the list that was judged."""

    index: int
    reason: str
    confidence: float


@dataclass(frozen=True)
class Suspect:
    """A candidate against which there is something to weigh."""

    index: int
    reason: str
    signs: Mapping[str, float]
    modelled: bool

    def verdict(self, rules: Weights, with_model: Weights) -> Verdict | None:
        weighing = with_model if self.modelled else rules
        odds = weighing["bias"] + sum(weighing.get(n, 0.0) * sign for n, sign in self.signs.items())
        confidence = 1 / (1 + math.exp(-odds))
        if confidence < (THRESHOLD_WITH_MODEL if self.modelled else THRESHOLD):
            return None
        return Verdict(self.index, self.reason, confidence)


def _wording(reading: Reading) -> list[tuple[str, bool]]:
    return [(token.key, token.denied) for clause in reading.clauses for token in clause]


def _related(
    note: Reading, candidates: Sequence[Candidate], lexicon: Lexicon
) -> dict[int, Evidence]:
    olds = [read(candidate.text, lexicon) for candidate in candidates]
    close = [
        closeness(old, note, c.similarity, lexicon) for old, c in zip(olds, candidates, strict=True)
    ]
    found = {}
    for index, old in enumerate(olds):
        if not old.words or _wording(old) == _wording(note):
            continue
        if close[index] <= UNRELATED and not any(map(old.mentions, note.words)):
            continue
        if not (evidence := gather(old, note, lexicon)):
            continue
        # Several notes may state the old fact, so one that is almost as near counts as nearest.
        behind = max(0.0, close[0] - close[index] - TIE) / FAR_BEHIND
        signs = {"closeness": close[index], "nearest": max(0.0, 1 - behind)}
        found[index] = Evidence(evidence.clashes, evidence.signs | signs)
    return found


def _inferred(new: str, texts: Mapping[int, str], nli: Nli) -> dict[int, dict[str, float]]:
    pairs = [pair for text in texts.values() for pair in ((text, new), (new, text))]
    answers = nli(pairs) if pairs else ()
    return {
        index: inference_signs(answers[2 * at], answers[2 * at + 1])
        for at, index in enumerate(texts)
    }


def suspects(
    new: str, candidates: Sequence[Candidate], lexicon: Lexicon, nli: Nli | None = None
) -> list[Suspect]:
    note = read(new, lexicon)
    related = _related(note, candidates, lexicon) if note.words else {}
    inferred = {}
    if nli and note.english:  # the model reads nothing else
        worth_asking = [
            (index, candidates[index].text)
            for index, evidence in related.items()
            if read(candidates[index].text, lexicon).english
            and evidence.signs["closeness"] > UNRELATED
            and (evidence.clashes or evidence.signs["nearest"])
        ]
        inferred = _inferred(new, dict(worth_asking[:MODEL_CANDIDATES]), nli)
    found = []
    for index, evidence in related.items():
        model = inferred.get(index, {})
        if evidence.clashes or any(model.get(sign, 0) > 0 for sign in MODEL_CONTRADICTIONS):
            reason = evidence.clashes[0].reason if evidence.clashes else MODEL_REASON
            found.append(Suspect(index, reason, evidence.signs | model, bool(model)))
    return found


def judge(
    new: str, candidates: Sequence[Candidate], lexicon: Lexicon, nli: Nli | None = None
) -> list[Verdict]:
    """The candidates that `new` contradicts, the surest first. Give them nearest first."""
    found = suspects(new, candidates, lexicon, nli)
    verdicts = (suspect.verdict(weights.RULES, weights.WITH_MODEL) for suspect in found)
    return sorted(filter(None, verdicts), key=lambda verdict: -verdict.confidence)
