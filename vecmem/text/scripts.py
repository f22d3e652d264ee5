"""How much of a text an English-only model can read."""

from __future__ import annotations


def is_latin(character: str) -> bool:
    return character < "\u0250" or "\u1e00" <= character <= "\u1eff"


def latin_share(text: str) -> float:
    """Among its letters, where one of another script says about as much as three Latin ones."""
    if text.isascii():
        return 1.0
    letters = [is_latin(character) for character in text if character.isalpha()]
    latin = sum(letters)
    return latin / (latin + 3 * (len(letters) - latin)) if letters else 1.0
