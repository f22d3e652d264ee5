"""A checksum of each plain memory's words, with the chunks and triggers that were made from them.

While it holds, `check` need not make those again to know that they belong together.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable

from vecmem.store.chunks import Chunk
from vecmem.store.database import Sql, keys_json, rows
from vecmem.store.memories import Row
from vecmem.text.triggers import Trigger


def of(row: Row, chunks: Iterable[Chunk], triggers: Iterable[Trigger]) -> int:
    words = row.text, row.title, row.cues, row.lessons, row.thread is None
    made = sorted((chunk.role, chunk.start, chunk.stop, chunk.terms) for chunk in chunks)
    return zlib.crc32(json.dumps([words, made, sorted(triggers)]).encode())


def put(sql: Sql, memory: int, checksum: int | None) -> None:
    if checksum is None:
        sql.execute("DELETE FROM checksums WHERE memory = ?", (memory,))
    else:
        sql.execute("INSERT OR REPLACE INTO checksums VALUES (?, ?)", (memory, checksum))


def stored(sql: Sql, memories: Iterable[int]) -> dict[int, int]:
    query = (
        "SELECT memory, checksum FROM checksums WHERE memory IN (SELECT value FROM json_each(?))"
    )
    return dict(rows(sql, query, (keys_json(memories),)))
