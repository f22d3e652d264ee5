"""Which of a new note's neighbours it contradicts."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from vecmem.contradictions import weights
from vecmem.contradictions.evidence import (
    MODEL_CONTRADICTIONS,
    Evidence,
    Inference,
    closeness,
    gather,
    inference_signs,
)
from vecmem.contradictions.lexicon import Lexicon
from vecmem.contradictions.reading import Reading, read

Nli = Callable[[Sequence[tuple[str, str]]], Sequence[Inference]]

THRESHOLD = 0.5
MODEL_CANDIDATES = 3  # each costs two passes through the model
UNRELATED = 0.25  # a closeness below this needs a shared word, and is never put to the model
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


def _related(
    note: Reading, candidates: Sequence[Candidate], lexicon: Lexicon
) -> dict[int, Evidence]:
    olds = [read(candidate.text, lexicon) for candidate in candidates]
    close = [closeness(old, note, c.similarity) for old, c in zip(olds, candidates, strict=True)]
    found = {}
    for index, old in enumerate(olds):
        if not old.words or old.text.casefold().split() == note.text.casefold().split():
            continue
        if close[index] < UNRELATED and not any(map(old.mentions, note.words)):
            continue
        evidence = gather(old, note, lexicon)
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
            and evidence.signs["closeness"] >= UNRELATED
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
