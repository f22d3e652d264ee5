"""Claude Code's memory folder: a file for each topic, and MEMORY.md as their index."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote

from vecmem.core.errors import VecmemError
from vecmem.core.records import CURRENT, Kind, ProjectChoice
from vecmem.formats.items import Item
from vecmem.text.speech import keepable
from vecmem_adapters.machine.claude_folders import folder_named
from vecmem_adapters.readers import front_matter, layouts, markdown, naming
from vecmem_adapters.readers.markdown import Document
from vecmem_adapters.readers.notes import Note, note_items
from vecmem_adapters.readers.reading import Mode, Reading, Source
from vecmem_adapters.readers.transcripts import opening

_INDEX = "MEMORY.md"
_TYPES = ("user", "feedback", "project", "reference")
_POINTER = re.compile(r"\]\(<?([^()<>\n]{1,300}\.md)>?(?:#[^()\n]{0,200})?\)|`([^`\n]{1,300}\.md)`")
_INDEX_LINE = re.compile(r"\s*+(?:\||(?:[-*+]|\d+\.)?[ *]*+(?:\[[^\]]*\]\(|`[^`]*\.md`))")
_TABLE_RULE = re.compile(r"^\|.*\n\|[ :|-]+(?:\n(?!\|)|\Z)", re.MULTILINE)


def _slug_folder(path: Path) -> Path | None:
    """The `projects/SLUG` that a memory file is under."""
    for folder in path.parents[:3]:
        if folder.name == "memory" and folder.parent.parent.name == "projects":
            is_slug = re.match(r"-|[A-Za-z]--", folder.parent.name)
            return folder.parent if is_slug or ".claude" in folder.parts else None
    return None


def _topics(line: str) -> list[str]:
    """The files that an index line points to. One that only mentions a file along the way is none."""
    targets = (unquote(linked or quoted) for linked, quoted in _POINTER.findall(line))
    within = [target for target in targets if not re.match(r"\.\.|[/~]|\w+:", target)]
    return within if _INDEX_LINE.match(line) else []


def _exists(path: Path, topics: list[str]) -> bool:
    return any(os.path.isfile(path.parent / topic) for topic in topics)


def _points_to_a_topic(path: Path, line: str) -> bool:
    """A link to a file beside the index is one, even when that file is gone."""
    topics = _topics(line)
    return _exists(path, topics) or ("](" in line and any("/" not in topic for topic in topics))


def holds(path: Path, document: Document) -> bool:
    """People copy these folders anywhere, so the files themselves must show it too."""
    if _slug_folder(path):
        return True
    if layouts.in_openclaw_workspace(path):
        return False
    if path.name == _INDEX:
        return any(_exists(path, _topics(line)) for line in document.body.split("\n"))
    # Skills, and ordinary notes, have a name and a description too.
    is_described = document.field("name") and document.field("description")
    if not is_described or document.field("project", "kind"):
        return False
    return document.field("type").lower() in _TYPES or not re.search(r"(?m)^#{1,3} ", document.body)


def _working_folder(slug: Path) -> str | None:
    for transcript in sorted(slug.glob("*.jsonl"))[:5]:
        with suppress(OSError, VecmemError):
            for line in opening(Source(transcript)):
                if isinstance(line, dict) and isinstance(folder := line.get("cwd"), str):
                    return folder
    return folder_named(slug.name)


def _project(reading: Reading, path: Path) -> ProjectChoice:
    if (slug := _slug_folder(path)) is None:
        return reading.unplaced
    if folder := _working_folder(slug):
        return reading.project_at(folder)
    # Made global, one lost project's notes would be injected into all the others.
    return reading.inferred(CURRENT if reading.mode is Mode.NAMED else slug.name.strip("-") or None)


def _index_notes(path: Path, document: Document, at: datetime | None) -> list[Note]:
    """What the index says besides pointing at topic files."""
    notes = []
    for headings, body, number in markdown.sections(keepable(document.body), document.first_line):
        lines = markdown.without_comments(body).split("\n")
        own = "\n".join(line for line in lines if not _points_to_a_topic(path, line))
        if text := _TABLE_RULE.sub("", own).strip():
            name = " › ".join(headings)
            notes.append(Note(f"{name}\n\n{text}".strip(), name, at, number))
    return notes


def read(
    reading: Reading, source: Source, document: Document, at: datetime | None
) -> Iterator[Item]:
    path, category = source.path, document.field("type").lower()
    if path.name == _INDEX:
        notes = _index_notes(path, document, at)
        if not notes:
            yield source.skipped("it is only an index of the topic files")
            return
    else:
        body, lead = keepable(document.body), map(document.field, ("name", "description"))
        summary = " — ".join(part for part in map(keepable, lead) if part not in body)
        text = "\n\n".join(filter(None, (summary, body, front_matter.facts(document))))
        notes = [Note(text, "", at, title=naming.topic_title(path, document, text))]
    kind = Kind.PROCEDURAL if category == "feedback" else Kind.SEMANTIC
    tags = [category, *document.tags] if category in _TYPES else document.tags
    cues, remarks = naming.cues(path, document), list[str]()
    marks = front_matter.marks(document, remarks)
    yield from note_items(source, notes, _project(reading, path), kind, tags, cues, marks)
    yield from (Item(remark, source.name) for remark in remarks)
