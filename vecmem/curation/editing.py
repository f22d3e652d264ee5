"""`edit`: no lock is held while a person types, so what they changed is checked when it is saved."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from vecmem.conflicts import detection
from vecmem.conflicts.detection import Contradiction
from vecmem.core import clock, fields
from vecmem.core.errors import VecmemError, quoted
from vecmem.core.records import SEALED, ProjectChoice, Record
from vecmem.curation.editor import run_editor
from vecmem.formats.editable import Editable, parse, render
from vecmem.memories import learning, lifecycle, masking, selecting, unsaved
from vecmem.memories import writer as writing
from vecmem.memories.journal import Action, Journal
from vecmem.memories.memory import Memory
from vecmem.privacy import gate
from vecmem.store import memories, meta
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.text.secrets import mask_secrets
from vecmem.workspace.workspace import Workspace

if TYPE_CHECKING:
    from vecmem.privacy.vault import Vault

Editor = Callable[[str], str]


@dataclass(frozen=True)
class Edited:
    """`outcome` is updated or unchanged. `changed` names the fields: text, title, tags, cues."""

    id: str
    project: str | None
    outcome: str
    changed: list[str]
    batch: int | None
    masked: list[str]
    contradiction_warnings: list[Contradiction]
    notices: list[str]


def _editable(row: Row) -> Editable:
    return Editable(row.text, row.title or "", row.tag_list, row.cue_list)


class Edit:
    """One memory, from when it is opened."""

    def __init__(
        self, workspace: Workspace, id: str | Memory, project: ProjectChoice, private: bool
    ) -> None:
        self._workspace, self._private, self._notices = workspace, private, list[str]()
        self._vault: Vault | None = None
        with workspace.db.read() as sql:
            stored = selecting.named(sql, workspace, id, project)
            self._opened = self._readable(sql, stored)
            self._project = project_table.names(sql)[stored.project]
        self._shown = render(_editable(self._opened))

    def _readable(self, sql: Sql, stored: Row) -> Row:
        self._vault = self._workspace.keys.get(sql) if stored.sealed else None
        lifecycle.refuse_if_forgotten(gate.to_change(stored, self._private))
        return lifecycle.decrypted(sql, self._workspace, stored)

    @property
    def _resuming(self) -> str:
        where = "--global" if self._project is None else f"--project {shlex.quote(self._project)}"
        private = " --private" if self._private else ""
        return f"`vecmem edit {shlex.quote(self._opened.id)} --resume {where}{private}`"

    def _unsaved(self) -> str:
        with self._workspace.db.read() as sql:
            vault = self._workspace.keys.get(sql)
        if (document := unsaved.read(self._workspace.home, self._opened, vault)) is None:
            raise VecmemError("not_found", f"{quoted(self._opened.id)} has no unsaved edit")
        return document

    def run(self, editor: Editor | None, *, resume: bool, undoable: bool) -> Edited:
        home, failure = self._workspace.home, None
        document = self._unsaved() if resume else self._shown
        if editor:
            document = editor(document)
        else:
            document, failure = run_editor(home, document, sealed=self._vault is not None)
        try:
            if failure:
                raise failure
            result = self._save(self._changes(document), undoable)
        except VecmemError as problem:
            raise self._kept(document, problem) from None
        if resume:
            unsaved.discard(home, self._opened)
        elif unsaved.exists(home, self._opened):
            result.notices.append(f"an earlier edit was not saved: {self._resuming} opens it")
        return result

    def _changes(self, document: str) -> dict[str, Any]:
        """Against what was shown as it reads back, so that a field left alone stays as it is."""
        shown, edited = vars(parse(self._shown)), vars(parse(document))
        changes = {name: new for name, new in edited.items() if new not in (None, shown[name])}
        if "text" in changes:
            fields.text("the text", changes["text"])
        return changes

    def _kept(self, document: str, problem: VecmemError) -> VecmemError:
        """The failure, with where the person's work is."""
        row: Row | None = self._opened
        with suppress(VecmemError), self._workspace.db.read() as sql:
            row = next(iter(memories.by_keys(sql, [self._opened.key])), None)
            if row and row.sealed:
                self._vault = self._workspace.keys.get(sql)
        message = f"{problem.message}; the memory was not changed"
        worth_keeping = document.strip() and document != self._shown
        if not (row and worth_keeping) or (row.privacy in SEALED and not self._vault):
            return VecmemError(problem.code, message, problem.hint)
        if not (self._vault or row.unmasked):
            document = mask_secrets(document)[0]
        path = unsaved.keep(self._workspace.home, self._opened, document, self._vault)
        where = "encrypted" if self._vault else f"in {path}"
        hint = f"your edit is kept {where}, and {self._resuming} opens it again"
        return VecmemError(problem.code, message, "; ".join(filter(None, (problem.hint, hint))))

    def _present(self, sql: Sql, changes: dict[str, Any]) -> Row:
        id = quoted(self._opened.id)
        if not (found := memories.by_keys(sql, [self._opened.key])):
            raise VecmemError("not_found", f"{id} was removed while it was being edited")
        row = self._readable(sql, found[0])
        then, now = vars(_editable(self._opened)), vars(_editable(row))
        if both := [name for name in changes if now[name] not in (then[name], changes[name])]:
            raise VecmemError(
                "changed_meanwhile",
                f"the {' and '.join(both)} of {id} changed while it was being edited",
                "see the present version with `vecmem show ID`",
            )
        return row

    def _save(self, changes: dict[str, Any], undoable: bool) -> Edited:
        workspace, notices, now = self._workspace, self._notices, clock.now()
        if not changes:
            return Edited(self._opened.id, self._project, "unchanged", [], None, [], [], notices)
        with workspace.db.write() as sql:
            old = self._present(sql, changes)
            typed = replace(Record(old.text), **changes)
            if (record := writing.without_blocks(typed)) is not typed:
                notices.append(writing.BLOCK_NOTICE)
            if not record.text:
                raise writing.only_a_block("the text")
            record, masked = masking.without_secrets(record, old)
            writer = writing.Writer(sql, workspace, now, notices)
            journal = writer.journal = Journal(workspace, Action.EDIT, now)
            row = writer.revise(old, record)
            if undoable:
                journal.save(sql)
            if row.privacy in SEALED and learning.forget_prompts(sql, row.key, [row.text]):
                meta.request_scrub(sql)
            name = project_table.names(sql)[row.project]
        lifecycle.refresh_vectors(workspace, [row.key], notices)
        warnings = []
        if row.text != old.text and row.thread is None:
            new = detection.Newcomer(row.text, row, row.project, name, None, row.title or "")
            warnings = detection.check(
                workspace, new, now, notices, private=self._private, save=True
            ).contradictions
        notices = list(dict.fromkeys(masking.masking_notice(masked) + notices))
        return Edited(
            row.id, name, "updated", list(changes), journal.saved, masked, warnings, notices
        )
