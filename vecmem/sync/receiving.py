"""Apply the changes that a remote gives, inside a transaction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from vecmem.core import clock, fields
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.records import SEALED, Privacy
from vecmem.memories.lifecycle import destroy
from vecmem.privacy import keys
from vecmem.store import arrivals, changes, remotes
from vecmem.store.changes import PURGED, REMOVED, Entry
from vecmem.store.database import Sql, savepoint
from vecmem.store.memories import Row
from vecmem.store.remotes import Carried, Due
from vecmem.sync import bodies
from vecmem.sync.journey import Journey
from vecmem.sync.matching import Projects, git_remote
from vecmem.sync.replica import Replica
from vecmem.sync.seam import FORMAT, LAST_EPOCH, Change, Event, Json, newer_format
from vecmem.sync.settling import IdTaken, Settler
from vecmem.sync.state import NOT_FOR_A_TEAM, OWNERS_ALONE, UNCHANGED, State, Text, just_after

_SENT_BY = " (sent by "


class Receiver:
    def __init__(self, sql: Sql, journey: Journey) -> None:
        self._sql, self._journey, self._remote = sql, journey, journey.remote
        self._now = clock.now()
        self._replica = Replica(sql, journey.workspace, self._now, journey.notices)
        self._projects = Projects(sql, journey.notices)
        self._settler = Settler(sql, journey, self._replica, self._now)

    def receive(self, arrived: Sequence[Change]) -> None:
        """One that wants an id which is taken comes last, since a later change may free the id."""
        with changes.receiving(self._sql):
            for change in [each for each in arrived if not self._try(each, patient=True)]:
                self._try(change, patient=False)

    def _try(self, change: Change, *, patient: bool) -> bool:
        journey, self._settler.patient = self._journey, patient
        try:
            with savepoint(self._sql):
                self._apply(change)
        except IdTaken:
            return False
        except VecmemError as error:
            if error.code in ("locked", "newer_format"):
                journey.held.append(error)
            elif error.code in ("invalid_input", "too_large"):
                problem = f"{change.where or 'a change'} was passed over: {error.message}"
                journey.problems.append(VecmemError("damaged_record", problem, error.hint))
            else:
                raise
        return True

    def _apply(self, change: Change) -> None:
        if change.format > FORMAT:
            raise newer_format(change.where or "a change", change.format)
        fields.name("its writer", change.writer)
        fields.name("its owner", change.owner)
        if change.event == Event.PROJECT:
            if not self._remote.is_team and self._projects.rename(change.body, self._remote.key):
                self._journey.pulled.add(change.uid)
            return
        carried = remotes.carried(self._sql, change.uid, self._remote.key)
        row = arrivals.memory(self._sql, change.uid)
        if not self._may_touch(change, row, carried):
            return
        if change.event == Event.MEMORY:
            self._memory(change, row, carried)
        elif self._is_from_its_owner(change) or change.by_moderator:
            (self._purge if change.event == Event.PURGED else self._withdrawal)(
                change, row, carried
            )

    def _may_touch(self, change: Change, row: Row | None, carried: Carried) -> bool:
        """A team reaches a memory of the user's only if it was shared, here or on another machine."""
        if not self._remote.is_team or row is None:
            return True
        owner, me = arrivals.of(self._sql, change.uid).owner, self._journey.access.author
        if carried.epoch < 0:
            return change.owner == (owner or me)
        is_taken_back = not owner and carried.gone and change.epoch > carried.epoch
        return change.writer == me or not is_taken_back

    def _is_shared(self, row: Row) -> bool:
        return self._remote.key in remotes.shared_with(self._sql, row.key)

    def _is_out_of_reach(self, row: Row, carried: Carried) -> bool:
        """Anyone can sign with the user's name in a folder, so it has no say over what is private."""
        if not self._remote.is_team or self._journey.access.verified or self._is_shared(row):
            return False
        is_private = row.privacy < Privacy.P3 or carried.epoch >= 0
        return is_private and not arrivals.of(self._sql, row.uid).owner

    def _is_from_its_owner(self, change: Change) -> bool:
        if not self._remote.is_team:
            return True
        access, sql = self._journey.access, self._sql
        owner = change.owner
        if not access.verified and arrivals.memory(sql, change.uid):
            owner = arrivals.of(sql, change.uid).owner or access.author
        return change.writer == change.owner == owner

    def _remove(self, row: Row, *, for_good: bool) -> None:
        journey = self._journey
        texts = destroy(self._sql, journey.workspace, [row], self._now, for_good=for_good)
        journey.purged_texts = (journey.purged_texts or []) + texts
        journey.pulled.add(row.uid or b"")

    def _purge(self, change: Change, row: Row | None, carried: Carried) -> None:
        if row and self._is_out_of_reach(row, carried):
            erase = carried.erase or not carried.gone
            self._carry(carried._replace(epoch=LAST_EPOCH, gone=True, due=Due.NO, erase=erase))
            return
        if row:
            self._remove(row, for_good=True)
        # The purger goes on to purge each losing edit that reaches it, and these never will.
        for split in () if self._remote.is_team else arrivals.secret_splits(self._sql, change.uid):
            self._remove(split, for_good=True)
        if PURGED not in changes.of(self._sql, change.uid):
            changes.put(self._sql, change.uid, PURGED, Entry(UNCHANGED, None, self._remote.key))
        if carried.epoch != LAST_EPOCH:
            self._carry(carried._replace(epoch=LAST_EPOCH, gone=True, due=Due.NO))

    def _carry(self, carried: Carried) -> None:
        remotes.carry(self._sql, carried)

    def _has_unseen_edit(self, uid: bytes, body: Json) -> bool:
        """Whether the text here is one that the withdrawer had not seen."""
        seen = Text("", after=tuple(map(bodies.stamp, bodies.part(body, "seen", list))))
        edit = changes.of(self._sql, uid).get("text")
        if edit is None or (self._remote.is_team and edit.remote is not None):
            return False
        return not seen.follows(Text("", edit.stamp))

    def _withdrawal(self, change: Change, row: Row | None, carried: Carried) -> None:
        if change.epoch <= carried.epoch:
            return
        sql, source, due = self._sql, self._remote.key, Due.NO
        is_edited = self._has_unseen_edit(change.uid, change.body)
        if row is None:
            pass
        elif self._remote.is_team:
            is_kept = arrivals.of(sql, change.uid).owner is None or is_edited
            if is_kept or not self._is_shared(row):
                remotes.unshare(sql, row.key, source)
                self._journey.pulled.add(change.uid)
            else:
                self._leave(row)
        elif change.body.get("secret"):
            has_key = next(keys.existing(self._journey.workspace.home), None) is not None
            if has_key or is_edited:
                self._make_secret(row, bodies.stamp(change.body["secret"]))
            else:  # a key made only for this copy would clash with the user's own
                self._leave(row)
        elif is_edited:
            due = Due.AGAIN
        else:
            self._leave(row)
        self._carry(carried._replace(epoch=change.epoch, gone=True, due=due))

    def _leave(self, row: Row) -> None:
        self._remove(row, for_good=False)
        changes.put(self._sql, row.uid or b"", REMOVED, Entry(UNCHANGED, None, self._remote.key))

    def _make_secret(self, row: Row, stamp: str) -> None:
        uid = row.uid or b""
        last = changes.of(self._sql, uid).get("privacy")
        if row.privacy != Privacy.P0:
            self._replica.set_level(row, Privacy.P0)
            stamp = just_after(last.stamp) if last and last.stamp > stamp else stamp
            changes.put(self._sql, uid, "privacy", Entry(stamp, None, self._remote.key))
            self._journey.pulled.add(uid)

    def _is_of_another_project(self, described: object) -> bool:
        """A folder outside the project may serve several. A fork has the one inside it."""
        ours = self._projects.describe(self._remote.project or 0) or {}
        if self._journey.access.verified or self._remote.options.get("inside"):
            return False
        theirs = described if isinstance(described, dict) else {}
        origins = git_remote(ours.get("origin")), git_remote(theirs.get("origin"))
        return all(origins) and origins[0] != origins[1]

    def _teams_state(self, change: Change) -> State:
        """With nothing that a teammate may not decide."""
        access, project = self._journey.access, self._remote.project
        state = bodies.from_body(change.uid, change.body, lambda _: 0, may_be_unmasked=False)
        if state.values["privacy"] < Privacy.P3 or state.values["thread"]:
            raise invalid("it is private or a turn of a conversation, which a team never gets")
        state = state.without(NOT_FOR_A_TEAM)
        if not self._is_from_its_owner(change):
            state = state.without(OWNERS_ALONE)
        by = state.text.by or change.writer
        if access.verified and by != change.writer:  # the remote vouches only for the sender
            by = f"{by.partition(_SENT_BY)[0][:200]}{_SENT_BY}{change.writer})"
        state = replace(state, text=replace(state.text, by=by), uses=(), touched_at=None)
        return state.with_value("project", project, UNCHANGED)

    def _state(self, change: Change) -> State:
        if self._remote.is_team:
            return self._teams_state(change)
        body = change.body
        if "sealed" in body:
            self._journey.keys.add(fields.name("its key", body.get("key")))
            body = self._journey.seal.open(change.uid, body)
        return bodies.from_body(change.uid, body, self._projects.place, may_be_unmasked=True)

    def _owner(self, change: Change, row: Row | None, state: State) -> str | None:
        """None if it is the user's. On a folder two people may have one name, so that proves nothing."""
        sql, access = self._sql, self._journey.access
        if not self._remote.is_team or (access.verified and change.owner == access.author):
            return None
        origins = (arrivals.memory(sql, bytes.fromhex(uid)) for uid in state.origins)
        known = row or next(filter(None, origins), None)
        return arrivals.of(sql, known.uid).owner if known else change.owner

    def _split_from_what_is_gone(self, state: State) -> str | None:
        """PURGED or REMOVED for a text that lost to an edit of what the user has since taken away."""
        for uid in map(bytes.fromhex, state.origins):
            purge = changes.of(self._sql, uid).get(PURGED)
            if purge and purge.remote is None:
                return PURGED
            if self._remote.is_team and not arrivals.of(self._sql, uid).owner:
                origin = arrivals.memory(self._sql, uid)
                if origin and self._remote.key not in remotes.shared_with(self._sql, origin.key):
                    return REMOVED
        return None

    def _memory(self, change: Change, row: Row | None, carried: Carried) -> None:
        sql, journey, remote = self._sql, self._journey, self._remote
        if remote.is_team and self._is_of_another_project(change.body.get("project")):
            return
        logged, known_owner = changes.of(sql, change.uid), arrivals.of(sql, change.uid).owner
        may_remove = journey.may_remove(known_owner) and (row is not None or bool(logged))
        is_later = change.epoch > carried.epoch
        present = carried._replace(epoch=max(change.epoch, carried.epoch), gone=False)
        if carried.gone and not is_later:
            is_ours = not remote.is_team or change.owner == journey.access.author
            if may_remove and is_ours and change.epoch < carried.epoch:
                self._carry(carried._replace(erase=True))
            return
        if PURGED in logged or (row is None and REMOVED in logged and not is_later):
            self._carry(present._replace(due=Due.AGAIN if may_remove else Due.NO))
            return
        state = self._state(change)
        if row is None and (fate := self._split_from_what_is_gone(state)):
            owner = arrivals.of(sql, bytes.fromhex(state.origins[0])).owner
            arrivals.put(sql, arrivals.Arrival(state.uid, owner, " ".join(state.origins)))
            changes.put(sql, state.uid, fate, Entry(UNCHANGED, None, None))
            self._carry(present._replace(due=Due.AGAIN))
            return
        if remote.is_team and row and not self._is_shared(row):
            if not self._is_shared_again(row, state, carried):
                self._carry(present._replace(due=Due.AGAIN if may_remove else Due.NO))
                return
            if self._is_out_of_reach(row, carried):
                self._keep_private(row, carried, change.epoch)
                return
        owner = self._owner(change, row, state)
        if remote.is_team and owner is None and state.text.by == journey.access.author:
            is_mine = journey.access.verified or change.owner == change.writer
            state = replace(state, text=replace(state.text, by=None)) if is_mine else state
        merged, has_changed = self._settler.settle(state, row, owner)
        self._carry(self._after(change, carried, state, merged, has_changed, owner))

    def _keep_private(self, row: Row, carried: Carried, epoch: int) -> None:
        if carried.epoch >= 0:
            self._carry(carried._replace(epoch=epoch))
        if row.privacy != Privacy.P0:
            self._journey.notices.append(
                f"{quoted(row.id)} is in {self._remote.name} again, under your name; on this"
                " machine it stays private until you share it here too"
            )

    def _is_shared_again(self, row: Row, state: State, carried: Carried) -> bool:
        if not carried.gone:  # it was taken back here, and that is yet to be sent
            return False
        level = changes.of(self._sql, state.uid).get("privacy")
        is_lowered = state.stamp("privacy") > (level.stamp if level else UNCHANGED)
        return row.privacy >= Privacy.P3 or is_lowered

    def _after(
        self,
        change: Change,
        carried: Carried,
        state: State,
        merged: State,
        has_changed: bool,
        owner: str | None,
    ) -> Carried:
        """What the remote now holds, and whether it lacks something or has too much."""
        is_later, is_stale = change.epoch > carried.epoch, change.epoch < carried.epoch
        plain = (carried.plain and not is_later) or ("sealed" not in change.body and not is_stale)
        since, level = carried.since, carried.level
        if self._remote.is_team:
            if (given := change.body.get("history_since")) is not None:
                at = clock.seconds(fields.time("history_since", given))
                since = at if since is None else max(since, at)
            level = state.stamp("privacy") if level is None and not owner else level
        outgoing = self._journey.travelling(merged, owner, since)
        is_lacking = (has_changed or is_later) and outgoing.knows_more_than(state)
        is_exposed = plain and merged.values["privacy"] in SEALED
        is_secret = merged.values["privacy"] == Privacy.P0
        return carried._replace(
            epoch=max(change.epoch, carried.epoch),
            gone=False,
            plain=plain,
            since=since,
            level=level,
            due=max(carried.due, int(is_lacking or is_exposed or is_secret)),
            erase=carried.erase or (is_stale and self._journey.may_remove(owner)),
        )
