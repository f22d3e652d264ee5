"""`share`: choose the memories that a team's remote carries. The next sync sends them."""

from __future__ import annotations

import shlex

from vecmem.core import clock
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.records import Privacy
from vecmem.memories.audiences import refuse_agent
from vecmem.memories.selecting import Changed, Selector, preview, refuse_other_count, select
from vecmem.store import arrivals, changes, remotes
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.remotes import RemoteRow
from vecmem.sync.remotes import named
from vecmem.sync.seam import LAST_EPOCH
from vecmem.text.secrets import secret_in_name
from vecmem.workspace import projects
from vecmem.workspace.workspace import Workspace

_NO_STAMP = "-"  # unlike that of any level, so that the next change has its history cut


def _refusal(message: str, hint: str = "") -> VecmemError:
    return VecmemError("not_shareable", message, hint)


def _team(sql: Sql, workspace: Workspace, name: str | None, rows: list[Row]) -> RemoteRow:
    """The one that was named, or else the one of these memories' project."""
    if name is not None:
        if not (remote := named(sql, name)).is_team:
            raise invalid(f"{quoted(name)} is your own remote, which carries every note already")
        return remote
    places = {row.project for row in rows if row.project} or {
        projects.current(sql, workspace.folder) or 0
    }
    teams = [each for each in remotes.every(sql) if each.is_team and each.project in places]
    if not teams:
        raise VecmemError(
            "not_found",
            "this project has no team's remote",
            "add one, such as `vecmem remote add team .vecmem --team`",
        )
    if len(teams) > 1:
        names = ", ".join(each.name for each in teams)
        raise VecmemError(
            "usage", f"there are several teams' remotes: {names}", "add --remote NAME"
        )
    return teams[0]


def _why_not(sql: Sql, row: Row, remote: RemoteRow) -> VecmemError | None:
    name, id, owner = quoted(row.id), shlex.quote(row.id), arrivals.of(sql, row.uid).owner
    if row.thread is not None:
        return _refusal(
            f"{name} is a turn of a conversation, and a team never gets those",
            "store what it teaches as a note, and share that",
        )
    if row.privacy < Privacy.P3:
        private = " --private" if row.privacy == Privacy.P0 else ""
        return _refusal(
            f"{name} is {row.privacy}, and a team gets only P3 and P4",
            f"if it is fit for them, lower it with `vecmem privacy {id} P3{private}`",
        )
    if row.project != remote.project:
        project = project_table.names(sql)[remote.project or 0] or ""
        return _refusal(
            f"{name} is not in the project {quoted(project)}, which {quoted(remote.name)} carries",
            f"move it there with `vecmem move {id} --to {shlex.quote(project)}`",
        )
    carried = remotes.carried(sql, row.uid or b"", remote.key)
    if carried.epoch == LAST_EPOCH:
        return _refusal(f"{name} was purged from {remote.name}", "store it again under another id")
    if owner and carried.gone:
        return _refusal(f"{name} is {owner}'s to share", "store what it teaches in your own words")
    if row.forgotten_at is not None:
        return _refusal(f"{name} is forgotten", f"bring it back with `vecmem forget {id} --undo`")
    if any(secret_in_name(each or "") for each in (row.id, row.speaker)):
        return _refusal("its id or its speaker holds a secret", "store it again under another")
    return None


def _why_not_withdraw(sql: Sql, row: Row, remote: RemoteRow) -> VecmemError | None:
    if remote.key not in remotes.shared_with(sql, row.key):
        return _refusal(f"{quoted(row.id)} is not shared with {quoted(remote.name)}")
    owner = arrivals.of(sql, row.uid).owner
    if owner not in (None, remote.options["author"]):
        return _refusal(
            f"{quoted(row.id)} was shared by {owner}, who alone can withdraw it",
            f"hide it for yourself with `vecmem forget {shlex.quote(row.id)}`",
        )
    return None


def _give(sql: Sql, row: Row, remote: RemoteRow, now: float) -> None:
    """The texts that it had while it was taken back stay here, though the team never heard of that."""
    carried = remotes.carried(sql, row.uid or b"", remote.key)
    if not carried.gone and remote.key not in remotes.shared_with(sql, row.key):
        remotes.carry(sql, carried._replace(level=_NO_STAMP))
    remotes.share(sql, row.key, remote.key, now)


def _withdraw(sql: Sql, row: Row, remote: RemoteRow) -> None:
    """One that bears the user's name, and came from another machine, is the user's from now on."""
    if (arrival := arrivals.of(sql, row.uid)).owner:
        arrivals.put(sql, arrival._replace(owner=None))
        changes.note(sql, row.uid, changes.NEW)
    remotes.unshare(sql, row.key, remote.key)


def share(
    workspace: Workspace,
    selector: Selector,
    name: str | None,
    *,
    undo: bool,
    by_agent: bool,
    dry_run: bool,
    expect: int | None,
) -> Changed:
    """One that is named must be fit to share. Of those that selectors choose, the unfit are skipped."""
    now, notices = clock.now(), list[str]()
    with workspace.db.write(keep=not dry_run) as sql:
        rows = select(sql, workspace, selector, now, notices)
        remote = _team(sql, workspace, name, rows)
        if by_agent:
            refuse_agent(remote)
        chosen, refusals = [], []
        for row in rows:
            refusal = (_why_not_withdraw if undo else _why_not)(sql, row, remote)
            if refusal and selector.ids:
                raise refusal
            if refusal and not undo:
                refusals.append(refusal)
            # Naming one that is shared already sends it again, as after a branch was dropped.
            is_done = not (undo or selector.ids) and remote.key in remotes.shared_with(sql, row.key)
            if not (refusal or is_done):
                chosen.append(row)
        refuse_other_count(expect, len(chosen))
        for row in chosen:
            if undo:
                _withdraw(sql, row, remote)
            else:
                _give(sql, row, remote, now)
        shown = preview(sql, workspace, chosen, now, selector.private)
    if refusals:
        notices.append(f"{len(refusals):,} cannot be shared; for one, {refusals[0].message}")
    if not undo and any(row.unmasked for row in chosen):
        notices.append("what was kept as typed is masked for the team")
    if chosen and not dry_run:
        notices.append(f"the next `vecmem sync` tells {remote.name}")
    ids, action = [row.id for row in chosen], "unshare" if undo else "share"
    return Changed(action, len(chosen), ids, len(rows) - len(chosen), None, dry_run, shown, notices)
