"""The ways in which two notes can disagree, supposing that they speak of the same thing."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import product

from vecmem.contradictions.lexicon import Cue, Lexicon
from vecmem.contradictions.reading import Reading
from vecmem.contradictions.tokens import Token, weight_of
from vecmem.contradictions.values import NUMBER, PATH, Value

FAR_APART = 50  # a setting seldom changes by a greater factor; two settings often differ by one
NEIGHBOURS = 3  # words on each side of a value that say what it is the value of
_EXCEPTIONS = frozenset({"unless", "until", "except", "除非", "아니면"})
_HABITUAL = frozenset("a an the any every each is are be get gets then".split())


class Kind(StrEnum):
    SWAP = "swap"
    VALUE = "value"
    OPPOSITE = "opposite"
    DENIAL = "denial"
    ALTERNATIVE = "alternative"
    NAME = "name"
    WORDING = "wording"
    REPLACEMENT = "replacement"


@dataclass(frozen=True)
class Clash:
    """`strength` runs from 0 to 1; `old` and `new` are the words that disagree."""

    kind: Kind
    strength: float
    old: tuple[Token, ...]
    new: tuple[Token, ...]
    reason: str


def asserted(reading: Reading) -> list[Token]:
    return [word for word in reading.words if not (word.denied or word.aside)]


def _hedged(denier: Reading, word: Token, other: Reading) -> bool:
    """A hedge: "never deploy without a review" agrees with "deploy only after a review"."""
    sentence = [t for clause in denier.clauses for t in clause if t.sentence == word.sentence]
    conditional = any(t.aside or Cue.PREREQUISITE in t.cues for t in sentence)
    qualified = other.cues & {Cue.LIMIT, Cue.BEFORE, Cue.AFTER}
    # The other note may state the condition itself, as a plain requirement.
    condition = [t for t in sentence if t.aside and t.weight]
    excepts = any(t.text.lower() in _EXCEPTIONS for t in sentence)
    restated = excepts and 2 * sum(map(other.mentions, condition)) > len(condition)
    return conditional and (bool(qualified) or restated)


def _denied_alike(clause: Sequence[Token], flipped: Sequence[Token], other: Reading) -> bool:
    """Where a note both affirms and denies a word, its clause most like this one decides."""
    keys, disputed = {t.key for t in clause if t.weight}, {t.key for t in flipped}
    holders = [c for c in other.clauses if any(t.key in disputed for t in c)]
    closest = max(holders, key=lambda c: (len(keys & {t.key for t in c}), any(t.denied for t in c)))
    return all(token.denied for token in closest if token.key in disputed)


def _denials(
    denier: Reading, other: Reading, lexicon: Lexicon
) -> Iterator[tuple[float, tuple[Token, ...]]]:
    """For each denial, how much of it the other note affirms, and in which words."""
    for clause in denier.clauses:
        scope = [t for t in clause if t.weight and t.denied and not t.aside]
        if not scope:
            continue
        head = scope[-1] if "가" <= scope[-1].text[0] <= "힣" else scope[0]
        both_deny = {word.key for word in scope} & other.denied
        if both_deny - other.affirmed and (head.key in both_deny or len(both_deny) > 1):
            continue
        if any(lexicon.opposites.get(word.key, set()) & other.affirmed for word in scope):
            continue
        scope = [word for word in scope if word.key not in denier.affirmed] or scope
        flipped = tuple(word for word in scope if word.key in other.affirmed)
        if not flipped or (both_deny and all(word.key in denier.affirmed for word in flipped)):
            continue
        if _denied_alike(clause, flipped, other):
            continue
        share = (weight_of(flipped) + (head in flipped)) / (weight_of(scope) + 1)
        if not _hedged(denier, head, other):
            yield share, flipped


def _same_words(reading: Reading, words: Iterable[Token]) -> tuple[Token, ...]:
    keys = {word.key for word in words}
    return tuple(word for word in asserted(reading) if word.key in keys)


def denials(old: Reading, new: Reading, lexicon: Lexicon) -> Iterator[Clash]:
    now, was = (
        max(_denials(*pair, lexicon), key=lambda found: found[0], default=None)
        for pair in ((new, old), (old, new))
    )
    if now and was:
        reason = f"the preference is reversed: {new.quote(now[1])} → {old.quote(was[1])}"
        yield Clash(Kind.SWAP, (now[0] + was[0]) / 2, was[1], now[1], reason)
    if now:
        reason = f'the new note denies "{new.quote(now[1])}"'
        yield Clash(Kind.DENIAL, now[0], _same_words(old, now[1]), now[1], reason)
    if was:
        reason = f'the other note rules out "{old.quote(was[1])}"'
        yield Clash(Kind.DENIAL, was[0], was[1], _same_words(new, was[1]), reason)


def _orders(reading: Reading) -> Iterator[tuple[set[str], set[str], Token]]:
    """What comes earlier and what later, wherever a note says "before" or "after"."""
    for number, clause in enumerate(reading.clauses):
        for at, token in enumerate(clause):
            if token.cues & {Cue.BEFORE, Cue.AFTER}:
                left, right = clause[:at], clause[at + 1 :]
                if any(word.denied for word in clause):
                    continue
                if not token.text.isascii():  # Korean and Chinese put the word after its object
                    left, right = right, left
                if not any(word.weight for word in left):
                    near = reading.clauses[max(0, number - 1) : number + 2]
                    left = tuple(t for other in near if other is not clause for t in other)
                sides = [
                    {t.key for t in side if t.weight and not t.value} for side in (left, right)
                ]
                earlier, later = sides if Cue.BEFORE in token.cues else sides[::-1]
                yield earlier - later, later - earlier, token


def reversed_orders(old: Reading, new: Reading) -> Iterator[Clash]:
    for earlier, later, was in _orders(old):
        for now_earlier, now_later, now in _orders(new):
            crossed = (earlier & now_later, later & now_earlier)
            kept = len(earlier & now_earlier) + len(later & now_later)
            if all(crossed) and sum(map(len, crossed)) > kept:
                yield Clash(Kind.SWAP, 1.0, (was,), (now,), "the order is reversed")


def _context(reading: Reading, word: Token) -> set[str]:
    at = bisect_left(reading.words, word.start, key=lambda token: token.start)
    near = reading.words[max(0, at - NEIGHBOURS) : at + NEIGHBOURS + bool(word.weight)]
    return {t.key for t in near if t is not word and t.sentence == word.sentence}


def _anchoring(old: Reading, was: Token, new: Reading, now: Token) -> float:
    """How far two words stand among the same neighbours."""
    before, after = _context(old, was), _context(new, now)
    return len(before & after) / min(len(before), len(after)) if before and after else 0.0


def opposites(old: Reading, new: Reading, lexicon: Lexicon) -> Iterator[Clash]:
    def stated(reading: Reading) -> list[Token]:
        tokens = (token for clause in reading.clauses for token in clause)
        return [t for t in tokens if t.key in lexicon.opposites and not (t.aside or t.denied)]

    before, after = stated(old), stated(new)
    for was, now in product(before, after):
        if was.key not in lexicon.opposites[now.key]:
            continue
        near = _anchoring(old, was, new, now)
        # A note that uses both words draws a distinction, and the other may only repeat it.
        repeats = [(t, now) for t in before if t.key == now.key]
        repeats += [(was, t) for t in after if t.key == was.key]
        if all(near > _anchoring(old, a, new, b) for a, b in repeats):
            reason = f"opposites: {was.text} → {now.text}"
            yield Clash(Kind.OPPOSITE, 0.5 + 0.5 * near, (was,), (now,), reason)


def unmatched_values(reading: Reading, other: Reading) -> list[Token]:
    theirs = [word for word in other.words if word.value and not word.denied]
    return [
        word
        for word in reading.words
        if word.value and not word.denied
        if not any(
            t.value and word.value.agrees(t.value)
            for t in theirs
            if word.aside or not t.aside or not _asserts_one(other, t)
        )
    ]


def _asserts_one(reading: Reading, like: Token) -> bool:
    """Then a value in a condition, as in "on 4.3 until 4.4 is out", is not the note's own."""
    dimensions = {word.value.dimension for word in asserted(reading) if word.value}
    return like.value is not None and like.value.dimension in dimensions


