"""Which of a new note's neighbours it contradicts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vecmem.contradictions.lexicon import Lexicon
from vecmem.text.terms import scan

Nli = Callable[[Sequence[tuple[str, str]]], Sequence[tuple[float, float, float]]]


@dataclass(frozen=True)
class Candidate:
    text: str
    similarity: float | None


@dataclass(frozen=True)
class Verdict:
    index: int
    reason: str
    confidence: float


def _reason(old: str, new: str, lexicon: Lexicon) -> str | None:
    before, after = ({t.text for t in scan(text)} - {"never", "move"} for text in (old, new))
    gone, come = ({t for t in side if t.isdigit()} for side in (before - after, after - before))
    if not before & after or not (after - come <= before or before - gone <= after):
        return None
    if gone and come:
        return f"the value changed: {min(gone)} → {min(come)}"
    denies = [bool(lexicon.negations & set(text.lower().split())) for text in (old, new)]
    return "one denies what the other says" if denies[0] != denies[1] else None


def judge(
    new: str, candidates: Sequence[Candidate], lexicon: Lexicon, nli: Nli | None = None
) -> list[Verdict]:
    reasons = (_reason(candidate.text, new, lexicon) for candidate in candidates)
    return [Verdict(index, reason, 0.8) for index, reason in enumerate(reasons) if reason]
