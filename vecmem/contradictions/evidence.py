"""All that the rules find in one pair of notes, as named numbers that can be weighed."""

from __future__ import annotations

import math
from dataclasses import dataclass

from vecmem.contradictions import clashes as rules
from vecmem.contradictions.alignment import align, substitutions
from vecmem.contradictions.clashes import Clash, Kind
from vecmem.contradictions.lexicon import Cue, Lexicon
from vecmem.contradictions.reading import Reading
from vecmem.contradictions.subjects import share_mentioned, subject_signs

Inference = tuple[float, float, float]  # contradiction, entailment, neutral
MODEL_CONTRADICTIONS = ("model contradiction", "model contradiction backwards")
# These say least about what is wrong, so any other rule gives the reason.
_VAGUE = (Kind.WORDING, Kind.REPLACEMENT)


@dataclass(frozen=True)
class Evidence:
    clashes: tuple[Clash, ...]  # the strongest of each kind, the most telling first
    signs: dict[str, float]


def closeness(old: Reading, new: Reading, similarity: float | None) -> float:
    """The cosine where it means something, or else a guess at it from the shared words."""
    if similarity is not None and math.isfinite(similarity) and old.english and new.english:
        return similarity
    return 0.25 + 0.4 * share_mentioned(new.words, old) + 0.3 * share_mentioned(old.words, new)


def _differing(one: Reading, other: Reading) -> int:
    return len(rules.unmatched_values(one, other))


def _names_more(one: Reading, other: Reading) -> bool:
    return any(word.named and word.key not in other.affirmed for word in rules.asserted(one))


def gather(old: Reading, new: Reading, lexicon: Lexicon) -> Evidence:
    alignment = align(old, new)
    found = [
        *rules.denials(old, new, lexicon),
        *rules.reversed_orders(old, new),
        *rules.changed_values(old, new),
        *rules.opposites(old, new, lexicon),
        *rules.alternatives(old, new, lexicon),
        *rules.role_holders(old, new, lexicon),
        *rules.replacements(old, new),
    ]
    explained = {word for clash in found if clash.kind not in _VAGUE for word in clash.new}
    found += [
        clash
        for clash in substitutions(old, new, alignment, lexicon)
        if explained.isdisjoint(clash.new)
    ]
    found.sort(key=lambda clash: (clash.kind in _VAGUE, -clash.strength))
    strongest: dict[Kind, Clash] = {}
    for clash in found:
        strongest.setdefault(clash.kind, clash)
    clashes = tuple(strongest.values())
    signs = {kind.value: clash.strength for kind, clash in strongest.items()} | {
        "strongest clash": max((clash.strength for clash in clashes), default=0.0),
        "announces a change": float(bool(rules.announcements(new))),
        "adds to it": float(Cue.ADDITION in new.cues),
        "observes a value": float(
            Kind.VALUE in strongest and Cue.OBSERVATION in new.cues - old.cues
        ),
        "both deny": float(bool(old.denied & new.denied)),
        "several values differ": float(min(_differing(old, new), _differing(new, old)) > 1),
        "names differ": float(_names_more(old, new) and _names_more(new, old)),
        "same value": float(any(word.value and old.mentions(word) for word in new.words)),
        "one denies": float(bool(new.denied) != bool(old.denied) and Kind.DENIAL in strongest),
    }
    return Evidence(clashes, signs | subject_signs(old, new, clashes, alignment, lexicon))


def inference_signs(forward: Inference, backward: Inference) -> dict[str, float]:
    """Log-odds, since the model's probabilities crowd at 0 and 1; scaled to lie within ±1."""

    def odds(probability: float) -> float:
        bounded = min(max(probability, 0.001), 0.999)
        return math.log(bounded / (1 - bounded)) / math.log(999)

    return {
        "model contradiction": odds(forward[0]),
        "model contradiction backwards": odds(backward[0]),
        "model entailment": max(forward[1], backward[1]),
    }
