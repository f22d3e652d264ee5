"""Keep what the server searches in step with what is pushed."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vecmem.core.records import Role
from vecmem.embedding.pieces import Pieces
from vecmem.store.memories import Row, encode_list
from vecmem.sync.postgres.server import Connection
from vecmem.sync.seam import Change, Entry
from vecmem.text.titles import made_title

_WORDING = ("text", "title", "cues")
_COLUMNS = {
    "version": "text", "id": "text", "project_name": "text", "kind": "text", "privacy": "text",
    "created_at": "float8", "edited_at": "float8", "tags": "text[]", "cues": "text[]",
    "title": "text", "text": "text",
}  # fmt: skip
_NAMES = ", ".join(_COLUMNS)
_GIVEN = f"""json_to_recordset(%(notes)s::json) AS given
    (uid text, hidden boolean, {", ".join(f"{name} {kind}" for name, kind in _COLUMNS.items())})"""
_INSERT = f"""
    INSERT INTO vecmem.notes (project, uid, hidden, {_NAMES})
    SELECT %(project)s, decode(uid, 'hex'), hidden, {_NAMES} FROM {_GIVEN} RETURNING uid, key"""
_UPDATE = f"""
    UPDATE vecmem.notes SET ({_NAMES}) = ({", ".join(f"given.{name}" for name in _COLUMNS)})
    FROM {_GIVEN} WHERE project = %(project)s AND notes.uid = decode(given.uid, 'hex')"""
_HIDE = f"""
    UPDATE vecmem.notes SET hidden = given.hidden FROM {_GIVEN}
    WHERE project = %(project)s AND notes.uid = decode(given.uid, 'hex')
        AND notes.hidden <> given.hidden"""
_KNOWN = """
    SELECT m.uid, m.epoch, n.key, n.version, n.text, n.title, n.cues,
        (SELECT bool_or(vector IS NULL AND NOT is_cue) FROM vecmem.passages WHERE note = n.key)
            AS lacks_vectors
    FROM vecmem.memories m LEFT JOIN LATERAL (
        SELECT * FROM vecmem.readable_notes WHERE project = m.project AND uid = m.uid
    ) n ON true
    WHERE m.project = %s AND m.uid = ANY(%s) AND NOT m.gone"""
_ADD_PASSAGES = """
    INSERT INTO vecmem.passages (project, note, start, stop, is_cue, terms, vector)
    SELECT %s, * FROM json_to_recordset(%s::json) AS given
        (note bigint, start integer, stop integer, is_cue boolean, terms text, vector {}.halfvec)"""


@dataclass(frozen=True)
class Note:
    """An entry as rows of `notes` and `passages`."""

    epoch: int
    row: dict[str, Any]
    passages: list[dict[str, Any]]

    @property
    def has_vectors(self) -> bool:
        return any(passage["vector"] for passage in self.passages)


def storable(text: str) -> str:
    """PostgreSQL's text cannot hold a NUL. One character stands for it, so that spans hold."""
    return text.replace("\0", "\ufffd")


def as_halfvec(vector: bytes) -> str:
    """pgvector's written form, at a length of 1."""
    numbers = np.frombuffer(vector, np.float32)
    unit = numbers / (np.linalg.norm(numbers) or 1)
    return f"[{','.join(f'{number:.5g}' for number in unit.tolist())}]"


def _passages(entry: Entry, model: str | None) -> list[dict[str, Any]]:
    """The chunks that a store would make of it, with those vectors that the server can compare."""
    row = Row(0, 0, entry.id, entry.kind, "", 0, 0, 0)._replace(
        text=entry.text,
        title=None if entry.title == made_title(entry.text) else entry.title,
        cues=encode_list(entry.cues),
    )
    brought = entry.passages if entry.model == model else ()
    vectors = {(each.start, each.stop): as_halfvec(each.vector) for each in brought}
    return [
        {
            "start": chunk.start,
            "stop": chunk.stop,
            "is_cue": chunk.role == Role.CUE,
            "terms": chunk.terms,
            "vector": vectors.get((chunk.start, chunk.stop)),
        }
        for chunk in Pieces(row).chunks()
    ]


def prepared(changes: Sequence[Change], model: str | None) -> dict[bytes, Note]:
    """The newest entry of each memory. This is done before a push takes its project's turn."""
    entries = [(change, change.entry) for change in changes if change.entry]
    notes = {}
    for change, entry in sorted(entries, key=lambda each: (each[0].epoch, each[1].version)):
        row = {
            "uid": change.uid.hex(),
            "version": entry.version,
            "hidden": entry.hidden,
            "id": entry.id,
            "project_name": entry.project,
            "kind": entry.kind,
            "privacy": entry.privacy,
            "created_at": entry.created_at,
            "edited_at": entry.edited_at,
            "tags": [storable(tag) for tag in entry.tags],
            "cues": [storable(cue) for cue in entry.cues],
            "title": storable(entry.title),
            "text": storable(entry.text),
        }
        notes[change.uid] = Note(change.epoch, row, _passages(entry, model))
    return notes


def index(sql: Connection, project: int, notes: Mapping[bytes, Note], pgvector: str) -> None:
    """In the transaction that pushed their changes, which holds the project's turn."""

    def write(query: str, uids: Sequence[bytes]) -> Any:
        rows = json.dumps([notes[uid].row for uid in uids])
        return sql.execute(query, {"project": project, "notes": rows})

    found = sql.execute(_KNOWN, [project, list(notes)])
    known = {row.uid: row for row in found if row.epoch == notes[row.uid].epoch}
    stored = [uid for uid, row in known.items() if row.key]
    newer = [uid for uid in stored if notes[uid].row["version"] >= known[uid].version]
    keys = dict(write(_INSERT, [uid for uid, row in known.items() if not row.key]).fetchall())
    write(_UPDATE, newer)
    write(_HIDE, stored)  # the owner's word holds, even if a teammate has edited since
    for uid in stored:
        same = all(notes[uid].row[name] == getattr(known[uid], name) for name in _WORDING)
        if (known[uid].lacks_vectors and notes[uid].has_vectors) if same else uid in newer:
            keys[uid] = known[uid].key
    sql.execute("DELETE FROM vecmem.passages WHERE note = ANY(%s)", [list(keys.values())])
    passages = [each | {"note": key} for uid, key in keys.items() for each in notes[uid].passages]
    sql.execute(_ADD_PASSAGES.format(pgvector), [project, json.dumps(passages)])
