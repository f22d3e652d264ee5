"""Markdown and text files: plain ones, agents' rules, and the memory files of other programs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from vecmem.core.date_mentions import IN_A_TITLE, date_in_title, day_named
from vecmem.core.records import Kind, ProjectChoice, Record
from vecmem.core.repositories import find_repository
from vecmem.formats.items import Item
from vecmem.text.speech import hides_the_rest, keepable
from vecmem_adapters.readers import (
    claude_memory,
    front_matter,
    layouts,
    logs,
    markdown,
    markup,
    naming,
    rules,
    sections,
)
from vecmem_adapters.readers.dialects.workspaces import workspace_project
from vecmem_adapters.readers.markdown import Document
from vecmem_adapters.readers.notes import Note, note_items
from vecmem_adapters.readers.programs import basic_memory, mem0, places
from vecmem_adapters.readers.reading import Reading, Source

_ENTRY_BREAK = re.compile(r"^[ \t]*§[ \t]*$", re.MULTILINE)
_ONLY_AN_IMPORT = re.compile(r"(?m)^[ \t]*@[\w~./-]+\.\w+[ \t]*$")
_DATE_LINE = re.compile(r"(?im)^[-*> ]{0,5}(?:date|created)[*:]{1,4} ?[*:]{0,3}(.{8,40})$")
_DATED_PATH = re.compile(
    r"/(20\d\d)/(\d\d)/(\d\d)(?:/|\b)[^/]*$|/(20\d\d)(\d\d)(\d\d)\d{4,6}\b[^/]*$"
)
_KINDS = {kind.value: kind for kind in Kind}


def _kind(path: Path, document: Document) -> Kind:
    folders = path.parts[:-1]
    if "longterm" in folders[:-1] and (named := folders[folders.index("longterm") + 1]) in _KINDS:
        return _KINDS[named]
    if stated := front_matter.kind(document):
        return stated
    is_diary = date_in_title(path.name) and (
        "memory" in folders[-3:] or re.fullmatch(IN_A_TITLE, path.stem)
    )
    return Kind.EPISODIC if is_diary else Kind.SEMANTIC


def _date(path: Path, document: Document, remarks: list[str]) -> datetime | None:
    """By the front matter, the name, a `Date:` line above the first section, or dated folders."""
    if stated := front_matter.date(document, remarks) or day_named(path.stem):
        return stated
    if line := _DATE_LINE.search(document.body[:1_000].partition("\n## ")[0]):
        return day_named(line[1].strip())
    found = _DATED_PATH.search(path.as_posix())
    return day_named("-".join(filter(None, found.groups()))) if found else None


def _marked(items: Iterator[Item], marks: dict[str, Any]) -> Iterator[Item]:
    """What a log's front matter says holds for each of its turns."""
    for item in items:
        turn = item.content
        yield item._replace(content=replace(turn, **marks)) if isinstance(turn, Record) else item


def _project(reading: Reading, path: Path, document: Document) -> ProjectChoice:
    if workspace := layouts.openclaw_workspace_of(path):
        return reading.inferred(workspace_project(reading, workspace))
    in_basic_memory = path.is_relative_to(places.basic_memory())
    unplaced = reading.apart("basic-memory") if in_basic_memory else reading.unplaced
    return reading.inferred(document.field("project") or unplaced)


def _cues_within(folder: str, cues: list[Any]) -> list[Any]:
    """Rules that lie in a folder of the repository are for that folder's files."""
    if folder == ".":
        return cues
    globs = [cue for cue in cues if isinstance(cue, str) and "*" in cue and " " not in cue]
    placed = [f"{folder}/{glob.lstrip('/') if '/' in glob else f'**/{glob}'}" for glob in globs]
    return [*(placed or [f"{folder}/**"]), *(cue for cue in cues if cue not in globs)]


def _read_rules(
    reading: Reading, source: Source, document: Document, at: datetime | None, folder: Path
) -> Iterator[Item]:
    """They belong to their own repository, wherever they are imported from."""
    path, remarks = source.path, list[str]()
    project, cues = _project(reading, path, document), naming.cues(path, document)
    if rules.are_the_users_own(path):
        project = reading.inferred(None)
    elif repository := find_repository(folder := folder.resolve()):
        project = project if document.field("project") else reading.project_at(str(folder))
        cues = _cues_within(folder.relative_to(repository.root).as_posix(), cues)
    document = document._replace(body=_ONLY_AN_IMPORT.sub("", document.body))
    kind, marks = front_matter.kind(document), front_matter.marks(document, remarks)
    notes = sections.notes(path, document, at)
    yield from note_items(
        source, notes, project, kind or Kind.PROCEDURAL, document.tags, cues, marks
    )
    yield from (Item(remark, source.name) for remark in remarks)


def _read_notes(reading: Reading, source: Source, text: str, is_markdown: bool) -> Iterator[Item]:
    path, document, remarks = source.path, markdown.parse(text), list[str]()
    at = _date(path, document, remarks)
    is_log = logs.is_log(path, document)
    if reading.notes_only and (is_log or logs.is_saved_session(document)):
        return
    if is_log:
        turns = logs.read_log(reading, source, document, at or date_in_title(document.body[:40]))
        yield from _marked(turns, front_matter.marks(document, remarks))
    elif logs.is_saved_session(document):
        turns = logs.read_saved_session(source, document, _project(reading, path, document))
        yield from _marked(turns, front_matter.marks(document, remarks))
    elif is_markdown and (folder := rules.governed_folder(path)):
        yield from _read_rules(reading, source, document, at, folder)
    elif is_markdown and claude_memory.holds(path, document):
        yield from claude_memory.read(reading, source, document, at)
    else:
        if not is_markdown:
            notes = [sections.whole(path, document, keepable(text), at)]
        elif basic_memory.holds(path, document):
            notes = sections.facts_and_notes(path, document, at)
        else:
            notes = sections.notes(path, document, at)
        project, kind = _project(reading, path, document), _kind(path, document)
        cues, marks = naming.cues(path, document), front_matter.marks(document, remarks)
        yield from note_items(source, notes, project, kind, document.tags, cues, marks)
    yield from (Item(remark, source.name) for remark in remarks)


def _read_entries(reading: Reading, source: Source, document: Document) -> Iterator[Item]:
    """Hermes's memory, which has a line of § between its entries."""
    remarks = list[str]()
    at, marks = front_matter.date(document, remarks), front_matter.marks(document, remarks)
    texts = [*_ENTRY_BREAK.split(keepable(document.body)), front_matter.facts(document)]
    entries = [Note(text.strip(), at=at) for text in texts]
    project = reading.inferred(document.field("project") or None)
    yield from note_items(source, entries, project, Kind.SEMANTIC, document.tags, marks=marks)
    yield from (Item(remark, source.name) for remark in remarks)


def read_document(reading: Reading, source: Source) -> Iterator[Item]:
    path, text = source.path, markup.without_embedded_data(source.text())
    markup.refuse_markup(text, path.suffix.lower())
    is_markdown = path.suffix.lower() in layouts.MARKDOWN or rules.is_hidden_file(path.name)
    if is_markdown and (layouts.is_hermes_notes(path) or _ENTRY_BREAK.search(text)):
        yield from _read_entries(reading, source, markdown.parse(text))
    elif mem0.is_markdown(text):
        yield from () if reading.notes_only else mem0.read_markdown(reading, source, text)
    else:
        yield from _read_notes(reading, source, text, is_markdown)
    if hides_the_rest(text):
        yield Item("a <private> is never closed, so all that follows it was left out", source.name)
