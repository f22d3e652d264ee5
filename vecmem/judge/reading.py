"""A note as the rules see it: its clauses, its subject, and what it affirms and denies."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from vecmem.judge.lexicon import Cue, Lexicon
from vecmem.judge.negation import mark_denials
from vecmem.judge.tokens import PAUSES, STOPS, Token, tokenize
from vecmem.text.stems import stem

LONGEST_TEXT = 2000  # characters; notes are judged a chunk at a time, so this is only a guard
SUBJECT_WORDS = 3.0
ROOT_LETTERS = 6
_PARTS = re.compile(r"[A-Z]?[a-z][a-z0-9]+|[A-Z]{2,}(?![a-z])")
_BREAKS = frozenset({Cue.CONJUNCTION, Cue.CONDITION, Cue.CONDITION_AFTER})
_LINKS = frozenset({"for", "of", "on", "in", "the", "a", "an", "our", "and", "的", "의"})


@dataclass(frozen=True, eq=False)
class Reading:
    text: str
    clauses: tuple[tuple[Token, ...], ...]
    words: tuple[Token, ...]  # the tokens that carry meaning
    subject: tuple[Token, ...]
    keys: frozenset[str]
    vocabulary: frozenset[str]  # the keys, and the words inside names and paths
    roots: frozenset[str]
    affirmed: frozenset[str]
    denied: frozenset[str]
    cues: frozenset[Cue]
    english: bool

    def mentions(self, token: Token) -> bool:
        if token.key in self.vocabulary or (not token.named and _root(token) in self.roots):
            return True
        if token.named and self.has_whole(token):
            return True
        value = token.value
        return value is not None and any(w.value and w.value.agrees(value) for w in self.words)

    def has_whole(self, name: Token) -> bool:
        """`pdf-worker` is one word in backticks, and two without."""
        if name.key in self.keys or "-" not in name.key:
            return name.key in self.keys
        return bool(re.search(rf"(?<![\w/-]){re.escape(name.key)}(?![\w/-])", self.text.lower()))

    def quote(self, tokens: Sequence[Token]) -> str:
        text = " ".join(self.text[tokens[0].start : tokens[-1].end].split())
        return text if len(text) <= 48 else text[:47] + "…"


def _root(token: Token) -> str:
    """Joins what stemming leaves apart, such as verify and verification."""
    return token.key[:ROOT_LETTERS] if token.key.isalpha() else token.key


def _clauses(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    clause: list[Token] = []
    sentence, aside = 0, False
    for at, token in enumerate(tokens):
        token.sentence = sentence
        if Cue.CONDITION_AFTER in token.cues:
            ahead = [t.key for t in tokens[at + 1 : at + 2]]
            if ahead == ["안"]:  # 하면 안 된다 is a ban, not a condition
                continue
            for earlier in clause:
                earlier.aside = True
        ends = token.key in STOPS or token.key in PAUSES
        # 就 joins the halves of "没有 A 就不 B", which must be read as one.
        joins = token.text == "就" and any(Cue.NEGATION in earlier.cues for earlier in clause)
        if ends or (token.cues & _BREAKS and not joins):
            if clause:
                yield clause
            clause, aside = [], Cue.CONDITION in token.cues
            sentence += token.key in STOPS
        if not ends:
            token.aside = aside
            clause.append(token)
    if clause:
        yield clause


def _noun_phrase(clause: Sequence[Token]) -> list[Token]:
    """The words that open a clause, up to its verb."""
    marked = next((at for at, token in enumerate(clause[:6]) if token.topic), None)
    if marked is not None:
        return [token for token in clause[: marked + 1] if token.weight and not token.value]
    phrase: list[Token] = []
    for token in clause:
        if sum(word.weight for word in phrase) >= SUBJECT_WORDS:
            break
        if token.weight and not (token.value and not token.named):
            if phrase and token.verb:
                break
            phrase.append(token)
        elif phrase and token.text.lower() not in _LINKS:
            break
    return phrase


def _subject(clauses: Sequence[Sequence[Token]]) -> list[Token]:
    return next((found for clause in clauses if (found := _noun_phrase(clause))), [])


def _inner_words(token: Token, lexicon: Lexicon) -> Iterator[str]:
    for part in _PARTS.findall(token.text):
        stemmed = stem(part.lower())
        yield lexicon.keys.get(stemmed, stemmed)


def is_english(text: str) -> bool:
    """Or at least in its script, so that the default model's cosine means something."""
    return text.isascii() or 10 * sum(c.isalpha() and c > "\u024f" for c in text) <= len(text)


@lru_cache(maxsize=4096)
def read(text: str, lexicon: Lexicon) -> Reading:
    text = unicodedata.normalize("NFKC", text[:LONGEST_TEXT]).replace("’", "'")
    clauses = list(_clauses(tokenize(text, lexicon)))
    for number, clause in enumerate(clauses):
        mark_denials(clause)
        for token in clause:
            token.clause = number
    tokens = [token for clause in clauses for token in clause]
    words = [token for token in tokens if token.weight]
    keys = frozenset(word.key for word in words)
    return Reading(
        text=text,
        clauses=tuple(map(tuple, clauses)),
        words=tuple(words),
        subject=tuple(_subject(clauses)),
        keys=keys,
        vocabulary=keys.union(*(_inner_words(word, lexicon) for word in words if word.named)),
        roots=frozenset(_root(word) for word in words if not word.value),
        affirmed=frozenset(word.key for word in words if not (word.denied or word.aside)),
        denied=frozenset(word.key for word in words if word.denied),
        cues=frozenset(cue for token in tokens if not token.aside for cue in token.cues),
        english=is_english(text),
    )
