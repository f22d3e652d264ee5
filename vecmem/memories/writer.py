"""Put one record into the store, as a new memory or over an old one, inside a transaction."""

from __future__ import annotations

import os
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from vecmem.core import clock
from vecmem.core.errors import VecmemError, invalid
from vecmem.core.records import SEALED, Kind, Past, Privacy, Record
from vecmem.memories import indexing, learning
from vecmem.store import links, memories, meta, uses
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.text.fence import strip_blocks
from vecmem.text.secrets import mask_secrets
from vecmem.text.titles import made_title
from vecmem.workspace.workspace import Workspace

if TYPE_CHECKING:
    from vecmem.memories.journal import Journal
    from vecmem.privacy.vault import Vault

BLOCK_NOTICE = "a block of memories that vecmem injected was left out"
_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that can be read as another
_ID_LENGTH = 7
_COPIED = (
    "kind", "privacy", "thread", "position", "speaker", "source", "source_key",
    "importance", "emotion", "pinned", "file", "file_digest", "title", "author", "unmasked",
)  # fmt: skip


def _seconds(when: datetime | None) -> float | None:
    return None if when is None else clock.seconds(when)


def _given(record: Record) -> dict[str, Any]:
    """The columns that a record sets."""
    columns = {name: getattr(record, name) for name in _COPIED}
    columns["created_at"] = _seconds(record.created_at)
    columns["tags"] = None if record.tags is None else memories.encode_list(record.tags)
    columns["cues"] = None if record.cues is None else memories.encode_list(record.cues)
    given = {name: value for name, value in columns.items() if value is not None}
    # A title that the text itself gives is not kept, so that it follows the text through edits.
    if record.title is not None and record.title in ("", made_title(record.text)):
        given["title"] = None
    return given


def merged(row: Row, record: Record) -> Row:
    """What a row becomes under a record, which leaves alone the fields that it lacks."""
    return row._replace(text=record.text, **_given(record))


def draft(record: Record) -> Row:
    """A record as a row that is in no store yet."""
    return merged(Row(0, 0, "", Kind.SEMANTIC, Privacy.P3, 0, 0, 0), record)


def without_blocks(record: Record) -> Record:
    """The record without injected blocks, or itself if it has none. Its text may end up empty."""
    text, title = strip_blocks(record.text), record.title and strip_blocks(record.title)
    cues = record.cues and tuple(filter(None, map(strip_blocks, record.cues)))
    if (text, title, cues) == (record.text, record.title, record.cues):
        return record
    return replace(record, text=text, title=title or None, cues=cues or None, vectors=None)


def only_a_block(field: str) -> VecmemError:
    return invalid(
        f"{field} is only a block of memories that vecmem injected, which are stored already",
        "give what is new in your own words",
    )


