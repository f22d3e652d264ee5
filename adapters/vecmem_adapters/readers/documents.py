"""Markdown and text files: plain ones, and the memory files of Claude Code, Hermes and OpenClaw."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from vecmem.core import fields
from vecmem.core.dates import IN_A_TITLE, date_in_title
from vecmem.core.errors import VecmemError
from vecmem.core.records import Kind, ProjectChoice
from vecmem.formats.items import Item
from vecmem.text.speech import keepable
from vecmem_adapters.readers import claude_memory, layouts, logs, markdown, naming
from vecmem_adapters.readers.markdown import Document
from vecmem_adapters.readers.notes import Note, note_items
from vecmem_adapters.readers.reading import Reading, Source

_ENTRY_BREAK = re.compile(r"^[ \t]*§[ \t]*$", re.MULTILINE)
_DATE_FIELDS = ("created_at", "created", "date", "modified", "updated")
_KINDS = {kind.value: kind for kind in Kind}


def _kind(path: Path, document: Document) -> Kind:
    folders = path.parts[:-1]
    if "longterm" in folders[:-1] and (named := folders[folders.index("longterm") + 1]) in _KINDS:
        return _KINDS[named]
    if stated := _KINDS.get(document.field("kind").lower()):
        return stated
    is_diary = date_in_title(path.name) and (
        "memory" in folders[-3:] or re.fullmatch(IN_A_TITLE, path.stem)
    )
    return Kind.EPISODIC if is_diary else Kind.SEMANTIC


def _whole(path: Path, document: Document, text: str, at: datetime | None) -> Note:
    return Note(text, "", at, title=naming.section_title(path, document, text, ()))


def _sections(path: Path, document: Document, at: datetime | None) -> Iterator[Note]:
    title = document.field("title")
    lead = "\n".join(filter(None, (title, document.field("description", "summary"))))
    body = markdown.without_comments(keepable(document.body))
    found = markdown.sections(body, document.first_line)
    for number, (headings, text, line) in enumerate(found):
        if not text.strip() and re.fullmatch(IN_A_TITLE, headings[-1]):
            continue  # a daily note with nothing in it yet
        name = " › ".join(headings)
        opening = "" if number or lead in headings else keepable(lead)
        dated = next(filter(None, (date_in_title(h[:16]) for h in reversed(headings))), None)
        when = at if at and dated and at.date() == dated.date() else dated or at
        whole = "\n\n".join(filter(None, (opening, name, text)))
        yield Note(whole, name, when, line, naming.section_title(path, document, whole, headings))
    if not found:
        yield _whole(path, document, keepable(lead), at)


def _project(reading: Reading, path: Path, document: Document) -> ProjectChoice:
    if layouts.in_openclaw_workspace(path):
        return reading.inferred(None)
    return reading.inferred(document.field("project") or reading.unplaced)


def read_document(reading: Reading, source: Source) -> Iterator[Item]:
    path, text = source.path, source.text()
    is_markdown = path.suffix.lower() in layouts.MARKDOWN
    if is_markdown and (layouts.is_hermes_notes(path) or _ENTRY_BREAK.search(text)):
        entries = [Note(entry.strip()) for entry in _ENTRY_BREAK.split(keepable(text))]
        yield from note_items(source, entries, reading.inferred(None), Kind.SEMANTIC)
        return
    document = markdown.parse(text)
    at = date_in_title(path.name)
    if written := document.field(*_DATE_FIELDS):
        try:
            at = fields.time("its date", written)
        except VecmemError as problem:
            yield Item(f"{problem.message}, so the file's own is used", source.name)
    is_log = logs.is_log(path, document)
    if reading.notes_only and (is_log or logs.is_saved_session(document)):
        return
    if is_log:
        yield from logs.read_log(reading, source, document, at or date_in_title(document.body[:40]))
    elif logs.is_saved_session(document):
        project = _project(reading, path, document)
        yield from logs.read_saved_session(source, document, project)
    elif is_markdown and claude_memory.holds(path, document):
        yield from claude_memory.read(reading, source, document, at)
    else:
        notes = (
            list(_sections(path, document, at))
            if is_markdown
            else [_whole(path, document, keepable(text), at)]
        )
        project, kind = _project(reading, path, document), _kind(path, document)
        yield from note_items(
            source, notes, project, kind, document.tags, naming.cues(path, document)
        )
