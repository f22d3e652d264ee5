"""Cut text into the terms that the keyword index holds.

Changing what `index_terms` returns changes the stored format: it needs a migration that
rewrites `chunks.terms`.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from vecmem.text import cjk
from vecmem.text.folding import fold
from vecmem.text.languages import LANGUAGES, is_function_word, likely_languages
from vecmem.text.stems import STOP_WORDS, stem
from vecmem.text.word_forms import labelled_roots, script_root, without_roots

MAX_TERM_LENGTH = 64
# How much a term counts in a query, beside a plain word's 1.
WHOLE_IDENTIFIER = 0.6
SINGLE_CHARACTER = 0.3
_MOST_LANGUAGES = 3  # of those that fit a text equally well
_FEW_KEYWORDS, _SHORT_SENTENCE = 3, 12  # words

_WORD = r"(?P<word>(?P<mark>(?<![\w.-])(?:--|\.))?{0}+(?:(?:[-./:@]|_+|::){0}+)*(?:\+\+|#(?!\w))?)"
_ASCII_TOKEN = re.compile(_WORD.format("[A-Za-z0-9]"))
_PIECE = re.compile(r"[^-./:@_]+")
_CASE_CHANGE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NUMBER = re.compile(r"v?\d+(?:[.:]\d+)+")


class Term(NamedTuple):
    """A term, where it stands in its text, and how much it counts in a query."""

    text: str
    start: int
    end: int
    weight: float = 1.0


@cache
def _unicode_token() -> re.Pattern[str]:
    # Compiling these ranges takes milliseconds, which plain English text need not pay.
    unspaced = "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"  # Thai, Lao, Burmese, Khmer
    others = cjk.HANGUL + cjk.HAN + cjk.HIRAGANA + cjk.KATAKANA + unspaced
    letter = rf"(?:[^\W_{others}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"
    return re.compile(
        _WORD.format(letter).replace(r"(?!\w)", "(?![A-Za-z0-9])")
        + f"|(?P<hangul>[{cjk.HANGUL}]+)|(?P<han>[{cjk.HAN}]+)|(?P<hiragana>[{cjk.HIRAGANA}]+)"
        + f"|(?P<unspaced>[{cjk.KATAKANA}]+|[{unspaced}]+)"
    )


def _fold(word: str) -> str:
    """Without the spaces and punctuation that some characters fold to."""
    if word.isascii():
        return word.lower()
    return "".join(
        c for c in fold(word) if c.isalnum() or c in "+#" or not (c.isascii() or c.isspace())
    )


@lru_cache(maxsize=50_000)
def _word_terms(token: str, mark: str, shouting: bool) -> tuple[Term, ...]:
    """`userId` gives user, id and userid; `--force` gives force and --force."""
    if _NUMBER.fullmatch(token):
        number = token.lstrip("v")
        major = re.split("[.:]", number)[0]
        return Term(number, 0, len(token)), Term(major, 0, len(token), SINGLE_CHARACTER)
    terms, parts = [], []
    for piece in _PIECE.finditer(token):
        at = piece.start()
        for part in _CASE_CHANGE.split(piece.group()):
            folded = _fold(script_root(part))
            parts.append(folded)
            acronym = len(part) > 1 and part.isupper() and not shouting  # NOT NULL, IT, US
            if folded and (acronym or folded not in STOP_WORDS):
                terms.append(Term(stem(folded), at, at + len(part)))
            at += len(part)
    if len(parts) > 1:
        terms.append(Term(stem("".join(parts)), 0, len(token), WHOLE_IDENTIFIER))
    if mark and token[len(mark)].islower():
        terms.append(Term(mark + "".join(parts), 0, len(token), WHOLE_IDENTIFIER))
    return tuple(term._replace(text=term.text[:MAX_TERM_LENGTH]) for term in terms if term.text)


def _run_terms(script: str, run: str, query: bool) -> Iterator[Term]:
    if script == "hangul":
        spans = cjk.korean_spans(run)
    elif script == "han":
        spans = cjk.han_spans(run, query=query)
    elif script == "hiragana" and len(run) == 1:
        return  # a particle
    else:
        spans = cjk.pairs(0, len(run))
    for start, end in spans:
        weak = script == "hiragana" or (script == "han" and end - start == 1 < len(run))
        text = unicodedata.normalize("NFKC", run[start:end]).strip()
        yield Term(text, start, end, SINGLE_CHARACTER if weak else 1.0)


def _is_shouting(text: str) -> bool:
    return text.isupper() and text.count(" ") > 2


def _all_terms(text: str, query: bool) -> Iterator[Term]:
    shouting = _is_shouting(text)
    plain = text.isascii()
    pattern = _ASCII_TOKEN if plain else _unicode_token()
    for match in pattern.finditer(text if plain else unicodedata.normalize("NFC", text)):
        at = match.start()
        if match["word"]:
            found = iter(_word_terms(match["word"], match["mark"] or "", shouting))
        else:
            found = _run_terms(match.lastgroup or "", match.group(), query)
        for term, start, end, weight in found:
            yield Term(term, at + start, at + end, weight)


def _without_function_words(text: str, terms: list[Term]) -> list[Term]:
    """Those of other languages stay in the index, since "die" and "con" are English words too."""
    languages = likely_languages(text)
    if not languages and text.isascii():
        return terms
    text, shouting = unicodedata.normalize("NFC", text), _is_shouting(text)

    def says_nothing(term: Term) -> bool:
        word = text[term.start : term.end]
        acronym = len(word) > 1 and word.isupper() and not shouting
        return not acronym and is_function_word(word, languages)

    kept = [term for term in terms if not says_nothing(term)]
    # A few nouns are listed too, and may be all that was asked for: "el estado del trabajo".
    return kept or [term for term in terms if term.end - term.start > 4]


def scan(text: str, *, query: bool = False, only: Container[str] | None = None) -> Iterator[Term]:
    """Every term of a text, in order. Offsets count characters of the text in NFC form."""
    terms = _all_terms(text, query)
    if query:
        terms = iter(_without_function_words(text, list(terms)))
    return terms if only is None else (term for term in terms if term.text in only)


def _labelled_roots(text: str, languages: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each word's term, with each of the word's roots."""
    text = unicodedata.normalize("NFC", text)
    for term in scan(text):
        for root in labelled_roots(text[term.start : term.end], languages):
            yield term.text, root


