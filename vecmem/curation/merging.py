"""`merge`: one memory stands for several that say the same. memories/merged.py has their history."""

from __future__ import annotations

from vecmem.core import clock, fields
from vecmem.core.errors import invalid, quoted
from vecmem.core.records import SEALED, Privacy, ProjectChoice, Record
from vecmem.memories import journal, learning, lifecycle, masking, selecting
from vecmem.memories.audiences import teams_of
from vecmem.memories.journal import Action, Fields
from vecmem.memories.memory import Memory
from vecmem.memories.merged import is_more_private
from vecmem.memories.selecting import Changed, Selector, Which
from vecmem.memories.writer import Writer
from vecmem.privacy import gate
from vecmem.store import links, memories, uses
from vecmem.store.database import Sql
from vecmem.store.memories import Lesson, Row
from vecmem.store.projects import GLOBAL
from vecmem.workspace.workspace import Workspace


def _refuse_unfit(sql: Sql, keep: Row, others: list[Row]) -> None:
    kept = quoted(keep.id)
    lifecycle.refuse_if_forgotten(keep)
    hidden_in = {mark.project for mark in links.supersessions(sql, [keep.key])}
    if keep.retired_at is not None or hidden_in & {GLOBAL, *(row.project for row in others)}:
        raise invalid(f"{kept} is superseded or retired", "keep one that recall still finds")
    for row in others:
        other = quoted(row.id)
        if row.key == keep.key:
            raise invalid(f"{kept} cannot be merged into itself", "name it only once, first")
        lifecycle.refuse_if_forgotten(row)
        if keep.project not in (GLOBAL, row.project):
            raise invalid(
                f"{other} is found in places where {kept} is not",
                "keep the global one, or bring them together first with `vecmem move`",
            )
        if is_more_private(row, keep):
            raise invalid(
                f"{other} is {row.privacy}, and merging would show its words at {keep.privacy}",
                f"keep {other} instead, or raise {kept} first with `vecmem privacy`",
            )
        if row.privacy < Privacy.P3 and teams_of(sql, keep):
            raise invalid(
                f"{other} is {row.privacy}, and merging would give its tags and cues to the team",
                f"keep {other} instead, or lower it first with `vecmem privacy`",
            )


def _joined(rows: list[Row]) -> Record:
    """The first one's text, with the labels of all."""
    tags = {tag.casefold(): tag for row in reversed(rows) for tag in row.tag_list}
    in_order = [tags[tag.casefold()] for row in rows for tag in row.tag_list]
    labels = Record(
        "",
        tags=fields.tags("tags", in_order),
        cues=fields.cues("cues", [cue for row in rows for cue in row.cue_list]),
    )
    labels = masking.without_secrets(labels, rows[0])[0]  # another may have been kept unmasked
    return Record(
        rows[0].text,
        tags=labels.tags,
        cues=labels.cues,
        pinned=any(row.pinned for row in rows),
        importance=max(row.importance for row in rows),
        emotion=max(row.emotion for row in rows),
    )


def _gained_lessons(keep: Row, others: list[Row]) -> list[Lesson]:
    """The latest that there is room for. An encrypted memory has none."""
    lessons = keep.lesson_list
    for new in sorted(
        (each for row in others for each in row.lesson_list), key=lambda each: -each.at
    ):
        alike = sum((old.strength > 0) == (new.strength > 0) for old in lessons)
        is_new = all(old.text.casefold() != new.text.casefold() for old in lessons)
        if is_new and alike < learning.MOST and keep.privacy not in SEALED:
            lessons.append(new)
    return lessons[len(keep.lesson_list) :]


def _absorb(
    sql: Sql, writer: Writer, keep: Row, others: list[Row], record: Record
) -> tuple[Row, Fields]:
    lessons = _gained_lessons(keep, others)
    row = writer.revise(
        keep,
        record,
        touched_at=max(each.touched_at for each in (keep, *others)),
        lessons=memories.encode_list([*keep.lesson_list, *lessons]),
    )
    earlier = journal.difference(keep, row)
    if lessons:
        earlier["gained_lessons"] = list(map(journal.lesson_mark, lessons))
    if gained := [use for other in others for use in uses.log(sql, other.key)]:
        earlier["gained_uses"] = gained
    for use in gained:
        uses.add(sql, keep.key, *use)
    return row, earlier


def _hide(sql: Sql, other: Row, keep: Row, now: float) -> tuple[Row, Fields]:
    earlier = {"forgotten_at": None, "supersessions": journal.supersessions_of(sql, other.key)}
    memories.mark(sql, other.key, forgotten_at=now)
    links.supersede(sql, other.key, other.project, keep.key, now)
    return other._replace(forgotten_at=now), earlier


def merge(
    workspace: Workspace,
    keep: str | Memory,
    others: Which,
    project: ProjectChoice,
    *,
    private: bool,
    dry_run: bool,
) -> Changed:
    selector = Selector.of(others, {"project": project, "private": private})
    if not selector.ids:
        raise invalid("there is nothing to merge", "name the memory to keep, and then the others")
    now, notices, batch = clock.now(), list[str](), None
    with workspace.db.read() if dry_run else workspace.db.write() as sql:
        named = selecting.named(sql, workspace, keep, project)
        chosen = selecting.select(sql, workspace, selector, now, notices)
        stored = [gate.to_change(row, private) for row in (named, *chosen)]
        _refuse_unfit(sql, named, chosen)
        kept, *rows = (lifecycle.decrypted(sql, workspace, row) for row in stored)
        record = _joined([kept, *rows])
        if not dry_run:
            changes = [_absorb(sql, Writer(sql, workspace, now, notices), kept, rows, record)]
            changes += [_hide(sql, row, kept, now) for row in rows]
            batch = journal.record(sql, workspace, Action.MERGE, now, changes)
        preview = selecting.preview(sql, workspace, rows, now, private)
    if not dry_run:
        lifecycle.refresh_vectors(workspace, [kept.key], notices)
    ids = [row.id for row in rows]
    return Changed(Action.MERGE, len(ids), ids, 0, batch, dry_run, preview, notices)
