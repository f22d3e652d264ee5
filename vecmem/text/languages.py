"""Which language a text is in, told by its function words: "the", "que", "nicht".

This runs before every prompt. A plainly English one is known without loading any other list.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from vecmem.text.folding import fold
from vecmem.text.scripts import is_latin, latin_share
from vecmem.text.stems import STOP_WORDS

# Those written in Latin letters, by the names that the stop-word lists and Snowball share.
LANGUAGES = (
    "spanish portuguese french german italian dutch polish turkish indonesian swedish danish"
    " norwegian finnish czech romanian hungarian catalan vietnamese"
).split()
_OTHER_SCRIPTS = ("russian", "ukrainian", "bulgarian", "greek")

_READ = 1_200  # characters from the start of a text
# These are everyday words of other languages too, and so is nearly every shorter one.
_SHARED = "was will also her over for are has had have more most these once".split()
_ONLY_ENGLISH = {word for word in STOP_WORDS if len(word) > 2} - set(_SHARED) | {"it", "if"}
_SHORT_ENGLISH = ("go", "up", "ok", "hi", "oh", "vs", "ci", "ai", "os", "ha")
_PLAINLY_ENGLISH = 0.15  # the share of such words that settles it
_WITH_SHARED = 0.3  # or one of them, and this share of English function words of any kind
# Evidence is counted in function words that English lacks. A long text needs a share of its words.
_LEAST_EVIDENCE, _LEAST_IN_A_SENTENCE, _LEAST_SHARE = 1.85, 1.5, 0.15
_RARE_IN_ENGLISH = (
    r"[aiouzj]$|[csr]z|aa|ii|uu|ij|kk|yy|^(?:meng|peny|nie)|(?:kan|ych|ung|lar[di]\w*)$"
)
_CODE = r"(?s)```.*?(?:```|\Z)|`[^`\n]*`"
_PUNCTUATION = '.,;:!?¿¡"“”„«»()*…'
# The Turkish list was saved in the wrong code page.
_TURKISH_LETTERS = str.maketrans("ýþð", "ışğ")


@cache
def _listed(language: str) -> frozenset[str]:
    """With and without accents. The lists also hold a few of the commonest nouns and verbs."""
    from stop_words import get_stop_words

    listed = " ".join(word for word in get_stop_words(language) if " " not in word)
    if language == "turkish":
        listed = listed.translate(_TURKISH_LETTERS)
    return frozenset(f"{listed} {fold(listed)}".replace("'", "").split())


def _has(language: str, word: str, folded: str) -> bool:
    # In Vietnamese another accent makes another word.
    return (word.lower() if language == "vietnamese" else folded) in _listed(language)


def is_function_word(word: str, languages: Iterable[str]) -> bool:
    folded = fold(word)
    if "\u0370" <= folded < "\u0500":  # longer entries here include "time" and "people"
        return len(folded) <= 3 and any(folded in _listed(name) for name in _OTHER_SCRIPTS)
    return any(_has(language, word, folded) for language in languages)


def _prose_words(text: str) -> list[str]:
    """Without code, paths, options, acronyms and other identifiers."""
    text = unicodedata.normalize("NFC", re.sub(_CODE, " ", text[:_READ]))
    if text.isupper() and text.count(" ") > 2:
        text = text.lower()
    words = (word.strip(_PUNCTUATION) for word in text.replace("'", " ").replace("’", " ").split())
    return [word for word in words if word.isalpha() and (word.islower() or word.istitle())]


def _weight_if_listed(word: str, folded: str) -> float:
    """How strongly a word of another language's list says that its text is not English."""
    if folded != word.lower():
        return 1.5
    if folded in STOP_WORDS or folded in _SHORT_ENGLISH:
        return 0.25
    # The English list has every country code, such as "de" and "la".
    also_english = len(folded) > 2 and folded in _listed("english")
    return 0.5 if len(folded) == 1 or also_english else 1


def _weight_of_spelling(word: str) -> float:
    if not word.islower():  # a name keeps its spelling in English
        return 0
    if not word.isascii():
        return 0.7
    return 0.4 if len(word) > 3 and re.search(_RARE_IN_ENGLISH, word) else 0


@cache
def _alphabet(language: str) -> frozenset[str]:
    return frozenset("".join(_listed(language)) + "abcdefghijklmnopqrstuvwxyz")


def _scores(words: Iterable[str]) -> dict[str, float]:
    """How much speaks for each language. An unlisted word's spelling speaks for all of them."""
    scores = dict.fromkeys(LANGUAGES, 0.0)
    for word in words:
        folded, spelling = fold(word), _weight_of_spelling(word)
        listing = [name for name in LANGUAGES if _has(name, word, folded)]
        for name in LANGUAGES:
            if name in listing:
                scores[name] += _weight_if_listed(word, folded)
            elif not listing and spelling:
                own_accents = not word.isascii() and _alphabet(name).issuperset(word)
                scores[name] += spelling + (0.05 if own_accents else 0)
    return scores


def likely_languages(text: str) -> list[str]:
    """Those of LANGUAGES that fit a text best. None for English, and where there is no telling."""
    words = _prose_words(text)
    english = sum(word.lower() in _ONLY_ENGLISH for word in words)
    if len(words) < 2 or english >= _PLAINLY_ENGLISH * len(words):
        return []
    if english and sum(word.lower() in STOP_WORDS for word in words) >= _WITH_SHARED * len(words):
        return []
    if latin_share(text[:_READ]) < 0.5:
        return []
    words[0] = words[0].lower()  # its capital does not make it a name
    distinct = [word for word in dict.fromkeys(words) if all(map(is_latin, word))]
    unshared = (word for word in distinct if _weight_if_listed(word, fold(word)) >= 1)
    # Spelling alone is not enough: "kafka grafana jira mongo ubuntu".
    if text.isascii() and not any(is_function_word(word, LANGUAGES) for word in unshared):
        return []
    scores = _scores(distinct)
    best = max(scores.values())
    # An English sentence seldom gets far without a function word of its own.
    sentence = len(words) >= 5 and STOP_WORDS.isdisjoint(map(str.lower, words))
    least = _LEAST_IN_A_SENTENCE if sentence else _LEAST_EVIDENCE
    if best - english < max(least, _LEAST_SHARE * len(distinct)):
        return []
    return [name for name, score in scores.items() if math.isclose(score, best)]


def is_english(text: str) -> bool:
    """True also for code, a few bare keywords, and wherever there is no telling."""
    return latin_share(text[:_READ]) >= 0.5 and not likely_languages(text)
