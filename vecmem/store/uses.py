"""The log of uses, and the facts that retention is worked out from."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from vecmem.core.clock import DAY
from vecmem.core.config import Config
from vecmem.core.records import Kind
from vecmem.core.retention import FREQUENCY_DAYS, Standing
from vecmem.store.database import Sql, keys_json, rows
from vecmem.store.memories import decode_list


def add(sql: Sql, key: int, at: float, layer: str, weight: float) -> bool:
    """Log a use; False if the memory is no longer there."""
    sql.execute(
        "UPDATE memories SET use_count = use_count + 1, use_weight = use_weight + :weight,"
        " last_used_at = max(coalesce(last_used_at, :at), :at), touched_at = max(touched_at, :at)"
        " WHERE key = :key",
        {"key": key, "at": at, "weight": weight},
    )
    if not sql.changes():
        return False
    sql.execute("INSERT INTO uses VALUES (?, ?, ?, ?)", (key, at, str(layer), weight))
    return True


def log(sql: Sql, key: int) -> list[tuple[float, str, float]]:
    return rows(
        sql, "SELECT at, layer, weight FROM uses WHERE memory = ? ORDER BY at, rowid", (key,)
    )


def has_protected_tag(tags: str, config: Config) -> bool:
    return tags != "[]" and not {tag.casefold() for tag in decode_list(tags)}.isdisjoint(
        tag.casefold() for tag in config.protected_tags
    )


def standings(
    sql: Sql, now: float, config: Config, keys: Iterable[int]
) -> Iterator[tuple[int, Standing]]:
    """Each memory's key and standing."""
    query = f"""
        SELECT m.key, touched_at, importance, use_weight, last_used_at,
            CASE WHEN last_used_at > :recent THEN (
                SELECT group_concat(DISTINCT CAST(at / {DAY} AS INTEGER)) FROM uses
                WHERE memory = m.key AND at > :recent) END,
            kind = '{Kind.PROCEDURAL}', pinned, emotion, protected, tags
        FROM json_each(:keys) j CROSS JOIN memories m ON m.key = j.value"""
    values = {"recent": now - (FREQUENCY_DAYS + 1) * DAY, "keys": keys_json(keys)}
    for (
        key,
        touched,
        importance,
        uses,
        used,
        days,
        procedural,
        pinned,
        emotion,
        guarded,
        tags,
    ) in rows(sql, query, values):
        use_days = tuple(map(int, days.split(","))) if days else ()
        protected = guarded or has_protected_tag(tags, config)
        yield (
            key,
            Standing(
                touched, importance, uses, used, use_days, procedural, pinned, emotion, protected
            ),
        )
