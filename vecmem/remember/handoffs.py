"""`import-brief` and `handoff`: one agent's summary, kept for the next."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from vecmem.core import clock, fields
from vecmem.core.errors import VecmemError, from_os_error, invalid
from vecmem.core.home import unused_path
from vecmem.core.records import CURRENT, MAX_TEXT_BYTES, SEALED, Kind, Privacy, ProjectChoice
from vecmem.core.repositories import find_repository
from vecmem.memories.masking import masking_notice
from vecmem.memories.memory import Memory, load
from vecmem.memories.writer import BLOCK_NOTICE, only_a_block
from vecmem.privacy import gate
from vecmem.remember import storing
from vecmem.remember.storing import Stored
from vecmem.store import sessions
from vecmem.text.defusing import defused
from vecmem.text.fence import strip_blocks
from vecmem.text.personal import mask_personal
from vecmem.text.safe import one_line, printable
from vecmem.text.secrets import mask_secrets
from vecmem.workspace import projects
from vecmem.workspace.workspace import Workspace

FOLDER = "docs/handoffs"
_QUOTED_CHARACTERS = 4_000


class Handoff(NamedTuple):
    """The stored summary's id, the file written, and the memories that it names."""

    id: str
    project: str | None
    path: Path
    ids: list[str]
    notices: list[str]


def _outline(value: Any, keys: tuple[str, ...] = ()) -> Iterator[str]:
    """JSON as labelled lines, which embed and read better than its punctuation."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            name = str(key).rstrip()
            yield from _outline(item, (*keys, name) if name else keys)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _outline(item, keys)
    elif value is not None and str(value).strip():
        yield f"{' '.join(keys).lstrip()}: {value}" if keys else str(value)


def _as_text(brief: object) -> str:
    """Every line repeats its keys, so small JSON can make a huge text. It stops at the limit."""
    lines, length = [], 0
    for line in _outline(brief):
        if length + len(line) > MAX_TEXT_BYTES:
            raise VecmemError(
                "too_large",
                "the brief is over the limit of 1 MB once each value is written out with its keys",
                "shorten its keys, or split it into parts",
            )
        lines.append(line)
        length += len(line) + 1
    return "\n".join(lines)


def import_brief(
    workspace: Workspace, source: str, brief: object, project: ProjectChoice
) -> Stored:
    try:
        parsed = brief
        if isinstance(brief, str) and brief.lstrip().startswith(("{", "[")):
            parsed = json.loads(brief)
        text = parsed if isinstance(parsed, str) else _as_text(parsed)
    except (ValueError, RecursionError):  # prose may start with a bracket too
        text = str(brief)
    given = {
        "text": fields.text("brief", text),
        "source": fields.source("source", source),
        "project": project,
    }
    return storing.store(
        workspace, given | {"kind": Kind.EPISODIC, "tags": ["brief"]}, as_given=True
    )


def _root(workspace: Workspace) -> Path:
    if repository := find_repository(workspace.folder):
        return repository.root
    with workspace.db.read() as sql:
        linked = projects.checkouts(sql, projects.current(sql, workspace.folder) or 0)
    return max(
        (folder for folder in linked if workspace.folder.is_relative_to(folder)),
        default=workspace.folder,
    )


def _quote(memory: Memory) -> str:
    """The file goes into a repository, so it holds only what `export --share` would."""
    if memory.privacy in SEALED or memory.forgotten:
        text = f"(not quoted: it is {'forgotten' if memory.forgotten else memory.privacy})"
    else:
        text = mask_secrets(memory.text)[0]
        text = mask_personal(text) if memory.privacy is Privacy.P2 else text
        text = text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…"
    lines = "\n".join(f"> {line}".rstrip() for line in printable(text).splitlines())
    day = f"{clock.local(memory.edited_at or memory.created_at):%Y-%m-%d}"
    by = f", by {one_line(memory.author)}" if memory.author else ""
    return f"### {one_line(memory.id)} ({day}{by})\n\n{lines}\n"


def _write(folder: Path, stem: str, content: str) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path = unused_path(folder, stem, ".md")
        with path.open("x", encoding="utf-8") as file:
            file.write(content)
    except OSError as error:
        raise from_os_error(error) from error
    return path


def handoff(workspace: Workspace, summary: str, title: str | None, ids: Sequence[str]) -> Handoff:
    now, root = clock.now(), _root(workspace)
    given_summary = fields.text("summary", summary).strip()
    own_words = strip_blocks(given_summary)
    if not own_words:
        raise only_a_block("the summary")
    summary, secrets = mask_secrets(own_words)
    title = title and mask_secrets(strip_blocks(fields.name("title", title)))[0]
    heading = one_line(title or summary.lstrip("# ").splitlines()[0], 80)
    if len(ids) > 100:
        raise invalid(f"a handoff names at most 100 memories, got {len(ids)}")
    with workspace.db.read() as sql:
        rows = [projects.resolve(sql, workspace.folder, id, CURRENT) for id in ids]
        keys = dict.fromkeys(row.key for row in rows if gate.may_see(row, private=False))
        named = load(sql, workspace, list(keys), now)

    when = clock.moment(now)
    slug = "-".join(re.findall(r"[^\W_]+", heading.lower())[:8])[:48].strip("-")
    sections = [
        f"# Handoff: {heading}\n\n{when.astimezone():%Y-%m-%d %H:%M %Z}\n\n{printable(summary)}\n"
    ]
    sections += ["## Memories\n", *map(_quote, named)] if named else []
    path = _write(
        root / FOLDER,
        f"{clock.local(when):%Y-%m-%d-%H%M%S}-{slug or 'handoff'}",
        defused("\n".join(sections)),
    )
    # Only their ids: a copy of their words would outlive a purge.
    text = f"{heading}\n{summary}" if title else summary
    text += f"\nSee: {', '.join(memory.id for memory in named)}" if named else ""
    given = {
        "text": text,
        "kind": Kind.EPISODIC,
        "tags": ["handoff"],
        "source": f"{FOLDER}/{path.name}",
    }
    try:
        stored = storing.store(workspace, given, as_given=True)
        with workspace.db.write() as sql:
            row = projects.resolve(sql, workspace.folder, stored.id, stored.project)
            sessions.leave_handoff(sql, row.project, row.key, now)
    except BaseException:
        path.unlink()
        raise
    notices = [*masking_notice(secrets), *stored.notices]
    if not all(gate.may_see(each, private=False) for each in rows):
        notices.append("P0 memories were left out, since a handoff is read by others")
    if own_words != given_summary:
        notices.append(BLOCK_NOTICE)
    return Handoff(stored.id, stored.project, path, [memory.id for memory in named], notices)
