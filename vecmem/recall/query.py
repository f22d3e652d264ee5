"""Read a query: its terms, the speakers and dates it names, and what to embed."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

from vecmem.recall.periods import Period, find_period
from vecmem.text.languages import is_english
from vecmem.text.scripts import is_latin, latin_share
from vecmem.text.stems import STOP_WORDS, stem
from vecmem.text.terms import WHOLE_IDENTIFIER, Term, query_roots, scan

LONG_QUERY = 400  # characters; past this a query is a document, such as an issue or a log
EMBEDDED = 1_000  # characters from its start, which is as much as the default model reads
MAX_TERMS = 1_000
FIRST_LINE = 1.5  # the weight of a word in a long query's first line, which is usually its title
TICKET = 2.0  # a number such as that of an issue names one thing, unlike the words beside it
DATE_WORD = 0.3  # a date may be in a memory's text as well as be its time

# Speakers whose names are ordinary words in a query: "user id", "system clock".
_ROLES = frozenset("user assistant system tool agent human ai bot model developer".split())
# Words that frame a question about the past without being its subject.
_FRAMING = frozenset(map(stem, "say tell talk discuss mention happen decide do work".split()))
_ASKS_WHEN = re.compile(r"\W*(when|how long|(in |on )?(what|which) (year|month|date|day))\b", re.I)
_TICKET = re.compile(r"(?!(?:19|20)\d\d$)\d{3,7}")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")


class Query(NamedTuple):
    """One thing to search for."""

    text: str  # what is embedded
    weights: dict[str, float]
    spans: dict[str, tuple[int, int]]  # where each term of full weight stands
    joined: frozenset[str]  # "user id" as userid: these count only where the store has them
    roots: dict[str, str]  # in other languages: what the index holds for any form of a term
    names: frozenset[str]  # the terms that name a speaker
    speakers: frozenset[str]
    period: Period | None
    asks_when: bool
    subject: bool  # whether it is about anything besides a speaker or a time
    readable: float  # the share of it that the model can read
    multilingual: bool
    understood: bool  # whether its cosines say enough for the judge of relevance
    long: bool

    @property
    def names_only_when_or_who(self) -> bool:
        return not self.subject and bool(self.period or self.speakers)


def within_bounds(text: str) -> str:
    """Of a huge query, both ends are read."""
    text = text.strip()
    return text if len(text) < 40_000 else f"{text[:8_000]}\n{text[-32_000:]}"


def plain_opening(text: str) -> str | None:
    """What `read_query` will have embedded, where that is known before a long query is read."""
    text = unicodedata.normalize("NFC", text)
    if len(text) <= LONG_QUERY or latin_share(text[:EMBEDDED]) < 1:
        return None
    return " ".join(text[:EMBEDDED].split())


def requests_in(text: str) -> list[str]:
    """Where a long query's request may stand, before or after what was pasted.

    These are searched for as well as the whole, so that boilerplate buries no question.
    """
    sentences = [s.strip() for s in _SENTENCE_END.split(text) if any(c.isalnum() for c in s)]
    if len(text) <= LONG_QUERY or not sentences:
        return []
    last = ([s for s in sentences if s[-1] in "?？"] or sentences)[-1]
    if len(last) > 240:
        last = " ".join(last[-120:].split(" ")[-14:])
    first = [sentences[0]] if len(sentences[0]) <= 240 else []
    return list(dict.fromkeys([last, *first]))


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


def _by_emphasis(weights: dict[str, float], terms: list[Term], text: str) -> dict[str, float]:
    """A document is about the words that it repeats, and those of its first line."""
    counts, line_end = Counter(term.text for term in terms), min(len(text.split("\n", 1)[0]), 200)
    first = {term.text for term in terms if term.start < line_end}
    return {
        term: weight * (1 + math.log(counts[term])) * (FIRST_LINE if term in first else 1)
        for term, weight in weights.items()
    }


def read_query(
    text: str,
    *,
    speakers: Collection[str],
    multilingual: bool,
    now: float | None,
    latest: float,
) -> Query:
    text = unicodedata.normalize("NFC", text)
    # A name or a date in a pasted document is not what is asked for.
    long = now is not None and len(text) > LONG_QUERY
    named = {} if long else _named(text, speakers)
    period = None if now is None or long else find_period(text, now, latest)
    terms = list(scan(text, query=True))
    weights: dict[str, float] = {}
    names, topical = set(), set()
    for term in terms:
        worth = term.weight * (TICKET if _TICKET.fullmatch(term.text) and not long else 1)
        if any(start <= term.start < end for start, end in named):
            names.add(term.text)
        elif period and period.span[0] <= term.start < period.span[1]:
            worth *= DATE_WORD
        else:
            topical.add(term.text)
        weights[term.text] = max(worth, weights.get(term.text, 0))
    if long:
        weights = _by_emphasis(weights, terms, text)
    if len(weights) > MAX_TERMS:
        kept = list(weights)
        weights = {term: weights[term] for term in kept[: MAX_TERMS // 2] + kept[-MAX_TERMS // 2 :]}
    joined = _joined(text, terms) - weights.keys() if len(terms) <= 12 else set()

    # A name would pull in every turn that greets that person; the speaker field covers it.
    meaning = text[:EMBEDDED] if long else text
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
        roots={root: term for root, term in query_roots(text).items() if term in weights},
        names=frozenset(names - topical) if topical else frozenset(),
        speakers=frozenset(named.values()),
        period=period,
        asks_when=bool(_ASKS_WHEN.match(text)),
        subject=bool(topical - _FRAMING if named or period else topical),
        readable=readable,
        multilingual=multilingual,
        understood=multilingual or (readable >= 0.5 and is_english(text[:EMBEDDED])),
        long=long,
    )


def literal_query(text: str, multilingual: bool) -> Query:
    """A text as it stands: a date or a name in it is only more words."""
    return read_query(text, speakers=(), multilingual=multilingual, now=None, latest=0)
