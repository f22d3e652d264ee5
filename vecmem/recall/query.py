"""Read a query: its terms, the speakers and dates it names, and what to embed."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

from vecmem.recall.periods import Period, find_period
from vecmem.text.scripts import is_latin
from vecmem.text.stems import STOP_WORDS, stem
from vecmem.text.terms import WHOLE_IDENTIFIER, Term, scan

LONG_QUERY = 400  # characters; past this a query is searched in parts
MAX_TERMS = 96
DATE_WORD = 0.3  # a date may be in a memory's text as well as be its time
BACKGROUND = 0.75  # a part of a long query that is not its question

# Speakers whose names are ordinary words in a query: "user id", "system clock".
_ROLES = frozenset("user assistant system tool agent human ai bot model developer".split())
# Words that frame a question about the past without being its subject.
_FRAMING = frozenset(map(stem, "say tell talk discuss mention happen decide do work".split()))
_ASKS_WHEN = re.compile(r"\W*(when|how long|(in |on )?(what|which) (year|month|date|day))\b", re.I)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


class Query(NamedTuple):
    """One thing to search for."""

    text: str  # what is embedded
    weights: dict[str, float]
    spans: dict[str, tuple[int, int]]  # where each term of full weight stands
    joined: frozenset[str]  # "user id" as userid: these count only where the store has them
    names: frozenset[str]  # the terms that name a speaker
    speakers: frozenset[str]
    period: Period | None
    asks_when: bool
    subject: bool  # whether it is about anything besides a speaker or a time
    readable: float  # the share of it that the model can read
    multilingual: bool
    weight: float


def parts(text: str) -> list[tuple[str, float]]:
    """A long query as short ones, each with a weight, so that boilerplate buries no question."""
    text = text.strip()
    if len(text) <= LONG_QUERY:
        return [(text, 1.0)]
    window = text if len(text) < 40_000 else f"{text[:8_000]}\n{text[-32_000:]}"
    sentences = [s.strip() for s in _SENTENCE_END.split(window) if any(c.isalnum() for c in s)] or [
        text
    ]

    def tail(sentence: str) -> str:
        return sentence if len(sentence) <= 240 else " ".join(sentence[-120:].split(" ")[-14:])

    questions = [s for s in dict.fromkeys(sentences) if s[-1] in "?？"]
    chosen = {tail(s): 1.0 for s in questions[-3:]}
    chosen.setdefault(tail(sentences[-1]), BACKGROUND if questions else 1.0)
    chosen.setdefault(sentences[0][:LONG_QUERY], BACKGROUND if questions else 0.9)
    for piece in (text[-2 * LONG_QUERY :], text[: 2 * LONG_QUERY]):
        chosen.setdefault(piece, BACKGROUND)
    return list(chosen.items())


def _named(text: str, speakers: Collection[str]) -> dict[tuple[int, int], str]:
    """Where each speaker is named, by a whole name or a first name."""
    found, lower = {}, text.lower()
    for speaker in speakers:
        for name in dict.fromkeys((speaker, speaker.split()[0])):
            if len(name) < 2 or name.lower() in _ROLES or name.lower() not in lower:
                continue
            flags = 0 if name.lower() in STOP_WORDS else re.IGNORECASE  # Will, May
            for match in re.finditer(
                rf"(?<![A-Za-z0-9_]){re.escape(name)}(?:['’]s)?(?![A-Za-z0-9_])", text, flags
            ):
                found[match.span()] = speaker
    return found


def _joined(text: str, terms: list[Term]) -> set[str]:
    words = [term for term in terms if term.weight == 1 and term.text.isascii()]
    return {
        stem(pair)
        for first, second in pairwise(words)
        if second.start == first.end + 1
        and (pair := text[first.start : second.end].replace(" ", "").lower()).isalnum()
    }


def read_query(
    text: str,
    weight: float,
    *,
    speakers: Collection[str],
    multilingual: bool,
    now: float | None,
    latest: float,
) -> Query:
    text = unicodedata.normalize("NFC", text)
    named, period = _named(text, speakers), None if now is None else find_period(text, now, latest)
    terms = list(scan(text, query=True))
    weights: dict[str, float] = {}
    names, topical = set(), set()
    for term in terms:
        worth = term.weight
        if any(start <= term.start < end for start, end in named):
            names.add(term.text)
        elif period and period.span[0] <= term.start < period.span[1]:
            worth *= DATE_WORD
        else:
            topical.add(term.text)
        weights[term.text] = max(worth, weights.get(term.text, 0))
    if len(weights) > MAX_TERMS:
        kept = list(weights)
        weights = {term: weights[term] for term in kept[: MAX_TERMS // 2] + kept[-MAX_TERMS // 2 :]}
    joined = _joined(text, terms) - weights.keys() if len(terms) <= 12 else set()

    # A name would pull in every turn that greets that person; the speaker field covers it.
    meaning = text
    for start, end in sorted(named, reverse=True) if topical else ():
        meaning = meaning[:start] + " " * (end - start) + meaning[end:]
    readable = 1.0
    if not multilingual and not text.isascii() and weights:
        readable = sum(w for term, w in weights.items() if is_latin(term[0]))
        readable /= sum(weights.values())
        if 0.25 <= readable < 1:
            meaning = "".join(c if is_latin(c) or not c.isalpha() else " " for c in meaning)
    return Query(
        text=" ".join(meaning.split()),
        weights=weights | dict.fromkeys(sorted(joined), WHOLE_IDENTIFIER),
        spans={term.text: (term.start, term.end) for term in terms if term.weight == 1},
        joined=frozenset(joined),
        names=frozenset(names - topical) if topical else frozenset(),
        speakers=frozenset(named.values()),
        period=period,
        asks_when=bool(_ASKS_WHEN.match(text)),
        subject=bool(topical - _FRAMING if named or period else topical),
        readable=readable,
        multilingual=multilingual,
        weight=weight,
    )


def literal_query(text: str, multilingual: bool) -> Query:
    """A text as it stands: a date or a name in it is only more words."""
    return read_query(text, 1.0, speakers=(), multilingual=multilingual, now=None, latest=0)
