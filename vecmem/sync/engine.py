"""`sync`: pull, push and erase. Each step is committed as it goes, so a stopped sync resumes."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from vecmem.core import clock
from vecmem.core.errors import VecmemError, quoted
from vecmem.core.records import Place, Progress
from vecmem.store import changes, meta, remotes
from vecmem.store.database import Sql
from vecmem.store.remotes import RemoteRow
from vecmem.sync.journey import Journey
from vecmem.sync.remotes import alone, named, opened
from vecmem.sync.sealing import Seal
from vecmem.sync.seam import FORMAT, Access, Remote
from vecmem.workspace import recognition
from vecmem.workspace.model import stored_model
from vecmem.workspace.remote_states import mark_home, renamed_unseen
from vecmem.workspace.workspace import Workspace

BATCH = 200  # changes to a transaction
_MOST_TOLD = 10


@dataclass(frozen=True)
class SyncFailure:
    """What kept a remote, or a part of it, from syncing."""

    error: str
    message: str
    hint: str


@dataclass(frozen=True)
class RemoteSynced:
    """`pushed` and `pulled` count memories, and `waiting` those that are still to be sent."""

    name: str
    pushed: int
    pulled: int
    conflicts: int
    waiting: int
    failures: list[SyncFailure]


@dataclass(frozen=True)
class Synced:
    """The sums, and each remote's part in them. `conflicts` counts those that were opened."""

    pushed: int
    pulled: int
    conflicts: int
    remotes: list[RemoteSynced]
    notices: list[str]

    @property
    def ok(self) -> bool:
        return not any(remote.failures for remote in self.remotes)


