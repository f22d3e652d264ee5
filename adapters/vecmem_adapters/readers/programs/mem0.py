"""mem0: what `get_all` gives, OpenMemory's backup, the coding plugin's Markdown, and history.db.

A memory keeps mem0's id, so it comes in once whichever of these brings it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from vecmem.core import clock
from vecmem.core.errors import invalid
from vecmem.formats import jsonl
from vecmem.formats.items import Item
from vecmem_adapters.readers.programs.values import (
    Json,
    as_id,
    as_objects,
    as_tags,
    as_text,
    as_texts,
    first_time,
    text_items,
)
from vecmem_adapters.readers.reading import Reading, Source
from vecmem_adapters.readers.sqlite import Database, columns, select

_OWN_KEYS = {"hash", "user_id", "agent_id", "run_id", "app_id", "categories", "expiration_date"}
_HEADER = re.compile(r"(?m)^---[ \t]*\n((?:[a-z_]+:.*\n){1,20})---[ \t]*$")
_HEADER_KEYS = {"id", "created_at", "type", "confidence", "branch", "files", "categories"}
_LONGEST_REMARK = 500


def _is_memory(value: Any) -> bool:
    if not isinstance(value, dict) or "text" in value or "id" not in value:
        return False
    is_backed_up = {"content", "state"} <= value.keys() and "metadata" in value
    return is_backed_up or ("memory" in value and not _OWN_KEYS.isdisjoint(value))


def is_export(value: Json) -> bool:
    return any(map(_is_memory, jsonl.unwrapped(value)[:10]))


def _items(
    reading: Reading, source: Source, memory: Json, line: int | None, tags: Iterable[str] = ()
) -> Iterator[Item]:
    expires = first_time(memory.get("expiration_date"))
    record = {
        "id": as_id(memory.get("id")) or None,
        "project": reading.apart("mem0"),
        "created_at": first_time(memory.get("created_at"), memory.get("updated_at")),
        "source": "mem0",
        "tags": as_tags(*as_texts(memory.get("categories")), *tags),
        "cues": memory.get("files") if isinstance(memory.get("files"), list) else None,
    }
    if memory.get("state") in ("paused", "archived") or (
        expires and expires.timestamp() < clock.now()
    ):
        record["forgotten"] = True
    if successor := as_id(memory.get("replaced_by")):
        record["superseded_by"] = [{"id": successor}]
    if text := as_text(memory.get("memory")) or as_text(memory.get("content")):
        yield from text_items(source, text, record, line)
    else:
        yield Item(invalid("the memory has no text"), source.name, line)


def _deleted(source: Source, count: int) -> Iterator[Item]:
    if count:
        yield Item(f"left out the memories that were deleted in mem0: {count:,}", source.name)


def read_export(
    reading: Reading, source: Source, values: Iterable[tuple[int, Json]]
) -> Iterator[Item]:
    """Where a file holds several people's memories, a tag says whose each is."""
    found: list[tuple[int, Json]] = []
    for line, value in values:
        listed = as_objects(value.get("categories"))
        names = {as_id(each.get("id")): each.get("name") for each in listed}
        for memory in as_objects(jsonl.unwrapped(value)):
            if ids := as_texts(memory.get("category_ids")):
                memory["categories"] = [names.get(id) for id in ids]
            found.append((line, memory))
        if as_text(value.get("next")):
            yield Item("this is one page of the memories, and mem0 has more", source.name)
    kept = [(line, memory) for line, memory in found if memory.get("state") != "deleted"]
    has_several_users = len({as_id(memory.get("user_id")) for _, memory in kept} - {""}) > 1
    for line, memory in kept:
        user = as_id(memory.get("user_id")) if has_several_users else ""
        yield from _items(reading, source, memory, line, [f"user:{user}"] if user else [])
    yield from _deleted(source, len(found) - len(kept))


def _headers(text: str) -> Iterator[tuple[re.Match[str], dict[str, str]]]:
    for found in _HEADER.finditer(text):
        pairs = (line.partition(":") for line in found[1].splitlines())
        header = {key: value.strip().strip("\"'") for key, _, value in pairs}
        if {"id", "created_at"} <= header.keys() <= _HEADER_KEYS:
            yield found, header


def _has_prose(text: str) -> bool:
    return any(line.strip() and not line.startswith("#") for line in text.split("\n"))


def is_markdown(text: str) -> bool:
    """One header alone could be any note's front matter, and so must have more of the keys."""
    if "created_at:" not in text or not (headers := list(_headers(text))):
        return False
    first, header = headers[0]
    is_full, above = {"confidence", "categories"} <= header.keys(), text[: first.start()]
    if _has_prose(above):  # the agent's remark on its export, unless it is a note about the format
        return is_full and len(above) < _LONGEST_REMARK and not re.search("```|~~~|---", above)
    return is_full or len(headers) > 1


def read_markdown(reading: Reading, source: Source, text: str) -> Iterator[Item]:
    headers, line, counted = list(_headers(text)), 1, 0
    ends = [found.start() for found, _ in headers[1:]] + [len(text)]
    if _has_prose(text[: headers[0][0].start()]):
        yield Item("left out what stands above the first of mem0's memories", source.name)
    for (found, header), end in zip(headers, ends, strict=True):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        lists = {key: as_texts(header.get(key, "").split(",")) for key in ("categories", "files")}
        memory = header | lists | {"memory": text[found.end() : end]}
        yield from _items(reading, source, memory, line, [header.get("type", "")])


def holds(db: Database) -> bool:
    return {"memory_id", "new_memory", "event"} <= set(columns(db, "history"))


def read(reading: Reading, source: Source, db: Database) -> Iterator[Item]:
    """history.db is a log of changes, and each memory is what the last of them left."""
    memories: dict[Any, Json] = {}
    wanted = "memory_id new_memory event created_at updated_at is_deleted"
    for row in select(db, "history", wanted, "ORDER BY rowid"):
        memory = memories.setdefault(row["memory_id"], row | {"id": row["memory_id"]})
        memory["memory"] = row["new_memory"] or memory.get("memory")
        memory["is_deleted"] = row["event"] == "DELETE" or row.get("is_deleted")
    kept = [memory for memory in memories.values() if not memory["is_deleted"]]
    for memory in kept:
        yield from _items(reading, source, memory, None)
    yield from _deleted(source, len(memories) - len(kept))