class Writer:
    """Takes and gives rows in plain form, and seals what their privacy level demands."""

    def __init__(self, sql: Sql, workspace: Workspace, now: float, notices: list[str]) -> None:
        self._sql, self._workspace, self._now, self._notices = sql, workspace, now, notices
        self.journal: Journal | None = None  # set it to make what is written undoable

    def _vault(self, row: Row) -> Vault | None:
        if row.privacy not in SEALED:
            return None
        return self._workspace.keys.require(self._sql, self._notices)

    def _new_id(self, project: int) -> str:
        while True:
            id = "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in os.urandom(_ID_LENGTH))
            if not memories.by_id(self._sql, project, id):
                return id

    def _placed(self, row: Row) -> Row:
        if row.thread is None or row.position is not None:
            return row
        return row._replace(position=memories.next_position(self._sql, row.project, row.thread))

    def _stored_form(self, row: Row, vault: Vault | None) -> Row:
        if vault is None:
            return row._replace(protected=False)
        meta.stamp_sealed(self._sql)
        return vault.seal(row)._replace(
            protected=uses.has_protected_tag(row.tags, self._workspace.config)
        )

    def _update(self, old: Row, row: Row, vault: Vault | None) -> None:
        memories.update(self._sql, self._stored_form(row, vault))
        if vault or old.privacy in SEALED:
            from vecmem.store import changes

            changes.note_sealed(self._sql, old, row)

    def _add_revision(self, key: int, at: float, text: str, vault: Vault | None) -> None:
        memories.add_revision(self._sql, key, at, vault.seal_revision(key, text) if vault else text)

    def index(self, row: Row, record: Record | None = None, old: Row | None = None) -> None:
        indexing.index(self._sql, row, self._vault(row), record, old)

    def create(self, record: Record, project: int, **columns: Any) -> Row:
        past, now = record.past or Past(), self._now
        entered = _seconds(past.entered_at) or now
        row = Row(
            key=0,
            project=project,
            id=record.id or self._new_id(project),
            kind=Kind.SEMANTIC,
            privacy=Privacy.P3 if record.thread is None else Privacy.P2,
            created_at=now,
            entered_at=entered,
            touched_at=_seconds(past.touched_at) or entered,
            edited_at=_seconds(past.edited_at),
            forgotten_at=_seconds(past.forgotten_at) or (now if past.forgotten else None),
            retired_at=_seconds(past.retired_at),
            text=record.text,
            uid=os.urandom(16),
            batch=self.journal.batch(self._sql) if self.journal else None,
        )
        row = self._placed(row._replace(**columns | _given(record)))
        vault = self._vault(row)
        row = row._replace(key=memories.insert(self._sql, self._stored_form(row, vault)))
        for revision in past.history:
            self._add_revision(row.key, clock.seconds(revision.replaced_at), revision.text, vault)
        for use in past.use_log:
            uses.add(self._sql, row.key, clock.seconds(use.at), use.layer, use.weight)
        self.index(row, record)
        if self.journal:
            self.journal.made(row)
        return row

    def revise(self, old: Row, record: Record, **columns: Any) -> Row:
        """Apply a record to a memory. A text that it replaces goes to the history."""
        sql, now = self._sql, self._now
        columns.setdefault("touched_at", max(now, old.touched_at))
        row = self._placed(merged(old, record))._replace(**columns)
        vault, edited = self._vault(row), row.text != old.text
        resealed = (old.privacy in SEALED) != (row.privacy in SEALED)
        revealed = old.privacy == Privacy.P0 and row.privacy != Privacy.P0
        earlier = [(now, old.text)] if edited else []
        if self.journal:
            self.journal.before(sql, old)
        if resealed or revealed:
            from vecmem.memories.journal import empty_worded_steps

            empty_worded_steps(sql, row.key)
            earlier = self._workspace.keys.history(sql, old) + earlier
            memories.clear_revisions(sql, row.key)
        for at, text in earlier:
            self._add_revision(row.key, at, mask_secrets(text)[0] if revealed else text, vault)
        if revealed and row.given and mask_secrets(row.given)[1]:
            row = row._replace(given=None)  # it repeats the title and cues that a source gave
        if edited:
            row = row._replace(edited_at=now)
            links.clear_clashes(sql, row.key)
        if resealed and vault:
            row = row._replace(lessons="[]")  # prompts are kept only where a purge can read them
            from vecmem.memories import unsaved
            from vecmem.memories.traces import wipe_from_spool

            texts = [row.text, *(text for _, text in earlier)]
            learning.forget_prompts(sql, row.key, texts)
            wipe_from_spool(self._workspace.home, row.thread, texts)
            unsaved.seal(self._workspace.home, row, vault)
            links.hide_reasons(sql, row.key)
            meta.request_scrub(sql)
        self._update(old, row, vault)
        if resealed or indexing.differ(old, row):
            self.index(row, record, old)
        if self.journal:
            self.journal.after(row)
        return row

    def put_back(self, old: Row, row: Row, history: list[tuple[float, str]] | None) -> None:
        """Make a memory just what it was at the same level, with its history if that is given."""
        vault = self._vault(row)
        if history is not None:
            memories.clear_revisions(self._sql, row.key)
            for at, text in history:
                self._add_revision(row.key, at, text, vault)
        if row.text != old.text:
            links.clear_clashes(self._sql, row.key)
        self._update(old, row, vault)
        if indexing.differ(old, row):
            self.index(row, None, old)
