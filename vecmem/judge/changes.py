"""One note puts something else in the place of what the other says: a value, a tool, a person."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from vecmem.judge.clashes import Clash, Rule, anchoring, asserted
from vecmem.judge.lexicon import Cue, Lexicon
from vecmem.judge.reading import Reading
from vecmem.judge.tokens import Token
from vecmem.judge.values import NUMBER, PATH, Value

FAR_APART = 50  # a setting seldom changes by a greater factor; two settings often differ by one
_HABITUAL = frozenset("a an the any every each is are be get gets then".split())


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
            strength = 0.5 + 0.5 * anchoring(old, was, new, now)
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
            yield Clash(Rule.VALUE, strength, (was,), (now,), reason)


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
                strength = 0.7 + 0.3 * anchoring(old, was, new, now)
                reason = f"the {min(groups)} changed: {was.text} → {now.text}"
                yield Clash(Rule.ALTERNATIVE, strength, (was,), (now,), reason)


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
        yield Clash(Rule.NAME, 0.8, was, now, f"the name changed: {was[0].text} → {now[0].text}")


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
    yield Clash(Rule.REPLACEMENT, strength, (), tuple(come), f'it announces a change: "{said}"')
