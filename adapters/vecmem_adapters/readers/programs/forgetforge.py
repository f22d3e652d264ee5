"""ForgetForge's store."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from vecmem.core import clock, fields
from vecmem.core.records import Kind
from vecmem.formats.items import Item, to_item
from vecmem.text.speech import keepable
from vecmem_adapters.readers.reading import Reading, Source
from vecmem_adapters.readers.speech import parts
from vecmem_adapters.readers.sqlite import Database, Row, columns, select

_EXPLICIT_BOOST = 0.45  # ForgetForge's count is a sum of boosts
_MOST_USES = 1_000


def holds(db: Database) -> bool:
    return {"id", "content", "retrieval_count"} <= set(columns(db, "memories"))


def _uses(row: Row) -> list[Row]:
    """Its log of uses is trimmed, so they are worked out from the count."""
    weight = fields.number(row.get("retrieval_count")) / _EXPLICIT_BOOST
    if not weight > 0:
        return []
    count, at = max(1, round(min(weight, _MOST_USES))), row.get("last_recall_at")
    return [{"at": at or row.get("created_at"), "weight": weight / count}] * count


def _tags(written: Any) -> Any:
    with suppress(ValueError, TypeError):
        if isinstance(listed := json.loads(written), list):
            return listed
    return written if written is None or "," in str(written) else str(written).split()


def read(reading: Reading, source: Source, db: Database) -> Iterator[Item]:
    rows = select(db, "memories", " ".join(columns(db, "memories")), "ORDER BY rowid")
    memories = [row for row in rows if row.get("node_type", "memory") == "memory"]
    successors: dict[Any, list[Row]] = {}
    for edge in select(db, "graph_edges", "src_id dst_id", "WHERE rel = 'supersedes'"):
        successors.setdefault(edge["dst_id"], []).append({"id": edge["src_id"]})
    for row in memories:
        expired = 0 < fields.number(row.get("expire_at")) < clock.now()
        record = {
            "project": reading.inferred(None),
            "kind": Kind.PROCEDURAL if row.get("is_procedural") else Kind.SEMANTIC,
            "created_at": row.get("created_at"),
            "source": "forgetforge",
            "tags": _tags(row.get("domain_tags")),
            "importance": row.get("importance"),
            "pinned": True if row.get("keep_forever") else None,
            "forgotten": bool(row.get("forget_requested")) or expired,
            "use_log": _uses(row),
            "superseded_by": successors.get(row["id"]),
        }
        for number, text in enumerate(parts(keepable(str(row["content"] or ""))), 1):
            id = row["id"] if number == 1 else f"{row['id']}#{number}"
            if text:
                yield to_item(record | {"id": id, "text": text}, source.name)
            else:
                yield Item(f"left out {id!r}: it is blank or private", source.name)
    if others := len(rows) - len(memories):
        yield Item(f"left out {others:,} graph nodes that are not memories", source.name)
