"""This store's side: read a memory's state from its rows, and write a merged state back."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import Any

from vecmem.core import clock
from vecmem.core.records import Past, Privacy, Record, Revision
from vecmem.memories.identity import Recogniser
from vecmem.memories.relocating import relocate
from vecmem.memories.writer import Writer
from vecmem.privacy.keyslot import locked_error
from vecmem.store import arrivals, changes, curating, links, memories, uses
from vecmem.store import projects as project_table
from vecmem.store.changes import Entry
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.projects import GLOBAL
from vecmem.sync.state import DEFAULTS, UNCHANGED, State, Successor, Text
from vecmem.workspace.workspace import Workspace

_LISTS = ("tags", "cues")
_COLUMNS = tuple(name for name in DEFAULTS if name != changes.SUPERSEDED)
_LOCAL_PATH = re.compile(r"file:|[/\\~]|[A-Za-z]:[/\\]")


def _without_folders(source: str | None) -> str | None:
    """Of a local path, only the file's name travels."""
    if source and _LOCAL_PATH.match(source):
        return re.split(r"[/\\]", source.rstrip("/\\"))[-1] or None
    return source


def _exact(at: float | None) -> Any:
    """A time as it is after travelling, which keeps microseconds."""
    return None if at is None else clock.seconds(clock.moment(at))


def _columns(values: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in values.items() if name in _COLUMNS}
    return given | {name: memories.encode_list(given[name]) for name in _LISTS if name in given}


