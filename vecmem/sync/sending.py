"""Turn what has changed here into the changes that one remote may have."""

from __future__ import annotations

from dataclasses import replace

from vecmem.archive.unpacking import read_vectors
from vecmem.core import clock
from vecmem.core.errors import VecmemError
from vecmem.core.records import TEXT_ROLES, Privacy
from vecmem.store import arrivals, changes, chunks, memories, remotes
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.remotes import Carried, Due
from vecmem.sync import bodies
from vecmem.sync.journey import Journey
from vecmem.sync.matching import Projects
from vecmem.sync.replica import Replica
from vecmem.sync.sealing import wrong_key
from vecmem.sync.seam import LAST_EPOCH, Change, Entry, Event, Json, Passage
from vecmem.sync.state import UNCHANGED, State, Successor, just_after
from vecmem.text.secrets import secret_in_name
from vecmem.text.titles import made_title
from vecmem.workspace.model import stored_model


def _next_epoch(carried: Carried) -> int:
    """Taken from the clock, so that two machines do not both use one."""
    return max(carried.epoch + 1, clock.microseconds())


class Sender:
    """Works within one transaction, which notes what is about to be on the remote."""

    def __init__(self, sql: Sql, journey: Journey) -> None:
        self._sql, self._journey, self._remote = sql, journey, journey.remote
        self._replica = Replica(sql, journey.workspace, clock.now(), journey.notices)
        self._projects = Projects(sql, journey.notices)

    def change(self, uid: bytes) -> Change | None:
        """None if there is nothing to tell, or if it has to wait for the key."""
        sql = self._sql
        logged, row = changes.of(sql, uid), arrivals.memory(sql, uid)
        if changes.NAME in logged:
            return self._project(uid)
        carried, owner = remotes.carried(sql, uid, self._remote.key), arrivals.of(sql, uid).owner
        if row and self._travels(row, carried, owner):
            try:
                return self._memory(row, carried, owner)
            except VecmemError as error:
                if error.code != "locked":
                    raise
                self._journey.problems.append(error)
                remotes.carry(sql, carried._replace(due=max(carried.due, Due.AGAIN)))
                return None
        change = None
        if carried.epoch >= 0 and self._may_remove(row, owner, logged):
            if changes.PURGED in logged or carried.epoch == LAST_EPOCH:
                change = self._purge(carried, owner)
            else:
                change = self._withdrawal(row, carried, owner, logged)
        if change is None and carried.due:
            remotes.sent(sql, self._remote.key, [uid])
        return change

    def _may_remove(
        self, row: Row | None, owner: str | None, logged: dict[str, changes.Entry]
    ) -> bool:
        """A moderator removes another's memory only by saying so, and not by keeping a copy private."""
        if owner is None:
            return True
        is_meant = changes.PURGED in logged or changes.REMOVED in logged
        return is_meant and row is None and self._journey.may_remove(owner)

    def _travels(self, row: Row, carried: Carried, owner: str | None) -> bool:
        remote = self._remote
        if remote.is_team:
            is_fit = (
                row.privacy >= Privacy.P3 and row.thread is None and row.project == remote.project
            )
            return is_fit and remote.key in remotes.shared_with(self._sql, row.key)
        is_wanted = row.thread is None or remote.options.get("turns", False) or not carried.gone
        return is_wanted and row.privacy != Privacy.P0 and owner is None

    def _made(self, carried: Carried, event: Event, owner: str | None, body: Json) -> Change:
        remotes.carry(self._sql, carried._replace(due=Due.AGAIN))
        me = self._journey.access.author
        return Change(carried.uid, event, carried.epoch, me, owner or me, body)

    def _project(self, uid: bytes) -> Change | None:
        key = arrivals.project_by_uid(self._sql, uid)
        if not key or arrivals.project_uid(self._sql, key) != uid:  # it has been merged away
            return None
        if not remotes.carries_project(self._sql, self._remote.key, key):
            return None
        me = self._journey.access.author
        return Change(uid, Event.PROJECT, 0, me, me, self._projects.renaming(key))

    def _purge(self, carried: Carried, owner: str | None) -> Change | None:
        sql = self._sql
        if carried.epoch == LAST_EPOCH and not carried.due:
            return None
        # A text that lost to a concurrent edit was first sent under the uid that it split from.
        for uid in arrivals.of(sql, carried.uid).origins.split():
            origin = remotes.carried(sql, bytes.fromhex(uid), self._remote.key)
            if not origin.gone:
                remotes.carry(sql, origin._replace(due=Due.AFRESH))
        gone = carried._replace(epoch=LAST_EPOCH, gone=True, erase=True)
        return self._made(gone, Event.PURGED, owner, {})

    def _withdrawal(
        self, row: Row | None, carried: Carried, owner: str | None, logged: dict[str, changes.Entry]
    ) -> Change | None:
        if carried.gone and not carried.due:
            return None
        body: Json = {}
        if edit := logged.get("text"):
            body["seen"] = [*(edit.replaced or "").split(), edit.stamp]
        if row and not self._remote.is_team:
            level = logged.get("privacy")
            body["secret"] = (level and level.stamp) or just_after(UNCHANGED)
        epoch = carried.epoch if carried.gone else _next_epoch(carried)
        gone = carried._replace(epoch=epoch, gone=True, plain=False, erase=True)
        return self._made(gone, Event.WITHDRAWN, owner, body)

    def _for_the_team(self, state: State, owner: str | None) -> State:
        """It names no memory that the team lacks. Only its owner tells of such a successor."""
        sql, key, successors = self._sql, self._remote.key, state.values["superseded"]

        def is_shared(uid: str | None) -> bool:
            row = arrivals.memory(sql, bytes.fromhex(uid)) if uid else None
            return key in remotes.shared_with(sql, row.key) if row else bool(uid)

        named = tuple(
            Successor(each.uid if is_shared(each.uid) else None, each.at) for each in successors
        )
        origins = tuple(
            uid
            for uid in state.origins
            if is_shared(uid) or remotes.carried(sql, bytes.fromhex(uid), key).epoch >= 0
        )
        state = replace(state, origins=origins)
        state = state.with_value("superseded", named, state.stamp("superseded"))
        if owner and any(each.uid is None for each in named):
            state = state.without(("superseded",))
        return bodies.masked(state.with_value("project", self._remote.project, UNCHANGED))

    def _without_secret_successors(self, state: State) -> State:
        def is_secret(uid: str | None) -> bool:
            row = arrivals.memory(self._sql, bytes.fromhex(uid)) if uid else None
            return row is not None and row.privacy == Privacy.P0

        successors = state.values["superseded"]
        named = tuple(
            each._replace(uid=None) if is_secret(each.uid) else each for each in successors
        )
        return state.with_value("superseded", named, state.stamp("superseded"))

    def _sealed(self, uid: bytes, body: Json) -> Json:
        """Nothing is written under a key that the other machines do not have."""
        journey = self._journey
        sealed = journey.seal.close(uid, body)
        if journey.keys and sealed["key"] not in journey.keys:
            raise wrong_key(has_one=True)
        journey.keys.add(sealed["key"])
        return sealed

    def _memory(self, row: Row, carried: Carried, owner: str | None) -> Change | None:
        journey, state = self._journey, self._replica.read(row)
        if row.author != (state.text.by or owner):  # the user has rewritten what a teammate wrote
            memories.mark(self._sql, row.key, author=state.text.by or owner)
        if self._remote.is_team:
            if any(secret_in_name(state.values[name] or "") for name in ("id", "speaker")):
                problem = "a shared memory was not sent, since its id or speaker holds a secret"
                journey.problems.append(VecmemError("invalid_input", problem, "give it another"))
                return None
            carried = self._with_history_cut(state, carried, owner)
            state = self._for_the_team(journey.travelling(state, owner, carried.since), owner)
        else:
            state = self._without_secret_successors(journey.travelling(state, owner, None))
        body = bodies.to_body(state, self._projects.describe)
        if carried.since is not None:
            body["history_since"] = clock.moment(carried.since).isoformat()
        is_sealed = row.sealed is not None
        if is_sealed:
            body = self._sealed(state.uid, body)
        if carried.epoch < 0:
            carried = carried._replace(epoch=0)
        elif carried.gone and owner:  # its owner has withdrawn it
            remotes.sent(self._sql, self._remote.key, [state.uid])
            return None
        elif carried.gone or carried.due == Due.AFRESH or (is_sealed and carried.plain):
            carried = carried._replace(epoch=_next_epoch(carried), plain=False, erase=True)
        carried = carried._replace(gone=False, plain=carried.plain or not is_sealed)
        change = self._made(carried, Event.MEMORY, owner, body)
        if journey.access.searches and not is_sealed:
            return replace(change, entry=self._entry(row, state, owner))
        return change

    def _with_history_cut(self, state: State, carried: Carried, owner: str | None) -> Carried:
        """A team gets no text from before the memory was shared, or from while it was private."""
        level = state.stamp("privacy")
        if not carried.gone and level == (carried.level or UNCHANGED):
            return carried
        times = [at for at, _ in state.history] + ([] if carried.since is None else [carried.since])
        return carried._replace(since=max(times, default=None), level=level)

    def _entry(self, row: Row, state: State, owner: str | None) -> Entry:
        sql, values, text = self._sql, state.values, state.text
        pieces = [each for each in chunks.of_memories(sql, [row.key]) if each.role in TEXT_ROLES]
        # The vector of a text that had to be masked would give the secret away.
        is_as_indexed = (text.words, values["title"]) == (row.text, row.title)
        found = read_vectors(sql, self._journey.workspace.home, pieces) if is_as_indexed else {}
        model = stored_model(sql) if found else None
        hidden = any(values[name] for name in ("forgotten_at", "retired_at", "superseded"))
        return Entry(
            version=max([text.stamp, *state.stamps.values()]),
            id=values["id"],
            project=project_table.names(sql)[row.project],
            title=values["title"] or made_title(text.words),
            text=text.words,
            kind=values["kind"],
            tags=values["tags"],
            cues=values["cues"],
            created_at=values["created_at"],
            edited_at=text.edited_at,
            author=text.by or self._journey.access.author,
            hidden=hidden if hidden or not owner else None,
            privacy=values["privacy"],
            model=model.fingerprint if model else None,
            model_name=model.name if model else None,
            passages=tuple(
                Passage(c.start, c.stop, found[c.key]) for c in pieces if c.key in found
            ),
        )
