"""What speaks for a difference being a contradiction, and what against, as numbers from 0 to 1."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from vecmem.judge.claims import Claim, Passage
from vecmem.judge.differences import Difference, Kind, Pair, Words, is_renaming, pieces
from vecmem.judge.lexicon import Cue, Lexicon
from vecmem.judge.reading import Reading, read
from vecmem.judge.tokens import Token, is_code, weight_of
from vecmem.text.sameness import likeness

Signs = dict[str, float]
Inference = tuple[float, float, float]  # contradiction, entailment, neutral

UNRELATED = 0.25  # the closeness of two texts that have no word in common
FAR_APART = 50  # a setting seldom changes by a greater factor; two settings often differ by one
_NEAR = 2  # words on each side of a value that say what it is the value of
_SLOT = re.compile(
    r"(?:\b(?:is|are|with|by|via|use|uses|using|from|to)|:) +(?:the +|an? +)?`?$", re.I
)
_SUPPOSITION = re.compile(r"\b(?:would|might|could)\b", re.I)
_LABEL = re.compile(r"(`[^`]+`|[^`:]{1,40}?)(?::| [-—–]+) ")  # "`app.py` - the server"


def share_in(words: Iterable[Token], *others: Reading, unknown: float = 0.5) -> float:
    words = list(words)
    known = (word for word in words if any(other.mentions(word) for other in others))
    return weight_of(known) / weight_of(words) if words else unknown


def closeness(old: Reading, new: Reading, similarity: float | None) -> float:
    """The cosine where it means something, or else a guess at it from the shared words."""
    if similarity is not None and math.isfinite(similarity) and old.english and new.english:
        return min(max(similarity, 0.0), 1.0)
    return min(1.0, UNRELATED + 0.45 * share_in(new.words, old) + 0.35 * share_in(old.words, new))


def _amount(weight: float, most: float) -> float:
    return min(1.0, math.log1p(max(weight, 0)) / math.log1p(most))


class Side:
    """One claim, read in its setting."""

    def __init__(self, claim: Claim, passage: Passage, lexicon: Lexicon) -> None:
        self.claim, self.passage, self.own = claim, passage, read(claim.text, lexicon)
        self.setting = [read(text, lexicon) for text in (claim.headings, claim.opening) if text]
        self.whole = [self.own, *self.setting]
        self.others = [read(c.text, lexicon) for c in passage.claims if c is not claim]

    @cached_property
    def look_alike(self) -> float:
        """How like it the likest other claim of its own note is."""
        return max(map(self.claim.overlap, self.passage.beside(self.claim)), default=0.0)

    def near(self, words: Words) -> set[str]:
        """The words just before these, and just after."""
        before = [word.key for word in self.own.words if word.start < words[0].start]
        after = [word.key for word in self.own.words if word.start > words[-1].start]
        return {*before[-_NEAR:], *after[:_NEAR]}

    def clause(self, words: Words) -> list[Token]:
        clauses = {word.clause for word in words}
        return [word for word in self.own.words if not words or word.clause in clauses]


def _qualified(reading: Reading) -> Iterator[tuple[Token, Token]]:
    for qualifier, noun in pairwise(reading.words):
        beside = qualifier.clause == noun.clause and noun.start - qualifier.end <= 1
        if beside and not (qualifier.value or noun.value or qualifier.verb or qualifier.denied):
            yield qualifier, noun


def _setting_signs(old: Side, new: Side, close: float, lexicon: Lexicon) -> Signs:
    """What the two notes say around the claims."""
    alike = max(
        share_in(read(one.claim.headings, lexicon).words, *other.whole, unknown=1)
        for one, other in ((old, new), (new, old))
    )
    # A cosine is of two passages, and says less of a claim that is a small part of its own.
    shares = (min(1.0, 1.5 * len(each.claim.text) / len(each.passage.text)) for each in (old, new))
    focus, overlap = math.sqrt(math.prod(shares)), max(old.claim.overlap(new.claim), 0.1)
    return {
        "focus": focus,
        "closeness": focus * close,
        "under headings": float(bool(old.claim.headings)),
        "look-alike headings": float(0.5 <= alike < 1),
        "same opening": float(bool(old.claim.opening) and old.claim.opening == new.claim.opening),
        "one of a series": min(1.0, max(old.look_alike, new.look_alike) / overlap),
        "among other claims": (_amount(len(old.others), 6) + _amount(len(new.others), 6)) / 2,
    }


def shared_signs(pair: Pair, old: Side, new: Side, close: float) -> Signs:
    """Those that hold for every difference of the two claims."""
    was, now = old.own, new.own
    lengths = weight_of(was.words), weight_of(now.words)
    labels = {found[1].lower() for side in (was, now) if (found := _LABEL.match(side.text))}
    has_role = Cue.ROLE in was.cues & now.cues
    return _setting_signs(old, new, close, pair.lexicon) | {
        "words in order": 2 * pair.in_order / sum(lengths),
        "many words in order": _amount(pair.in_order, 12),
        "nearly all in order": min(1.0, max(0.0, 2.5 * pair.in_order / min(lengths) - 1)),
        "subject differs": float(pair.subject_differs and not has_role),
        "subject and more differ": float(pair.subject_differs and len(pair.substitutions) > 1),
        "other labels": float(len(labels) == 2 and pair.in_order <= 0.6 * lengths[1]),
        "announces a change": float(bool(pair.announcement)),
        "supposes": float(any(_SUPPOSITION.search(side.text) for side in (was, now))),
        "both deny": float(bool(was.denied & now.denied)),
        "observes or adds": float(bool({Cue.OBSERVATION, Cue.ADDITION} & now.cues - was.cues)),
    }


def _subject_signs(pair: Pair, old: Side, new: Side, difference: Difference) -> Signs:
    """Whether the claims, but for the words in dispute, speak of one thing."""
    flips = difference.kind in (Kind.DENIAL, Kind.ORDER)
    disputed = set() if flips else {*difference.was, *difference.now}
    change = pieces(difference.was) ^ pieces(difference.now)
    for was, now in pair.substitutions:
        if change == pieces(was) ^ pieces(now):  # one renaming may show in several places
            disputed |= {*was, *now}

    def rest(words: Iterable[Token]) -> list[Token]:
        return [word for word in words if word not in disputed]

    def own(words: Iterable[Token], other: Side) -> list[Token]:
        return [w for w in rest(words) if not any(each.mentions(w) for each in other.whole)]

    sides = (old, new), (new, old)
    left = [own(one.own.words, other) for one, other in sides]
    nouns = [
        {noun.key for word, noun in _qualified(side.own) if word in words}
        for side, words in zip((old, new), left, strict=True)
    ]
    replaced = sum(bool(rest(was) and rest(now)) for was, now in pair.substitutions)
    names = min(sum(word.named or bool(word.value) for word in words) for words in left)
    return {
        "new words shared": share_in(rest(new.own.words), *old.whole, *old.others),
        "old words shared": share_in(rest(old.own.words), *new.whole),
        "new clause shared": share_in(rest(new.clause(difference.now)), *old.whole),
        "new clause says more": _amount(weight_of(own(new.clause(difference.now), old)), 4),
        "old clause shared": share_in(rest(old.clause(difference.was)), *new.whole),
        "new subject shared": share_in(rest(new.own.subject), *old.whole, *old.others),
        "old subject shared": share_in(rest(old.own.subject), *new.whole),
        "nothing else differs": float(not any(left)),
        "both say more": _amount(min(map(weight_of, left)), 6),
        "other words in place": min(replaced, 2) / 2 * pair.in_order / weight_of(new.own.words),
        "other names": min(names, 2) / 2,
        "other qualifier": float(bool(nouns[0] & nouns[1])),
    }


def _far_apart(was: Token, now: Token) -> bool:
    a, b = (w.value.parts[0] if w.value and w.value.parts else None for w in (was, now))
    if not (isinstance(a, float) and isinstance(b, float) and a and b):
        return False
    return not 1 / FAR_APART < a / b < FAR_APART


def _replacement_signs(pair: Pair, old: Side, new: Side, difference: Difference) -> Signs:
    """For one thing in the place of another."""
    was, now = difference.was, difference.now
    sides, near = ((old.own, was), (new.own, now)), (old.near(was), new.near(now))
    in_subject = all(words[0] in (*side.subject, side.words[0]) for side, words in sides)
    is_name = difference.kind in (Kind.NAME, Kind.WORDING)
    has_role = is_name and Cue.ROLE in old.own.cues & new.own.cues
    is_sole = pair.substitutions == [(was, now)] and len(was) == len(now) == 1
    follows_grammar = all(
        any(not t.weight and 0 < words[0].start - t.end <= 2 for t in side.clauses[words[0].clause])
        for side, words in sides
    )
    before = [side.text[: words[0].start] for side, words in sides]
    is_all = {*pair.gone, *pair.come} <= {*was, *now} and max(len(was), len(now)) <= 2
    spellings = pieces(was), pieces(now)
    return {
        "in the same place": float((was, now) in pair.substitutions),
        # "The logger is structlog", "made with vips": whatever stands there is a choice.
        "fills a slot": float(is_all and all(map(_SLOT.search, before))),
        "spelt alike": likeness(*spellings),
        "same neighbours": len(near[0] & near[1]) / (min(map(len, near)) or 1),
        "one word for another": float(is_sole and not (in_subject or was[0].verb or now[0].verb)),
        # Tells "the theme is blue" from "run make lint first", which adds to "run make test first".
        "is the answer": float(follows_grammar and all(w[-1] is s.words[-1] for s, w in sides)),
        "is the subject": float(in_subject and not (has_role or is_renaming(was, now))),
        "holds a role": float(has_role),
        "is code": float(all(is_code(side.text, words[0].start) for side, words in sides)),
        "is a path": float(bool(now[0].value and now[0].named)),
        "is long": _amount(max(weight_of(was), weight_of(now)) - 1, 6),
        "is conditional": float(was[0].aside != now[0].aside),
        "far apart": float(_far_apart(was[0], now[0])),
        "said elsewhere": float(
            any(each.mentions(now[0]) for each in (*old.setting, *old.others))
            or any(each.mentions(was[0]) for each in (*new.setting, *new.others))
        ),
    }


def _denial_signs(old: Side, new: Side, difference: Difference) -> Signs:
    sides: Sequence[tuple[Side, Words]] = (new, difference.now), (old, difference.was)
    (denier, denied), (other, affirmed) = sides if difference.now[0].denied else sides[::-1]
    scope = [word for word in denier.clause(denied) if word.denied]
    later = [word for word in denier.own.words if word.clause > denied[0].clause]
    tokens = [token for word in affirmed for token in other.own.clauses[word.clause]]
    return {
        "denied words affirmed": weight_of(denied) / weight_of(scope),
        "denied by the older": float(denier is old),
        "denies the subject": float(all(word in other.own.subject for word in affirmed)),
        "the rest agrees": share_in(later, *other.whole, *other.others, unknown=0),
        "both negative": float(any(t.denied or Cue.REFUSAL in t.cues for t in tokens)),
    }


def signs_of(pair: Pair, old: Side, new: Side, difference: Difference) -> Signs:
    signs = {difference.kind.value: 1.0} | _subject_signs(pair, old, new, difference)
    if difference.kind is Kind.DENIAL:
        return signs | _denial_signs(old, new, difference)
    if difference.kind is Kind.ANNOUNCED:
        # "We moved to Postgres" only repeats a note that says Postgres.
        known = any(w.named and not w.denied and w.key in old.own.affirmed for w in new.own.words)
        return signs | {"announces the known": float(known and not difference.now)}
    if difference.kind in (Kind.ORDER, Kind.UNSEEN):
        return signs
    return signs | _replacement_signs(pair, old, new, difference)


def inference_signs(forward: Inference, backward: Inference) -> Signs:
    """Log-odds, since the model's probabilities crowd at 0 and 1; scaled to lie within ±1."""

    def odds(probability: float) -> float:
        bounded = min(max(probability, 0.001), 0.999)
        return math.log(bounded / (1 - bounded)) / math.log(999)

    return {"contradiction": odds(forward[0]), "contradiction backwards": odds(backward[0])}
