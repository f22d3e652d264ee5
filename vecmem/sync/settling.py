"""Give an arrived state its place in the store: merged, under a free id, and linked to others."""

from __future__ import annotations

from vecmem.core.records import Privacy
from vecmem.store import arrivals, changes, links, memories, remotes
from vecmem.store.changes import Entry
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.projects import GLOBAL
from vecmem.sync.journey import Journey
from vecmem.sync.replica import Replica
from vecmem.sync.state import DEFAULTS, UNCHANGED, State, just_after, merge, other_id
from vecmem.sync.twins import Twins

EDITED_APART = "they are two edits of one memory, each made without sight of the other"
_TIES_IN_A_TEAM = ("forgotten_at", "retired_at", "superseded")


class IdTaken(Exception):
    """Raised instead of renaming, while `patient`."""


class Settler:
    def __init__(self, sql: Sql, journey: Journey, replica: Replica, now: float) -> None:
        self._sql, self._journey, self._replica, self._now = sql, journey, replica, now
        self._remote = journey.remote
        self._twins = Twins(sql, journey.workspace, replica)
        self.patient = False

    def settle(self, state: State, row: Row | None, owner: str | None) -> tuple[State, bool]:
        """The merged state, and whether that changed the store."""
        sql, journey, remote = self._sql, self._journey, self._remote
        is_new = row is None
        if is_new and not (remote.is_team or state.origins or changes.of(sql, state.uid)):
            row = self._twins.adopt(state)
        before = self._replica.read(row) if row else None
        merged, split = state, None
        if before:
            ties = _TIES_IN_A_TEAM if remote.is_team else tuple(DEFAULTS)
            merged, split = merge(before, state, ties=ties)
        edit = changes.of(sql, state.uid).get("text") if split else None
        arrival = arrivals.of(sql, state.uid)
        if row and arrival.owner and not owner:  # it has turned out to be the user's own
            if merged.text.stamp == state.text.stamp:
                memories.mark(sql, row.key, author=state.text.by)
            changes.put(sql, state.uid, changes.NEW, Entry(UNCHANGED, None, remote.key))
        arrival = arrival._replace(owner=owner)
        if has_changed := merged != before:
            merged, id = self._named(merged, before, row, owner)
            is_alias = id != merged.values["id"]
            is_new_text = not before or before.text.words != merged.text.words
            arrival = arrival._replace(
                origins=" ".join(merged.origins),
                sent_id=merged.values["id"] if is_alias else None,
                local_id=id if is_alias else None,
                unjudged=arrival.unjudged
                or bool(remote.is_team and is_new_text and merged.text.by),
            )
            if row and before:
                row = self._replica.update(row, before, merged, id, remote.key, owner)
                if merged.uses != before.uses or merged.values["pinned"] or is_new_text:
                    journey.warmed.append(row.key)
            else:
                row = self._replica.create(merged, id, remote.key, owner)
            journey.pulled.add(state.uid)
        arrivals.put(sql, arrival)
        assert row is not None
        if remote.is_team and row.privacy >= Privacy.P3:
            remotes.share(sql, row.key, remote.key, self._now)
        if is_new:
            self._greet(row)
        if has_changed and merged.values["superseded"]:
            self._break_circle(row)
        if split:
            self._split(split, row, owner)
            if edit and edit.remote is None:
                self._keep_as_own(split, edit)
        return merged, has_changed

    def _rival(self, state: State, id: str, owner: str | None) -> Row | None:
        """What a team has named must not stand in front of a global memory either."""
        project = state.values["project"]
        places = (project, GLOBAL) if owner or self._remote.is_team else (project,)
        found = (memories.by_id(self._sql, project, id) for project in places)
        return next((row for row in found if row and row.uid != state.uid), None)

    def _free_id(self, state: State, owner: str | None) -> str:
        id = other_id(state.values["id"], state.uid)
        while self._rival(state, id, owner):
            id = other_id(id, state.uid[len(id) % 14 :])
        return id

    def _travels_here(self, row: Row) -> bool:
        """Whether the others on this remote have it too, and so see the same clash."""
        if self._remote.is_team:
            return self._remote.key in remotes.shared_with(self._sql, row.key)
        is_sent = row.thread is None or self._remote.options.get("turns", False)
        return is_sent and row.privacy != Privacy.P0 and not arrivals.of(self._sql, row.uid).owner

    def _named(
        self, state: State, before: State | None, row: Row | None, owner: str | None
    ) -> tuple[State, str]:
        """The state, renamed if need be, and the id that it has here.

        Of two that travel, the older keeps the id everywhere. Otherwise only this store renames
        one: a teammate's before the user's own, and else the newcomer.
        """
        id = state.values["id"]
        if row and before and all(before.values[n] == state.values[n] for n in ("id", "project")):
            return state, row.id
        if not (rival := self._rival(state, id, owner)):
            return state, id
        if self.patient:
            raise IdTaken
        is_common = self._travels_here(rival)
        if is_common or (not owner and arrivals.of(self._sql, rival.uid).owner):
            other = self._replica.read(rival)
            ages = [(each.values["created_at"], each.uid) for each in (state, other)]
            if not is_common or other.values["id"] != id or ages[0] < ages[1]:
                self._displace(rival, other, everywhere=is_common and other.values["id"] == id)
                return state, id
        free = self._free_id(state, owner)
        self._journey.renamed[state.uid] = id, free
        if is_common:
            state = state.with_value("id", free, just_after(state.stamp("id")))
        return state, free

    def _displace(self, row: Row, state: State, *, everywhere: bool) -> None:
        arrival = arrivals.of(self._sql, state.uid)
        free = self._free_id(state, arrival.owner)
        if free == row.id:
            free = other_id(free, state.uid)
        self._replica.rename(row, free)
        if everywhere:
            changes.put(
                self._sql, state.uid, "id", Entry(just_after(state.stamp("id")), None, None)
            )
        else:
            arrivals.put(self._sql, arrival._replace(sent_id=state.values["id"], local_id=free))
        if row.privacy != Privacy.P0:
            self._journey.renamed[state.uid] = row.id, free

    def _split(self, split: State, origin: Row, owner: str | None) -> None:
        """It goes wherever its origin goes, and back to the remote that the other edit came from."""
        sql = self._sql
        logged = changes.of(sql, split.uid)
        if changes.PURGED in logged or changes.REMOVED in logged:
            return
        known = arrivals.memory(sql, split.uid)
        if known and self._remote.is_team and not self._travels_here(known):
            return
        if self.settle(split, known, owner)[1]:
            changes.put(sql, split.uid, changes.NEW, Entry(UNCHANGED, None, None))
        row = arrivals.memory(sql, split.uid)
        if row and not known and row.privacy >= Privacy.P3 and row.project == origin.project:
            for remote in remotes.shared_with(sql, origin.key):
                remotes.share(sql, row.key, remote, self._now)

    def _keep_as_own(self, split: State, edit: Entry) -> None:
        """An edit that was made here is still the user's once it is split off, so a withdrawal spares it."""
        logged = changes.of(self._sql, split.uid).get("text")
        if logged and logged.stamp == edit.stamp:
            changes.put(self._sql, split.uid, "text", edit)

    def _open_conflict(self, split: Row) -> None:
        origins = arrivals.of(self._sql, split.uid).origins.split()
        if not origins:
            return
        uid = bytes.fromhex(origins[-1])
        if not (origin := arrivals.memory(self._sql, uid)):
            arrivals.wait(self._sql, uid, split.uid or b"")
        elif origin.key != split.key:
            clash = links.Clash(split.key, origin.key, self._now, EDITED_APART, dismissed=False)
            links.add_clash(self._sql, clash)
            self._journey.conflicts += Privacy.P0 not in (split.privacy, origin.privacy)

    def _greet(self, row: Row) -> None:
        """Make the links that a new memory brings, and those that have waited for it."""
        self._open_conflict(row)
        for uid in arrivals.take_waiters(self._sql, row.uid or b""):
            if waiter := arrivals.memory(self._sql, uid):
                self._replica.link(waiter)
                self._break_circle(waiter)
                if arrivals.of(self._sql, uid).origins.endswith((row.uid or b"").hex()):
                    self._open_conflict(waiter)

    def _break_circle(self, row: Row) -> None:
        """Memories that superseded each other apart would all be hidden. The last word holds."""
        sql, circle = self._sql, [row.key]
        while True:
            marks = [mark.new for mark in links.supersessions(sql, circle[-1:]) if mark.new]
            if not marks or marks[0] in circle[1:]:
                return
            if marks[0] == row.key:
                break
            circle.append(marks[0])

        def said(member: Row) -> tuple[str, bytes]:
            entry = changes.of(sql, member.uid or b"").get(changes.SUPERSEDED)
            return entry.stamp if entry else UNCHANGED, member.uid or b""

        first = min(memories.by_keys(sql, circle), key=said)
        stamp, uid = said(first)
        changes.put(sql, uid, changes.SUPERSEDED, Entry(just_after(stamp), "[]", None))
        self._replica.link(first)
