"""A memory in a line or two: its title, and how the rest begins."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from vecmem.text.outline import Outline, opens_with_heading, without_asides
from vecmem.text.safe import one_line

if TYPE_CHECKING:
    from vecmem import Memory

_READ = 1_500  # characters from the start of the text
# Where an item of a list follows one that ends with no punctuation.
_BETWEEN_ITEMS = r"(?<=[^\s.:;,!?*])[ \t\r]*\n(?=[ \t]*(?:[-*+]|\d{1,3}[.)])[ \t])"
_MARKDOWN = r"(?m)^[ \t]*(?:[-*+>]|#{1,6})[ \t]+|^[ \t]*```.*|\*\*|`"


def title_of(memory: Memory) -> str:
    """A turn has no title of its own, and is known by who said what."""
    if memory.locked:
        return "(encrypted)"
    if memory.thread is None:
        return one_line(memory.title)
    said = one_line(re.sub(_MARKDOWN, "", memory.text[:_READ]), 160)
    return f"{one_line(memory.speaker)}: {said}" if memory.speaker else said


def body_start(text: str) -> int:
    """Where a text goes on after the headings that it opens with."""
    opening = text[:_READ]
    return Outline(opening).body_start(0, len(opening)) if opens_with_heading(opening) else 0


def gist(memory: Memory, length: int = 160) -> str:
    """How it goes on after its title. Empty if the title says it all."""
    if memory.thread is not None:
        return ""
    text = memory.text[:_READ]
    body = re.sub(_BETWEEN_ITEMS, ";\n", without_asides(text[body_start(text) :]))
    plain = one_line(re.sub(_MARKDOWN, "", body))
    title = one_line(re.sub(_MARKDOWN, "", memory.title))
    if not plain.startswith(title.removesuffix("…")):
        return one_line(plain, length)
    rest = plain.removeprefix(title.removesuffix("…"))
    if title.endswith("…"):
        return one_line(f"…{rest}", length)
    is_a_sentence = rest[:1] in ("", ".", ":", ";") or not title[-1:].isalnum()
    return one_line(rest.lstrip(".:;") if is_a_sentence else plain, length)
