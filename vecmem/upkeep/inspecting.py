"""Compare the rows with every index and file that is derived from them. It changes nothing."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import apsw

from vecmem.archive import folder
from vecmem.core.errors import VecmemError
from vecmem.core.home import ARCHIVE
from vecmem.core.records import Place
from vecmem.privacy.keyslot import locked_notice
from vecmem.store import (
    archives,
    audit,
    checksums,
    chunks,
    memories,
    meta,
    outdated,
    triggers,
    vectors,
)
from vecmem.store.chunks import Chunk
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.workspace.model import stored_model
from vecmem.workspace.workspace import Workspace

_PAGE = 200  # memories


class Fault(NamedTuple):
    """Something wrong in one `part`: database, chunks, keywords, triggers, hot_index, archive, uses or sealed."""

    part: str
    message: str


def _vouched_for(sql: Sql, page: list[Row], pieces: dict[int, list[Chunk]]) -> set[int]:
    """The plain memories whose text, chunks and triggers are all as they were written together."""
    keys = [row.key for row in page]
    sums, named = checksums.stored(sql, keys), triggers.of_memories(sql, keys)
    return {
        row.key
        for row in page
        if not row.sealed
        and all(chunk.place != Place.SEALED for chunk in pieces.get(row.key, ()))
        and sums.get(row.key) == checksums.of(row, pieces.get(row.key, ()), named[row.key])
    }


class Inspection:
    """One look at the store, which also notes what a repair must redo.

    A `thorough` one trusts no checksum, and cuts every text again.
    """

    def __init__(self, workspace: Workspace, *, thorough: bool) -> None:
        self._home, self._keys, self._thorough = workspace.home, workspace.keys, thorough
        self._doubted: list[int] = []  # memories that no checksum vouches for
        self.faults: list[Fault] = []
        self.notices: list[str] = []
        self.memories = 0
        self.miscut: list[int] = []  # memories whose chunks do not match their text
        self.mistriggered: list[int] = []  # memories whose triggers do not match their text
        self.lost: set[int] = set()  # chunks whose vectors must be made again
        self.were_archived: set[int] = set()  # memories to archive again afterwards
        self.unreadable = False  # whether SQLite's own structures are damaged
        parts: dict[str, Callable[[Sql], None]] = {
            "database": self._database,
            "chunks": self._chunks,
            "keywords": self._keywords,
            "triggers": self._triggers,
            "hot_index": self._hot_index,
            "archive": self._archive,
        }
        for part, inspect in parts.items():
            with workspace.db.read_afresh() as sql:
                try:
                    inspect(sql)
                except (apsw.CorruptError, apsw.SQLError, UnicodeError) as error:
                    self.unreadable = True
                    self._fault(part, f"cannot be read: {error}")
        self.strays: list[Path] = []
        with suppress(VecmemError):  # a register that cannot be read is a fault already
            self.strays = folder.strays(workspace)
        if self.strays:
            self._fault("archive", folder.stray_files(self.strays))

    def _fault(self, part: str, message: str) -> None:
        self.faults.append(Fault(part, message))

    def _database(self, sql: Sql) -> None:
        for line in audit.structural_faults(sql):
            self.unreadable = True
            self._fault("database", line)
        if wrong := audit.miscounted_uses(sql):
            self._fault("uses", f"{wrong} memories' counts differ from the log of uses")
        if meta.get(sql, meta.SCRUB_DUE):
            self.notices.append(
                "a purge is still to be wiped from disk; the next command does that"
            )
        if (sealed := memories.sealed_count(sql)) and self._keys.get(sql) is None:
            self.notices.append(locked_notice(sealed))
        if waiting := chunks.count(sql, Place.PENDING):
            self.notices.append(f"{waiting} passages wait to be embedded; `vecmem init` does that")

    def _is_sound(self, sql: Sql, row: Row, pieces: list[Chunk]) -> bool:
        """False where indexing the text again would mend it."""
        from vecmem.upkeep.rederiving import is_cut_right

        vault, older_rules = (
            self._keys.get(sql) if row.sealed else None,
            outdated.holds(sql, row.key),
        )
        if any((chunk.place == Place.SEALED) != bool(row.sealed) for chunk in pieces):
            return bool(row.sealed and vault is None)
        if vault is None:
            return bool(row.sealed) or is_cut_right(row, pieces, older_rules)
        try:
            row = vault.open(row)
            self._keys.history(sql, row)
        except VecmemError as error:
            self._fault("sealed", error.message)
            return True
        try:
            terms = {
                key: vault.open_chunk(memory, content)[0]
                for key, memory, content in chunks.sealed(sql, [row.key])
            }
        except VecmemError:
            return False
        return is_cut_right(
            row, [chunk._replace(terms=terms[chunk.key]) for chunk in pieces], older_rules
        )

    def _chunks(self, sql: Sql) -> None:
        for page in memories.pages(sql):
            found = chunks.of_memories(sql, [row.key for row in page])
            pieces = {key: list(own) for key, own in groupby(found, lambda chunk: chunk.memory)}
            vouched = set() if self._thorough else _vouched_for(sql, page, pieces)
            for row in (row for row in page if row.key not in vouched):
                self._doubted.append(row.key)
                if not self._is_sound(sql, row, pieces.get(row.key, [])):
                    self.miscut.append(row.key)
            self.memories += len(page)
        if self.miscut:
            self._fault("chunks", f"{len(self.miscut)} memories' passages do not match their text")
        if nowhere := audit.unplaced_chunks(sql):
            self.lost.update(nowhere)
            self._fault("chunks", f"{len(nowhere)} passages have their vectors nowhere")

    def _keywords(self, sql: Sql) -> None:
        for part in chunks.WORD_INDEXES:
            if not audit.words_agree(sql, part):
                self._fault("keywords", f"the index {part}_words does not match the texts")

    def _triggers(self, sql: Sql) -> None:
        for start in range(0, len(self._doubted), _PAGE):
            from vecmem.memories.triggering import is_in_step

            page = memories.by_keys(sql, self._doubted[start : start + _PAGE])
            self.mistriggered += [row.key for row in page if not is_in_step(sql, row)]
        if wrong := len(self.mistriggered):
            self._fault("triggers", f"{wrong} memories' triggers do not match their text")

    def _hot_index(self, sql: Sql) -> None:
        model, hot = stored_model(sql), set(chunks.keys_in_place(sql, Place.HOT))
        missing, expected = set(hot), 0  # a sum of hashes, so that the bits are not all held
        after = strays = 0
        while model and (page := vectors.page(sql, after)):
            labels = vectors.labels(sql, page.keys() & hot)
            sound = vectors.sound(sql, {key: page[key] for key in labels}, model.dimensions)
            bits = vectors.sign_bits(sql, [page[key] for key in sound])
            entries = zip(sound, bits, strict=True)
            expected += sum(hash((key, signs, *labels[key])) for key, signs in entries)
            missing.difference_update(sound)
            strays, after = strays + len(page.keys() - hot), max(page)
        self.lost |= missing
        if missing or strays:
            self._fault(
                "hot_index",
                f"{len(missing)} vectors are missing or damaged, and {strays} do not belong",
            )
        elif model and sum(map(hash, audit.indexed_bits(sql))) != expected:
            self._fault("hot_index", "sqlite-vec's index does not match the stored vectors")

    def _archive(self, sql: Sql) -> None:
        model = stored_model(sql)
        for file in archives.every(sql):
            from vecmem.archive import files

            path, pieces = self._home / ARCHIVE / file.name, chunks.in_archive(sql, file.key)
            try:
                held = {
                    key
                    for keys, _ in files.read(path, model.fingerprint if model else "")
                    for key in keys.tolist()
                }
                if folder.sha256(path) != file.sha256 or not held.issuperset(c.key for c in pieces):
                    raise VecmemError("corrupt", f"{path} is not as it was written")
            except VecmemError as error:
                self._fault("archive", error.message)
                self.lost.update(chunk.key for chunk in pieces)
                self.were_archived.update(chunk.memory for chunk in pieces)
