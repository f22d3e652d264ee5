"""The title of a memory that was given none."""

from __future__ import annotations

import re

from vecmem.text.outline import TRAIL, Outline, without_asides
from vecmem.text.safe import one_line

LENGTH = 80
_READ = 1_500  # characters from the start of the text
_MARKER = r"\A\s*(?:[-*+>#]+|\d{1,3}[.)])\s+"
_EMPHASIS = r"\*\*|__(?=\s|$)"
_SENTENCE_END = r"[.!?。！？](?:(?<=\w\w[.!?])\s+(?![a-z])|(?<=[。！？]))"


def _cut(words: str, length: int) -> str:
    """At a space, where there is one near the end."""
    line = one_line(words, length)
    if line.endswith("…") and " " in line[length // 2 :]:
        return line.rpartition(" ")[0].rstrip(",;:") + "…"
    return line


def _first_sentence(paragraph: str, opening: str) -> str:
    words = re.sub(_EMPHASIS, "", re.sub(_MARKER, "", paragraph, count=1))
    end = re.search(_SENTENCE_END, words)
    sentence = words[: end.start() + 1] if end else words
    return _cut(sentence if sentence.strip() else opening, LENGTH)


def made_title(text: str) -> str:
    """Its last two headings, else its first sentence."""
    opening = text[:_READ].strip()
    if "\n" not in opening:
        return _first_sentence(opening, opening)
    outline = Outline(opening)
    start = outline.body_start(0, len(opening))
    if headings := outline.above(start):
        own = _cut(headings[-1], LENGTH)
        room = LENGTH - len(own) - len(TRAIL)
        parent = [_cut(heading, room) for heading in headings[-2:-1] if room >= 20]
        return TRAIL.join([*parent, own])
    paragraph = re.split(r"\n\s*(?:\n|[-*+] |\d{1,3}[.)] )", without_asides(opening), maxsplit=1)[0]
    return _first_sentence(paragraph, opening)