class _Exchange:
    """One sync with one open remote."""

    def __init__(self, journey: Journey, remote: Remote, progress: Progress | None) -> None:
        self._journey, self._remote, self._progress = journey, remote, progress
        self._db, self._key = journey.workspace.db, journey.remote.key
        self._cursor, self._pushed = journey.remote.cursor, journey.remote.pushed

    def _tell(self, step: str, done: int, total: int | None) -> None:
        if self._progress and (total or done) >= BATCH:
            self._progress(f"{step} {self._journey.remote.name}", done, total)

    def _circumstances(self, code: str) -> str:
        """When these change, what had to be passed over may have become readable."""
        return f"{FORMAT} {self._journey.seal.fingerprint if self._journey.keys or code == 'locked' else None}"

    def prepare(self, full: bool) -> None:
        journey, held = self._journey, self._journey.remote.options.get("held")
        if full or (held and held["circumstances"] != self._circumstances(held["failure"][0])):
            self._cursor = None
            with self._db.write() as sql:
                remotes.mark(sql, self._key, cursor=None)
                remotes.set_options(sql, self._key, held=None)
                if full:
                    journey.keys.clear()
                    remotes.make_own_due(sql, self._key)
        elif held:
            journey.problems.append(VecmemError(*held["failure"]))

    def _remember(self, sql: Sql) -> None:
        journey = self._journey
        remotes.set_options(sql, self._key, keys=sorted(journey.keys) or None)
        for error in journey.held[:1]:
            failure = error.code, error.message, error.hint
            held = {"circumstances": self._circumstances(error.code), "failure": failure}
            remotes.set_options(sql, self._key, held=held)

    def pull(self) -> None:
        done = 0
        for page in self._remote.pull(self._cursor):
            with self._db.write() as sql:
                if page.rewound:
                    remotes.make_own_due(sql, self._key)
                if page.changes:
                    from vecmem.sync.receiving import Receiver

                    Receiver(sql, self._journey).receive(page.changes)
                remotes.mark(sql, self._key, cursor=page.cursor)
                self._remember(sql)
            self._cursor, done = page.cursor, done + len(page.changes)
            self._journey.problems += page.problems
            self._tell("Pulling from", done, None if page.left is None else done + page.left)

    def _send(self, uids: Sequence[bytes], pushed: int) -> int:
        """Gives the last change that the states it sent are sure to include."""
        from vecmem.sync.sending import Sender

        with self._db.write() as sql:
            sender, included = Sender(sql, self._journey), changes.last_key(sql)
            made = list(filter(None, map(sender.change, uids)))
            # From here they are marked as due, so a kill loses none.
            remotes.mark(sql, self._key, pushed=pushed)
            self._remember(sql)
        self._pushed = pushed
        if made:
            self._remote.push(made)
            with self._db.write() as sql:
                remotes.sent(sql, self._key, [change.uid for change in made])
            self._journey.pushed |= {change.uid for change in made}
        return included

    def _ready_for_search(self, waiting: int) -> None:
        """A remote that searches needs vectors, and all of them again after a change of model."""
        journey = self._journey
        if waiting:
            from vecmem.embedding.pending import embed_pending

            embed_pending(journey.workspace, journey.notices, self._progress)
        with self._db.read() as sql:
            model = stored_model(sql)
        if model and model.fingerprint != journey.remote.options.get("model"):
            with self._db.write() as sql:
                remotes.set_options(sql, self._key, model=model.fingerprint)
                if journey.remote.synced_at:
                    remotes.make_own_due(sql, self._key)

    def push(self) -> bool:
        """Whether anything was to be done."""
        with self._db.read() as sql:
            total, last = remotes.waiting(sql, self._journey.remote), changes.last_key(sql)
        if not self._journey.access.may_write:
            return False
        if self._journey.access.searches:
            self._ready_for_search(total)
        included: dict[bytes, int] = {}
        while True:
            with self._db.read() as sql:
                unsent = remotes.unsent(sql, self._journey.remote, self._pushed, BATCH)
            if not unsent:
                break
            uids = list(dict.fromkeys(uid for key, uid in unsent if key > included.get(uid, 0)))
            included |= dict.fromkeys(uids, self._send(uids, unsent[-1][0]))
            self._tell("Pushing to", min(len(included), total), total)
        for _ in range(2):  # a purge may make another memory due
            with self._db.read() as sql:
                due = remotes.due(sql, self._key)
            for start in range(0, len(due), BATCH):
                self._send(due[start : start + BATCH], self._pushed)
                self._tell("Pushing to", min(start + BATCH, len(due)), len(due))
        if last > self._pushed:  # the rest of the log does not concern this remote
            self._pushed = last
            with self._db.write(durable=False) as sql:
                remotes.mark(sql, self._key, pushed=last)
        return self._erase() or bool(self._journey.pushed)

    def _erase(self) -> bool:
        with self._db.read() as sql:
            epochs = remotes.to_erase(sql, self._key)
        if epochs:
            self._journey.notices += self._remote.erase(epochs)
            with self._db.write() as sql:
                remotes.erased(sql, self._key)
        return bool(epochs)


def _renamings(journey: Journey) -> list[str]:
    renamed = list(journey.renamed.values())
    notices = [
        f"two memories had the id {quoted(old)}, so one of them is now {quoted(new)}"
        for old, new in renamed[:_MOST_TOLD]
    ]
    if len(renamed) > _MOST_TOLD:
        notices.append(f"{len(renamed) - _MOST_TOLD:,} more were renamed in the same way")
    return notices


def _pass_on_renamings(journey: Journey, unattended: bool) -> None:
    """They are kept by uid, since an id must not outlive a purge."""
    remote, earlier = journey.remote, journey.remote.options.get("renamed", [])
    if journey.renamed if unattended else earlier:
        uids = [*earlier, *(uid.hex() for uid in journey.renamed)][-_MOST_TOLD:]
        with journey.workspace.db.write(durable=False) as sql:
            journey.notices += renamed_unseen(sql, remote)
            remotes.set_options(sql, remote.key, renamed=uids if unattended else None)


