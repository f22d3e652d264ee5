"""The words in a host's message, as texts that fit a memory."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from vecmem.core.records import MAX_TEXT_BYTES
from vecmem.text.secrets import mask_secrets
from vecmem.text.speech import keepable, unwrapped, without_host_spans

USER, ASSISTANT = "user", "assistant"

_TEXT_BLOCKS = ("text", "input_text", "output_text")
_MASK_ROOM = 0.8  # a mask may be longer than the secret that it replaces


def _texts(content: Any) -> Iterator[str]:
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, str):
            yield block
        elif isinstance(block, dict) and str(block.get("type")).lower() in _TEXT_BLOCKS:
            yield block["text"] if isinstance(block.get("text"), str) else ""


def said(speaker: str, content: Any) -> str:
    """The words in a message's content, which is a string or a list of blocks."""
    own_words = unwrapped if speaker == USER else without_host_spans
    spoken = (own_words(text).strip() for text in _texts(content))
    # Joined first, since a private span may run from one block into the next.
    return keepable("\n\n".join(filter(None, spoken)))


def parts(text: str) -> list[str]:
    """A text in pieces that each fit a memory, cut between paragraphs, lines or words."""
    limit = int(MAX_TEXT_BYTES * _MASK_ROOM)
    if len(text) * 4 <= limit or len(text.encode()) <= limit:
        return [text]
    # Masked first, since half a secret would not be recognised.
    rest, pieces = mask_secrets(text)[0].encode(), []
    while len(rest) > limit:
        cuts = (rest.rfind(gap, limit // 2, limit) for gap in (b"\n\n", b"\n", b" "))
        cut = next((cut for cut in cuts if cut > 0), limit)
        while rest[cut] & 0xC0 == 0x80:  # inside a character
            cut -= 1
        pieces.append(rest[:cut])
        rest = rest[cut:]
    return [piece.decode().strip() for piece in (*pieces, rest) if piece.strip()]