def index_terms(text: str) -> str:
    """What the keyword index holds for a text: its terms, separated by spaces."""
    if text.isascii():
        # The same as `scan` gives, without working out where each term stands.
        shouting, words = _is_shouting(text), _ASCII_TOKEN.findall(text)
        terms = [term.text for word, mark in words for term in _word_terms(word, mark, shouting)]
    else:
        terms = [term.text for term in scan(text)]
    if languages := likely_languages(text)[:_MOST_LANGUAGES]:
        terms += dict.fromkeys(root for _, root in _labelled_roots(text, languages))
    return " ".join(terms)


def query_roots(text: str) -> dict[str, str]:
    """The labelled roots under which the index may hold a query's words, each with its term."""
    languages, words = likely_languages(text), text.lower().split()
    # A word or two could be in any language, and a short sentence is easily mistaken.
    bare_keywords = len(words) <= _FEW_KEYWORDS and STOP_WORDS.isdisjoint(words)
    if bare_keywords or (languages and len(words) <= _SHORT_SENTENCE):
        languages = LANGUAGES
    return {root: term for term, root in _labelled_roots(text, languages)} if languages else {}


def as_asked(terms: str, roots: Mapping[str, str]) -> str:
    """A chunk's terms, where another form of a query's word counts as that word."""
    own = without_roots(terms)
    if own == terms:
        return terms
    others = {roots[term] for term in terms.split() if term in roots}.difference(own.split())
    return " ".join([*sorted(others), own])
