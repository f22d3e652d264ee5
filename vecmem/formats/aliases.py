"""The names that other programs and spreadsheets give to a record's fields."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from vecmem.core import fields
from vecmem.core.errors import VecmemError
from vecmem.text.secrets import mask_secrets

OTHER_NAMES = {
    "text": ("content", "memory", "note", "notes", "body", "fact", "message", "answer"),
    "created_at": ("created", "date", "timestamp", "datetime", "time", "created_on"),
    "tags": ("tag", "labels", "keywords", "categories"),
    "speaker": ("role",),
    "cues": ("cue",),
    "title": ("subject", "heading", "topic", "question", "name", "summary"),
}
_ALL = frozenset(name for names in OTHER_NAMES.values() for name in names)
_CHECKS: dict[str, Callable[[str, Any], object]] = {
    "text": fields.text,
    "created_at": fields.time,
    "tags": fields.tags,
    "cues": fields.cues,
}


def _fits(field: str, value: Any) -> bool:
    try:
        _CHECKS.get(field, fields.name)(field, value)
    except VecmemError:
        return False
    return True


def with_usual_names(given: dict[str, Any]) -> dict[str, Any]:
    """A key whose value does not fit the field means something else, and keeps its name."""
    if _ALL.isdisjoint(given):
        return given
    record = dict(given)
    for field, others in OTHER_NAMES.items():
        fitting = (name for name in others if name in given and _fits(field, given[name]))
        if field not in record and (other := next(fitting, None)):
            record[field] = record.pop(other)
    return record


def unread_date(record: dict[str, Any]) -> str | None:
    """Why a date under another name, such as 03/04/2026, was not taken."""
    for name in () if "created_at" in record else OTHER_NAMES["created_at"]:
        if isinstance(written := record.get(name), str) and re.search(r"\d{4}|\d/\d", written):
            try:
                fields.time(name, written)
            except VecmemError as problem:
                return f"{mask_secrets(problem.message)[0]}, so the record is dated today"
    return None


def with_its_title(record: dict[str, Any]) -> dict[str, Any]:
    """In other programs' records the title is the first line, without which the rest may say nothing."""
    title, text = record.get("title"), record.get("text")
    if not (isinstance(title, str) and isinstance(text, str)):
        return record
    if text.lstrip("# ").casefold().startswith(title.strip().casefold()):
        return record
    return record | {"text": f"{title.strip()}\n\n{text}".strip()}
