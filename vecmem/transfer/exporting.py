"""`export`: every memory as JSON, with all that a lossless round trip needs."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from vecmem.archive.unpacking import read_vectors
from vecmem.conflicts.settling import is_from_a_write
from vecmem.core import clock
from vecmem.core.clock import moment
from vecmem.core.drafts import draft_of
from vecmem.core.errors import invalid
from vecmem.core.jsonable import dumps
from vecmem.core.records import CURRENT, TEXT_ROLES, Privacy, ProjectChoice
from vecmem.memories.browsing import PAGE
from vecmem.memories.selecting import Selector
from vecmem.privacy.keyslot import locked_notice
from vecmem.store import chunks, links, memories, tombstones, uses
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.transfer.sharing import shared
from vecmem.workspace import projects
from vecmem.workspace.model import stored_model
from vecmem.workspace.own_files import refuse_own_files
from vecmem.workspace.workspace import Workspace

Json = dict[str, Any]


_OPTIONAL = (
    "thread",
    "position",
    "speaker",
    "source",
    "source_key",
    "file",
    "file_digest",
    "title",
    "author",
)


class Choices(NamedTuple):
    project: ProjectChoice
    vectors: bool
    share: bool
    include_sensitive: bool
    selectors: Mapping[str, Any]


class Exported(NamedTuple):
    """How many memories were written and where, and how many were left out or masked."""

    exported: int
    path: Path | None
    left_out: int
    masked: int
    notices: list[str]


def _time(at: float | None) -> str | None:
    return None if at is None else moment(at).isoformat()


def _record(sql: Sql, workspace: Workspace, row: Row, names: dict[int, str | None]) -> Json:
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
    edited = workspace.keys.history(sql, row) if row.edited_at is not None else []
    used = uses.log(sql, row.key) if row.use_count else []
    optional = {
        **{name: getattr(row, name) for name in _OPTIONAL},
        "cues": list(row.cue_list) or None,
        "auto_id": True if row.identity else None,
        "unmasked": True if row.unmasked else None,
        "edited_at": _time(row.edited_at),
        "forgotten": None if row.forgotten_at is None else True,
        "forgotten_at": _time(row.forgotten_at),
        "retired_at": _time(row.retired_at),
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
        named = mark.new is not None and not memories.by_keys(sql, [mark.new])[0].sealed
        link = {
            "id": mark.new_id if named or mark.new in records else None,
            "project": project,
            "at": _time(mark.at),
        }
        records[mark.old].setdefault("superseded_by", []).append(link)
    for clash in links.clashes(sql, records, open_only=False):
        if clash.newer in records:
            older, newer = memories.by_keys(sql, [clash.older, clash.newer])
            link = {"id": older.id, "project": names[older.project], "at": _time(clash.at)}
            said = {"reason": clash.reason, "dismissed": clash.dismissed}
            if not (clash.confirmed and is_from_a_write(clash.at, older, newer)):
                said["confirmed"] = clash.confirmed
            records[clash.newer].setdefault("conflicts", []).append(link | said)


def _add_vectors(sql: Sql, home: Path, records: dict[int, Json]) -> None:
    model = stored_model(sql)
    pieces = [chunk for chunk in chunks.of_memories(sql, records) if chunk.role in TEXT_ROLES]
    found = read_vectors(sql, home, pieces)
    incomplete = {chunk.memory for chunk in pieces if chunk.key not in found}
    for chunk in pieces:
        if model and chunk.memory not in incomplete:
            records[chunk.memory]["model"] = model.fingerprint
            # Nine significant digits give a float32 back exactly.
            numbers = [float(f"{number:.9g}") for number in array("f", found[chunk.key])]
            records[chunk.memory].setdefault("vectors", []).append(numbers)


class Records:
    """An iterator over one consistent view of the store. Tombstones come last."""

    def __init__(self, workspace: Workspace, choices: Choices) -> None:
        self._workspace, self._choices = workspace, choices
        self._counts: Counter[str] = Counter()
        self._notices: list[str] = []
        where = {"project": choices.project, "all_projects": choices.project is CURRENT}
        self._selector = Selector.of((), {**choices.selectors, **where, "private": False})
        self._records = self._read()

    def __iter__(self) -> Iterator[Json]:
        return self._records

    def __next__(self) -> Json:
        return next(self._records)

    def summary(self, path: Path | None = None) -> Exported:
        """What has been given so far, and what was not."""
        counts = self._counts
        reasons = {
            Privacy.P0: "P0, which is never exported",
            Privacy.P1: "P1, which needs --include-sensitive",
            "forgotten": "forgotten",
        }
        notices = [
            f"left out {counts[name]:,}: {why}" for name, why in reasons.items() if counts[name]
        ]
        notices += [locked_notice(counts["locked"])] if counts["locked"] else []
        left_out = sum(counts[name] for name in (*reasons, "locked"))
        return Exported(
            counts["exported"], path, left_out, counts["masked"], notices + self._notices
        )

    def _allowed(self, sql: Sql, row: Row) -> Row | None:
        reason = None
        if row.privacy == Privacy.P0 or (row.sealed and not self._choices.include_sensitive):
            reason = row.privacy
        elif self._choices.share and row.forgotten_at is not None:
            reason = "forgotten"
        elif (row := self._workspace.keys.open(sql, row)).sealed:
            reason = "locked"
        self._counts[reason or "exported"] += 1
        return None if reason else row

    def _page(self, sql: Sql, rows: list[Row], names: dict[int, str | None]) -> Iterator[Json]:
        def level_of(link: Json) -> str | None:
            project = next(key for key, name in names.items() if name == link["project"])
            row = memories.by_id(sql, project, link["id"])
            return row and row.privacy

        allowed = filter(None, (self._allowed(sql, row) for row in rows))
        records = {row.key: _record(sql, self._workspace, row, names) for row in allowed}
        _add_links(sql, records, names)
        if self._choices.vectors:
            _add_vectors(sql, self._workspace.home, records)
        for record in records.values():
            record, masked = shared(record, level_of) if self._choices.share else (record, False)
            self._counts["masked"] += masked
            yield record

    def _read(self) -> Iterator[Json]:
        with self._workspace.db.read() as sql:
            names, choice = project_table.names(sql), self._choices.project
            wanted = set(
                names
                if choice is CURRENT
                else projects.for_reading(sql, self._workspace.folder, choice)
            )
            if self._selector.filters.with_global:
                wanted.add(project_table.GLOBAL)
            if self._selector.narrows:
                keys = sorted(self._selector.keys(sql, self._workspace, clock.now(), self._notices))
                for start in range(0, len(keys), PAGE):
                    page = memories.by_keys(sql, keys[start : start + PAGE])
                    yield from self._page(sql, page, names)
                return
            for page in memories.pages(sql):
                yield from self._page(sql, [row for row in page if row.project in wanted], names)
            for salt, mark, key, at in () if self._choices.share else tombstones.every(sql):
                if key in wanted:
                    marker = {"salt": salt.hex(), "mark": mark.hex(), "at": _time(at)}
                    yield {"tombstone": marker, "project": names[key]}


def _write(records: Records, file: TextIO) -> None:
    for record in records:
        file.write(f"{dumps(record)}\n")


def export(workspace: Workspace, target: Path | TextIO, choices: Choices) -> Exported:
    records = Records(workspace, choices)
    if not isinstance(target, Path):
        _write(records, target)
        return records.summary()
    refuse_own_files(workspace, target)
    if target.is_dir():
        raise invalid(f"{target} is a folder", "name a file, such as memories.jsonl")
    special = target.exists() and not target.is_file()  # a pipe or a device cannot be replaced
    for_others = choices.share and not choices.include_sensitive
    draft = draft_of(workspace.home, target, keep_mode=for_others)
    with (
        nullcontext(target) if special else draft as path,
        path.open("w", encoding="utf-8", newline="\n") as file,
    ):
        _write(records, file)
    return records.summary(target)
