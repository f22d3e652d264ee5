"""What a restore would undo: the user's later choices, which it carries over or reports."""

from __future__ import annotations

from vecmem.core.errors import quoted
from vecmem.privacy.digests import digest
from vecmem.store import arrivals, changes, memories, meta, projects, remotes, tombstones
from vecmem.store.database import Sql
from vecmem.store.memories import Listed
from vecmem.store.remotes import RemoteRow

_MOST_NAMED = 20


def _named(found: list[str]) -> str:
    more = f" and {len(found) - _MOST_NAMED:,} more" if len(found) > _MOST_NAMED else ""
    return ", ".join(found[:_MOST_NAMED]) + more


def _name(memory: Listed) -> str:
    return f"{quoted(memory.id)} in {memory.project}" if memory.project else quoted(memory.id)


def _purge_marks(sql: Sql) -> set[tuple[bytes, bytes, str | None]]:
    names = projects.names(sql)
    return {(stone.salt, stone.mark, names[stone.project]) for stone in tombstones.every(sql)}


def _was_removed(live: Sql, restored: Sql, remote: RemoteRow) -> bool:
    """A backup of another store brings its remotes along."""
    is_same_store = meta.get(live, meta.SALT) == meta.get(restored, meta.SALT)
    return is_same_store and _same_remote(live, restored, remote) is None


def _same_remote(live: Sql, restored: Sql, remote: RemoteRow) -> RemoteRow | None:
    def place(sql: Sql, row: RemoteRow) -> tuple[str, bytes | None]:
        return row.location, arrivals.project_uid(sql, row.project) if row.project else None

    wanted = place(restored, remote)
    return next((each for each in remotes.every(live) if place(live, each) == wanted), None)


def _carry_remotes(live: Sql, restored: Sql) -> None:
    """A restore gives no remote what the user has since kept from it."""
    for then in remotes.every(restored):
        if _was_removed(live, restored, then):
            remotes.remove(restored, then.key)
        elif now := _same_remote(live, restored, then):
            switches = {name: now.options.get(name) for name in remotes.SWITCHES}
            remotes.set_options(restored, then.key, **switches)
            if switches["turns"] and not then.options.get("turns"):
                remotes.mark(restored, then.key, pushed=0)  # the earlier turns were passed over
            still_shared = remotes.shared_uids(live, now.key)
            for uid, key in remotes.shared_uids(restored, then.key).items():
                if uid not in still_shared and _was_kept_back(live, uid, now):
                    remotes.unshare(restored, key, then.key)


def _was_kept_back(live: Sql, uid: bytes, remote: RemoteRow) -> bool:
    """Unless the remote has word of its removal, which the next sync applies again."""
    if arrivals.memory(live, uid):
        return True
    carried = remotes.carried(live, uid, remote.key)
    is_told = carried.gone and carried.epoch >= 0 and not carried.due
    return bool(changes.of(live, uid)) and not is_told


def _remote_notices(live: Sql, restored: Sql) -> list[str]:
    kept = [each for each in remotes.every(restored) if not _was_removed(live, restored, each)]
    then, notices = [remote.name for remote in kept], []
    if lost := [remote.name for remote in remotes.every(live) if remote.name not in then]:
        notices.append(f"remotes that the backup lacks, to be added again: {_named(lost)}")
    if then:
        notices.append(f"the next sync brings all that {_named(then)} got since the backup")
    return notices


def differences(live: Sql, restored: Sql) -> list[str]:
    """Notices of what leaves the store, and of what comes back less well hidden than it was."""
    present = memories.listed(live)
    by_uid = {memory.uid: memory for memory in present}
    # A backup of schema 1 has no uids, and gets new ones when it is migrated.
    by_name = {(memory.project, memory.id): memory for memory in present}
    marks = _purge_marks(live)
    salts = {salt for salt, _, _ in marks}
    staying, lowered, purged, forgotten = set(), [], [], []
    for then in memories.listed(restored):
        now = by_uid.get(then.uid) or by_name.get((then.project, then.id))
        if now is None:
            if any((salt, digest(salt, ("id", then.id)), then.project) in marks for salt in salts):
                purged.append(_name(then))
            continue
        staying.add(now.uid)
        if now.privacy < then.privacy:  # P0 is the strictest
            lowered.append(f"{_name(then)} (from {now.privacy} to {then.privacy})")
        if now.forgotten and not then.forgotten:
            forgotten.append(_name(then))
    notices = []
    if leaving := len(present) - len(staying):
        notices.append(f"memories that the backup lacks, and only the kept copy has: {leaving:,}")
    if lowered:
        notices.append(f"less private again, until you use `vecmem privacy`: {_named(lowered)}")
    if purged:
        notices.append(f"purged since the backup, and now back: {_named(purged)}")
    if forgotten:
        notices.append(f"forgotten since the backup, and now back: {_named(forgotten)}")
    return notices + _remote_notices(live, restored)


def _counterpart(live: Sql, restored: Sql, project: int, name: str | None) -> int:
    """The same project in the restored store, where it is made, with its folders, if need be."""
    if name is None:
        return projects.GLOBAL
    if (key := projects.by_name(restored, name)) is not None:
        return key
    key = projects.ensure(restored, name)
    for link in projects.links(live):
        if link.project == project and not projects.link_at(restored, link.path):
            projects.link(restored, link._replace(project=key))
    return key


def carry_over(live: Sql, restored: Sql) -> None:
    """Projects keep their own settings, and no import brings back what has been purged."""
    _carry_remotes(live, restored)
    names = projects.names(live)
    for project, (capture, inject) in projects.switches(live).items():
        key = _counterpart(live, restored, project, names[project])
        projects.set_switches(restored, key, capture, inject)
    for stone in tombstones.every(live):
        key = _counterpart(live, restored, stone.project, names[stone.project])
        tombstones.add(restored, stone._replace(project=key))
    if meta.get(live, meta.SCRUB_DUE):  # the old pages may still be in the WAL
        meta.request_scrub(restored)