def _far_apart(was: Value, now: Value) -> bool:
    a, b = was.parts[0], now.parts[0]
    if not (isinstance(a, float) and isinstance(b, float) and a and b):
        return False
    return not 1 / FAR_APART < a / b < FAR_APART


def _counted(reading: Reading, number: Token) -> str | None:
    """The noun in "3 retries" or "Java client"."""
    following = reading.words[reading.words.index(number) + 1 :][:1]
    return next((t.key for t in following if t.start <= number.end + 1 and not t.value), None)


def changed_values(old: Reading, new: Reading) -> Iterator[Clash]:
    gone = unmatched_values(old, new)
    for now in unmatched_values(new, old):
        for was in gone:
            if not (was.value and now.value and was.value.dimension == now.value.dimension):
                continue
            strength = 0.5 + 0.5 * _anchoring(old, was, new, now)
            if now.value.dimension == NUMBER:
                nouns = _counted(old, was), _counted(new, now)
                if "one" in (was.text.lower(), now.text.lower()) and nouns[0] != nouns[1]:
                    continue
                if all(nouns) and nouns[0] != nouns[1]:
                    strength *= 0.6
            elif now.value.dimension == PATH:
                strength *= 0.8
            if _far_apart(was.value, now.value):
                strength *= 0.6
            if now.aside != was.aside:
                strength *= 0.7
            reason = f"the value changed: {was.text} → {now.text}"
            yield Clash(Kind.VALUE, strength, (was,), (now,), reason)


