"""ChatGPT's data export. An edited prompt or a regenerated reply starts a branch of the tree."""

from __future__ import annotations

import re
from typing import Any

from vecmem.core import fields
from vecmem_adapters.readers.programs.chats import Chat, Service, branch
from vecmem_adapters.readers.programs.values import (
    Json,
    as_id,
    as_object,
    as_objects,
    as_text,
    first_time,
)
from vecmem_adapters.readers.speech import ASSISTANT, USER, said
from vecmem_adapters.readers.turns import Turn

_UNSEEN = ("is_visually_hidden_from_conversation", "is_thinking_preamble_message")
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]")  # as private-use characters
_MOST_CITATIONS, _LONGEST_CITATION = 500, 1_000


def _words(part: Any) -> str:
    """Other objects are images and sound."""
    if as_object(part).get("content_type") == "audio_transcription":
        return as_text(part.get("text"))
    return part if isinstance(part, str) else ""


def _with_readable_citations(text: str, references: list[Json]) -> str:
    readable = {
        marker: as_text(each.get("alt"))[:_LONGEST_CITATION]
        for each in references[:_MOST_CITATIONS]
        if len(marker := as_text(each.get("matched_text"))) > 2
    }
    if readable:
        markers = "|".join(map(re.escape, sorted(readable, key=len, reverse=True)))
        text = re.sub(markers, lambda found: readable[found[0]], text, count=_MOST_CITATIONS)
    return text if text.isascii() else _CITATION.sub("", text)


def _speech(message: Json) -> tuple[str, str]:
    """Who spoke, and what they said. Nothing for tools, reasoning and standing instructions."""
    role = as_text(as_object(message.get("author")).get("role"))
    content, metadata = as_object(message.get("content")), as_object(message.get("metadata"))
    if (
        role not in (USER, ASSISTANT)
        or message.get("recipient") not in (None, "all")
        or content.get("content_type") not in ("text", "multimodal_text")
        or any(map(metadata.get, _UNSEEN))
    ):
        return role, ""
    parts = content.get("parts")
    text = "\n\n".join(filter(None, map(_words, parts if isinstance(parts, list) else [parts])))
    references = as_objects(metadata.get("content_references"))
    return role, said(role, _with_readable_citations(text, references))


def _newest(messages: dict[str, Json], parents: dict[str, str]) -> str:
    """The end of a branch. One with no time of its own goes by its parent's."""

    def written(id: str) -> float:
        times = (messages.get(each, {}).get("create_time") for each in (id, parents[id]))
        return next((at for at in map(fields.number, times) if at > 0), 0)

    inner = set(parents.values())
    return max((id for id in reversed(parents) if id not in inner), key=written, default="")


def _chat(conversation: Json) -> Chat:
    nodes = {id: as_object(node) for id, node in as_object(conversation["mapping"]).items()}
    parents = {id: as_id(node.get("parent")) for id, node in nodes.items()}
    messages = {id: as_object(node.get("message")) for id, node in nodes.items()}
    on_screen = as_id(conversation.get("current_node"))
    turns, at = [], first_time(conversation.get("create_time"), conversation.get("update_time"))
    for id in branch(on_screen if on_screen in nodes else _newest(messages, parents), parents):
        speaker, text = _speech(messages[id])
        if text:
            at = first_time(messages[id].get("create_time")) or at
            turns.append(Turn(speaker, text, at, name=id))
    return Chat(
        as_id(conversation.get("conversation_id")) or as_id(conversation.get("id")),
        as_text(conversation.get("title")),
        turns,
        is_off_the_record=conversation.get("is_do_not_remember") is True,
    )


SERVICE = Service("chatgpt", "mapping", _chat)
