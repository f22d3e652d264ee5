"""Which of a remote's memories the user has put out of sight in this store."""

from __future__ import annotations

from collections.abc import Iterable

from vecmem.store.database import Sql, one


def among(sql: Sql, uids: Iterable[bytes]) -> set[bytes]:
    query = """SELECT 1 FROM memories m WHERE uid = ? AND (forgotten_at IS NOT NULL
        OR EXISTS (SELECT 1 FROM supersessions WHERE old = m.key AND project IN (0, m.project)))"""
    return {uid for uid in uids if one(sql, query, (uid,))}
