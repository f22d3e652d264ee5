"""Cut a long text into the passages that are embedded, indexed and shown."""

from __future__ import annotations

# In UTF-8 bytes, which track a tokenizer's count across scripts better than characters do.
# The cut depends on no model, so that text is indexed by keyword before any model loads.
CHUNK_BYTES = 640


def chunk_spans(text: str) -> list[tuple[int, int]]:
    """Start and end of each chunk, cut at paragraphs, then sentences, then words."""
    size = len(text.encode())
    if size <= CHUNK_BYTES:
        return [(0, len(text))]
    from semantic_text_splitter import TextSplitter

    capacity = CHUNK_BYTES * len(text) // size
    chunks = TextSplitter((capacity // 2, capacity)).chunk_indices(text)
    return [(start, start + len(chunk)) for start, chunk in chunks] or [(0, capacity)]
