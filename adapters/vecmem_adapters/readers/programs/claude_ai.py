"""Claude.ai's data export: its conversations, and what it remembers of the account."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from vecmem.formats.items import Item
from vecmem.text.outline import TRAIL
from vecmem.text.speech import keepable
from vecmem_adapters.readers.programs.chats import Chat, Service, branch
from vecmem_adapters.readers.programs.values import (
    Json,
    as_id,
    as_object,
    as_objects,
    as_text,
    first_time,
    text_items,
)
from vecmem_adapters.readers.reading import Reading, Source
from vecmem_adapters.readers.speech import ASSISTANT, USER, said
from vecmem_adapters.readers.turns import Turn

_NAME = "claude.ai"
_SPEAKERS = {"human": USER, "assistant": ASSISTANT}
_NO_PARENT = "00000000-0000-4000-8000-000000000000"
_TOOL_PLACEHOLDER = re.compile(r"```\n[^\n`]{0,20}block is not supported[^\n`]{0,80}\n```\n*")
_HEADING = re.compile(r"(?m)^(?:\*\*([^\n*]{1,200})\*\*:?|#{1,3} ([^\n]{1,200}))[ \t]*$")


def _parents(messages: dict[str, Json]) -> dict[str, str]:
    """Where the export names no parent that it holds, a message follows the one before it."""
    parents, before = {}, ""
    for id, message in messages.items():
        parent = as_id(message.get("parent_message_uuid"))
        parents[id] = parent if parent in messages or parent == _NO_PARENT else before
        before = id
    return parents


def _chat(conversation: Json) -> Chat:
    """The export does not say which branch was on screen, so that of the newest message is read."""
    listed = enumerate(as_objects(conversation["chat_messages"]))
    messages = {as_id(message.get("uuid")) or str(number): message for number, message in listed}
    turns, at = [], first_time(conversation.get("created_at"))
    for id in branch(next(reversed(messages), ""), _parents(messages)):
        message = messages[id]
        # `text` is a flattened copy, with the reasoning in it.
        content = message.get("content") or _TOOL_PLACEHOLDER.sub("", as_text(message.get("text")))
        speaker = _SPEAKERS.get(as_text(message.get("sender")))
        if speaker and (text := said(speaker, content)):
            at = first_time(message.get("created_at")) or at
            turns.append(Turn(speaker, text, at, name=id))
    return Chat(as_id(conversation.get("uuid")), as_text(conversation.get("name")), turns)


SERVICE = Service(_NAME, "chat_messages", _chat)


def is_memories(value: Json) -> bool:
    return "conversations_memory" in value or "project_memories" in value


def _sections(text: str) -> Iterator[tuple[str, str]]:
    opening, *rest = _HEADING.split(keepable(text))
    yield "", opening
    for bold, plain, body in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        yield (bold or plain).strip(" :"), body


def read_memories(
    reading: Reading, source: Source, values: Iterable[tuple[int, Json]]
) -> Iterator[Item]:
    """A section is known by its heading, so that a later export edits it."""
    for line, value in values:
        texts = {"": value.get("conversations_memory")} | as_object(value.get("project_memories"))
        for project, text in texts.items():
            seen = Counter[str]()
            for heading, body in _sections(as_text(text)):
                seen[heading] += 1
                owner = project or as_id(value.get("account_uuid"))
                key = f"{_NAME}:memory/{owner[:100]}/{heading}/{seen[heading]}"
                record = {"project": reading.unplaced, "source": _NAME, "source_key": key}
                trail = TRAIL.join(filter(None, ("Project" if project else "", heading)))
                if body.strip():
                    yield from text_items(source, f"{trail}\n\n{body.strip()}", record, line)
