"""A way in which two notes disagree, supposing that they speak of the same thing."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass
from enum import StrEnum

from vecmem.judge.reading import Reading
from vecmem.judge.tokens import Token

NEIGHBOURS = 3  # words on each side of a value that say what it is the value of


class Rule(StrEnum):
    """Which rule found a clash."""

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

    rule: Rule
    strength: float
    old: tuple[Token, ...]
    new: tuple[Token, ...]
    reason: str


def asserted(reading: Reading) -> list[Token]:
    return [word for word in reading.words if not (word.denied or word.aside)]


def _context(reading: Reading, word: Token) -> set[str]:
    at = bisect_left(reading.words, word.start, key=lambda token: token.start)
    near = reading.words[max(0, at - NEIGHBOURS) : at + NEIGHBOURS + bool(word.weight)]
    return {t.key for t in near if t is not word and t.sentence == word.sentence}


def anchoring(old: Reading, was: Token, new: Reading, now: Token) -> float:
    """How far two words stand among the same neighbours."""
    before, after = _context(old, was), _context(new, now)
    return len(before & after) / min(len(before), len(after)) if before and after else 0.0
