"""What a memory is indexed as: a chunk for each passage, cue and learnt cue.

Changing what these functions give changes the stored format: it needs a migration that lists the
memories concerned in the table `outdated`.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from vecmem.core.records import TEXT_ROLES, Place, Role
from vecmem.store.chunks import Chunk
from vecmem.store.memories import Row
from vecmem.text.chunks import chunk_spans
from vecmem.text.outline import TRAIL, Outline, is_aside, without_asides
from vecmem.text.terms import index_terms

_HEADING_REACH = 3_000  # characters; a heading further up says little of what a passage means
_ASIDES = 20_000  # characters
_LONGEST_HEADING = 120  # of those that lead a passage, so that its own words still count most


class Pieces:
    """The pieces of one row in plain form."""

    def __init__(self, row: Row) -> None:
        self._row = row

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self._row.text)

    @cached_property
    def _asides(self) -> str:
        return "".join(f"\n{line}" for line in self._row.text.split("\n") if is_aside(line))[
            :_ASIDES
        ]

    def _lead_and_body(self, role: Role, start: int, stop: int) -> tuple[str, int]:
        """The last two headings over a passage, of which a title is the outermost."""
        headings: tuple[str, ...] = ()
        if role == Role.PASSAGE:
            start = self._outline.body_start(start, stop)
            headings = self._outline.above(start)[-2:]
        title = self._row.title
        if title and not any(title in heading for heading in headings):
            headings = (title, *(heading for heading in headings[-1:] if heading not in title))
        return TRAIL.join(heading[:_LONGEST_HEADING] for heading in headings), start

    def text(self, role: Role, start: int, stop: int) -> str:
        """What is embedded for a chunk."""
        if role == Role.CUE:
            return self._row.cue_list[start]
        if role not in TEXT_ROLES:
            return self._row.lesson_list[start].text
        lead, body_start = self._lead_and_body(role, start, stop)
        body = self._row.text[body_start:stop]
        if role == Role.PASSAGE:
            body = without_asides(body)
            lead = lead if self._outline.since_heading(body_start) < _HEADING_REACH else ""
        return f"{lead}\n{body}" if lead else body

    def terms(self, role: Role, start: int, stop: int) -> str:
        """What the keyword index holds for a chunk."""
        if role not in TEXT_ROLES:
            return index_terms(self.text(role, start, stop))
        text = self._row.text[start:stop]
        if role == Role.PASSAGE and len(text) < len(self._row.text):
            # A link or a date leads to the note's opening, and not to where it happens to stand.
            text = without_asides(text) + (self._asides if start == 0 else "")
        own = index_terms(text)
        lead, _ = self._lead_and_body(role, start, stop)
        if start == 0 and self._row.title:
            lead += f" {self._row.title}"  # all of a long one, once
        added = dict.fromkeys(index_terms(lead).split()).keys() - own.split() if lead else ()
        return " ".join([*sorted(added), own]).strip()

    def cues(self) -> list[tuple[Role, int]]:
        """Each written or learnt cue's role, and its place in its list."""
        found = [(Role.CUE, at) for at in range(len(self._row.cue_list))]
        for at, lesson in enumerate(self._row.lesson_list):
            found.append((Role.LEARNT if lesson.strength > 0 else Role.UNHELPFUL, at))
        return found

    def spans(self) -> list[tuple[Role, int, int]]:
        """Each chunk's role, start and stop. Passages come first, in order."""
        if self._row.thread is None:
            spans = [(Role.PASSAGE, *span) for span in self._outline.passages()]
        else:
            spans = [(Role.TURN, *span) for span in chunk_spans(self._row.text)]
        return spans + [(role, at, at) for role, at in self.cues()]

    def chunks(self) -> list[Chunk]:
        """None has a key or a vector yet."""
        key = self._row.key
        return [
            Chunk(0, key, start, stop, Place.PENDING, None, self.terms(role, start, stop), role)
            for role, start, stop in self.spans()
        ]


def texts(rows: Iterable[Row], chunks: Iterable[Chunk]) -> list[str]:
    """What is embedded for each of these chunks, whose memories are among the rows."""
    pieces = {row.key: Pieces(row) for row in rows}
    return [pieces[chunk.memory].text(chunk.role, chunk.start, chunk.stop) for chunk in chunks]
