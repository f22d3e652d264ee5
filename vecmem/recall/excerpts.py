"""The part of a memory that answers a query: a short note whole, else its best passage."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vecmem.core.records import TEXT_ROLES
from vecmem.text.outline import Outline, is_aside

if TYPE_CHECKING:  # notes for an action are cut here too, and must not wait for numpy
    from vecmem.recall.scoring import Scored

WHOLE_BYTES = 860  # a note up to this long is given whole
EXCERPT_BYTES = 500  # a passage is joined by its neighbours while they fit in this
_NEARLY = 0.85  # of the best passage's value, for a neighbour in another paragraph

Span = tuple[int, int]


@dataclass(frozen=True)
class Excerpt:
    text: str
    span: Span
    headings: tuple[str, ...] = ()  # those over it, the outermost first
    whole: bool = False


def _widened(text: str, values: Mapping[Span, float], best: Span) -> Span:
    """A passage with the rest of its list or paragraph, and with neighbours that answer as well."""
    spans, (start, stop) = list(values), best
    first = last = spans.index(best)
    while True:
        beside = {}
        for at in (last + 1, first - 1):
            if 0 <= at < len(spans):
                other = spans[at]
                gap = text[stop : other[0]] if at > last else text[other[1] : start]
                belongs = gap.count("\n") < 2 or values[other] >= _NEARLY * values[best]
                size = len(text[min(start, other[0]) : max(stop, other[1])].encode())
                if belongs and size <= EXCERPT_BYTES:
                    beside[at] = values[other]
        if not beside:
            return start, stop
        chosen = max(beside, key=beside.__getitem__)
        first, last = min(first, chosen), max(last, chosen)
        start, stop = spans[first][0], spans[last][1]


def _trails(line: str) -> bool:
    """A link, a date or a rule at the end of an excerpt. The end of a block of code must stay."""
    return is_aside(line.strip()) and not line.strip().startswith(("```", "~~~", "}", ")", "]"))


def excerpt_at(text: str, span: Span, *, turn: bool = False) -> Excerpt:
    """A span of a memory, under its headings; or all of the memory, if that is short."""
    start, stop = span
    if len(text.encode()) <= WHOLE_BYTES or not (text[:start].strip() or text[stop:].strip()):
        return Excerpt(text, (0, len(text)), whole=True)
    if turn:
        return Excerpt(text[start:stop], span)
    outline = Outline(text)
    start = outline.body_start(start, stop)
    while (last_line := text.rfind("\n", start, stop)) > start and _trails(text[last_line:stop]):
        stop = last_line
    return Excerpt(text[start:stop], (start, stop), outline.above(start))


def best_span(text: str, scored: Scored) -> Span:
    found, values = scored.match.found, scored.judgement.passages if scored.judgement else {}
    if values and not scored.is_turn:
        return _widened(text, values, max(values, key=values.__getitem__))
    if found.role in TEXT_ROLES:
        return found.start, found.stop
    return 0, len(text[:EXCERPT_BYTES])  # only a cue matched


def runner_up(scored: Scored, best: Span) -> Span | None:
    """Another passage of a note, outside its best span, that answers nearly as well."""
    values = scored.judgement.passages if scored.judgement and not scored.is_turn else {}
    others = [span for span in values if span[1] <= best[0] or span[0] >= best[1]]
    second = max(others, key=values.__getitem__, default=None)
    return second if second and values[second] >= _NEARLY * max(values.values()) else None


def excerpt(text: str, scored: Scored) -> Excerpt:
    return excerpt_at(text, best_span(text, scored), turn=scored.is_turn)
