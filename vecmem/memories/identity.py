"""Which memory a record is, if any: by its id, else its source key, else a digest of its words.

`store`, `import` and `purge` all ask here. When two texts are the same is in text/sameness.py.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from vecmem.core import fields
from vecmem.core.records import SEALED, ProjectChoice, Record
from vecmem.privacy import gate
from vecmem.privacy.digests import Parts, digest, hidden_source_key
from vecmem.store import memories, meta, tombstones
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.tombstones import Tombstone
from vecmem.text.sameness import loose_wording, wording
from vecmem.workspace.workspace import Workspace

if TYPE_CHECKING:
    from vecmem.privacy.vault import Vault


def _saying(text: str, thread: str | None, speaker: str | None) -> Parts:
    """What makes two records without ids the same: their words, and for a turn, who and where."""
    return "text", thread, speaker if thread else None, (wording if thread else loose_wording)(text)


def _sayings(text: str, thread: str | None, speaker: str | None) -> list[Parts]:
    """That, and the exact words, of which the digests of schema 1 were made."""
    exact = "text", thread, speaker if thread else None, wording(text)
    return list(dict.fromkeys([_saying(text, thread, speaker), exact]))


def _first_text(record: Record) -> str:
    return record.past.history[0].text if record.past and record.past.history else record.text


def has_own_id(record: Record) -> bool:
    return record.id is not None and not (record.past and record.past.auto_id)


def same_words(row: Row, record: Record) -> bool:
    return _saying(row.text, row.thread, None) == _saying(record.text, row.thread, None)


def forms(record: Record) -> list[Record]:
    """The record, and what other ways of masking make of its source."""
    return [record, *(replace(record, **form) for form in record.other_forms)]


def as_worded(record: Record, texts: Container[str]) -> Record:
    """With the text that its memory has of it, if any: a change of masker is no edit."""
    text = next((form.text for form in forms(record) if form.text in texts), record.text)
    return record if text == record.text else replace(record, text=text, vectors=None)


class Recogniser:
    """Finds what the store already knows of a record, within one transaction.

    The rows that it gives are decrypted, unless the key is missing. Without `private`, a P0 memory
    is found by its id alone, since a match of its words or source would confirm a guess at them.
    But an import still knows one that an import brought, or its source would store it again in plain.
    """

    def __init__(self, sql: Sql, workspace: Workspace, *, private: bool = False) -> None:
        self._sql, self._keys, self._private = sql, workspace.keys, private
        self.salt: bytes = meta.get(sql, meta.SALT)

    @cached_property
    def _tombstone_salts(self) -> list[bytes]:
        return tombstones.salts(self._sql)

    @property
    def _vault(self) -> Vault | None:
        return self._keys.get(self._sql)

    def _both_forms(self, plain: bytes) -> Iterator[bytes]:
        yield plain
        if vault := self._vault:
            yield vault.digest(plain)

    def identity(self, record: Record) -> bytes | None:
        if has_own_id(record):
            return None
        return digest(self.salt, _saying(_first_text(record), record.thread, record.speaker))

    def stamp(self, record: Record) -> bytes:
        """A digest of every field given, which is the same for as long as its source is."""
        given = {name: getattr(record, name) for name in fields.RECORD_FIELDS if name != "project"}
        return digest(self.salt, tuple(f"{k}={v}" for k, v in given.items() if v is not None))

    def bury(self, stored: Row, now: float, project: int | None = None) -> None:
        """Leave a tombstone that knows the memory's id, its source and every text that it had."""
        row = self._keys.open(self._sql, stored)
        marks = [digest(self.salt, ("id", row.id))]
        if stored.source_key is not None and stored.sealed:
            marks.append(bytes.fromhex(stored.source_key.removeprefix("sealed:")))
        elif stored.source_key is not None:
            marks.append(digest(self.salt, ("source", stored.source_key)))
        marks += [stored.identity] if stored.identity else []
        vault = self._vault if row.privacy in SEALED else None
        history = self._keys.history(self._sql, row)
        for text in () if row.sealed else (row.text, *(text for _, text in history)):
            mark = digest(self.salt, _saying(text, row.thread, row.speaker))
            marks.append(vault.digest(mark) if vault else mark)
        project = row.project if project is None else project
        for mark in marks:
            tombstones.add(self._sql, Tombstone(self.salt, mark, project, now))

    def was_purged(self, record: Record, project: int) -> bool:
        signs: list[Parts] = [] if record.id is None else [("id", record.id)]
        if not has_own_id(record):
            texts = {form.text for form in forms(record)}
            signs += [s for text in texts for s in _sayings(text, record.thread, record.speaker)]
            signs += [] if record.source_key is None else [("source", record.source_key)]
        return any(
            tombstones.exists(self._sql, salt, mark, project)
            for salt in self._tombstone_salts
            for sign in signs
            for mark in self._both_forms(digest(salt, sign))
        )

    def for_store(self, record: Record, project: int) -> Row | None:
        """The memory that `store` would write over."""
        if row := self._by_name(record, project, importing=False):
            return row
        if record.thread is not None and record.position is None:
            return None  # a new turn, though its words were said before
        alike = self._alike(record, project, importing=False)
        return next((row for row in alike if same_words(row, record)), None)

    def for_import(
        self, record: Record, project: int, claimed: Container[int]
    ) -> tuple[Row | None, bool]:
        """The memory that a file's record is, and whether the record names it or only repeats it."""
        if row := self._by_name(record, project, importing=True):
            return row, True
        alike = (
            (form, row)
            for form in forms(record)
            for row in self._alike(form, project, importing=True)
        )
        for form, row in alike:
            if record.thread is not None:
                # A speaker may say "ok" twice, so a turn that an earlier line claimed is another.
                if record.position is not None or row.key not in claimed:
                    return row, False
            elif record.source_key is None or same_words(row, form) or row.forgotten_at is not None:
                return row, False
        return None, False

    def repeats(self, record: Record, seen: set[tuple[ProjectChoice, bytes]]) -> bool:
        """For a dry run, which stores nothing to find: whether it is in `seen`, which it joins."""
        mark = record.project, self.stamp(record)
        repeated = mark in seen and (record.thread is None or record.source_key is not None)
        seen.add(mark)
        return repeated

    def _may_match(self, row: Row, importing: bool) -> bool:
        return gate.may_see(row, self._private) or (importing and row.imported is not None)

    def _by_name(self, record: Record, project: int, *, importing: bool) -> Row | None:
        """The memory with this record's id, or else with its source key."""
        row = memories.by_id(self._sql, project, record.id) if record.id is not None else None
        if row is None and record.source_key is not None and not has_own_id(record):
            forms = record.source_key, hidden_source_key(self.salt, record.source_key)
            found = memories.by_source_key(self._sql, project, *forms)
            row = next((each for each in found if self._may_match(each, importing)), None)
        return row and self._keys.open(self._sql, row)

    def _alike(self, record: Record, project: int, *, importing: bool) -> list[Row]:
        """Memories that came in with these same words, and no id, oldest first."""
        if has_own_id(record):
            return []
        found = [
            self._keys.open(self._sql, row)
            for saying in _sayings(_first_text(record), record.thread, record.speaker)
            for form in self._both_forms(digest(self.salt, saying))
            for row in memories.by_identity(self._sql, project, form)
            if self._may_match(row, importing)
        ]
        if record.thread is None:
            return found
        said_at = record.created_at.timestamp() if record.created_at else None
        return [
            row
            for row in found
            if record.position in (None, row.position)
            and (said_at is None or abs(said_at - row.created_at) < 1e-3)
            and None in (record.source_key, row.source_key)
        ]
