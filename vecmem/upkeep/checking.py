"""`check`: verify the rows against every index and file, and rebuild what is derived."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext, suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import apsw

from vecmem.archive import folder
from vecmem.core.errors import VecmemError
from vecmem.core.home import ARCHIVE, DATABASE
from vecmem.core.records import TEXT_ROLES, Place, Progress, Record
from vecmem.embedding import pending
from vecmem.embedding.pieces import Pieces
from vecmem.memories import triggering
from vecmem.memories import writer as writing
from vecmem.privacy.keyslot import locked_notice
from vecmem.store import (
    archives,
    audit,
    chunks,
    extension,
    memories,
    meta,
    outdated,
    rebuilding,
    vectors,
)
from vecmem.store.chunks import Chunk
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.text.word_forms import without_roots
from vecmem.upkeep.pruning import archive_memories
from vecmem.upkeep.recovery import recover
from vecmem.workspace.model import stored_model
from vecmem.workspace.workspace import Workspace

BEYOND_REPAIR = (
    "`vecmem restore --force` puts a backup in its place. Without one, `vecmem export` may save some;"
    f" then move {DATABASE} away, and a repair recovers the texts that are in the archive"
)


class Fault(NamedTuple):
    """Something wrong in one `part`: database, chunks, keywords, triggers, hot_index, archive, uses or sealed."""

    part: str
    message: str


class Checked(NamedTuple):
    """`faults` are those that remain; `repaired` those that were found and mended."""

    memories: int
    faults: list[Fault]
    repaired: list[Fault]
    notices: list[str]

    @property
    def ok(self) -> bool:
        return not self.faults


def _is_cut_right(row: Row, stored: list[Chunk], older_rules: bool) -> bool:
    """Whether the passages cover the text, each cue has its chunk, and all have their terms."""
    passages, at = [chunk for chunk in stored if chunk.role in TEXT_ROLES], 0
    for chunk in passages:
        if row.text[at : chunk.start].strip():
            return False
        at = chunk.stop
    if not passages or row.text[at:].strip():
        return False
    pieces = Pieces(row)
    cues = {(chunk.role, chunk.start) for chunk in stored if chunk.role not in TEXT_ROLES}
    if cues != set(pieces.cues()):
        return False
    return older_rules or all(
        without_roots(c.terms) == without_roots(pieces.terms(c.role, c.start, c.stop))
        for c in stored
    )


class _Inspection:
    """One look at the store, which also notes what a repair must redo."""

    def __init__(self, workspace: Workspace) -> None:
        self._home, self._keys = workspace.home, workspace.keys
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
        vault, older_rules = (
            self._keys.get(sql) if row.sealed else None,
            outdated.holds(sql, row.key),
        )
        if any((chunk.place == Place.SEALED) != bool(row.sealed) for chunk in pieces):
            return bool(row.sealed and vault is None)
        if vault is None:
            return bool(row.sealed) or _is_cut_right(row, pieces, older_rules)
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
        return _is_cut_right(
            row, [chunk._replace(terms=terms[chunk.key]) for chunk in pieces], older_rules
        )

    def _chunks(self, sql: Sql) -> None:
        for page in memories.pages(sql):
            found = chunks.of_memories(sql, [row.key for row in page])
            pieces = {key: list(own) for key, own in groupby(found, lambda chunk: chunk.memory)}
            self.miscut += [
                row.key for row in page if not self._is_sound(sql, row, pieces.get(row.key, []))
            ]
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
        for page in memories.pages(sql):
            self.mistriggered += [row.key for row in page if not triggering.is_in_step(sql, row)]
        if wrong := len(self.mistriggered):
            self._fault("triggers", f"{wrong} memories' triggers do not match their text")

    def _hot_index(self, sql: Sql) -> None:
        model, hot = stored_model(sql), vectors.labels(sql, chunks.keys_in_place(sql, Place.HOT))
        expected: dict[int, tuple[bytes, int, int]] = {}
        after = strays = 0
        while model and (page := vectors.page(sql, after)):
            sound = {
                key: v
                for key, v in page.items()
                if key in hot and vectors.is_sound(v, model.dimensions)
            }
            bits = vectors.sign_bits(sql, list(sound.values()))
            expected |= {key: (signs, *hot[key]) for key, signs in zip(sound, bits, strict=True)}
            strays, after = strays + len(page.keys() - hot.keys()), max(page)
        missing = hot.keys() - expected.keys()
        self.lost |= missing
        if missing or strays:
            self._fault(
                "hot_index",
                f"{len(missing)} vectors are missing or damaged, and {strays} do not belong",
            )
        elif model and audit.indexed_bits(sql) != expected:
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


def _repair(
    workspace: Workspace, found: _Inspection, notices: list[str], progress: Progress | None
) -> None:
    with workspace.db.write() as sql:
        audit.reset(sql, found.miscut, found.lost)
        chunks.rebuild_words(sql)
        vectors.rebuild(sql)
        for row in memories.by_keys(sql, found.miscut):
            writing.Writer(sql, workspace, 0, notices).index(workspace.keys.open(sql, row))
        for row in memories.by_keys(sql, found.mistriggered):
            triggering.index(sql, row)
        meta.stamp_sealed(sql)
        audit.recount_uses(sql)
        archives.drop_unused(sql)
    pending.embed_pending(workspace, notices, progress)
    archive_memories(workspace, sorted(found.were_archived), progress)


def _check_and_repair(
    workspace: Workspace, take_in: Callable[[list[Record]], int], progress: Progress | None
) -> Checked:
    notices: list[str] = []
    recover(workspace)
    with folder.holding(workspace):
        before = _Inspection(workspace)
        if before.unreadable:
            rebuilding.renew(workspace.db)
    with folder.changing(workspace):
        # Another look, since tables may have been emptied, and the folder was let go.
        found = _Inspection(workspace) if before.faults else before
        if found.faults:
            _repair(workspace, found, notices, progress)
        if found.strays:
            from vecmem.upkeep.salvaging import salvage

            salvage(workspace, found.strays, take_in, notices)
        pending.embed_pending(workspace, notices, progress)
        after = _Inspection(workspace)
    mended = [fault for fault in before.faults if fault not in after.faults]
    return Checked(
        after.memories, after.faults, mended, list(dict.fromkeys(notices + after.notices))
    )


def check(
    workspace: Workspace,
    *,
    repair: bool,
    take_in: Callable[[list[Record]], int],
    progress: Progress | None,
) -> Checked:
    """`take_in` imports the records that a repair recovers, and says how many it took."""
    try:
        with workspace.db.connection() as sql:
            extension.require(sql)
        if repair:
            return _check_and_repair(workspace, take_in, progress)
        with (
            folder.reading(workspace, 60) if (workspace.home / ARCHIVE).exists() else nullcontext()
        ):
            found = _Inspection(workspace)
        return Checked(found.memories, found.faults, [], found.notices)
    except VecmemError as error:
        if error.code != "corrupt":
            raise
        raise VecmemError(error.code, error.message, BEYOND_REPAIR) from error
