"""Conversations, which are the turns that share a project and a thread."""

from __future__ import annotations

from typing import NamedTuple

from vecmem.store.database import Sql, one, rows
from vecmem.store.scope import Scope


class Span(NamedTuple):
    project: int
    thread: str
    turns: int
    started_at: float
    ended_at: float


def spans(sql: Sql, scope: Scope) -> list[Span]:
    """Of the turns in scope, the latest conversation first."""
    where, values = scope._replace(turns=True).where()
    query = f"""SELECT m.project, m.thread, count(*), min(m.created_at), max(m.created_at)
        FROM memories m WHERE {where} GROUP BY 1, 2 ORDER BY 5 DESC, max(m.key) DESC"""
    return [Span._make(row) for row in rows(sql, query, values)]


def first_turn(sql: Sql, scope: Scope, span: Span) -> int:
    where, values = scope._replace(thread=span.thread).where()
    query = f"""SELECT m.key FROM memories m INDEXED BY memories_by_thread
        WHERE m.project = :own AND {where} ORDER BY m.position LIMIT 1"""
    return int(one(sql, query, values | {"own": span.project}))


def named_like(sql: Sql, scope: Scope, start: str) -> list[tuple[int, str]]:
    """The projects and names of the threads whose name begins so."""
    where, values = scope.where()
    query = f"""SELECT DISTINCT m.project, m.thread FROM memories m
        WHERE m.thread >= :start AND m.thread < :start || char(1114111) AND {where}"""
    return rows(sql, query, values | {"start": start})