class Replica:
    """Works within one transaction. Rows are given as they are stored."""

    def __init__(self, sql: Sql, workspace: Workspace, now: float, notices: list[str]) -> None:
        self._sql, self._workspace, self._now = sql, workspace, now
        self._writer = Writer(sql, workspace, now, notices)
        self._known = Recogniser(sql, workspace)

    def opened(self, row: Row) -> Row:
        plain = self._workspace.keys.open(self._sql, row)
        if plain.sealed:
            raise locked_error()
        return plain

    def _successors(self, row: Row, entry: Entry | None) -> tuple[Successor, ...]:
        if entry and entry.replaced:  # as they arrived, with any that are not here yet
            return tuple(Successor(*each) for each in json.loads(entry.replaced))
        found = []
        for mark in links.supersessions(self._sql, [row.key]):
            new = memories.by_keys(self._sql, [mark.new] if mark.new else [])
            uid = new[0].uid.hex() if new and new[0].uid else None
            within = mark.project if row.project == GLOBAL else None
            found.append(Successor(uid, _exact(mark.at), within or None))
        return tuple(found)

    def read(self, stored: Row) -> State:
        sql, row, uid = self._sql, self.opened(stored), stored.uid or b""
        logged, arrival = changes.of(sql, uid), arrivals.of(sql, uid)
        values = {name: getattr(row, name) for name in _COLUMNS} | {
            "id": arrival.sent_id if arrival.local_id == row.id else row.id,
            "tags": row.tag_list,
            "cues": row.cue_list,
            "source": _without_folders(row.source),
            "pinned": bool(row.pinned),
            "unmasked": bool(row.unmasked),
            "created_at": _exact(row.created_at),
            "forgotten_at": _exact(row.forgotten_at),
            "retired_at": _exact(row.retired_at),
            changes.SUPERSEDED: self._successors(row, logged.get(changes.SUPERSEDED)),
        }
        edit = logged.get("text")
        is_edited_here = edit is not None and edit.remote is None and len(edit.stamp) > 16
        text = Text(
            row.text,
            edit.stamp if edit else UNCHANGED,
            tuple((edit.replaced or "").split()) if edit else (),
            _exact(row.edited_at),
            None if is_edited_here else row.author,
        )
        used = uses.log(sql, row.key) if row.use_count else []
        return State(
            uid,
            text,
            values,
            {name: each.stamp for name, each in logged.items() if name in DEFAULTS and each.stamp},
            tuple((_exact(at), words) for at, words in self._workspace.keys.history(sql, row)),
            tuple(sorted((_exact(at), layer, weight) for at, layer, weight in used)),
            tuple(arrival.origins.split()),
            row.identity is not None,
            row.touched_at,
        )

    def create(self, state: State, id: str, source: int, owner: str | None) -> Row:
        """`id` is what it is called here, and `source` the remote that it came from."""
        sql, text = self._sql, state.text
        history = tuple(Revision(words, clock.moment(at)) for at, words in state.history)
        record = Record(text.words, past=Past(history=history))
        said = Record(
            text.words, **{n: state.values[n] for n in ("thread", "speaker")}, past=record.past
        )
        columns: dict[str, Any] = _columns(state.values) | {
            "id": id,
            "uid": state.uid,
            "edited_at": text.edited_at,
            "touched_at": state.touched_at or self._now,
            "author": text.by or owner,
            # By its identity, `store` would write over a teammate's note with the same words.
            "identity": self._known.identity(said) if state.auto_id and not owner else None,
        }
        row = self._writer.create(record, columns.pop("project"), **columns)
        changes.clear(sql, state.uid)  # of an earlier stay, which a withdrawal ended
        changes.put(sql, state.uid, changes.NEW, Entry(UNCHANGED, None, source))
        self._write_rest(row, State(state.uid, Text(text.words), DEFAULTS), state, source)
        return row

    def update(
        self, stored: Row, before: State, state: State, id: str, source: int, owner: str | None
    ) -> Row:
        changed = {
            name: value for name, value in state.values.items() if value != before.values[name]
        }
        columns: dict[str, Any] = _columns(changed) | {"id": id}
        level, project = columns.pop("privacy", None), columns.pop("project", None)
        if state.text != before.text:
            text = state.text
            columns |= {"text": text.words, "edited_at": text.edited_at, "author": text.by or owner}
        if (
            level and level < stored.privacy
        ):  # first, so that a secret text is never written in plain
            self.set_level(stored, level)
        old = self.opened(self._reloaded(stored))
        row = old._replace(**columns, touched_at=max(old.touched_at, state.touched_at or 0))
        history = None if state.history == before.history else list(state.history)
        self._writer.put_back(old, row, history)
        if project is not None:
            relocate(self._sql, self._workspace, [self._reloaded(stored)], project)
        if level and level > stored.privacy:
            self.set_level(self._reloaded(stored), level)
        if history is not None:
            changes.put(self._sql, state.uid, f"history from {source}", Entry("", None, source))
        self._write_rest(self._reloaded(stored), before, state, source)
        return self._reloaded(stored)

    def _reloaded(self, row: Row) -> Row:
        return memories.by_keys(self._sql, [row.key])[0]

    def set_level(self, stored: Row, level: str) -> None:
        old = self.opened(stored)
        record = Record(old.text, privacy=Privacy(level))
        self._writer.revise(old, record, touched_at=old.touched_at)

    def rename(self, stored: Row, id: str) -> None:
        old = self.opened(stored)
        self._writer.put_back(old, old._replace(id=id), None)

    def _write_rest(self, row: Row, before: State, state: State, source: int) -> None:
        """Its uses, its successors, and the stamps of all that has changed."""
        sql, uid = self._sql, state.uid
        if added := Counter(state.uses) - Counter(before.uses):
            for at, layer, weight in added.elements():
                uses.add(sql, row.key, at, layer, weight)
            changes.put(sql, uid, f"{changes.USES} from {source}", Entry(UNCHANGED, None, source))
        if state.text.stamp != before.text.stamp:
            changes.put(
                sql, uid, "text", Entry(state.text.stamp, " ".join(state.text.after), source)
            )
        for name, value in state.values.items():
            is_new = before.values is DEFAULTS and name != changes.SUPERSEDED
            if state.stamp(name) != before.stamp(name) or (
                value != before.values[name] and not is_new
            ):
                kept = json.dumps(value) if name == changes.SUPERSEDED else None
                changes.put(sql, uid, name, Entry(state.stamp(name), kept, source))
                if kept:
                    self.link(row)

    def link(self, row: Row) -> None:
        """Make its supersessions those that arrived, and await each successor that has not."""
        sql, uid = self._sql, row.uid or b""
        entry = changes.of(sql, uid).get(changes.SUPERSEDED)
        if not (entry and entry.replaced):
            return
        curating.clear_supersessions(sql, row.key)
        for each in self._successors(row, entry):
            new = arrivals.memory(sql, bytes.fromhex(each.uid)) if each.uid else None
            if each.uid and not new:
                arrivals.wait(sql, bytes.fromhex(each.uid), uid)
            scope = row.project or each.within or GLOBAL
            if scope in project_table.names(sql) and each.uid != uid.hex():
                links.supersede(sql, row.key, scope, new.key if new else None, each.at)
