"""Every memory's standing and place, a page at a time, so that a large store is never held whole."""

from __future__ import annotations

from collections.abc import Iterator

from vecmem.core.config import Config
from vecmem.core.records import Place
from vecmem.core.retention import Standing
from vecmem.store import chunks, uses
from vecmem.store.database import Sql, column

PAGE = 5_000


def pages(sql: Sql, now: float, config: Config) -> Iterator[list[tuple[int, Standing, Place]]]:
    """In the order stored."""
    query, after = "SELECT key FROM memories WHERE key > ? ORDER BY key LIMIT ?", 0
    while keys := column(sql, query, (after, PAGE)):
        places, standings = chunks.places(sql, keys), uses.standings(sql, now, config, keys)
        yield [(key, standing, places.get(key, Place.PENDING)) for key, standing in standings]
        after = keys[-1]
