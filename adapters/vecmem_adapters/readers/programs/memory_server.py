"""The knowledge graph of MCP's reference memory server: entities, and relations between them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from vecmem.core.errors import invalid
from vecmem.formats.items import Item
from vecmem_adapters.readers.programs.values import (
    Json,
    as_objects,
    as_tags,
    as_text,
    as_texts,
    text_items,
)
from vecmem_adapters.readers.reading import Reading, Source

_LONGEST_NAME = 300  # since it is repeated for each observation


def _nodes(value: Json) -> list[Json]:
    """A line of the server's file is one. Its `read_graph` tool gives them all in one object."""
    return [*as_objects(value.get("entities")), *as_objects(value.get("relations"))] or [value]


def _is_entity(node: Json) -> bool:
    return "entityType" in node or ("observations" in node and node.get("type") == "entity")


def _is_relation(node: Json) -> bool:
    return "relationType" in node


def is_graph(value: Json) -> bool:
    return "text" not in value and any(_is_entity(n) or _is_relation(n) for n in _nodes(value))


def _lacking(node: Json) -> str | None:
    needed = ("from", "to", "relationType") if _is_relation(node) else ("name",)
    return next((key for key in needed if not as_text(node.get(key))), None)


def _facts(node: Json) -> list[str]:
    """An observation seldom has a subject, so each is led by its entity's name."""
    if _is_relation(node):
        verb = as_text(node["relationType"]).replace("_", " ")
        return [f"{as_text(node['from'])} {verb} {as_text(node['to'])}"]
    name = as_text(node["name"])[:_LONGEST_NAME]
    observations = as_texts(node.get("observations")) or as_texts([node.get("entityType")])
    return [f"{name}: {observation}" for observation in observations]


def read(reading: Reading, source: Source, values: Iterable[tuple[int, Json]]) -> Iterator[Item]:
    others = 0
    for line, value in values:
        for node in _nodes(value):
            if not (_is_entity(node) or _is_relation(node)):
                others += 1
                continue
            if key := _lacking(node):
                yield Item(invalid(f"{key} is missing"), source.name, line)
                continue
            tags = as_tags(as_text(node.get("entityType")))
            record = {"project": reading.unplaced, "source": "mcp-memory", "tags": tags}
            for fact in _facts(node):
                yield from text_items(source, fact, record, line)
    if others:
        yield Item(f"left out what is neither an entity nor a relation: {others:,}", source.name)
