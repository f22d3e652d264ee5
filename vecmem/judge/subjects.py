"""Whether two notes speak of the same thing. Look-alikes about two things are no conflict."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from vecmem.judge.alignment import Alignment
from vecmem.judge.clashes import Clash, Rule
from vecmem.judge.lexicon import Cue, Lexicon
from vecmem.judge.reading import Reading
from vecmem.judge.tokens import Token, weight_of

_SETTINGS = frozenset({"in", "for", "of", "the"})


def share_mentioned(words: Sequence[Token], other: Reading, unknown: float = 0.5) -> float:
    total = weight_of(words)
    return weight_of(filter(other.mentions, words)) / total if total else unknown


def _scopes(reading: Reading, lexicon: Lexicon) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for word in reading.words:
        if word.denied or (word.key in lexicon.capitalised and not word.text[0].isupper()):
            continue
        for group in lexicon.subjects.get(word.key, ()):
            found.setdefault(group, set()).add(word.key)
    for noun, number in pairwise(reading.words):
        # "Shard 2" is a name. Far into a note, "per worker 2" may as well be an amount.
        labels = Cue.LABEL in noun.cues and noun in reading.subject and number.text.isdigit()
        if labels and reading.text[noun.end : number.start] in (" ", " #"):
            found.setdefault(f"numbered {noun.key}", set()).add(number.text)
    return found


def other_scope(old: Reading, new: Reading, lexicon: Lexicon) -> bool:
    """One is about staging and the other about production, or the like."""
    ours, theirs = _scopes(old, lexicon), _scopes(new, lexicon)
    return any(not ours[group] & theirs[group] for group in ours.keys() & theirs.keys())


def _introduction(reading: Reading, word: Token) -> str:
    """The grammar just before a word: "in the" for "in the parser"."""
    clause = reading.clauses[word.clause]
    before = takewhile(lambda token: not token.weight, reversed(clause[: clause.index(word)]))
    return " ".join(token.text.lower() for token in before)


def other_setting(
    old: Reading, new: Reading, clashes: Sequence[Clash], alignment: Alignment
) -> bool:
    """One sentence with a second blank filled otherwise: tabs in Makefiles, no tabs in YAML."""
    if len(alignment.substitutions) > 2 or len(old.words) != len(new.words):
        return False
    for was, now, anchors in alignment.substitutions:
        introduction = _introduction(new, now[0])
        versioned = any(w.value and w.start == now[-1].end + 1 for w in new.words)
        if not (anchors and introduction and set(introduction.split()) <= _SETTINGS) or versioned:
            continue
        elsewhere = any(clash.new and set(clash.new).isdisjoint(now) for clash in clashes)
        if elsewhere and introduction == _introduction(old, was[0]):
            return True
    return False


def _qualified(reading: Reading) -> Iterator[tuple[Token, Token]]:
    for qualifier, noun in pairwise(reading.words):
        beside = qualifier.clause == noun.clause and noun.start - qualifier.end <= 1
        if qualifier.text.endswith("ly") and noun.verb:
            continue
        if beside and not (qualifier.value or noun.value or qualifier.verb or qualifier.denied):
            yield qualifier, noun


def _requalified(old: Reading, new: Reading, disputed: set[Token]) -> set[str]:
    """The nouns that each qualifies in its own way: "database backups" and "mail backups"."""
    ours, theirs = (
        {n.key for q, n in _qualified(one) if q not in disputed and not other.mentions(q)}
        for one, other in ((old, new), (new, old))
    )
    return ours & theirs


def _opens_anew(one: Reading, other: Reading, disputed: set[Token]) -> bool:
    return any(
        not (word.verb or word in disputed or other.mentions(word)) for word in one.subject[:1]
    )


def subject_signs(
    old: Reading, new: Reading, clashes: Sequence[Clash], alignment: Alignment
) -> dict[str, float]:
    """Each runs from 0 to 1. The words in dispute are left out: they differ in any conflict."""
    disputed = {word for clash in clashes for word in (*clash.old, *clash.new)}
    # A denied word is shared, and so is evidence of one subject.
    disputed -= {w for c in clashes if c.rule in (Rule.DENIAL, Rule.SWAP) for w in (*c.old, *c.new)}

    def rest(words: Sequence[Token]) -> list[Token]:
        return [word for word in words if word not in disputed]

    focus = next((clash.new[0] for clash in clashes if clash.new), None)
    clause = [word for word in new.words if not focus or word.clause == focus.clause]
    target = next((clash.old[0] for clash in clashes if clash.old), None)
    old_clause = [word for word in old.words if not target or word.clause == target.clause]
    neighbours = [word for word in old_clause if target and word.start < target.start][-2:]
    # What else a long note says is no sign that this sentence is about something else.
    sentence = [word for word in new.words if not focus or word.sentence == focus.sentence]
    other_words = [s for s in alignment.substitutions if rest(s.old) and rest(s.new)]
    leading = [
        s
        for s in other_words
        if s.new[0] in new.subject and s.old[0] in old.subject and s.anchors > 1
    ]
    subject, requalified = rest(new.subject), _requalified(old, new, disputed)
    first_word = _opens_anew(old, new, disputed) and _opens_anew(new, old, disputed)
    return {
        "look-alike": alignment.parallel * bool(first_word or requalified or leading),
        "words shared": share_mentioned(rest(sentence), old, unknown=float(not rest(old.words))),
        "clause shared": share_mentioned(rest(clause), old),
        "old neighbours shared": share_mentioned(rest(neighbours), new),
        "subject shared": share_mentioned(subject, old),
        "old subject shared": share_mentioned(rest(old.subject), new),
        "nothing else differs": float(bool(clashes) and all(map(old.mentions, rest(new.words)))),
        "nothing shared": float(bool(rest(new.words)) and not any(map(old.mentions, new.words))),
        "other qualifier": float(bool(requalified)),
        "other qualifier of the subject": float(any(word.key in requalified for word in subject)),
        "other first word": float(first_word),
        "other subject in place": alignment.parallel * bool(leading),
        "other words in place": alignment.parallel * min(len(other_words), 2) / 2,
    }
