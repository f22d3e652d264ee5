"""What a person or an agent really said, without what their host wrapped around it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from vecmem.core.records import MAX_TEXT_BYTES
from vecmem.text.fence import strip_blocks
from vecmem.text.secrets import mask_secrets

USER, ASSISTANT = "user", "assistant"

_PRIVATE = re.compile(r"<(/?)private(?:\s[^<>]{0,200})?>", re.IGNORECASE)
_HOST_TAGS = (
    "system-reminder|task-notification|ide_opened_file|ide_selection|ide_diagnostics"
    "|environment_context|user_instructions|turn_aborted|in-app-browser-context|memory-context"
    "|oai-mem-citation|user-prompt-submit-hook|relevant-memories"
)
_HOST_SPAN = re.compile(rf"<(/?)({_HOST_TAGS})(?:\s[^<>]{{0,500}})?>")
_NOT_TYPED = re.compile(
    rf"<(?:{_HOST_TAGS}|command-(?:name|message|args)|local-command-|bash-(?:input|stdout|stderr)"
    r"|send_user_message_question_reply|user_shell_command|subagent_notification|hook_prompt"
    r"|permissions instructions|skill>)"
    r"|\[Request interrupted|Caveat: The messages|This session is being|Stop hook feedback:"
    r"|# AGENTS\.md instructions|Another language model |\[CONTEXT (?:COMPACTION|SUMMARY)"
    r"|\[(?:System|SYSTEM)(?: note)?: |A new session was started via |\[\]$"
)
_REQUEST = re.compile(r"^## My request(?: for Codex)?:[ \t]*", re.MULTILINE)
_WRAPPED_REQUEST = ("# Context from my IDE", "# Files mentioned by", "## My request")
_METADATA = re.compile(
    r"^[^\n]{0,60}\(untrusted[^\n)]{0,40}\):\s{0,9}```json\n[^`]{0,20000}```", re.MULTILINE
)
_TEXT_BLOCKS = ("text", "input_text", "output_text")
_MASK_ROOM = 0.8  # a mask may be longer than the secret that it replaces


def without_private(text: str) -> str:
    """Spans may nest. One that is never closed runs to the end, unless it is quoted as code."""
    kept, depth, at = [], 0, 0
    for tag in _PRIVATE.finditer(text):
        if not depth:
            quoted = text[tag.start() - 1 : tag.start()] == text[tag.end() : tag.end() + 1] == "`"
            if tag[1] or quoted:
                continue
            kept.append(text[at : tag.start()])
        depth += -1 if tag[1] else 1
        at = tag.end()
    return "".join(kept) + ("" if depth else text[at:])


def _without_host_spans(text: str) -> str:
    """A tag that is never closed is only being talked about, and stays."""
    kept, at, opening = [], 0, dict[str, int]()
    for tag in _HOST_SPAN.finditer(text):
        if not tag[1]:
            opening.setdefault(tag[2], tag.start())
        elif tag[2] in opening:
            kept.append(text[at : opening[tag[2]]])
            at, opening = tag.end(), {}
    return "".join(kept) + text[at:]


def keepable(text: str) -> str:
    """A note or a turn without private spans and injected blocks."""
    if not text.isascii():  # hosts cut long output through the middle of a surrogate pair
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = without_private(strip_blocks(text.replace("\r\n", "\n")))
    return text.strip() if text.strip().strip("\ufeff\u200b\0") else ""


def _spoken(speaker: str, text: str) -> str:
    text = _without_host_spans(text).strip()
    if speaker != USER:
        return text
    if text.startswith(_WRAPPED_REQUEST):
        text = "".join(_REQUEST.split(text, maxsplit=1)[1:]).strip()
    if "(untrusted" in text:
        text = _METADATA.sub("", text).strip()
    return "" if _NOT_TYPED.match(text) else text


def _texts(content: Any) -> Iterator[str]:
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, str):
            yield block
        elif isinstance(block, dict) and str(block.get("type")).lower() in _TEXT_BLOCKS:
            yield block["text"] if isinstance(block.get("text"), str) else ""


def said(speaker: str, content: Any) -> str:
    """The words in a message's content, which is a string or a list of blocks."""
    spoken = (_spoken(speaker, text.replace("\r\n", "\n")) for text in _texts(content))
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
