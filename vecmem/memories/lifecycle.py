"""What happens to a memory after it is stored: use, pinning, forgetting, purging."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from vecmem.archive.unpacking import revive
from vecmem.core import clock, fields
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.records import Layer, LearntCue, Outcome, Place, ProjectChoice
from vecmem.core.retention import use_weight
from vecmem.memories import learning
from vecmem.memories.memory import Memory, load
from vecmem.privacy import gate
from vecmem.privacy.keyslot import locked_error
from vecmem.store import chunks, curating, memories, meta, uses
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.workspace import projects
from vecmem.workspace.workspace import Workspace

PURGE_NOTICE = "its source files, exports and backups may still hold it"


class Purged(NamedTuple):
    """What `forget --purge` destroyed. `scrubbed` is false while traces remain on disk."""

    id: str
    project: str | None
    scrubbed: bool
    notices: list[str]


class Credited(list[Memory]):
    """The memories given to `used`. `learnt` has, by id, the prompt that each has learnt from."""

    def __init__(self, found: list[Memory], learnt: dict[str, str], notices: list[str]) -> None:
        super().__init__(found)
        self.learnt = learnt
        self.notices = notices


def try_to_revive(
    workspace: Workspace, keys: Sequence[int], notices: list[str], *, short_wait: bool = False
) -> None:
    try:
        revive(workspace, keys, short_wait=short_wait)
    except VecmemError as error:
        # The change itself is committed, and must not be reported as failed.
        notices.append(f"its vectors return to the hot index at the next prune: {error.message}")


def refresh_vectors(workspace: Workspace, keys: Sequence[int], notices: list[str]) -> None:
    """For memories whose words have changed. What cannot be embedded now is embedded later."""
    from vecmem.embedding import pending

    try_to_revive(workspace, keys, notices)
    with workspace.db.read() as sql:
        due = any(c.place in (Place.PENDING, Place.SEALED) for c in chunks.of_memories(sql, keys))
    try:
        if due and (model := workspace.model(notices)):
            pending.embed_memories(workspace, model, keys, None)
    except VecmemError as error:
        notices.append(pending.left_pending(error))


def decrypted(sql: Sql, workspace: Workspace, stored: Row) -> Row:
    if (row := workspace.keys.open(sql, stored)).sealed:
        raise locked_error()
    return row


def credit(
    workspace: Workspace,
    keys: Sequence[int],
    layer: Layer,
    now: float,
    notices: list[str],
    *,
    short_wait: bool = False,
) -> list[int]:
    """Log one use of each memory that still exists, and return those."""
    weight = use_weight(layer, workspace.config)
    with workspace.db.write(short_wait=short_wait, durable=not short_wait) as sql:
        credited = [key for key in keys if uses.add(sql, key, now, layer, weight)]
    try_to_revive(workspace, credited, notices, short_wait=short_wait)
    return credited


def refuse_if_forgotten(row: Row) -> None:
    if row.forgotten_at is not None:
        raise VecmemError(
            "forgotten",
            f"{quoted(row.id)} is forgotten",
            "bring it back with `vecmem forget ID --undo`",
        )


def refuse_if_pinned(row: Row) -> None:
    if row.pinned:
        raise VecmemError(
            "pinned",
            f"{quoted(row.id)} is pinned",
            "use `vecmem forget ID --force`, or unpin it with `vecmem keep ID --undo`",
        )


def _reloaded(workspace: Workspace, keys: list[int]) -> list[Memory]:
    with workspace.db.read() as sql:
        found = load(sql, workspace, keys, clock.now())
    if not found:
        raise VecmemError("not_found", "another process has just purged it")
    return found


def used(
    workspace: Workspace,
    ids: Sequence[str],
    layer: str,
    project: ProjectChoice,
    *,
    unhelpful: bool,
    session: str | None,
    injection: int | None = None,
) -> Credited:
    injection = None if injection is None else fields.whole("injection", injection, 1)
    credit_as, now = fields.choice("layer", layer, Layer), clock.now()
    session = fields.name("session", session) if session else None
    if not ids:
        raise invalid("no id was given", "name the memories that were used")
    outcome, learnt = Outcome.UNHELPFUL if unhelpful else Outcome.USED, {}
    with workspace.db.write() as sql:
        named = (projects.resolve(sql, workspace.folder, id, project) for id in ids)
        rows = {row.key: row for row in named}
        for row in rows.values():
            refuse_if_forgotten(row)
            cues = workspace.config.learn_cues
            if prompt := learning.learn(
                sql, row, outcome, session, now, cues=cues, injection=injection
            ):
                learnt[row.id] = prompt
            if not unhelpful:
                uses.add(sql, row.key, now, credit_as, use_weight(credit_as, workspace.config))
    notices: list[str] = []
    if not unhelpful:
        try_to_revive(workspace, list(rows), notices)
    elif unexplained := [quoted(row.id) for row in rows.values() if row.id not in learnt]:
        why = "no recent prompt is known to have brought it"
        why = why if workspace.config.learn_cues else "learn_cues is off"
        notices.append(f"nothing was learnt of {', '.join(unexplained)}: {why}")
    return Credited(_reloaded(workspace, list(rows)), learnt, notices)


def opened(workspace: Workspace, id: str, project: ProjectChoice) -> None:
    """Reading a memory that a prompt has just brought is a mild sign that it belonged there."""
    now = clock.now()
    with suppress(VecmemError):  # it has been read, whether or not that can be noted
        with workspace.db.read() as sql:
            key = projects.resolve(sql, workspace.folder, id, project).key
            last = learning.brought(sql, key, None, now)
        if last and learning.is_news(last, Outcome.OPENED):
            with workspace.db.write(short_wait=True, durable=False) as sql:
                for row in memories.by_keys(sql, [key]):
                    cues = workspace.config.learn_cues
                    learning.learn(sql, row, Outcome.OPENED, None, now, cues=cues)


def unlearn(
    workspace: Workspace, id: str, cue: str | None, project: ProjectChoice
) -> list[LearntCue]:
    cue = None if cue is None else fields.source("cue", cue)
    with workspace.db.write() as sql:
        gone = learning.unlearn(sql, projects.resolve(sql, workspace.folder, id, project), cue)
    if cue and not gone:
        problem = f"{quoted(id)} has learnt no cue that begins with {quoted(cue)}"
        raise VecmemError("not_found", problem, "`vecmem show ID` lists its learnt cues")
    return [lesson.as_cue() for lesson in gone]


def keep(workspace: Workspace, id: str, undo: bool, project: ProjectChoice) -> Memory:
    with workspace.db.write() as sql:
        row = projects.resolve(sql, workspace.folder, id, project)
        if not undo:
            refuse_if_forgotten(row)
        memories.mark(sql, row.key, pinned=not undo)
    if not undo:
        try_to_revive(workspace, [row.key], [])
    return _reloaded(workspace, [row.key])[0]


def forget(
    workspace: Workspace, id: str, undo: bool, force: bool, project: ProjectChoice, private: bool
) -> Memory:
    now = clock.now()
    with workspace.db.write() as sql:
        row = projects.resolve(sql, workspace.folder, id, project)
        if not undo:
            gate.to_change(row, private)
        if not (undo or force or row.forgotten_at is not None):
            refuse_if_pinned(row)
        memories.mark(sql, row.key, forgotten_at=None if undo else row.forgotten_at or now)
    return _reloaded(workspace, [row.key])[0]


def _every_text(sql: Sql, workspace: Workspace, stored: Row) -> list[str]:
    """Without the key, an encrypted memory has none."""
    row = workspace.keys.open(sql, stored)
    return list(filter(None, (row.text, *(text for _, text in workspace.keys.history(sql, row)))))


def destroy(
    sql: Sql, workspace: Workspace, rows: Sequence[Row], now: float, *, for_good: bool = True
) -> list[str]:
    """Purge stored rows. Gives what `wipe_traces` has to look for once that is committed.

    Without `for_good` no tombstone is left, as for a memory that was withdrawn and may return.
    """
    from vecmem.memories import traces, unsaved
    from vecmem.memories.identity import Recogniser
    from vecmem.store import changes

    said = {row.key: _every_text(sql, workspace, row) for row in rows}
    first, *others = said
    learning.forget_prompts(sql, first, [text for own in said.values() for text in own], *others)
    known, telling = Recogniser(sql, workspace), []
    for row in rows:
        if for_good:
            changes.note(sql, row.uid, changes.PURGED)
            known.bury(row, now)
            for project in curating.former_projects(sql, row.key):  # its source still goes there
                known.bury(row, now, project)
        texts = said[row.key]
        traces.wipe_from_spool(workspace.home, row.thread, texts)
        unsaved.discard(workspace.home, row)
        chunks.remove(sql, chunks.of_memories(sql, [row.key]))
        memories.delete(sql, row.key)
        # A copy has an encrypted memory's id in plain, whatever it has of its text.
        telling += [*texts, row.id] if row.sealed else texts
    meta.request_scrub(sql)
    return telling


def wipe_traces(workspace: Workspace, telling: Sequence[str], notices: list[str]) -> bool:
    """False while some remain on disk."""
    from vecmem.archive.scrub import try_to_scrub
    from vecmem.core.drafts import clear_abandoned
    from vecmem.memories import traces

    clear_abandoned(workspace.home)
    scrubbed = try_to_scrub(workspace, notices)  # first, since it deletes the copies that it may
    notices += traces.copies_notice(workspace.home, telling)
    return scrubbed


def purge(
    workspace: Workspace, id: str, force: bool, project: ProjectChoice, private: bool
) -> Purged:
    from vecmem.memories import audiences

    notices = [PURGE_NOTICE]
    with workspace.db.write() as sql:
        row = gate.to_change(projects.resolve(sql, workspace.folder, id, project), private)
        if not force:
            refuse_if_pinned(row)
        notices += audiences.before_purging(sql, [row])
        telling = destroy(sql, workspace, [row], clock.now())
        name = project_table.names(sql)[row.project]
    return Purged(row.id, name, wipe_traces(workspace, telling, notices), notices)
