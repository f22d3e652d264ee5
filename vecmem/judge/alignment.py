"""Line up two notes word by word, to see what one says in the place of the other's words."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from vecmem.judge.clashes import Clash, Rule
from vecmem.judge.lexicon import Cue
from vecmem.judge.reading import Reading
from vecmem.judge.tokens import Token, weight_of

LONGEST_SUBSTITUTION = 3.0  # words; anything longer is a rewording


class Substitution(NamedTuple):
    old: tuple[Token, ...]
    new: tuple[Token, ...]
    anchors: int  # matching words just before and just after it, up to two on each side


class Alignment(NamedTuple):
    substitutions: tuple[Substitution, ...]
    parallel: float  # the share of the new note that repeats the old one, in order


def align(old: Reading, new: Reading) -> Alignment:
    def shape(reading: Reading) -> list[str]:
        # Values of one kind line up whatever they are: a rule of their own compares them.
        return [f"={w.value.dimension}" if w.value else w.key for w in reading.words]

    steps = SequenceMatcher(None, shape(old), shape(new), autojunk=False).get_opcodes()
    found, same = [], 0.0
    for at, (step, old_start, old_end, start, end) in enumerate(steps):
        if step == "equal":
            same += weight_of(new.words[start:end])
        elif step == "replace":
            was = tuple(w for w in old.words[old_start:old_end] if not new.mentions(w))
            now = tuple(w for w in new.words[start:end] if not old.mentions(w))
            beside = [*steps[max(0, at - 1) : at], *steps[at + 1 : at + 2]]
            if was and now:
                found.append(Substitution(was, now, sum(min(2, s[4] - s[3]) for s in beside)))
    return Alignment(tuple(found), same / (weight_of(new.words) or 1.0))


def _may_be_a_person(word: Token) -> bool:
    return word.text.istitle() or not word.text.isascii()


def _is_the_answer(reading: Reading, words: tuple[Token, ...]) -> bool:
    """Tells "the theme is blue" from "run make lint first", which adds to "run make test first"."""
    clause = reading.clauses[words[0].clause]
    before = clause[: clause.index(words[0])]
    last = not any(token.weight and token.start > words[-1].start for token in clause)
    return not words[0].verb and (last or not before or not before[-1].weight)


def substitutions(old: Reading, new: Reading, alignment: Alignment) -> Iterator[Clash]:
    """Other words in the same place: "hosted by Acme" against "hosted by Initech"."""
    sole = len(alignment.substitutions) == 1
    for was, now, anchors in alignment.substitutions:
        if was[0].denied or now[0].denied or now[0].aside or not anchors:
            continue
        if any(word.value for word in (*was, *now)) and not now[0].named:
            continue
        short = max(weight_of(was), weight_of(now)) <= LONGEST_SUBSTITUTION
        names = [tuple(w for w in side if w.named and not w.value)[:1] for side in (was, now)]
        if now[0] in new.subject and was[0] in old.subject:
            # Another subject makes another fact, unless the two compete for one role.
            people = _may_be_a_person(was[0]) and _may_be_a_person(now[0])
            if not (sole and short and people and Cue.ROLE in old.cues & new.cues):
                continue
            names = [was[:1], now[:1]]
        if all(names):
            reason = f"the name changed: {old.quote(names[0])} → {new.quote(names[1])}"
            strength = alignment.parallel ** (1 if short else 2)
            yield Clash(Rule.NAME, strength, names[0], names[1], reason)
            continue
        alike = alignment.parallel >= 0.5 and weight_of(old.words) <= 2 * weight_of(new.words)
        answers = _is_the_answer(old, was) and _is_the_answer(new, now)
        if sole and short and alike and answers and anchors > 1:
            reason = f"the wording changed: {old.quote(was)} → {new.quote(now)}"
            yield Clash(Rule.WORDING, alignment.parallel**2, was, now, reason)
