"""What a reader hands to `import`, and the JSON form of a record."""

from __future__ import annotations

import math
import re
import unicodedata
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from vecmem.core import fields
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.records import (
    CURRENT,
    Layer,
    Link,
    Past,
    ProjectChoice,
    Record,
    Revision,
    Use,
    Watch,
)
from vecmem.formats import labels
from vecmem.text.secrets import mask_secrets

T = TypeVar("T")
# `tier` and the like come with `list --json`; they are worked out, so import passes over them.
KNOWN_KEYS = frozenset(
    (
        *fields.RECORD_FIELDS,
        *Past._fields,
        "model",
        "vectors",
        "uses",
        "tombstone",
        "tier",
        "retention",
    )
)


class Marker(NamedTuple):
    """An exported tombstone."""

    project: ProjectChoice
    salt: bytes
    mark: bytes
    at: datetime


class Bookmark(NamedTuple):
    """How far a source has been read. It is saved with the records that came before it."""

    key: str
    state: str


@dataclass(frozen=True)
class NoteFile:
    """All the notes that a file holds now, each with its line. Any other that it gave is retired.

    A note has a source key only if it has a name of its own in the file, and a date only if the
    file states one.
    """

    source: str
    project: ProjectChoice
    notes: Sequence[tuple[Record, int | None]]
    modified: datetime
    is_whole: bool = True  # False if some note could not be read


@dataclass(frozen=True)
class NoNotes:
    """A file that was deleted, or that holds no notes any more."""

    source: str


@dataclass(frozen=True)
class Unwatch:
    watch: Watch


def source_of(path: str) -> str:
    """A path as the notes from it have it."""
    name = path.encode(errors="backslashreplace").decode()
    return mask_secrets(unicodedata.normalize("NFC", name.strip()))[0]


class Item(NamedTuple):
    """One thing read from a source: what it holds, how far it was read, a problem, or a remark."""

    content: Record | NoteFile | NoNotes | Marker | Bookmark | Watch | Unwatch | VecmemError | str
    source: str = ""
    line: int | None = None


def field_name(key: object) -> str:
    """`Created At`, `created-at` and `createdAt` are all created_at."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(key).strip().lstrip("\ufeff"))
    return re.sub(r"[\s-]+", "_", spaced).lower()


def tidy_keys(given: Mapping[Any, Any]) -> dict[str, Any]:
    """Keys in their usual spelling, and empty cells taken as absent."""
    named = {key if key in KNOWN_KEYS else field_name(key): value for key, value in given.items()}
    return {
        k: v for k, v in named.items() if k == "text" or not (isinstance(v, str) and not v.strip())
    }


def _each(
    given: Mapping[str, Any], key: str, read: Callable[[Mapping[str, Any]], T]
) -> tuple[T, ...]:
    entries = given.get(key) or ()
    if not isinstance(entries, list | tuple) or not all(isinstance(e, Mapping) for e in entries):
        raise invalid(f"{key} must be a list of objects, got {quoted(entries)}")
    return tuple(map(read, entries))


def _time(given: Mapping[str, Any], key: str) -> datetime | None:
    return None if given.get(key) is None else fields.time(key, given[key])


def _use(entry: Mapping[str, Any]) -> Use:
    weight = fields.number(entry.get("weight", 1))
    if not 0 <= weight <= 1e9:
        raise invalid(f"a use's weight must be 0 or more, got {quoted(entry['weight'])}")
    layer = fields.choice("a use's layer", entry.get("layer", Layer.EXPLICIT), Layer)
    return Use(fields.time("a use's time", entry.get("at")), layer, weight)


def _revision(entry: Mapping[str, Any]) -> Revision:
    return Revision(
        fields.text("an earlier text", entry.get("text")),
        fields.time("replaced_at", entry.get("replaced_at")),
    )


def _link(entry: Mapping[str, Any]) -> Link:
    return Link(
        None if entry.get("id") is None else fields.name("a linked id", entry["id"]),
        fields.project(entry.get("project", CURRENT)),
        _time(entry, "at"),
        fields.source("reason", entry["reason"]) if entry.get("reason") else "",
        fields.flag("dismissed", entry.get("dismissed", False)),
        None if entry.get("confirmed") is None else fields.flag("confirmed", entry["confirmed"]),
    )


def _past(given: Mapping[str, Any]) -> Past | None:
    if given.keys().isdisjoint(Past._fields):
        return None
    return Past(
        entered_at=_time(given, "entered_at"),
        edited_at=_time(given, "edited_at"),
        touched_at=_time(given, "touched_at"),
        forgotten_at=_time(given, "forgotten_at"),
        forgotten=fields.flag("forgotten", given.get("forgotten") or False),
        auto_id=fields.flag("auto_id", given.get("auto_id") or False),
        use_log=_each(given, "use_log", _use),
        history=_each(given, "history", _revision),
        superseded_by=_each(given, "superseded_by", _link),
        conflicts=_each(given, "conflicts", _link),
        retired_at=_time(given, "retired_at"),
    )


def _vector(numbers: Any) -> bytes:
    try:
        length = math.hypot(*numbers)
        if not 0 < length < math.inf:
            raise ValueError(length)
        return array(
            "f", numbers if abs(length - 1) < 1e-4 else [n / length for n in numbers]
        ).tobytes()
    except (TypeError, ValueError, OverflowError):
        raise invalid(
            "vectors must hold a list of finite numbers, not all zero, for each chunk",
            "leave vectors out, and the text is embedded again",
        ) from None


def _marker(given: Mapping[str, Any]) -> Marker:
    try:
        salt, mark = (bytes.fromhex(given["tombstone"][part]) for part in ("salt", "mark"))
        if len(salt) > 64:
            raise ValueError(salt)
        at = fields.time("a tombstone's time", given["tombstone"]["at"])
    except (TypeError, KeyError, ValueError):
        raise invalid("tombstone must hold salt, mark and at, as `export` writes them") from None
    return Marker(fields.project(given.get("project", CURRENT)), salt, mark, at)


def from_json(value: Any) -> Record | Marker:
    """A record from a JSON object whose keys have been through `tidy_keys`."""
    if not isinstance(value, Mapping):
        raise invalid(
            f"expected an object, got {quoted(value)}", 'a record looks like {"text": "…"}'
        )
    if "text" not in value:
        if "tombstone" in value:
            return _marker(value)
        others = f" (it has {quoted(list(value))})" if value else ""
        raise invalid(f"text is missing{others}", 'a record looks like {"text": "…"}')
    record, past, vectors = fields.record(value), _past(value), value.get("vectors")
    if vectors is None:
        return replace(record, past=past) if past else record
    listed = vectors if isinstance(vectors, list | tuple) else [None]
    return replace(
        record, past=past, model=str(value.get("model")), vectors=tuple(map(_vector, listed))
    )


def to_item(value: Any, source: str = "", line: int | None = None) -> Item:
    try:
        return Item(
            from_json(tidy_keys(value) if isinstance(value, Mapping) else value), source, line
        )
    except VecmemError as problem:
        return Item(problem, source, line)


def record_items(value: Any, source: str = "", line: int | None = None) -> Iterator[Item]:
    """Remarks on what was wrong with a record's title or cues, and then the record."""
    if isinstance(value, Mapping):
        value, remarks = labels.fitted(tidy_keys(value))
        yield from (Item(f"line {line}: {r}" if line else r, source, line) for r in remarks)
    yield to_item(value, source, line)
