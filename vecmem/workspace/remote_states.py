"""How each remote stands, as the store knows it without asking the remote."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from vecmem.core import clock
from vecmem.core.errors import VecmemError, quoted
from vecmem.core.home import HAS_REMOTES, make_folder
from vecmem.core.records import Privacy
from vecmem.store import arrivals, projects, remotes
from vecmem.store.database import Sql
from vecmem.store.remotes import RemoteRow


@dataclass(frozen=True)
class RemoteState:
    """`waiting` counts memories with something to send. `failure` is what the last sync met.

    `shared` counts the memories that a team's remote carries, one's own and teammates'.
    """

    name: str
    location: str
    audience: str
    project: str | None
    author: str
    turns: bool
    all_notes: bool
    agents_may_share: bool
    shared: int
    waiting: int
    synced_at: datetime | None
    failure: str | None


def state_of(sql: Sql, remote: RemoteRow) -> RemoteState:
    options = remote.options
    return RemoteState(
        name=remote.name,
        location=remote.location,
        audience=remote.audience,
        project=projects.names(sql).get(remote.project or 0),
        author=options["author"],
        turns=options.get("turns", False),
        all_notes=options.get("all_notes", False),
        agents_may_share=options.get("agents_may_share", False),
        shared=remotes.share_count(sql, remote.key),
        waiting=remotes.waiting(sql, remote),
        synced_at=clock.moment(remote.synced_at),
        failure=remote.failure,
    )


def needing_attention(sql: Sql) -> list[str]:
    found = []
    for remote in remotes.every(sql):
        if remote.failure:
            found.append(f"sync with {remote.name} failed: {remote.failure}")
        if renamed := renamed_unseen(sql, remote):
            found.append(f"{renamed[0]}; `vecmem sync` lists any others, and clears this")
    return found


def remote_states(sql: Sql) -> list[RemoteState]:
    return [state_of(sql, remote) for remote in remotes.every(sql)]


def renamed_unseen(sql: Sql, remote: RemoteRow) -> list[str]:
    """A notice for each memory that a sync in the background renamed."""
    found = (arrivals.memory(sql, bytes.fromhex(uid)) for uid in remote.options.get("renamed", ()))
    return [
        f"two memories had one id, so a sync with {remote.name} renamed one to {quoted(row.id)}"
        for row in found
        if row and row.privacy != Privacy.P0
    ]


def mark_home(sql: Sql, home: Path) -> None:
    """Tell the hooks that there is something to sync. Their worker takes the mark away again."""
    if remotes.every(sql):
        with suppress(OSError, VecmemError):
            make_folder((home / HAS_REMOTES).parent)
            (home / HAS_REMOTES).touch()
