"""Cut a long text into pages that an agent's host passes on whole."""

from __future__ import annotations

PAGE_BYTES = 8_000
_BREAKS = ("\n\n", "\n", " ")


def pages(text: str, size: int = PAGE_BYTES) -> list[str]:
    """Joined, they are the text again. Each ends at a paragraph, a line or a word where it can."""
    found: list[str] = []
    at = 0
    while True:
        page = text[at : at + size].encode()[:size].decode(errors="ignore")
        if at + len(page) == len(text):
            return [*found, page]
        for mark in _BREAKS:
            if (end := page.rfind(mark, len(page) // 2)) >= 0:
                page = page[: end + len(mark)]
                break
        found.append(page)
        at += len(page)
