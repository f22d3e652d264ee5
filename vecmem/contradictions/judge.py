"""Which of a new note's neighbours it contradicts."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from vecmem.contradictions import weights
from vecmem.contradictions.evidence import Evidence, Inference, gather, inference_signs
from vecmem.contradictions.lexicon import Lexicon
from vecmem.contradictions.reading import read

Nli = Callable[[Sequence[tuple[str, str]]], Sequence[Inference]]

THRESHOLD = 0.5
MODEL_CANDIDATES = 3  # each costs two passes through the model
MODEL_CLOSENESS = 0.25  # the model calls any two unrelated notes a contradiction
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


def _suspect(index: int, evidence: Evidence, inferred: Mapping[str, float]) -> Suspect | None:
    if not evidence.clashes and inferred.get("model contradiction", 0.0) <= 0:
        return None
    reason = evidence.clashes[0].reason if evidence.clashes else MODEL_REASON
    return Suspect(index, reason, {**evidence.signs, **inferred}, bool(inferred))


def suspects(
    new: str, candidates: Sequence[Candidate], lexicon: Lexicon, nli: Nli | None = None
) -> list[Suspect]:
    note = read(new, lexicon)
    found: dict[int, Evidence] = {}
    for index, candidate in enumerate(candidates):
        old = read(candidate.text, lexicon)
        if old.words and note.words and old.text.casefold().split() != note.text.casefold().split():
            found[index] = gather(old, note, candidate.similarity, index, lexicon)
    inferred: dict[int, dict[str, float]] = {}
    if nli and note.english:  # the model reads nothing else
        asked = [
            index
            for index, evidence in found.items()
            if read(candidates[index].text, lexicon).english
            and evidence.signs["closeness"] >= MODEL_CLOSENESS
        ][:MODEL_CANDIDATES]
        texts = [candidates[index].text for index in asked]
        pairs = [pair for text in texts for pair in ((text, new), (new, text))]
        answers = nli(pairs) if pairs else ()
        for at, index in enumerate(asked):
            inferred[index] = inference_signs(answers[2 * at], answers[2 * at + 1])
    return [
        suspect
        for index, evidence in found.items()
        if (suspect := _suspect(index, evidence, inferred.get(index, {})))
    ]


def confidence(signs: Mapping[str, float], weighing: Mapping[str, float]) -> float:
    total = weighing["bias"] + sum(weighing.get(name, 0.0) * sign for name, sign in signs.items())
    return 1 / (1 + math.exp(-total))


def judge(
    new: str, candidates: Sequence[Candidate], lexicon: Lexicon, nli: Nli | None = None
) -> list[Verdict]:
    """The candidates that `new` contradicts, the surest first. They come nearest first."""
    verdicts = [
        Verdict(s.index, s.reason, sure)
        for s in suspects(new, candidates, lexicon, nli)
        if (sure := confidence(s.signs, weights.WITH_MODEL if s.modelled else weights.RULES))
        >= THRESHOLD
    ]
    return sorted(verdicts, key=lambda verdict: -verdict.confidence)
