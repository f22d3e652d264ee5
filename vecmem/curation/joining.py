"""`project merge`: make two projects one, in one transaction that `undo` can reverse."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from itertools import count

from vecmem.core import clock, fields
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.memories import journal
from vecmem.memories.journal import Action, Fields, Reach
from vecmem.memories.relocating import relocate
from vecmem.privacy import gate
from vecmem.store import absorbing, batches, links, memories, meta
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.scope import Scope
from vecmem.workspace.managing import existing
from vecmem.workspace.workspace import Workspace

_TIES_TO_A_SOURCE = ("source_key", "identity", "imported")
_LONGEST_STEM = 500  # of an id, which leaves room for a number


@dataclass(frozen=True)
class Joined:
    """What `merge_projects` did, or would do.

    `renamed` has the new id of each memory whose own was taken. `repeats` were in both projects
    word for word, and are superseded by their twins.
    """

    merged: str
    project: str
    count: int
    renamed: dict[str, str]
    repeats: int
    batch: int | None
    dry_run: bool


def _rename(sql: Sql, workspace: Workspace, row: Row, id: str) -> None:
    if row.sealed:  # its cipher text is tied to its id
        vault = workspace.keys.require(sql, [])
        memories.update(sql, vault.seal(vault.open(row)._replace(id=id)))
        meta.stamp_sealed(sql)
    else:
        memories.mark(sql, row.key, id=id)


def _free_id(sql: Sql, id: str, places: tuple[int, int]) -> str:
    ids = (f"{id[:_LONGEST_STEM]}-{number}" for number in count(2))
    return next(id for id in ids if not any(memories.by_id(sql, place, id) for place in places))


def _all_of(sql: Sql, project: int) -> list[Row]:
    every = Scope((project,), superseded=True, retired=True, levels=gate.sealed_levels(True))
    scopes = every, every._replace(forgotten=True)
    return memories.by_keys(sql, [k for scope in scopes for k in memories.keys_in(sql, scope)])


def _move_all(
    sql: Sql, workspace: Workspace, rows: list[Row], old: int, new: int, now: float
) -> tuple[dict[int, Fields], dict[str, str], int]:
    """Gives each memory's earlier fields, the ids that changed, and the number of repeats."""
    earlier: dict[int, Fields] = {row.key: {"project": old} for row in rows}
    twins, renamed = absorbing.twins(sql, old, new), {}
    for key in {*twins, *(mark.old for mark in links.supersessions(sql, earlier))}:
        earlier[key]["supersessions"] = journal.supersessions_of(sql, key)
    for row in rows:
        if memories.by_id(sql, new, row.id):
            earlier[row.key]["id"], id = row.id, _free_id(sql, row.id, (old, new))
            _rename(sql, workspace, row, id)
            if row.key not in twins:
                renamed[row.id] = id
        if row.key in twins:  # an import is to find only the one that stays
            earlier[row.key] |= {name: getattr(row, name) for name in _TIES_TO_A_SOURCE}
            memories.mark(sql, row.key, **dict.fromkeys(_TIES_TO_A_SOURCE))
            links.supersede(sql, row.key, old, twins[row.key], now, False)
            if row.pinned:
                memories.mark(sql, twins[row.key], pinned=True)
    relocate(sql, workspace, memories.by_keys(sql, earlier), new)
    return earlier, renamed, len(twins)


def merge_projects(
    workspace: Workspace, name: str, into: str, dry_run: bool, private: bool
) -> Joined:
    name, into, now = fields.name("project", name), fields.name("project", into), clock.now()
    if name == into:
        raise invalid(f"{quoted(name)} cannot be merged into itself", "name two projects")
    with workspace.db.write(keep=not dry_run) as sql:
        old, new = (existing(sql, workspace.folder, each) for each in (name, into))
        if absorbing.has_remote(sql, old):
            hint = f"remove that, or use `vecmem project merge {shlex.join([into, name])}`"
            raise VecmemError("in_use", f"{quoted(name)} has a team's remote", hint)
        rows = _all_of(sql, old)
        if not all(gate.may_see(row, private) for row in rows):
            message = f"{quoted(name)} has P0 memories, so it is merged only with --private"
            raise VecmemError("private", message, "the user can add --private")
        was = absorbing.snapshot(sql, old, new)
        earlier, renamed, repeats = _move_all(sql, workspace, rows, old, new, now)
        absorbing.absorb(sql, old, new)
        changes = [(row, earlier[row.key]) for row in memories.by_keys(sql, earlier)]
        if batch := journal.record(sql, workspace, Action.MOVE, now, changes):
            batches.set_reach(sql, batch, Reach(absorbed=(new, was)).encoded())
    return Joined(name, into, len(rows), renamed, repeats, None if dry_run else batch, dry_run)


def bring_project_back(sql: Sql, reach: Reach) -> None:
    """Before an undo moves its memories back, if the batch was a merge of projects."""
    if reach.absorbed and absorbing.give_back(sql, reach.absorbed[1], reach.absorbed[0]) is None:
        name = reach.absorbed[1]["projects"][0][1]
        hint = "give that one another name with `vecmem project rename`"
        raise VecmemError("exists", f"another project is now named {quoted(name)}", hint)


def relabel(sql: Sql, workspace: Workspace, key: int, earlier: Fields) -> None:
    """After an undo has moved a memory back: give it the id and the ties that a merge took."""
    if ties := {name: earlier[name] for name in _TIES_TO_A_SOURCE if name in earlier}:
        memories.mark(sql, key, **ties)
    if "id" in earlier and not memories.by_id(sql, earlier["project"], earlier["id"]):
        _rename(sql, workspace, memories.by_keys(sql, [key])[0], earlier["id"])
