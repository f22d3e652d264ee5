"""When two texts are the same, from the strictest test to the loosest."""

from __future__ import annotations

import re
from unicodedata import normalize

from vecmem.core.records import MASK
from vecmem.text.masking.first import first_masked
from vecmem.text.secrets import mask_secrets

_SHORT_OPTION = re.compile(r"[`'\"(]?-[A-Za-z]{1,3}[`'\").,;:]{0,3}")


def wording(text: str) -> str:
    """What a memory is recognised by. Stored digests are made of it, so it must never change."""
    return text.strip().replace("\r\n", "\n")


def loose_wording(text: str) -> str:
    """The same for a note in any case and spacing. It too is in stored digests.

    A short option keeps its case, as `-r` and `-R` are two options.
    """
    words = normalize("NFC", text).split()
    return " ".join(w if "-" in w and _SHORT_OPTION.fullmatch(w) else w.casefold() for w in words)


def comparable(text: str) -> str:
    """A source's text and the memory made of it are equal in this form, whichever release masked it.

    Releases differ in what they call a secret, and in where within a word they end it.
    """
    masked = first_masked(mask_secrets(text)[0])
    return "".join(re.sub(rf"{MASK}\S*", "\0", masked).split())


def vocabulary(text: str) -> set[str]:
    """Its words. Pairs of letters stand in where spaces do not set words apart."""
    found = set()
    for word in (word.strip(".,;:!?") for word in text.lower().split()):
        found |= {word} if word.isascii() else {word[at : at + 2] for at in range(len(word) - 1)}
    return found


def likeness(one: set[str], other: set[str]) -> float:
    """The share of two vocabularies that is common to both, by which an edited text is known."""
    return 2 * len(one & other) / (len(one) + len(other) or 1)
