"""What an exported record may hold when it is meant for other people."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from vecmem.core.records import Privacy
from vecmem.text.personal import mask_personal
from vecmem.text.secrets import mask_secrets, secret_in_name

Json = dict[str, Any]

# The owner's business: earlier wordings, habits of use, and reasons that quote other memories.
_WITHHELD = (
    "history", "use_log", "uses", "conflicts", "entered_at", "touched_at", "edited_at", "unmasked",
)  # fmt: skip
_WORDS = ("text", "source", "title", "tags", "cues")
_KEYS = ("id", "source_key")
_NAMES = (*_KEYS, "speaker", "file", "thread", "author")


def _changed(record: Json, fields: tuple[str, ...], mask: Callable[[str], str]) -> Json:
    values = {name: record[name] for name in fields if record.get(name)}
    return record | {
        name: list(map(mask, value)) if isinstance(value, list) else mask(value)
        for name, value in values.items()
    }


def _without(record: Json, fields: list[str]) -> Json:
    return {name: value for name, value in record.items() if name not in fields}


def _without_secrets(record: Json) -> Json:
    """A store can hold some: those kept as typed, and those that an earlier release missed."""
    record = _changed(record, (*_WORDS, "project"), lambda text: mask_secrets(text)[0])
    return _without(record, [name for name in _NAMES if secret_in_name(record.get(name) or "")])


def _without_personal(record: Json) -> Json:
    masked = _changed(record, _WORDS + _NAMES, mask_personal)
    # Two masked keys could be one.
    return _without(masked, [name for name in _KEYS if masked.get(name) != record.get(name)])


def _link(link: Json, level_of: Callable[[Json], str | None]) -> Json:
    """It loses the id that the memory at its other end loses."""
    id = link["id"] or ""
    is_personal = mask_personal(id) != id and level_of(link) in (Privacy.P2, None)
    link = link | {"id": None} if is_personal or secret_in_name(id) else link
    return _changed(link, ("project",), lambda name: mask_secrets(name)[0])


def shared(record: Json, level_of: Callable[[Json], str | None]) -> tuple[Json, bool]:
    """The record to pass on, and whether anything in it was masked.

    `level_of` gives the privacy level of the memory that a link names.
    """
    record = _without(record, list(_WITHHELD))
    masked = _without_secrets(record)
    if record["privacy"] == Privacy.P2:
        masked = _without_personal(masked)
    if masked != record:
        masked = _without(masked, ["vectors", "model"])  # a vector gives its text away
    if links := record.get("superseded_by"):
        masked = masked | {"superseded_by": [_link(link, level_of) for link in links]}
    return masked, masked != record
