"""Cut prose into pieces of a given size: a long turn, or one long paragraph of a note."""

from __future__ import annotations

# In UTF-8 bytes, which track a tokenizer's count across scripts better than characters do.
# The cut depends on no model, so that text is indexed by keyword before any model loads.
CHUNK_BYTES = 640
_WINDOW = 8_000  # characters at a time: the splitter's time grows with the square of its input


def chunk_spans(text: str, size: int = CHUNK_BYTES) -> list[tuple[int, int]]:
    """Start and end of each chunk, cut at paragraphs, then sentences, then words."""
    if len(text.encode()) <= size:
        return [(0, len(text))]
    from semantic_text_splitter import TextSplitter

    spans: list[tuple[int, int]] = []
    at = 0
    while window := text[at : at + _WINDOW]:
        capacity = size * len(window) // len(window.encode())
        found = TextSplitter((capacity // 2, capacity)).chunk_indices(window)
        step = len(window)
        if at + step < len(text) and found and found[-1][0]:
            step = found.pop()[0]  # the window may have cut it short
        spans += [(at + start, at + start + len(chunk)) for start, chunk in found]
        at += step
    return spans or [(0, size // 4)]
