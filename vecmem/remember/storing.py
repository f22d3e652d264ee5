"""`store`: one memory, given by a person or an agent."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from vecmem.archive.unpacking import revive
from vecmem.conflicts import detection, settling
from vecmem.conflicts.detection import Contradiction, Repeat
from vecmem.core import clock, fields
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.records import CURRENT, SEALED, Place, Privacy, Progress, ProjectChoice, Record
from vecmem.embedding import pending
from vecmem.memories import audiences, learning, masking
from vecmem.memories import writer as writing
from vecmem.memories.identity import Recogniser, same_words
from vecmem.memories.lifecycle import refuse_if_pinned
from vecmem.memories.memory import Memory, load
from vecmem.memories.tied_files import tie
from vecmem.privacy import gate
from vecmem.privacy.keyslot import locked_error
from vecmem.store import chunks, meta
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.text.directives import FORGET, KEEP, take_directives
from vecmem.text.sameness import wording
from vecmem.text.scripts import latin_share
from vecmem.workspace import projects
from vecmem.workspace.model import multilingual_advice
from vecmem.workspace.workspace import Workspace


@dataclass(frozen=True)
class Stored:
    """What `store` did: `outcome` is created, updated, unchanged or restored."""

    id: str
    project: str | None
    outcome: str
    pinned: bool
    forgotten: bool
    embedded: bool
    dry_run: bool
    superseded: str | None
    masked: list[str]
    contradiction_warnings: list[Contradiction]
    notices: list[str]
    repeat_warnings: list[Repeat] = field(default_factory=list)


class _Plan(NamedTuple):
    record: Record
    project: int | None  # None: one that does not exist yet
    old: Row | None
    masked: list[str]


def _plan(sql: Sql, workspace: Workspace, record: Record, private: bool) -> _Plan:
    if record.project is CURRENT:
        project = projects.current(sql, workspace.folder)
    elif record.project is None:
        project = project_table.GLOBAL
    else:
        project = project_table.by_name(sql, record.project)
    known = Recogniser(sql, workspace, private=private)
    old = None if project is None else known.for_store(record, project)
    if old and gate.to_change(old, private).sealed:
        raise locked_error()
    if not record.text:
        if not (old and record.id):
            raise invalid(
                "text is blank without its tag", "give the words to remember, or an existing id"
            )
        record = replace(record, text=old.text)
    was_secret = old is not None and old.privacy == Privacy.P0
    if old and was_secret and record.privacy not in (None, Privacy.P0):
        record = masking.uncovered(record, old)
    masking.refuse_secret_names(record, old)
    record, masked = masking.without_secrets(record, old)
    if masked and not old and project is not None:
        old = known.for_store(record, project)
    if old and record.id is None:
        # Under a source key, another case or spacing is an edit.
        exact = wording(old.text) == wording(record.text)
        if exact or (record.source_key is None and same_words(old, record)):
            record = replace(record, text=old.text)
    return _Plan(record, project, old, masked)


def _outcome(plan: _Plan, forget: bool) -> str:
    if plan.old is None:
        return "created"
    if forget:
        refuse_if_pinned(plan.old)
    if (plan.old.forgotten_at is not None or plan.old.retired_at is not None) and not forget:
        return "restored"
    same = writing.merged(plan.old, plan.record) == plan.old
    return "unchanged" if same and forget == (plan.old.forgotten_at is not None) else "updated"


def _write(
    sql: Sql, workspace: Workspace, plan: _Plan, forget: bool, now: float, notices: list[str]
) -> Row:
    if plan.project is None and plan.record.project is CURRENT:
        notices += projects.hints(sql, workspace.folder)
    project = projects.for_writing(sql, workspace.folder, plan.record.project)
    writer, forgotten_at = writing.Writer(sql, workspace, now, notices), now if forget else None
    if plan.old:
        return writer.revise(plan.old, plan.record, forgotten_at=forgotten_at, retired_at=None)
    identity = Recogniser(sql, workspace).identity(plan.record)
    return writer.create(plan.record, project, identity=identity, forgotten_at=forgotten_at)


def _finish(
    workspace: Workspace,
    row: Row,
    notices: list[str],
    progress: Progress | None,
    begun: pending.HeadStart | None = None,
) -> bool:
    """What follows the commit, and can wait if it fails. True if the memory has its vectors."""
    if row.privacy in SEALED:
        from vecmem.archive.scrub import try_to_scrub

        try_to_scrub(workspace, notices)
    try:
        if begun:
            begun.finish(workspace, row.key)
        else:
            revive(workspace, [row.key])
        if (model := workspace.model(notices)) and pending.may_wait(workspace):
            pending.embed_memories(workspace, model, [row.key], progress)
            pending.catch_up(workspace, model)
    except VecmemError as error:
        model = None
        notices.append(pending.left_pending(error))
    with workspace.db.read() as sql:
        place = chunks.places(sql, [row.key]).get(row.key)
        notices += multilingual_advice(sql) if latin_share(row.text[:200]) < 0.5 else []
    return model is not None if place is Place.SEALED else place is not Place.PENDING


def _left_in_plain(workspace: Workspace, old: Row, row: Row) -> list[str]:
    """Where a memory that has just been encrypted can still be read."""
    if old.privacy in SEALED or row.privacy not in SEALED:
        return []
    from vecmem.memories.traces import copies_notice

    with workspace.db.read() as sql:
        texts = [row.text, *(text for _, text in workspace.keys.history(sql, row))]
    return [
        "its source files, and earlier exports, handoffs and backups, may still hold it in plain",
        *copies_notice(workspace.home, texts),
    ]


def _already_known(
    sql: Sql, workspace: Workspace, plan: _Plan, given: Record, private: bool
) -> list[str]:
    """What the caller may not expect of a memory that was there before."""
    old, found = plan.old, []
    if old is None:
        return []
    kept = plan.record.text == old.text and not plan.masked
    if kept and given.text and wording(given.text) != wording(old.text):
        found.append(
            f"{quoted(old.id)} says this in another case or spacing, and keeps its own;"
            " store it under that id to change them"
        )
    return found + settling.superseded_notice(sql, workspace, old, private)


def _read_directives(record: Record) -> tuple[Record, bool]:
    text, directives = take_directives(record.text)
    if FORGET in directives and (KEEP in directives or record.pinned):
        raise invalid(f"a memory cannot be both pinned and #{FORGET}", "choose one")
    pinned = KEEP in directives or record.pinned
    return replace(record, text=text, pinned=pinned), FORGET in directives


def store(
    workspace: Workspace,
    given: Mapping[str, Any],
    *,
    supersedes: str | None = None,
    private: bool = False,
    dry_run: bool = False,
    as_given: bool = False,
    by_agent: bool = False,
    progress: Progress | None = None,
) -> Stored:
    """`as_given` is for another's text: tags in it do nothing, and it is not checked for conflicts."""
    whole = fields.record(given)
    record, forget = writing.without_blocks(whole), False
    if not record.text:
        raise writing.only_a_block("the text")
    now, notices = clock.now(), list[str]()
    if record is not whole:
        notices.append(writing.BLOCK_NOTICE)
    if not as_given:
        record, forget = _read_directives(record)
    if record.file is not None:
        record = tie(workspace, record)

    with workspace.db.read() if dry_run else workspace.db.write() as sql:
        plan = _plan(sql, workspace, record, private)
        outcome, begun = _outcome(plan, forget), None
        if not (plan.old or dry_run):
            begun = pending.head_start(workspace.models.loaded, writing.draft(plan.record))
        if plan.record.unmasked:
            notices.append(masking.UNMASKED_NOTICE)
        replaced = None
        if supersedes is not None:
            replaced = settling.to_replace(sql, workspace, supersedes, record.project)
            gate.to_change(replaced, private)
        row = plan.old if dry_run else _write(sql, workspace, plan, forget, now, notices)
        if row and not dry_run and outcome != "unchanged":
            notices += audiences.after_storing(sql, row, by_agent=by_agent)
        # The user may just have typed it, in a prompt that the log of injection holds.
        if (
            row
            and row.privacy in SEALED
            and not dry_run
            and learning.forget_prompts(sql, row.key, [row.text])
        ):
            meta.request_scrub(sql)
        pinned = bool(row and row.pinned) if record.pinned is None else record.pinned
        if replaced and replaced.pinned and record.pinned is None and not pinned:
            pinned = True
            notices.append(f"it takes over the pin of {quoted(replaced.id)}")
        if replaced and row:
            settling.mark_superseded(sql, replaced, row, now, dry_run=dry_run, with_pin=pinned)
        if plan.old and not (forget or replaced):
            notices += _already_known(sql, workspace, plan, record, private)
        name = record.project
        if name is CURRENT:
            name = projects.current_name(sql, workspace.folder)
    embedded = bool(row and not dry_run and _finish(workspace, row, notices, progress, begun))

    if plan.old and row:
        notices += _left_in_plain(workspace, plan.old, row)
    warnings = detection.Warnings()
    if not (as_given or forget or record.thread or (row and row.thread)):
        project = row.project if row else plan.project
        title = plan.record.title or (row.title if row else None) or ""
        new = detection.Newcomer(plan.record.text, row, project, name, replaced, title)
        warnings = detection.check(workspace, new, now, notices, private=private, save=not dry_run)
    return Stored(
        id=row.id if row else record.id or "",
        project=name,
        outcome=outcome,
        pinned=pinned,
        forgotten=forget,
        embedded=embedded,
        dry_run=dry_run,
        superseded=replaced and replaced.id,
        masked=plan.masked,
        contradiction_warnings=warnings.contradictions,
        repeat_warnings=[] if outcome == "unchanged" else warnings.repeats,
        notices=list(dict.fromkeys(masking.masking_notice(plan.masked) + notices)),
    )


