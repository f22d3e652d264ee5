"""Conversations in Markdown: Mnemo's logs and our own, and OpenClaw's saved sessions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from vecmem.core import clock, fields
from vecmem.core.errors import VecmemError
from vecmem.core.records import CURRENT, MAX_TAGS, Kind, ProjectChoice
from vecmem.formats.items import Item, to_item
from vecmem_adapters.readers.markdown import Document
from vecmem_adapters.readers.markdown_logs import GENERATOR, unescaped
from vecmem_adapters.readers.reading import Reading, Source
from vecmem_adapters.readers.speech import ASSISTANT, USER, parts, said

_TIME = r"^##[ \t]+\[(\d{1,2}):(\d\d)(?::(\d\d))?\][ \t]+"
_TURN = re.compile(_TIME + r"(User|Assistant)[ \t]*$", re.MULTILINE | re.IGNORECASE)
_OWN_TURN = re.compile(_TIME + r"(.+)$", re.MULTILINE)
_TURN_MARK = re.compile(r"^<!-- ?turn:[^\n]{0,200}-->[ \t]*$", re.MULTILINE)
_TAGS = re.compile(r"(?:^|(?<=\s))`?#tags:([^\n`]{0,2000})`?\Z")
_SAVED_TURN = re.compile(r"^(user|assistant):[ \t]?", re.MULTILINE)
_SESSION = re.compile(r"\s*# Session: ([^\n]*)")
_SUMMARY = "## Conversation Summary"


def _is_ours(document: Document) -> bool:
    return document.field("generator") == GENERATOR


def is_log(path: Path, document: Document) -> bool:
    """A note that only quotes a turn's heading somewhere below its own text is no log."""
    first = _TURN.search(document.body)
    if first is None:
        return _is_ours(document)
    before = document.body[: first.start()].split("\n")
    return path.parent.name == "conversations" or all(
        line.startswith("#") or not line.strip() for line in before
    )


def is_saved_session(document: Document) -> bool:
    summary = document.body.partition(_SUMMARY)[2]
    return bool(_SESSION.match(document.body) and _SAVED_TURN.search(summary))


def _split(pattern: re.Pattern[str], text: str) -> list[tuple[re.Match[str], str, int]]:
    """Each heading, what follows it, and the number of lines before it."""
    headings, found, line, counted = list(pattern.finditer(text)), [], 0, 0
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    for heading, end in zip(headings, ends, strict=False):
        line += text.count("\n", counted, heading.start())
        counted = heading.start()
        found.append((heading, text[heading.end() : end].strip(), line))
    return found


def _log_project(reading: Reading, path: Path, named: str) -> ProjectChoice:
    """A log lies in its project's folder, whose name here may be `api-2`."""
    root = path.parent.parent
    if path.parent.name == "conversations" and named in ("", root.name):
        return reading.project_at(str(root)) or reading.inferred(named or CURRENT)
    return reading.inferred(named or CURRENT)


def _turn_items(
    source: Source, record: dict[str, object], text: str, key: str, line: int
) -> Iterator[Item]:
    for number, part in enumerate(parts(text) if text else (), 1):
        named = {"text": part, "source_key": key if number == 1 else f"{key}#{number}"}
        given = {"kind": Kind.EPISODIC, "source": source.name} | record | named
        yield to_item(given, source.name, line)


def _is_background(text: str, reply: str) -> bool:
    """Codex asks itself for suggestions, and Mnemo logs that as the user."""
    suggestions = '{"suggestions"'
    return text.startswith(suggestions) or (
        text.startswith("# Overview") and reply.startswith(suggestions)
    )


def read_log(
    reading: Reading, source: Source, document: Document, day: datetime | None
) -> Iterator[Item]:
    path, ours = source.path, _is_ours(document)
    day = (day or clock.moment(path.stat().st_mtime)).replace(
        hour=0, minute=0, second=0, microsecond=0
    )
    thread = document.field("thread") or path.stem
    project = _log_project(reading, path, document.field("project"))
    if reading.leaves_out(project, str(path.parent)):
        return
    turns, seen = _split(_OWN_TURN if ours else _TURN, document.body), Counter[str]()
    for number, (heading, body, line) in enumerate(turns):
        reply = turns[number + 1][1] if number + 1 < len(turns) else ""
        speaker = heading[4].lower() if heading[4].lower() in (USER, ASSISTANT) else heading[4]
        hours, minutes, seconds = (int(part or 0) for part in heading.group(1, 2, 3))
        at = day + timedelta(hours=hours, minutes=minutes, seconds=seconds)
        seen[name := f"{at:%Y-%m-%dT%H:%M:%S}-{speaker}"] += 1
        if _is_background(body, reply):
            continue
        text, tags = said(speaker, unescaped(body) if ours else _TURN_MARK.sub("", body)), None
        if not ours and (tagged := _TAGS.search(text)):
            text, tags = text[: tagged.start()].strip(), tagged[1].split(",")[:MAX_TAGS]
        record: dict[str, object] = {"project": project, "thread": thread, "speaker": speaker}
        record |= {"created_at": at, "tags": tags}
        key = f"log:{thread}//{name}-{seen[name]}"
        yield from _turn_items(source, record, text, key, document.first_line + line)


def read_saved_session(
    source: Source, document: Document, project: ProjectChoice
) -> Iterator[Item]:
    header, _, summary = document.body.partition(_SUMMARY)
    at = None
    with suppress(VecmemError):
        at = fields.time("created_at", header.strip().split("\n")[0].removeprefix("# Session: "))
    named = re.search(r"Session ID\W+([\w-]+)", header)
    thread = fields.name("its session id", named[1]) if named else source.path.stem
    for number, (heading, body, line) in enumerate(_split(_SAVED_TURN, summary)):
        record: dict[str, object] = {"project": project, "thread": thread, "speaker": heading[1]}
        record["created_at"] = at
        key = f"log:{thread}//{source.path.stem}-{number}"
        line += document.first_line + header.count("\n")
        yield from _turn_items(source, record, said(heading[1], body), key, line)
