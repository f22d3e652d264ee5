"""Which words are forms of one word in languages other than English, by Snowball's stemmers.

A script other than Latin tells its stemmer, so such a word is indexed as its root. In Latin letters
a word alone could be English, so it keeps its usual term. Where its text shows the language, the
index also gets a labelled root: "Rechnungen" gives `rechnungen` and `ger:rechnung`.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from vecmem.text.folding import fold
from vecmem.text.languages import is_function_word
from vecmem.text.scripts import is_latin

# Ukrainian and Bulgarian have no stemmer, and share many endings with Russian.
_SCRIPTS = {
    "CYRILLIC": "russian", "GREEK": "greek", "ARMENIAN": "armenian", "ARABIC": "arabic",
    "DEVANAGARI": "hindi", "TAMIL": "tamil",
}  # fmt: skip
_UNINFLECTED = "vietnamese"
_SHORTEST, _LONGEST = 3, 40  # letters of a word that has forms
_LABELLED = r"(?<!\S)[a-z]{3}:\S+ ?"


def _snowball(language: str, word: str) -> str:
    from Stemmer import Stemmer

    # A new one each time, since threads may not share one. It costs a microsecond.
    return str(Stemmer(language, 0).stemWord(word)) or word


def script_root(word: str) -> str:
    """Without its ending, if its script tells how. Accents stay, since the stemmers read them."""
    if word.isascii():
        return word
    language = _SCRIPTS.get(unicodedata.name(word[-1], "").partition(" ")[0])
    return _snowball(language, word.lower()) if language and len(word) >= _SHORTEST else word


@lru_cache(maxsize=50_000)
def _roots(word: str, language: str) -> tuple[str, ...]:
    """With and without its accents, since the word may be typed either way."""
    found = {fold(_snowball(language, spelling)) for spelling in {word, fold(word)}}
    return tuple(f"{language[:3]}:{root}" for root in sorted(found) if root.isalpha())


def labelled_roots(word: str, languages: Iterable[str]) -> Iterator[str]:
    if _SHORTEST <= len(word) <= _LONGEST and word.isalpha() and is_latin(word[0]):
        for language in languages:
            if language != _UNINFLECTED and not is_function_word(word, [language]):
                yield from _roots(word.lower(), language)


def may_have_roots(terms: str) -> bool:
    return ":" in terms


def without_roots(terms: str) -> str:
    """A chunk's terms without the labelled roots, which a newer stop-word list may change."""
    return re.sub(_LABELLED, "", terms).strip() if may_have_roots(terms) else terms
