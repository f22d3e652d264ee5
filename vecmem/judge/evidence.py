"""All that the rules find in one pair of notes, as named numbers that can be weighed."""

from __future__ import annotations

import math
from dataclasses import dataclass

from vecmem.judge import changes, reversals
from vecmem.judge.alignment import align, substitutions
from vecmem.judge.clashes import Clash, Rule
from vecmem.judge.lexicon import Cue, Lexicon
from vecmem.judge.reading import Reading
from vecmem.judge.subjects import other_scope, other_setting, subject_signs
from vecmem.judge.tokens import weight_of

UNRELATED = 0.25  # the closeness of two notes that have no word in common
WEAK = 0.7
Inference = tuple[float, float, float]  # contradiction, entailment, neutral
MODEL_CONTRADICTIONS = ("model contradiction", "model contradiction backwards")
# These say least about what is wrong, so any other rule gives the reason.
_VAGUE = (Rule.WORDING, Rule.REPLACEMENT)


@dataclass(frozen=True)
class Evidence:
    clashes: tuple[Clash, ...]  # the strongest of each rule, the most telling first
    signs: dict[str, float]


def _share_related(one: Reading, other: Reading, lexicon: Lexicon) -> float:
    """Rivals and opposites count, as they would in a cosine."""
    groups = {group for key in other.keys for group in lexicon.alternatives.get(key, ())}
    related = (
        word
        for word in one.words
        if other.mentions(word)
        or not groups.isdisjoint(lexicon.alternatives.get(word.key, ()))
        or not other.keys.isdisjoint(lexicon.opposites.get(word.key, ()))
    )
    return weight_of(related) / (weight_of(one.words) or 1.0)


def closeness(old: Reading, new: Reading, similarity: float | None, lexicon: Lexicon) -> float:
    """The cosine where it means something, or else a guess at it from the shared words."""
    if similarity is not None and math.isfinite(similarity) and old.english and new.english:
        return min(max(similarity, 0.0), 1.0)
    return (
        UNRELATED
        + 0.4 * _share_related(new, old, lexicon)
        + 0.3 * _share_related(old, new, lexicon)
    )


def _differing(one: Reading, other: Reading) -> int:
    return len(changes.unmatched_values(one, other))


def _adds_a_choice(clash: Clash, old: Reading, new: Reading) -> bool:
    """To also like Rust is not to stop liking Python."""
    clauses = [
        *(old.clauses[w.clause] for w in clash.old),
        *(new.clauses[w.clause] for w in clash.new),
    ]
    adds = any(Cue.ADDITION in token.cues for clause in clauses for token in clause)
    return adds and clash.rule in (Rule.ALTERNATIVE, Rule.NAME, Rule.WORDING)


def gather(old: Reading, new: Reading, lexicon: Lexicon) -> Evidence | None:
    """None if the two are plainly about different things."""
    announces = bool(changes.announcements(new))
    if other_scope(old, new, lexicon) and not announces:
        return None
    alignment = align(old, new)
    found = [
        *reversals.denials(old, new, lexicon),
        *reversals.reversed_orders(old, new),
        *reversals.exchanged_options(old, new),
        *changes.changed_values(old, new),
        *reversals.opposites(old, new, lexicon),
        *changes.alternatives(old, new, lexicon),
        *changes.role_holders(old, new, lexicon),
        *changes.replacements(old, new),
    ]
    # Beside another clash, other words in the same place more likely name another subject.
    if all(clash.rule in _VAGUE for clash in found):
        found += substitutions(old, new, alignment)
    if other_setting(old, new, found, alignment) and not announces:
        return None
    found = [clash for clash in found if announces or not _adds_a_choice(clash, old, new)]
    found.sort(key=lambda clash: (clash.rule in _VAGUE, -clash.strength))
    strongest: dict[Rule, Clash] = {}
    for clash in found:
        strongest.setdefault(clash.rule, clash)
    clashes = tuple(strongest.values())
    signs = {rule.value: clash.strength for rule, clash in strongest.items()} | {
        "strongest clash": max((clash.strength for clash in clashes), default=0.0),
        "weak clash": float(bool(clashes) and all(clash.strength < WEAK for clash in clashes)),
        "not English": float(not new.english),  # words match less often in Korean and Chinese
        "announces a change": float(announces),
        "observes a value": float(
            Rule.VALUE in strongest and Cue.OBSERVATION in new.cues - old.cues
        ),
        "both deny": float(bool(old.denied & new.denied)),
        "several values differ": float(min(_differing(old, new), _differing(new, old)) > 1),
        "same value": float(any(w.value and not w.denied and old.mentions(w) for w in new.words)),
    }
    if denial := strongest.get(Rule.DENIAL):
        signs |= reversals.denial_signs(old, new, denial)
    return Evidence(clashes, signs | subject_signs(old, new, clashes, alignment))


def inference_signs(forward: Inference, backward: Inference) -> dict[str, float]:
    """Log-odds, since the model's probabilities crowd at 0 and 1; scaled to lie within ±1."""

    def odds(probability: float) -> float:
        bounded = min(max(probability, 0.001), 0.999)
        return math.log(bounded / (1 - bounded)) / math.log(999)

    return {
        "model contradiction": odds(forward[0]),
        "model contradiction backwards": odds(backward[0]),
        "model agrees both ways": min(forward[0], backward[0]),
    }
