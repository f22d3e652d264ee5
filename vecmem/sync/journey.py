"""What one sync with one remote works with, and what it has to tell afterwards."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from vecmem.core.errors import VecmemError
from vecmem.store.remotes import RemoteRow
from vecmem.sync import bodies
from vecmem.sync.sealing import Seal
from vecmem.sync.seam import Access
from vecmem.sync.state import NOT_FOR_A_TEAM, OWNERS_ALONE, State
from vecmem.workspace.workspace import Workspace


@dataclass
class Journey:
    workspace: Workspace
    remote: RemoteRow
    access: Access
    seal: Seal
    notices: list[str]
    pushed: set[bytes] = field(default_factory=set)
    pulled: set[bytes] = field(default_factory=set)
    conflicts: int = 0
    waiting: int = 0
    problems: list[VecmemError] = field(default_factory=list)
    held: list[VecmemError] = field(default_factory=list)  # another key or release could read them
    keys: set[str] = field(default_factory=set)  # the fingerprints of those in use on the remote
    renamed: dict[bytes, tuple[str, str]] = field(default_factory=dict)
    warmed: list[int] = field(
        default_factory=list
    )  # used or pinned elsewhere, so not to be archived
    purged_texts: list[str] | None = None  # for `wipe_traces`, if anything was destroyed

    def may_remove(self, owner: str | None) -> bool:
        """Whether the user may withdraw or purge a memory for everyone."""
        access = self.access
        return owner is None or access.moderator or (access.verified and owner == access.author)

    def travelling(self, state: State, owner: str | None, since: float | None) -> State:
        """The part of a state that this remote gets."""
        if self.remote.is_team:
            state = state.without(NOT_FOR_A_TEAM + (OWNERS_ALONE if owner else ()))
            history = tuple(each for each in state.history if since is None or each[0] > since)
            text = replace(state.text, by=state.text.by or self.access.author)
            state = replace(state, text=text, history=history, uses=(), touched_at=None)
        return bodies.newest_history(state)
