"""Values from another program's JSON or tables, where any may be missing or of another type."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from vecmem.core import fields
from vecmem.core.errors import VecmemError
from vecmem.core.records import MAX_NAME_LENGTH, MAX_TAGS
from vecmem.formats.items import Item, record_items
from vecmem.text.speech import keepable
from vecmem_adapters.readers.reading import Source
from vecmem_adapters.readers.speech import parts

Json = dict[str, Any]


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""


def as_id(value: Any) -> str:
    return str(value) if isinstance(value, int) else as_text(value)


def as_texts(value: Any) -> list[str]:
    """From a list, or from one that a column holds as JSON."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return list(filter(None, map(as_text, value if isinstance(value, list) else [value])))


def as_tags(*texts: str) -> list[str] | None:
    return [text for text in texts if 0 < len(text) <= MAX_NAME_LENGTH][:MAX_TAGS] or None


def first_time(*values: Any) -> datetime | None:
    """A damaged time is no reason to lose the text."""
    for value in values:
        with suppress(VecmemError):
            return fields.time("created_at", value)
    return None


def text_items(source: Source, text: str, record: Json, line: int | None = None) -> Iterator[Item]:
    """A record for a text: several if it is too long for one, and none if it is blank or private."""
    for number, part in enumerate(parts(keepable(text)), 1):
        names = ("id", "source_key") if number > 1 else ()
        own = {name: f"{record[name]}#{number}" for name in names if record.get(name)}
        if part:
            yield from record_items(record | own | {"text": part}, source.name, line)