def _digest(journey: Journey, embed: bool, progress: Progress | None) -> None:
    """What follows from what has arrived. All of it is taken up again if it is cut short."""
    workspace, notices = journey.workspace, journey.notices
    notices += _renamings(journey)
    with workspace.db.read() as sql:
        has_traces = meta.get(sql, meta.SCRUB_DUE)
    if journey.purged_texts is not None:
        from vecmem.memories.lifecycle import wipe_traces

        wipe_traces(workspace, journey.purged_texts, notices)
    elif has_traces:
        from vecmem.archive.scrub import try_to_scrub

        try_to_scrub(workspace, notices)  # one was encrypted, or a kill followed a purge
    if journey.warmed:
        from vecmem.memories.lifecycle import try_to_revive

        try_to_revive(workspace, journey.warmed, notices)
    if embed:
        from vecmem.embedding.pending import embed_pending
        from vecmem.store import chunks

        with workspace.db.read() as sql:
            is_due = bool(journey.pulled) or chunks.any_in(sql, Place.PENDING)
        if is_due:
            embed_pending(workspace, notices, progress)
        if journey.remote.project is not None:
            from vecmem.sync.disagreements import check_arrivals

            journey.conflicts += check_arrivals(
                workspace, journey.remote.project, notices, progress
            )


def _failures(journey: Journey) -> list[SyncFailure]:
    errors = (*journey.problems, *journey.held[:1])
    found = list(dict.fromkeys(SyncFailure(each.code, each.message, each.hint) for each in errors))
    if len(found) > _MOST_TOLD:
        more = f"{len(found) - _MOST_TOLD:,} more files or changes could not be read"
        found[_MOST_TOLD:] = [SyncFailure(found[_MOST_TOLD].error, more, "")]
    return found


def _exchange(
    workspace: Workspace, row: RemoteRow, full: bool, progress: Progress | None
) -> Journey:
    journey = Journey(workspace, row, Access(row.options["author"]), Seal(workspace), [])
    journey.keys, synced_at = set(row.options.get("keys", ())), row.synced_at
    try:
        with opened(workspace, row.name) as remote:
            journey.access = remote.access
            exchange = _Exchange(journey, remote, progress)
            exchange.prepare(full)
            exchange.pull()
            if exchange.push():
                exchange.pull()  # moves the cursor past what was pushed
            journey.notices += remote.notices
        synced_at = clock.now()
    except VecmemError as error:
        journey.problems.insert(0, error)
    with workspace.db.read() as sql:
        journey.waiting = remotes.waiting(sql, named(sql, row.name))
    if journey.waiting and not journey.access.may_write:
        message = f"you may only read it, so your changes were not sent ({journey.waiting:,})"
        hint = (
            f"an owner can run `vecmem remote grant {row.name} {journey.access.author} --as writer`"
        )
        journey.problems.append(VecmemError("forbidden", message, hint))
    told = [f"{each.message} ({each.hint})".removesuffix(" ()") for each in _failures(journey)]
    with suppress(VecmemError), workspace.db.write(durable=False) as sql:
        remotes.mark(sql, row.key, synced_at=synced_at, failure=told[0] if told else None)
    return journey


def _result(journey: Journey) -> RemoteSynced:
    return RemoteSynced(
        name=journey.remote.name,
        pushed=len(journey.pushed),
        pulled=len(journey.pulled),
        conflicts=journey.conflicts,
        waiting=journey.waiting,
        failures=_failures(journey),
    )


def sync(
    workspace: Workspace,
    name: str | None,
    *,
    full: bool,
    embed: bool,
    wait: float | None,
    unattended: bool,
    progress: Progress | None,
) -> Synced:
    with workspace.db.read() as sql:
        mark_home(sql, workspace.home)
        if not (remotes.every(sql) if name is None else named(sql, name)):
            raise VecmemError(
                "not_found",
                "there is no remote to sync with",
                "add one, such as `vecmem remote add laptop ~/Dropbox/vecmem --mine`",
            )
    with alone(workspace, wait):
        with workspace.db.write(durable=False) as sql:
            recognition.refresh(sql)
            chosen = remotes.every(sql) if name is None else [named(sql, name)]
        journeys = [_exchange(workspace, row, full, progress) for row in chosen]
        for journey in journeys:
            _pass_on_renamings(journey, unattended)
    for journey in journeys:  # this can take long, and keeps no other sync waiting
        _digest(journey, embed, progress)
    done = list(map(_result, journeys))
    return Synced(
        pushed=sum(each.pushed for each in done),
        pulled=sum(each.pulled for each in done),
        conflicts=sum(each.conflicts for each in done),
        remotes=done,
        notices=list(dict.fromkeys(notice for each in journeys for notice in each.notices)),
    )