def _choices(reading: Reading, other: Reading, lexicon: Lexicon) -> Sequence[Token]:
    return [
        word
        for word in asserted(reading)
        if word.key in lexicon.alternatives
        and word.key not in other.affirmed
        and (word.key not in lexicon.capitalised or word.text[0].isupper())
    ]


def alternatives(old: Reading, new: Reading, lexicon: Lexicon) -> Iterator[Clash]:
    gone = _choices(old, new, lexicon)
    for now in _choices(new, old, lexicon):
        for was in gone:
            # The Java client and the Ruby client are two things, not two choices.
            qualifies = now in new.subject[:-1] and was in old.subject[:-1]
            if qualifies and now.text.isascii() and _counted(new, now):
                continue
            if groups := lexicon.alternatives[was.key] & lexicon.alternatives[now.key]:
                strength = 0.7 + 0.3 * _anchoring(old, was, new, now)
                reason = f"the {min(groups)} changed: {was.text} → {now.text}"
                yield Clash(Kind.ALTERNATIVE, strength, (was,), (now,), reason)


def _is_person(word: Token, lexicon: Lexicon) -> bool:
    """As far as can be told: capitalised, and in no list."""
    return word.text.istitle() and not (word.cues or word.verb or word.key in lexicon.keys)


def role_holders(old: Reading, new: Reading, lexicon: Lexicon) -> Iterator[Clash]:
    """Both say who owns or leads something, and they name different people."""
    if Cue.ROLE not in old.cues & new.cues:
        return
    was, now = (
        tuple(w for w in asserted(one) if _is_person(w, lexicon) and not other.mentions(w))[:1]
        for one, other in ((old, new), (new, old))
    )
    if was and now:
        yield Clash(Kind.NAME, 0.8, was, now, f"the name changed: {was[0].text} → {now[0].text}")


def _announces(clause: Sequence[Token], at: int) -> bool:
    """Tells "we renamed the file" from "the renamed file" and "files are renamed on upload"."""
    cue = clause[at]
    if Cue.CHANGE not in cue.cues or cue.aside or (cue.denied and Cue.BAN not in cue.cues):
        return False
    habitual = at and (clause[at - 1].text.lower() in _HABITUAL or clause[at - 1].value)
    return not (habitual and cue.text.endswith("ed") and Cue.BAN not in cue.cues)


def announcements(reading: Reading) -> list[Token]:
    return [c[at] for c in reading.clauses for at in range(len(c)) if _announces(c, at)]


def replacements(old: Reading, new: Reading) -> Iterator[Clash]:
    """The new note announces a change, and names something that the old one does not."""
    recent = [t for clause in new.clauses for t in clause if Cue.RECENCY in t.cues and not t.aside]
    cues = announcements(new) or recent
    fresh = [word for word in asserted(new) if not old.mentions(word)]
    if not (cues and fresh):
        return
    cue = cues[0]
    come = [word for word in fresh if word.named or word.value][:1]
    come = come or [word for word in new.subject[:1] if word in fresh and len(new.subject) == 1]
    if not come and Cue.CHANGE not in cue.cues:
        return
    left = [w for w in asserted(old) if (w.named or w.value) and w.key not in new.affirmed]
    strength = (1.0 if Cue.CHANGE in cue.cues else 0.7) * (
        0.4 + 0.3 * bool(come) + 0.3 * bool(left)
    )
    # "We moved to Postgres" only repeats a note that already says Postgres.
    arrived = next((word for word in asserted(new) if word.start > cue.start and word.named), None)
    if arrived and arrived.key in old.affirmed and not come:
        strength *= 0.3
    said = new.quote(sorted([cue, *come], key=lambda token: token.start))
    yield Clash(Kind.REPLACEMENT, strength, (), tuple(come), f'it announces a change: "{said}"')
