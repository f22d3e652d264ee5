"""Check a record's fields, in the spellings that people and other programs give them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any, TypeVar

from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.records import (
    CURRENT,
    MASK,
    MAX_CUE_LENGTH,
    MAX_CUES,
    MAX_NAME_LENGTH,
    MAX_SOURCE_LENGTH,
    MAX_TAGS,
    MAX_TEXT_BYTES,
    MAX_TITLE_LENGTH,
    Kind,
    Privacy,
    ProjectChoice,
    Record,
)

Choice = TypeVar("Choice", bound=StrEnum)
_MOST_GROWTH = 5  # masking makes no text longer than this many times its size
_TRUTH = {"true": True, "yes": True, "y": True, "1": True}
_TRUTH |= {"false": False, "no": False, "n": False, "0": False}


def _encoded(field: str, value: str) -> bytes:
    try:
        return value.encode()
    except UnicodeEncodeError as error:
        raise invalid(
            f"{field} is not valid Unicode at character {error.start + 1}", "give it as UTF-8"
        ) from None


def _is_over(size: int, limit: int, value: str) -> bool:
    """A mask counts as one character, so that a value that was within a limit stays within it."""
    if limit < size <= _MOST_GROWTH * limit:
        size -= sum(len(mask) - 1 for mask in re.findall(MASK, value))
    return size > limit


def text(field: str, value: object) -> str:
    if not isinstance(value, str):
        got = "nothing" if value is None else quoted(value)
        raise invalid(f"{field} must be a string, got {got}")
    size = len(_encoded(field, value))
    if _is_over(size, MAX_TEXT_BYTES, value):
        raise VecmemError(
            "too_large",
            f"{field} is {size:,} bytes, over the limit of 1 MB ({MAX_TEXT_BYTES:,} bytes)",
            "split it into parts",
        )
    if not value.strip().strip("\ufeff\u200b\0"):
        raise invalid(f"{field} is blank", "give some words")
    return value


def name(field: str, value: object, limit: int = MAX_NAME_LENGTH) -> str:
    """A one-line label. NFC, so that 배포 typed on one system finds 배포 from another."""
    if isinstance(value, int) and not isinstance(value, bool):
        value = str(value)
    if not isinstance(value, str) or not value.strip():
        raise invalid(f"{field} must be text that is not blank, got {quoted(value)}")
    _encoded(field, value)
    if _is_over(len(value), limit, value):
        raise invalid(f"{field} is {len(value):,} characters long, over the limit of {limit:,}")
    if "\0" in value:
        raise invalid(f"{field} holds a NUL character: {quoted(value)}")
    return unicodedata.normalize("NFC", value.strip())


def source(field: str, value: object) -> str:
    return name(field, value, MAX_SOURCE_LENGTH)


def number(value: object) -> float:
    """NaN for whatever is no number, so that every range check refuses it."""
    if isinstance(value, str):
        value = value.strip()
        if value.endswith("%"):
            return number(value[:-1]) / 100
        if value.startswith("0,") or value in ("1,0", "1,00"):
            value = value.replace(",", ".")
    try:
        return math.nan if isinstance(value, bool) else float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return math.nan


def fraction(field: str, value: object) -> float:
    parsed = number(value)
    if not 0 <= parsed <= 1:
        shown = f"{value:g}" if isinstance(value, float) else quoted(value)
        raise invalid(f"{field} must be between 0 and 1, got {shown}", f"try --{field} 0.7")
    return parsed


def whole(field: str, value: object, low: int = 0, high: int = 2**53) -> int:
    parsed = number(value)
    if not (low <= parsed <= high and parsed.is_integer()):
        span = f"from {low} to {high:,}" if high < 2**53 else f"of {low} or more"
        raise invalid(f"{field} must be a whole number {span}, got {quoted(value)}")
    return int(parsed)


def flag(field: str, value: object) -> bool:
    truth = _TRUTH.get(str(value).strip().lower())
    if truth is None:
        raise invalid(f"{field} must be true or false, got {quoted(value)}")
    return truth


def choice(field: str, value: object, choices: type[Choice]) -> Choice:
    for option in choices:
        if str(value).strip().lower() == option.lower():
            return option
    raise invalid(f"{field} must be one of {', '.join(choices)}, got {quoted(value)}")


def written_list(value: object) -> list[str] | None:
    """The items of a list that was put in a string: `["a", "b"]`, `['a', 'b']` or `[a, b]`."""
    written = value.strip() if isinstance(value, str) else ""
    if not (written.startswith("[") and written.endswith("]")):
        return None
    import json

    try:
        listed = json.loads(written)
    except (ValueError, RecursionError):
        if "]" in written[:-1]:  # as in "[a], [b]"
            return None
        listed = [item.strip().strip("'\"“”‘’") for item in written[1:-1].split(",")]
    return [str(item) for item in listed] if all(type(i) in (str, int) for i in listed) else None


def split_tags(written: str) -> list[str]:
    listed = written_list(written)
    return written.replace(";", ",").split(",") if listed is None else listed


def tags(field: str, value: object) -> tuple[str, ...]:
    """A list of tags, or one string of them: with commas between, or written as a list."""
    items = split_tags(value) if isinstance(value, str) else value
    if not isinstance(items, list | tuple | set | frozenset):
        raise invalid(f"{field} must be a list of words, got {quoted(value)}")
    items = [tag for item in items for tag in written_list(item) or [item]]
    found = dict.fromkeys(name("a tag", item) for item in items if str(item).strip())
    if len(found) > MAX_TAGS:
        raise invalid(f"there are {len(found)} {field}, over the limit of {MAX_TAGS}")
    return tuple(found)


def title(field: str, value: object) -> str:
    """On one line. A blank one takes a memory's title away, and one is made from its text again."""
    if isinstance(value, str) and not value.strip():
        return ""
    return " ".join(name(field, value, MAX_TITLE_LENGTH).split())


