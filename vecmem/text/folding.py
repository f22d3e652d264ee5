"""Spellings that count as the same: with or without capitals, accents and full-width forms."""

from __future__ import annotations

import re
import unicodedata

# Unicode does not take these apart into a letter and an accent.
_PLAIN_LETTERS = {
    "ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ŧ": "t", "ı": "i", "ə": "e", "ŋ": "n",
    "æ": "ae", "œ": "oe", "þ": "th",
}  # fmt: skip


def fold(text: str) -> str:
    """Lower case, without accents or full-width forms."""
    if text.isascii():
        return text.lower()
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    folded = unicodedata.normalize("NFC", bare).casefold()
    for letter, plain in _PLAIN_LETTERS.items():
        folded = folded.replace(letter, plain)
    return folded
