"""Stored text as it may be shown: it cannot move a cursor, retitle a window or reorder a line."""

from __future__ import annotations

_UNSAFE = [
    *range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029, *range(0x202A, 0x202F), *range(0x2066, 0x206A)
]  # fmt: skip
_REPLACEMENTS = dict.fromkeys(_UNSAFE, "\ufffd") | {9: " ", 10: "\n", 13: " "}


def printable(text: str) -> str:
    """Control characters replaced one for one, so that offsets still hold. Newlines stay."""
    return text if text.isprintable() else text.translate(_REPLACEMENTS)


def one_line(text: str, limit: int | None = None) -> str:
    """On one line, and cut with an ellipsis past `limit` characters."""
    line = " ".join(printable(text if limit is None else text[: limit * 8]).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"