def cues(field: str, value: object) -> tuple[str, ...]:
    """A list of cues, or one string of them with a line for each: a cue may hold a comma."""
    items = value.splitlines() if isinstance(value, str) else value
    if not isinstance(items, list | tuple):
        raise invalid(f"{field} must be a list of short texts, got {quoted(value)}")
    checked = (name("a cue", item, MAX_CUE_LENGTH) for item in items if str(item).strip())
    found = dict.fromkeys(" ".join(cue.split()) for cue in checked)
    if len(found) > MAX_CUES:
        raise invalid(f"there are {len(found)} {field}, over the limit of {MAX_CUES}")
    return tuple(found)


def time(field: str, value: object) -> datetime:
    from vecmem.core.dates import parse_time

    return parse_time(field, value)


def project(value: object) -> ProjectChoice:
    if value is None or value is CURRENT:
        return value
    return name("project", value)


_OPTIONAL: dict[str, Callable[[str, Any], Any]] = {
    "id": name,
    "kind": lambda field, value: choice(field, value, Kind),
    "created_at": time,
    "thread": name,
    "position": whole,
    "speaker": name,
    "source_key": source,
    "tags": tags,
    "source": source,
    "importance": fraction,
    "emotion": fraction,
    "privacy": lambda field, value: choice(field, value, Privacy),
    "pinned": flag,
    "file": source,
    "file_digest": name,
    "title": title,
    "cues": cues,
    "author": name,
    "unmasked": flag,
}
RECORD_FIELDS = ("text", "project", *_OPTIONAL)


def record(given: Mapping[str, Any]) -> Record:
    """A checked record from its fields. Other keys are ignored."""
    checked = {
        field: check(field, given[field])
        for field, check in _OPTIONAL.items()
        if given.get(field) is not None
    }
    return Record(
        text("text", given.get("text")), project=project(given.get("project", CURRENT)), **checked
    )
