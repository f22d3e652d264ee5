"""The log of what was shown and offered, and of what became of it."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from vecmem.core.clock import DAY
from vecmem.core.records import Occasion, Outcome
from vecmem.store.database import Sql, column, keys_json, rows
from vecmem.store.scope import Scope

KEPT_DAYS, PROMPT_KEPT_DAYS = 30, 7


@dataclass(frozen=True)
class Injection:
    at: float
    session: str | None
    project: int
    occasion: Occasion
    size: int  # of the block, in bytes
    prompt: str | None


@dataclass(frozen=True)
class Brought:
    """The last time that a memory was shown or offered."""

    injection: int
    prompt: str | None
    outcome: str | None


def add(sql: Sql, entry: Injection, memories: Iterable[tuple[int, bool, float | None]]) -> None:
    """`memories` gives each one's key, whether it was shown, and its probability."""
    sql.execute("DELETE FROM injections WHERE at < ?", (entry.at - KEPT_DAYS * DAY,))
    drop_prompts_before(sql, entry.at - PROMPT_KEPT_DAYS * DAY)
    sql.execute(
        "INSERT INTO injections (at, session, project, occasion, bytes, prompt) VALUES (?, ?, ?, ?, ?, ?)",
        (entry.at, entry.session, entry.project, str(entry.occasion), entry.size, entry.prompt),
    )
    injection = sql.last_insert_rowid()
    sql.executemany(
        "INSERT INTO injected SELECT key, ?1, ?3, ?4, NULL FROM memories WHERE key = ?2",
        [(injection, *memory) for memory in memories],
    )


class Logged(NamedTuple):
    """One memory of one block."""

    injection: int
    at: float
    session: str | None
    project: int
    occasion: str
    prompt: str | None
    memory: int
    shown: int
    probability: float | None
    outcome: str | None


def logged(sql: Sql, scope: Scope, session: str | None) -> list[Logged]:
    """The latest block first. The scope's projects and times are those of the blocks."""
    query = """SELECT i.key, i.at, i.session, i.project, i.occasion, i.prompt,
            d.memory, d.shown, d.probability, d.outcome
        FROM injections i JOIN injected d ON d.injection = i.key JOIN memories m ON m.key = d.memory
        WHERE i.at >= ?1 AND (?2 IS NULL OR i.at <= ?2) AND (?3 IS NULL OR i.session = ?3)
            AND (?4 IS NULL OR i.project IN (SELECT value FROM json_each(?4)))
            AND (m.sealed IS NULL OR m.privacy IN (SELECT value FROM json_each(?5)))
        ORDER BY i.at DESC, i.key DESC, d.shown DESC, d.probability DESC, d.memory"""
    projects = None if scope.projects is None else keys_json(scope.projects)
    values = scope.since or 0, scope.until, session, projects, json.dumps(scope.levels)
    return [Logged._make(row) for row in rows(sql, query, values)]


def in_block(sql: Sql, memory: int, injection: int) -> Brought | None:
    query = """SELECT i.key, i.prompt, d.outcome FROM injected d JOIN injections i ON i.key = d.injection
        WHERE d.memory = ? AND d.injection = ?"""
    return next((Brought(*row) for row in rows(sql, query, (memory, injection))), None)


def last_of(sql: Sql, memory: int, since: float, session: str | None) -> Brought | None:
    query = """SELECT i.key, i.prompt, d.outcome FROM injected d JOIN injections i ON i.key = d.injection
        WHERE d.memory = ?1 AND i.at >= ?2 AND (?3 IS NULL OR i.session = ?3)
        ORDER BY d.injection DESC LIMIT 1"""
    return next((Brought(*row) for row in rows(sql, query, (memory, since, session))), None)


def set_outcome(sql: Sql, memory: int, injection: int, outcome: Outcome) -> None:
    query = "UPDATE injected SET outcome = ? WHERE memory = ? AND injection = ?"
    sql.execute(query, (str(outcome), memory, injection))


def shown_in_vain(sql: Sql, memory: int) -> list[float]:
    """When a memory was shown for a prompt, and then neither opened nor credited."""
    query = """SELECT i.at FROM injected d JOIN injections i ON i.key = d.injection
        WHERE d.memory = ? AND d.shown AND d.outcome IS NULL AND i.occasion = 'prompt'"""
    return column(sql, query, (memory,))


def prompts(sql: Sql, memory: int | None = None) -> list[str]:
    """Those that are still kept; or of them, those that brought one memory."""
    query = """SELECT DISTINCT prompt FROM injections WHERE prompt IS NOT NULL
        AND (?1 IS NULL OR key IN (SELECT injection FROM injected WHERE memory = ?1))"""
    return column(sql, query, (memory,))


def drop_prompts(sql: Sql, unwanted: Iterable[str]) -> None:
    query = "UPDATE injections SET prompt = NULL WHERE prompt IS NOT NULL AND prompt = ?"
    sql.executemany(query, [(prompt,) for prompt in unwanted])


def drop_prompts_before(sql: Sql, at: float) -> None:
    query = """UPDATE injections INDEXED BY injections_with_prompt SET prompt = NULL
        WHERE prompt IS NOT NULL AND at < ?"""
    sql.execute(query, (at,))


def totals(sql: Sql, since: float) -> dict[str, int]:
    """Counts of prompts, of those that were shown a memory, of actions that were, and of bytes."""
    query = """SELECT total(occasion = 'prompt'),
            total(occasion = 'prompt' AND EXISTS (SELECT 1 FROM injected WHERE injection = key AND shown)),
            total(occasion = 'action'), total(bytes)
        FROM injections WHERE at >= ?"""
    (found,) = rows(sql, query, (since,))
    return dict(zip(("prompts", "served", "actions", "bytes"), map(int, found), strict=True))


def counts(sql: Sql, since: float) -> Counter[tuple[bool, str | None]]:
    """How many times any memory was in a block, by whether it was shown and by its outcome."""
    query = """SELECT d.shown, d.outcome, count(*) FROM injections i
        JOIN injected d ON d.injection = i.key WHERE i.at >= ? GROUP BY 1, 2"""
    return Counter({(bool(shown), outcome): n for shown, outcome, n in rows(sql, query, (since,))})


def never_used(sql: Sql, since: float, least: int, limit: int) -> list[tuple[int, int]]:
    """The memories most often shown for a prompt or an action to no effect, and how often."""
    query = """SELECT d.memory, count(*) FROM injections i JOIN injected d ON d.injection = i.key
        JOIN memories m ON m.key = d.memory
        WHERE i.at >= ?1 AND i.occasion != 'start' AND d.shown AND m.forgotten_at IS NULL
            AND coalesce(m.last_used_at, 0) < ?1
            AND NOT EXISTS (SELECT 1 FROM injected WHERE memory = m.key AND outcome = 'opened')
        GROUP BY 1 HAVING count(*) >= ?2 ORDER BY 2 DESC, 1 LIMIT ?3"""
    return rows(sql, query, (since, least, limit))
