"""Line up two notes word by word, to see what one says in the place of the other's words."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from vecmem.contradictions.clashes import Clash, Kind
from vecmem.contradictions.lexicon import Cue, Lexicon
from vecmem.contradictions.reading import Reading
from vecmem.contradictions.tokens import Token, weight_of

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


def _holds_a_role(reading: Reading) -> bool:
    return Cue.ROLE in reading.cues


def substitutions(
    old: Reading, new: Reading, alignment: Alignment, lexicon: Lexicon
) -> Iterator[Clash]:
    """Other words in the same place: "owned by Ana" against "owned by Raj"."""
    for at, (was, now, anchors) in enumerate(alignment.substitutions):
        if was[0].denied or now[0].denied or now[0].aside or not anchors:
            continue
        if any(word.key in lexicon.subjects for word in was) and now[0].key in lexicon.subjects:
            continue
        if any(word.value for word in (*was, *now)) and not now[0].named:
            continue
        short = max(weight_of(was), weight_of(now)) <= LONGEST_SUBSTITUTION
        sole = len(alignment.substitutions) == 1
        role = _holds_a_role(old) and _holds_a_role(new) and at == 0
        # Another subject makes another fact, unless the two compete for one role.
        leads = now[0] in new.subject and was[0] in old.subject
        if leads and not (role and sole and short and _is_person(now[0]) and _is_person(was[0])):
            continue
        names = [[w for w in side if w.named and not w.value] for side in (was, now)]
        if leads or all(names):
            was, now = (was[:1], now[:1]) if leads else (tuple(names[0][:1]), tuple(names[1][:1]))
            reason = f"the name changed: {old.quote(was)} → {new.quote(now)}"
            yield Clash(Kind.NAME, alignment.parallel ** (1 if short else 2), was, now, reason)
        elif short and sole and anchors > 1 and not (was[0].verb or now[0].verb):
            if alignment.parallel < 0.5 or weight_of(old.words) > 2 * weight_of(new.words):
                continue
            reason = f"the wording changed: {old.quote(was)} → {new.quote(now)}"
            yield Clash(Kind.WORDING, alignment.parallel**2, was, now, reason)


def _is_person(word: Token) -> bool:
    return word.text.istitle() or not word.text.isascii()
