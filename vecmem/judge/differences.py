"""Line up two claims, and list each way in which they differ. Nothing is weighed here."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum
from functools import cached_property

from vecmem.judge.lexicon import Cue, Lexicon
from vecmem.judge.reading import Reading
from vecmem.judge.tokens import Token, weight_of

Words = tuple[Token, ...]
_HABITUAL = frozenset("a an the any every each is are be get gets then".split())
_PATTERN = 0.4  # the share of the shorter claim that the other has, in order
_NEGATING = ("un", "non", "dis", "im")
_EXCEPTIONS = frozenset({"unless", "until", "except", "除非", "아니면"})
_AN_ARTICLE = len(" the ")
_MOST_WORDS = 6  # of each side, that are tried as the other's replacement


class Kind(StrEnum):
    """The plainest to explain come first."""

    ORDER = "order"
    VALUE = "value"
    OPPOSITE = "opposite"
    ALTERNATIVE = "alternative"
    DENIAL = "denial"
    NAME = "name"
    WORDING = "wording"
    ANNOUNCED = "announced"
    UNSEEN = "unseen"  # only the nli model can find one


_SWAPS = (Kind.ALTERNATIVE, Kind.NAME, Kind.WORDING)


@dataclass(frozen=True)
class Difference:
    """`was` and `now` are the words in dispute; for a denial, the same words on both sides."""

    kind: Kind
    was: Words
    now: Words
    reason: str


def asserted(reading: Reading) -> list[Token]:
    return [word for word in reading.words if not (word.denied or word.aside)]


def announcement(reading: Reading) -> Token | None:
    """Tells "we renamed the file" from "the renamed file" and "files are renamed on upload"."""
    for clause in reading.clauses:
        for before, cue in zip((None, *clause), clause, strict=False):
            if Cue.CHANGE in cue.cues and not cue.aside and (Cue.BAN in cue.cues or not cue.denied):
                habitual = before and (before.text.lower() in _HABITUAL or before.value)
                if not (habitual and cue.text.endswith("ed") and Cue.BAN not in cue.cues):
                    return cue
    return None


def _says(reading: Reading, word: Token) -> bool:
    """A name has to be there whole; a plain word may be there in another form."""
    return reading.has_whole(word) if word.named and not word.value else reading.mentions(word)


def _is_hedged(denier: Reading, other: Reading) -> bool:
    """A hedge: "never deploy without a review" agrees with "deploy only after a review"."""
    tokens = [token for clause in denier.clauses for token in clause]
    condition = [token for token in tokens if token.aside and token.weight]
    if not (condition or any(Cue.PREREQUISITE in token.cues for token in tokens)):
        return False
    excepts = any(token.text.lower() in _EXCEPTIONS for token in tokens)
    restated = excepts and 2 * sum(map(other.mentions, condition)) > len(condition)
    return restated or bool(other.cues & {Cue.LIMIT, Cue.BEFORE, Cue.AFTER})


def _stands_out(word: Token) -> bool:
    return word.named or bool(word.value) or not word.text.islower()


def pieces(words: Words) -> set[str]:
    text = " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", word.text) for word in words)
    return set(re.findall(r"[a-z]+|\d+", text.lower()))


def is_renaming(was: Words, now: Words) -> bool:
    """`ui/` to `apps/ui/`, or `jobEvent` to `job-event`."""
    old, new = pieces(was), pieces(now)
    return (
        was != now
        and bool(old and new)
        and (old <= new or new <= old)
        and was[0].named
        and now[0].named
    )


class Pair:
    """Two claims, side by side."""

    def __init__(self, old: Reading, new: Reading, lexicon: Lexicon) -> None:
        self.old, self.new, self.lexicon = old, new, lexicon
        self.gone = [word for word in old.words if not _says(new, word)]
        self.come = [word for word in new.words if not _says(old, word)]
        self.announcement = announcement(new)

    @cached_property
    def _steps(self) -> Sequence[tuple[str, int, int, int, int]]:
        was, now = ([word.key for word in side.words] for side in (self.old, self.new))
        return SequenceMatcher(None, was, now, autojunk=False).get_opcodes()

    @cached_property
    def in_order(self) -> float:
        """The weight of the words that both have in the same order."""
        return sum(
            weight_of(self.new.words[start:stop])
            for step, _, _, start, stop in self._steps
            if step == "equal"
        )

    @cached_property
    def substitutions(self) -> list[tuple[Words, Words]]:
        """The words that each has in the place of the other's."""
        found = []
        for _, old_start, old_stop, start, stop in self._steps:
            ours, theirs = self.old.words[old_start:old_stop], self.new.words[start:stop]
            was = tuple(word for word in ours if word in self.gone)
            now = tuple(word for word in theirs if word in self.come)
            are_names = len(ours + theirs) <= 3 and all(word.named for word in ours + theirs)
            is_swap = len(ours) == len(theirs) == 1 and _stands_out(*ours) and _stands_out(*theirs)
            if (was or now) and (are_names or is_swap):
                was, now = ours, theirs  # one of the two is also said elsewhere
            if was and now:
                found.append((was, now))
        return found

    @cached_property
    def _is_a_reading(self) -> bool:
        """One sets a limit, and the other says what is usual or current."""
        bounds = {self.lexicon.key("maximum"), self.lexicon.key("minimum")}
        return any(
            Cue.OBSERVATION in one.cues and bounds & other.keys and not bounds & one.keys
            for one, other in ((self.old, self.new), (self.new, self.old))
        )

    def _changed(self, kind: Kind, what: str, was: Words, now: Words) -> Difference:
        reason = f"{what}: {self.old.quote(was)} → {self.new.quote(now)}"
        return Difference(kind, was, now, reason)

    def _rivals(self) -> Iterator[Difference]:
        """A word of each that cannot stand beside the other's, wherever the two are."""
        lexicon = self.lexicon

        def stated(reading: Reading, other: Reading) -> list[Token]:
            """A word that the other has only to deny it, or in a condition, is still this one's own."""
            tokens = (token for clause in reading.clauses for token in clause if not token.denied)
            values = [word.value for word in asserted(other) if word.value]
            return [
                token
                for token in tokens
                if token.key not in other.affirmed
                and (
                    token.value
                    or token.key in lexicon.opposites
                    or token.key in lexicon.alternatives
                )
                and not (token.value and any(map(token.value.agrees, values)))
                and not (token.aside and other.mentions(token))
                and (token.key not in lexicon.capitalised or token.text[0].isupper())
            ][:_MOST_WORDS]

        for was in stated(self.old, self.new):
            for now in stated(self.new, self.old):
                groups = lexicon.alternatives.get(was.key, set())
                if was.value and now.value:
                    same_kind = was.value.dimension == now.value.dimension
                    if same_kind and not was.value.agrees(now.value) and not self._is_a_reading:
                        what = "the path changed" if was.named else "the value changed"
                        yield self._changed(Kind.VALUE, what, (was,), (now,))
                elif was.aside or now.aside or was.key == now.key:
                    continue
                elif was.key in lexicon.opposites.get(now.key, ()):
                    yield self._changed(Kind.OPPOSITE, "they say opposites", (was,), (now,))
                elif shared := groups & lexicon.alternatives.get(now.key, set()):
                    what = f"the {min(shared)} changed"
                    yield self._changed(Kind.ALTERNATIVE, what, (was,), (now,))

    def _prefixed(self) -> Iterator[Difference]:
        """Signed and unsigned."""
        for was in self.gone:
            for now in self.come:
                short, long = sorted((was.key, now.key), key=len)
                prefix = long.removesuffix(short) if len(short) > 3 else ""
                if prefix in _NEGATING and was.denied == now.denied:
                    yield self._changed(Kind.OPPOSITE, "they say opposites", (was,), (now,))

    def _replacements(self) -> Iterator[Difference]:
        """Other words in the same place, or another name anywhere."""
        has_role = Cue.ROLE in self.old.cues & self.new.cues

        def is_name(word: Token) -> bool:
            return word.named or (has_role and word.text.istitle())

        for was, now in self.substitutions:
            if was[0].denied != now[0].denied or all(word.value for word in (*was, *now)):
                continue
            if any(map(is_name, was)) and any(map(is_name, now)):
                yield self._changed(Kind.NAME, "the name changed", was, now)
            else:
                yield self._changed(Kind.WORDING, "the wording changed", was, now)
        was, now = (
            tuple(
                word
                for word in words
                if not (word.denied or word.value or word.verb or word.cues) and is_name(word)
            )[:1]
            for words in (self.gone, self.come)
        )
        if was and now:
            yield self._changed(Kind.NAME, "the name changed", was, now)

    def _flipped(self, denier: Reading, other: Reading) -> Iterator[tuple[Words, Words]]:
        """For each denial, its words that the other affirms, as they stand in each."""
        for clause in denier.clauses:
            scope = [t for t in clause if t.weight and t.denied and not t.aside]
            if any(self.lexicon.opposites.get(t.key, set()) & other.affirmed for t in scope):
                continue  # "not public" agrees with "private"
            if scope and {scope[0].key, scope[-1].key} & (other.denied - other.affirmed):
                continue  # both deny it
            scope = [word for word in scope if word.key not in denier.affirmed] or scope
            keys = {word.key for word in scope} & other.affirmed - other.denied
            if keys and not _is_hedged(denier, other):
                yield (
                    tuple(word for word in scope if word.key in keys),
                    tuple(word for word in asserted(other) if word.key in keys),
                )

    def _denials(self) -> Iterator[Difference]:
        old, new = self.old, self.new
        denied, ruled_out = list(self._flipped(new, old)), list(self._flipped(old, new))
        # "No A, but B" against "no B, but A"; not two ways to deny one thing of a shared subject.
        if denied and ruled_out and not (old.denied - old.affirmed) & new.denied:
            what = "the preference is reversed"
            yield Difference(
                Kind.ORDER,
                denied[0][1] + ruled_out[0][0],
                denied[0][0] + ruled_out[0][1],
                f"{what}: {old.quote(denied[0][1])} → {new.quote(ruled_out[0][1])}",
            )
        for now, was in denied:
            yield Difference(Kind.DENIAL, was, now, f'the newer denies "{new.quote(now)}"')
        for was, now in ruled_out:
            yield Difference(Kind.DENIAL, was, now, f'the older rules out "{old.quote(was)}"')

    def _reorderings(self) -> Iterator[Difference]:
        for earlier, later, was in _orders(self.old):
            for now_earlier, now_later, now in _orders(self.new):
                crossed = (earlier & now_later, later & now_earlier)
                kept = len(earlier & now_earlier) + len(later & now_later)
                if all(crossed) and sum(map(len, crossed)) > kept:
                    yield Difference(Kind.ORDER, (was,), (now,), "the order is reversed")

    def _announced(self) -> Iterator[Difference]:
        """The new claim says that something has changed, and names what the old one does not."""
        tokens = (token for clause in self.new.clauses for token in clause if not token.aside)
        cue = self.announcement or next((t for t in tokens if Cue.RECENCY in t.cues), None)
        fresh = [word for word in self.come if not (word.denied or word.aside)]
        if cue and fresh:
            opens = [word for word in self.new.subject if len(self.new.subject) == 1]
            now = [word for word in fresh if word.named or word.value or word in opens][:1]
            was = [word for word in asserted(self.old) if word.named or word.value]
            was = [word for word in was if word.key not in self.new.affirmed][:1]
            said = self.new.quote(sorted([cue, *now], key=lambda token: token.start))
            reason = f'the newer announces a change: "{said}"'
            yield Difference(Kind.ANNOUNCED, tuple(was), tuple(now), reason)

    @cached_property
    def differences(self) -> list[Difference]:
        found = [*self._reorderings(), *self._rivals(), *self._prefixed(), *self._denials()]
        taken = {(each.was, each.now) for each in found}
        for each in self._replacements():
            if (each.was, each.now) not in taken:
                taken.add((each.was, each.now))
                found.append(each)
        return [*(each for each in found if not self._only_adds(each)), *self._announced()]

    def _only_adds(self, difference: Difference) -> bool:
        """What "also likes" or "supports" one thing may do so with another too."""
        if difference.kind not in _SWAPS or self.announcement or Cue.LIMIT in self.new.cues:
            return False
        if Cue.ADDITION in self.new.cues ^ self.old.cues:
            return True
        step = self.new.clauses[difference.now[0].clause]
        later = (token for token in step if token.start > difference.now[-1].start)
        if difference.kind is Kind.WORDING and any(Cue.BEFORE in token.cues for token in later):
            return True  # one more thing to do first
        sides = (self.old, difference.was[0]), (self.new, difference.now[0])
        return not is_renaming(difference.was, difference.now) and all(
            any(Cue.LISTING in w.cues and 0 < word.start - w.end <= _AN_ARTICLE for w in side.words)
            for side, word in sides
        )

    @cached_property
    def subject_differs(self) -> bool:
        """Whether the two are one pattern, and each opens with words of its own."""
        sides = (self.old, self.gone, self.new), (self.new, self.come, self.old)
        was, now = (
            tuple(w for w in own.subject if w in unshared and not other.mentions(w))
            for own, unshared, other in sides
        )
        shortest = min(weight_of(self.old.words), weight_of(self.new.words))
        is_pattern = self.in_order >= max(1.0, _PATTERN * shortest)
        before = [w for w in self.new.words if now and w.start < now[0].start]
        before_old = [w for w in self.old.words if was and w.start < was[0].start]
        aligned = [w.key for w in before] == [w.key for w in before_old]
        if not (was and now) or self.new.text[: now[0].start].rstrip().endswith("="):
            return False  # what is assigned is no subject
        return is_pattern and aligned and not is_renaming(was, now)

    def _has_another_noun_and_value(self) -> bool:
        """As in "4 in Python" and "2 in Go", but not "Postgres 15" and "MySQL 8"."""
        nouns = []
        for words in (self.gone, self.come):
            plain = tuple(word for word in words if not word.value)
            if len(words) != 2 or len(plain) != 1 or plain[0].verb:
                return False
            if plain[0].named and words[1].start - words[0].end <= 1:
                return False
            nouns.append(plain)
        is_aligned = any(nouns[0][0] in a and nouns[1][0] in b for a, b in self.substitutions)
        return is_aligned and not is_renaming(*nouns)

    @cached_property
    def is_look_alike(self) -> bool:
        """Another subject, and something else is said of it: "A has 4 GB" and "B has 8 GB"."""
        if self.announcement:
            return False
        if self._has_another_noun_and_value():
            return True
        has_role = Cue.ROLE in self.old.cues & self.new.cues
        if has_role and len(self.substitutions) == 2 and self.old.words[0] in self.gone:
            return True  # another holder, of another thing
        if not self.subject_differs:
            return False
        subjects = {*self.old.subject, *self.new.subject}
        return any(
            each.kind not in (Kind.NAME, Kind.WORDING, Kind.ANNOUNCED)
            and subjects.isdisjoint(each.was + each.now)
            and not is_renaming(each.was, each.now)
            for each in self.differences
        )


def _orders(reading: Reading) -> Iterator[tuple[set[str], set[str], Token]]:
    """What comes earlier and what later, wherever a claim says "before" or "after"."""
    for number, clause in enumerate(reading.clauses):
        for at, token in enumerate(clause):
            if token.cues & {Cue.BEFORE, Cue.AFTER} and not any(word.denied for word in clause):
                left, right = clause[:at], clause[at + 1 :]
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
