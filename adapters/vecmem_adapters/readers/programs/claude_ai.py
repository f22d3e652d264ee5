"""Claude.ai's data export: its conversations, its projects, and what it remembers of the account."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from vecmem.core.errors import invalid
from vecmem.core.records import Kind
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
_LONGEST_NAME = 300  # since each of a project's documents repeats it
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


def is_project(value: Json) -> bool:
    return value.keys() >= {"uuid", "prompt_template", "docs"} and "text" not in value


def _project_items(reading: Reading, source: Source, project: Json, line: int) -> Iterator[Item]:
    """Its description, its instructions and each of its documents, under its name."""
    name, began = as_text(project.get("name"))[:_LONGEST_NAME], project.get("created_at")
    documents = [
        {"uuid": "description", "content": project.get("description")},
        {"uuid": "instructions", "filename": "Instructions", "content": project["prompt_template"]},
        *as_objects(project["docs"]),
    ]
    for number, document in enumerate(documents):
        id = as_id(document.get("uuid")) or str(number)
        record = {
            "project": reading.unplaced,
            "kind": Kind.PROCEDURAL if id == "instructions" else Kind.SEMANTIC,
            "created_at": first_time(document.get("created_at"), began),
            "source": _NAME,
            "source_key": f"{_NAME}:project/{as_id(project['uuid'])[:100]}/{id[:100]}",
        }
        trail = TRAIL.join(filter(None, (name, as_text(document.get("filename")))))
        if content := keepable(as_text(document.get("content"))):
            yield from text_items(source, f"{trail}\n\n{content}", record, line)


def read_projects(
    reading: Reading, source: Source, values: Iterable[tuple[int, Json]]
) -> Iterator[Item]:
    for line, project in values:
        if not is_project(project):
            yield Item(invalid("it is not one of Claude.ai's projects"), source.name, line)
        elif project.get("is_starter_project") is True:
            yield Item("left out the example project that Claude.ai itself makes", source.name)
        else:
            yield from _project_items(reading, source, project, line)
