"""Whether a text only says again what another says, so that one of them is enough."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

from vecmem.judge.claims import Claim, Passage
from vecmem.judge.differences import Kind, Pair
from vecmem.judge.judge import Candidate, fitted, judge, probability
from vecmem.judge.lexicon import Lexicon, load_lexicon
from vecmem.judge.reading import read
from vecmem.judge.signs import Signs, closeness, share_in
from vecmem.judge.subjects import are_apart
from vecmem.judge.tokens import Token, weight_of
from vecmem.text.sameness import likeness, loose_wording, vocabulary

LIKELY = 0.5
LEAST_SIMILARITY = 0.6  # under this cosine, and with few words in common, nothing is read
_LEAST_OVERLAP = 0.5
_SHORT = 400  # characters; longer texts are compared claim by claim
_LEAST_LIKENESS = 0.7  # of the words of two such texts
_DISPUTES = (Kind.ORDER, Kind.VALUE, Kind.ALTERNATIVE, Kind.DENIAL, Kind.OPPOSITE)
_MOST_FRESH, _LEAST_KEPT = 0.35, 0.5  # of the new text's words, and of the old one's
_VERBATIM = 0.75  # the share of their words, grammar too, that two texts have in order


def _whole(text: str) -> Claim:
    return Claim(text, (0, len(text)), (0, len(text)), headings="", opening="", label="")


def _could_reword(pair: Pair, fresh: list[Token]) -> bool:
    """A word that is put into an otherwise unchanged sentence was put there to say something."""
    old, new, is_edited = pair.old, pair.new, fresh or pair.substitutions
    was, now = (re.findall(r"\w+", side.text.lower()) for side in (old, new))
    return (
        bool(old.denied) == bool(new.denied)
        and weight_of(fresh) <= _MOST_FRESH * weight_of(new.words)
        and share_in(old.words, new) >= _LEAST_KEPT
        and not (is_edited and SequenceMatcher(None, was, now).ratio() >= _VERBATIM)
    )


def repeat_signs(old: str, new: str, similarity: float | None, lexicon: Lexicon) -> Signs | None:
    """For two short texts. None if the new one plainly says something else, or something more."""
    was, now = _whole(old), _whole(new)
    is_close = (similarity or 0) >= LEAST_SIMILARITY and new.isascii()
    if not is_close and was.overlap(now) < _LEAST_OVERLAP:
        return None
    pair = Pair(read(old, lexicon), read(new, lexicon), lexicon)
    fresh = [word for word in pair.come if not pair.old.mentions(word)]
    if not (pair.old.words and pair.new.words) or any(w.named or w.value for w in fresh):
        return None
    if not _could_reword(pair, fresh):
        return None
    if any(each.kind in _DISPUTES for each in pair.differences) or are_apart(was, now, pair):
        return None
    return {
        "closeness": closeness(pair.old, pair.new, similarity),
        "new words shared": share_in(pair.new.words, pair.old),
        "old words shared": share_in(pair.old.words, pair.new),
        "new words": min(1.0, weight_of(fresh) / 5),
        "says more": min(1.0, max(0.0, weight_of(fresh) - weight_of(pair.gone)) / 2),
        "subject differs": float(pair.subject_differs),
        "one word for another": float(
            len(pair.substitutions) == 1 == len(pair.come) == len(pair.gone)
        ),
    }


def _outside_claims(passage: Passage) -> set[str]:
    """The words of its headings and code."""
    ends = [0, *(end for claim in passage.claims for end in claim.span), len(passage.note)]
    gaps = (passage.note[start:stop] for start, stop in zip(ends[::2], ends[1::2], strict=True))
    return {word for word in vocabulary(" ".join(gaps)) if any(map(str.isalnum, word))}


def _restates_at_length(old: str, new: str, lexicon: Lexicon | None) -> bool:
    words = vocabulary(old)
    if likeness(words, vocabulary(new)) < _LEAST_LIKENESS:
        return False
    lexicon = lexicon or load_lexicon(None)
    was, now = Passage(old), Passage(new)
    known = {loose_wording(claim.text) for claim in was.claims}
    return _outside_claims(now) <= words and all(
        bool(was.claims)
        and _restates(max(was.claims, key=claim.overlap).text, claim.text, None, lexicon, LIKELY)
        for claim in now.claims
        if loose_wording(claim.text) not in known
    )


def _restates(old: str, new: str, similarity: float | None, lexicon: Lexicon, bar: float) -> bool:
    signs = repeat_signs(old, new, similarity, lexicon)
    if signs is None or probability(signs, fitted()["repeat"]) < bar:
        return False
    return not judge(Passage(new), [Candidate(Passage(old), similarity)], lexicon)


def restates(
    old: str,
    new: str,
    similarity: float | None = None,
    lexicon: Lexicon | None = None,
    bar: float = LIKELY,
) -> bool:
    """Whether `new` says nothing that `old` does not.

    `similarity` is their cosine on the default model's scale; without it, only words count.
    """
    if loose_wording(old) == loose_wording(new):
        return True
    if max(len(old), len(new)) > _SHORT:
        return _restates_at_length(old, new, lexicon)
    return _restates(old, new, similarity, lexicon or load_lexicon(None), bar)


def is_repeat(
    one: str, other: str, similarity: float | None = None, lexicon: Lexicon | None = None
) -> bool:
    """Whether each says nothing that the other does not."""
    return restates(one, other, similarity, lexicon) and restates(other, one, similarity, lexicon)
