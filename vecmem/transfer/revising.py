"""Bring a note into step with its file, and keep what was done to it in vecmem.

A switch of branch takes a file to another version and back, so each step here can be undone by
the opposite one.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from vecmem.core.records import MAX_CUES, MAX_TAGS, Record
from vecmem.memories.identity import Recogniser
from vecmem.privacy.digests import digest
from vecmem.store.memories import Row
from vecmem.transfer.given import Given, merge_lists


def _digest(known: Recogniser, text: str) -> str:
    return digest(known.salt, ("words", text)).hex()


def _marks(note: Record) -> dict[str, Any]:
    marks = {name: getattr(note, name) for name in ("privacy", "importance", "pinned")}
    return {name: value for name, value in marks.items() if value is not None}


def _with_new_marks(note: Record, row: Row, before: dict[str, Any]) -> Record:
    """Only those that the file has changed. It may raise a privacy level, but never lower it."""
    new = {name: value for name, value in _marks(note).items() if before.get(name) != value}
    is_raised = "privacy" in new and new["privacy"] < row.privacy  # P0, the highest, sorts first
    lost_its_pin = before.get("pinned") and note.pinned is None
    return replace(
        note,
        privacy=note.privacy if is_raised else None,
        importance=new.get("importance"),
        pinned=False if lost_its_pin else new.get("pinned"),
    )


def as_given(known: Recogniser, note: Record) -> Given:
    words = _digest(known, note.text)
    return Given(note.title, note.cues or (), note.tags or (), note.kind, words, marks=_marks(note))


def text_as_imported(known: Recogniser, row: Row, note: Record, texts: list[str]) -> str | None:
    """Which of a memory's texts came from its file, by the stamp that schema 1 left on it."""
    then = replace(note, source=row.source, source_key=row.source_key, title=None, cues=None)
    stamped = (text for text in texts if known.stamp(replace(then, text=text)) == row.imported)
    return next(stamped, None)


def _last_given(known: Recogniser, row: Row, note: Record, history: list[str]) -> Given:
    """Worked out for a memory that came from an earlier release, or through an export."""
    given = Given.of(row)
    if given.words is not None:
        return given
    text = text_as_imported(known, row, note, [row.text, *history])
    if text is None and note.text in history:
        text = note.text
    return replace(
        given,
        title=given.title or note.title,
        cues=given.cues or [cue for cue in note.cues or () if cue in row.cue_list],
        tags=(note.tags or ()) if text or not note.tags else row.tag_list,
        kind=note.kind,
        words=_digest(known, text or row.text),
    )


def revised(known: Recogniser, row: Row, note: Record, history: list[str]) -> tuple[Record, Given]:
    """The record that takes a memory to its file's present version, and what that version gives."""
    before, words = _last_given(known, row, note, history), _digest(known, note.text)
    text, edits = row.text, dict(before.edits)
    if words != before.words:
        if before.words and (own := _digest(known, row.text)) != before.words:
            edits[before.words] = own
        edit = edits.pop(words, None)
        edited = (text for text in (row.text, *history) if edit and _digest(known, text) == edit)
        text = next(edited, note.text)
    cues, given_cues = merge_lists(row.cue_list, before.cues, note.cues or (), MAX_CUES)
    tags, given_tags = merge_lists(row.tag_list, before.tags, note.tags or (), MAX_TAGS)
    record = replace(
        _with_new_marks(note, row, before.marks),
        text=text,
        title=(note.title or "") if row.title in (None, before.title) else None,
        cues=cues,
        tags=tags,
        kind=note.kind if row.kind == before.kind else None,
    )
    also_in = before.also_in if words == before.words else ()
    return record, Given(
        note.title, given_cues, given_tags, note.kind, words, edits, False, also_in, _marks(note)
    )
