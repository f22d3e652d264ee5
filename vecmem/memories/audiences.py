"""What a change here means for the remotes that carry the memory."""

from __future__ import annotations

from collections.abc import Sequence

from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.store import arrivals, remotes
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.remotes import RemoteRow


def teams_of(sql: Sql, row: Row) -> list[RemoteRow]:
    keys = remotes.shared_with(sql, row.key)
    return [remote for remote in remotes.every(sql) if remote.key in keys] if keys else []


def refuse_agent(remote: RemoteRow, why: str = "") -> None:
    if not remote.options.get("agents_may_share"):
        raise VecmemError(
            "forbidden",
            f"{why}the user has not allowed agents to share with {quoted(remote.name)}",
            "store it under a new id, and leave sharing to the user",
        )


def after_storing(sql: Sql, row: Row, *, by_agent: bool) -> list[str]:
    """An edit of a shared memory shares its words. A refusal rolls the edit back."""
    teams = teams_of(sql, row)
    for remote in teams if by_agent else ():
        if not remote.options.get("all_notes"):
            refuse_agent(remote, f"{quoted(row.id)} is shared, and ")
    return [f"it is shared, so {remote.name} gets this at the next sync" for remote in teams]


def refuse_importing_over(sql: Sql, row: Row) -> None:
    """A file that happens to use a teammate's id must not rewrite that memory for the whole team."""
    if (owner := arrivals.of(sql, row.uid).owner) and teams_of(sql, row):
        raise invalid(
            f"the id {quoted(row.id)} is that of a memory which {owner} shared",
            "give the record another id, or change that memory with `vecmem edit`",
        )


def before_purging(sql: Sql, rows: Sequence[Row]) -> list[str]:
    holders, notices = set[str](), []
    for row in rows if remotes.every(sql) else ():
        if owner := arrivals.of(sql, row.uid).owner:
            notices.append(
                f"what {owner} shared stays with the team, unless you are an owner of its PostgreSQL remote"
            )
        else:
            holders.update(remotes.holders(sql, row.uid))
    if holders:
        notices.append(
            f"the next `vecmem sync` erases it from {', '.join(sorted(holders))}, and then from other machines"
        )
    return list(dict.fromkeys(notices))
