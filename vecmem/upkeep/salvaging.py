"""Recover texts from archive files whose database was emptied, deleted or set back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from vecmem.archive import files
from vecmem.core import system
from vecmem.core.errors import VecmemError, from_os_error
from vecmem.core.home import make_folder
from vecmem.core.records import Kind, Privacy, Record
from vecmem.store import memories, projects
from vecmem.store.database import Sql
from vecmem.store.projects import GLOBAL
from vecmem.upkeep.backups import dated_name
from vecmem.workspace.workspace import Workspace


def _joined(passages: dict[int, str]) -> str:
    """Only white space lay between the passages, and the files do not say which."""
    parts, end = [], 0
    for offset, passage in sorted(passages.items()):
        parts += ["\n" * min(offset - end, 2), passage[max(end - offset, 0) :]]
        end = max(end, offset + len(passage))
    return "".join(parts).strip()


def _records(rows: Iterable[dict[str, Any]]) -> list[Record]:
    found: dict[tuple[str | None, str], tuple[dict[str, Any], dict[int, str]]] = {}
    for row in rows:
        if row["text"]:  # a cue's row has none
            _, passages = found.setdefault((row["project"], row["id"]), (row, {}))
            passages[row["offset"]] = row["text"]
    copied = ("id", "project", "created_at", "thread", "speaker", "source", "importance")
    return [
        Record(
            _joined(passages),
            kind=Kind(row["kind"]),
            tags=tuple(row["tags"]),
            privacy=Privacy.P2,  # the higher of the two levels that are ever archived
            **{name: row[name] for name in copied},
        )
        for row, passages in found.values()
    ]


def _stored_text(sql: Sql, record: Record) -> str | None:
    key = projects.by_name(sql, record.project) if isinstance(record.project, str) else GLOBAL
    row = None if key is None else memories.by_id(sql, key, record.id or "")
    return row.text if row else None


def _set_aside(home: Path, paths: Sequence[Path]) -> Path:
    aside = make_folder(dated_name(home, "damaged", ""))
    for path in paths:
        system.move(path, aside / path.name)
    return aside


def salvage(
    workspace: Workspace,
    paths: Sequence[Path],
    take_in: Callable[[list[Record]], int],
    notices: list[str],
) -> None:
    """The caller holds the archive's folder. The files go only if the store has all their texts."""
    rows: list[dict[str, Any]] = []
    whole = True
    for path in paths:
        try:
            rows.extend(files.described(path))
        except VecmemError as error:
            notices.append(error.message)
            whole = False
    records = sorted(_records(rows), key=lambda record: record.created_at or 0)
    with workspace.db.read() as sql:
        absent = [record for record in records if _stored_text(sql, record) is None]
    if recovered := take_in(absent):
        notices.append(
            f"memories recovered from the archive: {recovered:,}. It holds none that were "
            "hot, and no titles, cues, history, or marks such as forgotten and superseded"
        )
    with workspace.db.read() as sql:
        whole &= all((_stored_text(sql, r) or "").split() == r.text.split() for r in records)
    try:
        if whole:
            for path in paths:
                path.unlink()
        else:
            aside = _set_aside(workspace.home, paths)
            notices.append(f"archive files that may hold other texts than the store are in {aside}")
    except OSError as error:
        raise from_os_error(error) from error
