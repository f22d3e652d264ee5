"""The notes that a Markdown file makes: one for each section, led by what it stands under."""

from __future__ import annotations

import re
from datetime import datetime
from pathlib import Path

from vecmem.core.date_mentions import IN_A_TITLE, day_named
from vecmem.text.outline import TRAIL
from vecmem.text.speech import keepable
from vecmem_adapters.readers import front_matter, markdown, naming
from vecmem_adapters.readers.markdown import Document
from vecmem_adapters.readers.notes import Note
from vecmem_adapters.readers.programs import basic_memory


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))


def _body(document: Document) -> str:
    return markdown.without_comments(keepable(document.body))


def whole(path: Path, document: Document, text: str, at: datetime | None) -> Note:
    """A file with no headings. A name that is written as a title is its first line."""
    title = naming.section_title(path, document, text, ())
    return Note(_joined(naming.first_line(path, document, text), text), "", at, title=title)


def _date(headings: tuple[str, ...], at: datetime | None) -> datetime | None:
    """The nearest heading's, unless the file's own is of that day and so says more."""
    dated = next(filter(None, map(day_named, reversed(headings))), None)
    return at if at and dated and at.date() == dated.date() else dated or at


def notes(path: Path, document: Document, at: datetime | None) -> list[Note]:
    """What the front matter says goes to the first."""
    summary = document.field("description", "summary")
    lead = keepable("\n".join(filter(None, (document.field("title", "name"), summary))))
    facts, status = front_matter.facts(document), front_matter.status(document)
    found = markdown.sections(_body(document), document.first_line)
    if not any(section.headings for section in found):
        text = _joined(lead, *(section.body for section in found), facts)
        return [whole(path, document, text, at)]
    made: list[Note] = []
    has_a_title = re.search(r"(?m)^# |^=+[ \t]*$", document.body)
    for headings, text, line in found:
        if not text.strip() and re.fullmatch(IN_A_TITLE, headings[-1]):
            continue  # a daily note with nothing in it yet
        name, opening = TRAIL.join(headings), "" if made or lead in headings else lead
        text = _joined(text, status if made else facts)
        title = naming.section_title(path, document, _joined(opening, name, text), headings)
        subject = "" if has_a_title else naming.first_line(path, document, f"{name} {text}")
        text = _joined(opening, TRAIL.join(filter(None, (subject, name))), text)
        made.append(Note(text, name, _date(headings, at), line, title))
    return made


def facts_and_notes(path: Path, document: Document, at: datetime | None) -> list[Note]:
    """For basic-memory, whose title is the subject of everything in the file."""
    subject = markdown.shortened(keepable(document.field("title")) or path.stem)
    facts, rest = basic_memory.take_facts(subject, _body(document))
    made = [Note(text, None, at, document.first_line + n, tags=tags) for text, tags, n in facts]
    own = _joined(keepable(document.field("description", "summary")), front_matter.facts(document))
    for headings, text, line in markdown.sections(_joined(own, rest), document.first_line):
        if text.strip():
            trail = TRAIL.join(dict.fromkeys((subject, *headings)))
            made.append(Note(_joined(trail, text), TRAIL.join(headings), at, line))
    return made
