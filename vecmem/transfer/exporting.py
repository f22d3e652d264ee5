"""`export`: every memory as JSON, with all that a lossless round trip needs."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from vecmem import projects
from vecmem.active_model import stored_model
from vecmem.clock import moment
from vecmem.errors import invalid
from vecmem.home import replacing
from vecmem.records import CURRENT, Place, ProjectChoice
from vecmem.serial import dumps
from vecmem.store import chunks, links, memories, tombstones, uses, vectors
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.workspace import Workspace

Json = dict[str, Any]


class Exported(NamedTuple):
    """How many memories were written, and where."""

    exported: int
    path: Path | None
    notices: list[str]


def _time(at: float | None) -> str | None:
    return None if at is None else moment(at).isoformat()


def _record(sql: Sql, row: Row, names: dict[int, str | None]) -> Json:
    record = {
        "id": row.id,
        "text": row.text,
        "kind": row.kind,
        "project": names[row.project],
        "created_at": _time(row.created_at),
        "tags": list(row.tag_list),
        "importance": row.importance,
        "emotion": row.emotion,
        "privacy": row.privacy,
        "pinned": bool(row.pinned),
        "uses": row.use_count,
        "entered_at": _time(row.entered_at),
        "touched_at": _time(row.touched_at),
    }
    edited = memories.revisions(sql, row.key) if row.edited_at is not None else []
    used = uses.log(sql, row.key) if row.use_count else []
    optional = {
        **{
            name: getattr(row, name)
            for name in (
                "thread",
                "position",
                "speaker",
                "source",
                "source_key",
                "file",
                "file_digest",
            )
        },
        "auto_id": True if row.identity else None,
        "edited_at": _time(row.edited_at),
        "forgotten": None if row.forgotten_at is None else True,
        "forgotten_at": _time(row.forgotten_at),
        "history": [{"text": text, "replaced_at": _time(at)} for at, text in edited] or None,
        "use_log": [
            {"at": _time(at), "layer": layer, "weight": weight} for at, layer, weight in used
        ]
        or None,
    }
    return record | {name: value for name, value in optional.items() if value is not None}


def _add_links(sql: Sql, records: dict[int, Json], names: dict[int, str | None]) -> None:
    for mark in links.supersessions(sql, records):
        project = mark.new_project if mark.new else names[mark.project]
        link = {"id": mark.new_id, "project": project, "at": _time(mark.at)}
        records[mark.old].setdefault("superseded_by", []).append(link)
    for clash in links.clashes(sql, records, open_only=False):
        if clash.newer in records:
            (older,) = memories.by_keys(sql, [clash.older])
            link = {"id": older.id, "project": names[older.project], "at": _time(clash.at)}
            said = {"reason": clash.reason, "dismissed": bool(clash.dismissed)}
            records[clash.newer].setdefault("conflicts", []).append(link | said)


def _add_vectors(sql: Sql, home: Path, records: dict[int, Json]) -> None:
    model, pieces = stored_model(sql), chunks.of_memories(sql, records)
    found = vectors.fetch(sql, [chunk.key for chunk in pieces])
    if cold := [chunk for chunk in pieces if chunk.place == Place.ARCHIVED]:
        from vecmem.archive.revival import read_vectors

        found |= read_vectors(sql, home, cold)
    incomplete = {chunk.memory for chunk in pieces if chunk.key not in found}
    for chunk in pieces:
        if model and chunk.memory not in incomplete:
            records[chunk.memory]["model"] = model.fingerprint
            # Nine significant digits give a float32 back exactly.
            numbers = [float(f"{number:.9g}") for number in array("f", found[chunk.key])]
            records[chunk.memory].setdefault("vectors", []).append(numbers)


def export_records(
    workspace: Workspace, project: ProjectChoice, with_vectors: bool
) -> Iterator[Json]:
    """One consistent view, however long the reader takes. Tombstones come last."""
    with workspace.db.read() as sql:
        names = project_table.names(sql)
        wanted = (
            names.keys()
            if project is CURRENT
            else projects.for_reading(sql, workspace.folder, project)
        )
        for page in memories.pages(sql):
            records = {row.key: _record(sql, row, names) for row in page if row.project in wanted}
            _add_links(sql, records, names)
            if with_vectors:
                _add_vectors(sql, workspace.home, records)
            yield from records.values()
        for salt, mark, key, at in tombstones.every(sql):
            if key in wanted:
                yield {
                    "tombstone": {"salt": salt.hex(), "mark": mark.hex(), "at": _time(at)},
                    "project": names[key],
                }


def _write(records: Iterator[Json], file: TextIO) -> int:
    count = 0
    for record in records:
        file.write(f"{dumps(record)}\n")
        count += "text" in record
    return count


def refuse_own_files(workspace: Workspace, path: Path) -> None:
    home, target = workspace.home.resolve(), path.resolve()
    own = ("db.sqlite", "config.toml", "archive", "locks")
    if (
        target.is_relative_to(home)
        and target != home
        and target.relative_to(home).parts[0].startswith(own)
    ):
        raise invalid(f"{path} is one of the store's own files", "choose another name")


def export(
    workspace: Workspace, target: Path | TextIO, project: ProjectChoice, with_vectors: bool
) -> Exported:
    records = export_records(workspace, project, with_vectors)
    if not isinstance(target, Path):
        return Exported(_write(records, target), None, [])
    refuse_own_files(workspace, target)
    if target.is_dir():
        raise invalid(f"{target} is a folder", "name a file, such as memories.jsonl")
    if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
        with target.open("w", encoding="utf-8") as file:
            return Exported(_write(records, file), target, [])
    with replacing(target) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        return Exported(_write(records, file), target, [])