class Reclassified(NamedTuple):
    """A memory at its new privacy level."""

    memory: Memory
    notices: list[str]


def set_privacy(
    workspace: Workspace, id: str, level: str, project: ProjectChoice, private: bool
) -> Reclassified:
    now, notices = clock.now(), list[str]()
    with workspace.db.write() as sql:
        stored = projects.resolve(sql, workspace.folder, id, project)
        privacy = fields.choice("privacy", level, Privacy)
        if privacy != stored.privacy:
            gate.to_change(stored, private)
        old = workspace.keys.open(sql, stored)
        if old.sealed:
            raise locked_error()
        record = Record(old.text, privacy=privacy)
        is_lowered = old.privacy == Privacy.P0 and privacy is not Privacy.P0
        if is_lowered and (found := masking.secrets_in(masking.uncovered(record, old))):
            raise invalid(
                f"{quoted(old.id)} holds a secret ({found[0]}), which only P0 keeps unmasked",
                "store it again with --privacy and --private: without the secret, or with --no-mask",
            )
        row = writing.Writer(sql, workspace, now, notices).revise(
            old, record, touched_at=old.touched_at
        )
    if (row.privacy in SEALED) != (old.privacy in SEALED):
        _finish(workspace, row, notices, None)
        notices += _left_in_plain(workspace, old, row)
    with workspace.db.read() as sql:
        return Reclassified(load(sql, workspace, [row.key], now)[0], notices)
