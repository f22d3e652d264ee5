"""One note says the reverse of the other: by a denial, a swap, or an opposite word."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from vecmem.judge.clashes import Clash, Rule, anchoring, asserted
from vecmem.judge.lexicon import Cue, Lexicon
from vecmem.judge.reading import Reading
from vecmem.judge.tokens import Token, weight_of

_EXCEPTIONS = frozenset({"unless", "until", "except", "除非", "아니면"})
_TAKES_SIDES = frozenset({Cue.CONTRAST, Cue.CONTRAST_AFTER, Cue.PREFERENCE})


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
        yield Clash(Rule.SWAP, (now[0] + was[0]) / 2, was[1], now[1], reason)
    if now:
        reason = f'the new note denies "{new.quote(now[1])}"'
        yield Clash(Rule.DENIAL, now[0], _same_words(old, now[1]), now[1], reason)
    if was:
        reason = f'the other note rules out "{old.quote(was[1])}"'
        yield Clash(Rule.DENIAL, was[0], was[1], _same_words(new, was[1]), reason)


def denial_signs(old: Reading, new: Reading, clash: Clash) -> dict[str, float]:
    """A denial may only repeat what the other note says in negative words of another kind."""
    other, words = (old, clash.old) if clash.new[0].denied else (new, clash.new)
    clause = [
        token for number in {word.clause for word in words} for token in other.clauses[number]
    ]
    sentences = {word.sentence for word in words}
    return {
        "both negative": float(any(t.denied or Cue.REFUSAL in t.cues for t in clause)),
        "negative nearby": float(any(w.denied and w.sentence in sentences for w in other.words)),
    }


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
                yield Clash(Rule.SWAP, 1.0, (was,), (now,), "the order is reversed")


def exchanged_options(old: Reading, new: Reading) -> Iterator[Clash]:
    """One sentence with two words changing sides of a preference: A보다 B, then B보다 A."""
    before, after = ([t for clause in note.clauses for t in clause] for note in (old, new))
    if len(before) != len(after):
        return
    moved = [
        at for at, (was, now) in enumerate(zip(before, after, strict=True)) if was.key != now.key
    ]
    if len(moved) != 2:
        return
    first, last = moved
    crossed = (before[first].key, before[last].key) == (after[last].key, after[first].key)
    if crossed and any(token.cues & _TAKES_SIDES for token in before[first + 1 : last]):
        was, now = (
            (side[last] if side[first].denied else side[first],) for side in (before, after)
        )
        yield Clash(
            Rule.SWAP,
            1.0,
            was,
            now,
            f"the preference is reversed: {old.quote(was)} → {new.quote(now)}",
        )


def opposites(old: Reading, new: Reading, lexicon: Lexicon) -> Iterator[Clash]:
    def stated(reading: Reading) -> list[Token]:
        tokens = (token for clause in reading.clauses for token in clause)
        return [t for t in tokens if t.key in lexicon.opposites and not (t.aside or t.denied)]

    before, after = stated(old), stated(new)
    for was, now in product(before, after):
        if was.key not in lexicon.opposites[now.key]:
            continue
        near = anchoring(old, was, new, now)
        # A note that uses both words draws a distinction, and the other may only repeat it.
        repeats = [(t, now) for t in before if t.key == now.key]
        repeats += [(was, t) for t in after if t.key == was.key]
        if all(near > anchoring(old, a, new, b) for a, b in repeats):
            reason = f"opposites: {was.text} → {now.text}"
            yield Clash(Rule.OPPOSITE, 0.5 + 0.5 * near, (was,), (now,), reason)
