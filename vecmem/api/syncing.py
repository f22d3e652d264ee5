"""Remotes, sharing and sync."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from vecmem.api.base import Base, PathLike
from vecmem.core.records import CURRENT

if TYPE_CHECKING:
    from collections.abc import Sequence

    from vecmem.core.records import Progress, ProjectChoice
    from vecmem.memories.selecting import Changed, Selectors, Which
    from vecmem.sync.engine import Synced
    from vecmem.sync.remotes import RemoteAdded
    from vecmem.workspace.remote_states import RemoteState


class Syncing(Base):
    def remotes(self) -> Sequence[RemoteState]:
        """How each remote stands. None is contacted."""
        from vecmem.workspace.remote_states import remote_states

        with self._workspace.db.read() as sql:
            return remote_states(sql)

    def add_remote(
        self,
        name: str,
        location: PathLike,
        audience: str,
        *,
        project: ProjectChoice = CURRENT,
        author: str | None = None,
        turns: bool = False,
        all_notes: bool = False,
        agents_may_share: bool = False,
    ) -> RemoteAdded:
        """Add a folder or a postgresql:// URL. `audience` is "mine", or "team" for one project."""
        import os

        from vecmem.sync.remotes import Wishes, add

        wishes = Wishes(audience, project, author, turns, all_notes, agents_may_share)
        return add(self._workspace, name, os.fspath(location), wishes)

    def set_remote(
        self,
        name: str,
        *,
        turns: bool | None = None,
        all_notes: bool | None = None,
        agents_may_share: bool | None = None,
    ) -> RemoteState:
        """Change what a remote gets from now on."""
        from vecmem.sync.remotes import change

        switches = {"turns": turns, "all_notes": all_notes, "agents_may_share": agents_may_share}
        return change(self._workspace, name, switches)

    def remove_remote(self, name: str) -> RemoteState:
        """Stop syncing with a remote. Nothing is deleted, here or there."""
        from vecmem.sync.remotes import remove

        return remove(self._workspace, name)

    def members(self, remote: str) -> dict[str, str]:
        """The roles that may use a PostgreSQL remote, each with its level."""
        from vecmem.sync.remotes import members

        return members(self._workspace, remote)

    def grant(self, remote: str, role: str, level: str = "writer") -> dict[str, str]:
        """Make a role a reader, a writer or an owner of a PostgreSQL remote. Gives its members."""
        from vecmem.sync.remotes import members

        return members(self._workspace, remote, role, level)

    def revoke(self, remote: str, role: str) -> dict[str, str]:
        """Take a role's access to a PostgreSQL remote away. Gives its members."""
        from vecmem.sync.remotes import members

        return members(self._workspace, remote, role)

    def share(
        self,
        which: Which = (),
        *,
        remote: str | None = None,
        undo: bool = False,
        by_agent: bool = False,
        dry_run: bool = False,
        expect: int | None = None,
        **selectors: Unpack[Selectors],
    ) -> Changed:
        """Give memories to the project's team at the next sync, or with `undo` withdraw them.

        With `by_agent`, it is refused unless the remote has `agents_may_share`.
        """
        from vecmem.memories.selecting import Selector
        from vecmem.sync.sharing import share

        return share(
            self._workspace,
            Selector.of(which, selectors),
            remote,
            undo=undo,
            by_agent=by_agent,
            dry_run=dry_run,
            expect=expect,
        )

    def sync(
        self,
        remote: str | None = None,
        *,
        full: bool = False,
        embed: bool = True,
        wait: float | None = None,
        unattended: bool = False,
        progress: Progress | None = None,
    ) -> Synced:
        """Exchange changes with one remote, or with all. One that fails does not stop the others.

        `full` reads and sends everything again. `wait` is for how many seconds to wait for another
        sync of this store. With `unattended`, `status` and the next sync tell what it renamed.
        """
        from vecmem.sync.engine import sync

        return sync(
            self._workspace,
            remote,
            full=full,
            embed=embed,
            wait=wait,
            unattended=unattended,
            progress=progress,
        )
