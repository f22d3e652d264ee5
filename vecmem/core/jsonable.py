"""The JSON edge: results as plain data."""

from __future__ import annotations

import json
from datetime import date
from enum import Enum
from pathlib import PurePath
from typing import Any

# JSON allows these raw, but a terminal acts on some, and readers of lines break at others.
_ESCAPED = {
    code: f"\\u{code:04x}"
    for code in (*range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
}


def dumps(data: Any) -> str:
    """Plain data as one line of JSON, with other scripts left readable."""
    line = json.dumps(data, ensure_ascii=False)
    return line if line.isascii() and "\x7f" not in line else line.translate(_ESCAPED)


def to_json(value: Any) -> Any:
    """A result of the library as dicts, lists, strings and numbers."""
    if isinstance(value, Enum):
        return value.value
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, PurePath):
        return str(value)
    names = getattr(value, "_fields", None) or getattr(value, "__dataclass_fields__", None)
    if names:
        return {
            name: to_json(getattr(value, name)) for name in (*names, *getattr(value, "DERIVED", ()))
        }
    if isinstance(value, dict):
        return {to_json(key): to_json(item) for key, item in value.items()}
    return [to_json(item) for item in value]
