"""Compare texts that are in no store, as `lint` does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vecmem.conflicts.detection import WORDS, make_judge
from vecmem.conflicts.neighbours import Entry, Neighbours
from vecmem.judge.claims import Passage
from vecmem.judge.lexicon import load_lexicon
from vecmem.judge.repeats import is_repeat
from vecmem.text.outline import Outline
from vecmem.workspace.workspace import Workspace

Span = tuple[int, int]


class _Comparison(NamedTuple):
    first: int
    second: int
    relation: str
    reason: str


class Comparison(_Comparison):
    """Two texts, by their places in the list, where the second `repeats` or `contradicts` the first.

    `first_span` and `second_span` are the start and the end of the words concerned, in each.
    """

    first_span: Span = (0, 0)
    second_span: Span = (0, 0)
    DERIVED = ("first_span", "second_span")  # given with the fields as JSON


def _parts(text: str, paragraphs: bool) -> Iterator[Passage]:
    if paragraphs:
        spans = dict.fromkeys(claim.paragraph for claim in Passage(text).claims)
        return (Passage(text, *span) for span in spans)
    return (Passage(text, *span) for span in Outline(text).passages())


def _found(first: int, second: int, relation: str, reason: str, *spans: Span) -> Comparison:
    comparison = Comparison(first, second, relation, reason)
    comparison.first_span, comparison.second_span = spans
    return comparison


def compare(workspace: Workspace, texts: Sequence[str], paragraphs: bool) -> list[Comparison]:
    model, judge = workspace.models.unattached(), make_judge(workspace, [], unasked=True)
    lexicon = load_lexicon(workspace.home / WORDS)
    parts = [(n, part) for n, text in enumerate(texts) for part in _parts(text, paragraphs)]
    vectors = model.embed([part.text for _, part in parts]) if parts else []
    entries = [
        Entry(part, vector, owner=at if paragraphs else number)
        for at, ((number, part), vector) in enumerate(zip(parts, vectors, strict=True))
    ]
    found = []
    for at, near, candidates in Neighbours(entries, model.info):
        number, part = parts[at]
        for verdict in judge(part, candidates):
            first, spans = parts[near[verdict.index]][0], (verdict.old.span, verdict.new.span)
            found.append(_found(first, number, "contradicts", verdict.reason, *spans))
        for other, candidate in zip(near, candidates, strict=True):
            first, earlier = parts[other]
            whole = (earlier.text, part.text) if paragraphs else (earlier.note, part.note)
            if is_repeat(*whole, candidate.similarity, lexicon):
                spans = earlier.span, part.span
                found.append(_found(first, number, "repeats", "they say nearly the same", *spans))
                break
    return found if paragraphs else list(dict.fromkeys(found))
