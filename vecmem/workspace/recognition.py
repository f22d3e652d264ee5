"""Which project a repository is, though it has been moved, renamed, copied or cloned again.

Nothing is written into a repository. It is known by its path, its `Mark` and its remote.
"""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path

from vecmem.core.repositories import (
    Mark,
    Repository,
    began_here,
    checkout_of,
    has_commit,
    mark_of,
    origin_of,
)
from vecmem.store import projects
from vecmem.store.database import Sql
from vecmem.store.projects import Link

_SECOND = 10**9


def as_name(folder_name: str) -> str:
    import unicodedata

    whole = folder_name.encode(errors="replace").decode()
    return unicodedata.normalize("NFC", whole).strip() or "project"


def is_repository(link: Link) -> bool:
    """Links made before marks were kept have none."""
    return link.mark is not None or ".git" in link.path.parts or (link.path / "HEAD").exists()


def _made_together(one: Mark, other: Mark) -> bool:
    """Archives and images round times to the second, which many repositories then share."""
    return bool(one.made) and one.made == other.made and int(one.made) % _SECOND != 0


def _shares_history(was: Mark, common: Path, mark: Mark) -> bool:
    """A script that starts two repositories within a second gives them the same first commit."""
    is_rounded = bool(was.made) and mark.made == str(int(was.made) // _SECOND * _SECOND)
    if not is_rounded and began_here(common, mark):
        return False
    return was.commit == mark.commit or has_commit(common, mark, was.commit)


def _continues(link: Link, common: Path, mark: Mark) -> bool:
    """Whether the repository at `common` is, or was copied from, the one that was linked."""
    if link.mark is None:
        return False
    was = Mark.parse(link.mark)
    if was == mark or _made_together(was, mark):
        return True
    return _shares_history(was, common, mark) if was.commit else was.made == mark.made


def holds(sql: Sql, link: Link) -> bool:
    """Whether what was linked is still at its path."""
    if link.displaced or not link.path.exists():
        return False
    if link.mark is None or str(mark := mark_of(link.path)) == link.mark:
        return True
    origin = origin_of(link.path)
    if origin and link.project in projects.by_origin(sql, origin):
        return True
    return _continues(link, link.path, mark)


def at_its_path(sql: Sql, repository: Repository) -> int | None:
    link = projects.link_at(sql, repository.common)
    return link.project if link and holds(sql, link) else None


def _has_left(sql: Sql, link: Link, common: Path) -> bool:
    """Where case does not matter, the old spelling of a renamed folder still leads to it."""
    return not holds(sql, link) or os.path.samefile(link.path, common)


def moved_from(sql: Sql, repository: Repository) -> Link | None:
    common, mark = repository.common, mark_of(repository.common)
    marked = [(link, Mark.parse(link.mark)) for link in projects.links(sql) if link.mark]
    for link, was in marked:
        if _made_together(was, mark) and _has_left(sql, link, common):
            return link
    origins, origin = projects.origins(sql), origin_of(common)
    for link, was in marked:
        # Projects that began as clones of one template share commits, but not a remote.
        if not was.commit or (origin and origins.get(link.project, origin) != origin):
            continue
        is_copy = was.commit == mark.commit
        is_namesake = checkout_of(link.path).name == checkout_of(common).name
        is_candidate = (is_copy or is_namesake) and _has_left(sql, link, common)
        if is_candidate and _shares_history(was, common, mark):
            return link
    return None


def with_origin(sql: Sql, origin: str, name: str = "") -> int | None:
    """The project that has this remote; of several, the one with this name, or the oldest."""
    if keys := projects.by_origin(sql, origin):
        named = projects.by_name(sql, name)
        return named if named in keys else keys[0]
    links, origins = projects.links(sql), projects.origins(sql)
    counts = Counter(link.project for link in links)
    for link in links:
        # It is itself the remote; or has that remote, though its project does not say so.
        is_source = origin in (str(link.path), os.path.dirname(link.path)) and is_repository(link)
        may_have_it = link.project not in origins or counts[link.project] > 1
        if (is_source or (may_have_it and origin_of(link.path) == origin)) and holds(sql, link):
            return link.project
    return None


def free_name(sql: Sql, repository: Repository) -> tuple[str, int | None]:
    """`api`, or `api-2` if another repository has that; and its key if it exists, unclaimed."""
    base, origins = as_name(checkout_name(repository)), projects.origins(sql)
    name, number = base, 1
    while (key := projects.by_name(sql, name)) is not None:
        if key not in origins and not projects.is_linked(sql, key):
            break
        number += 1
        name = f"{base}-{number}"
    return name, key


def checkout_name(repository: Repository) -> str:
    checkout = checkout_of(repository.common)
    return repository.name if checkout == repository.common else checkout.name or "root"


def recognise(sql: Sql, repository: Repository) -> int | None:
    """None for a repository that has no project yet."""
    if (key := at_its_path(sql, repository)) is not None:
        return key
    if link := moved_from(sql, repository):
        return link.project
    origin = origin_of(repository.common)
    if origin and (key := with_origin(sql, origin, repository.name)) is not None:
        return key
    return free_name(sql, repository)[1]


def _note(sql: Sql, link: Link) -> None:
    """Bring a link's mark, and its project's remote, up to date."""
    if (mark := str(mark_of(link.path))) != link.mark:
        projects.link(sql, link._replace(mark=mark))
    origin, known = origin_of(link.path), projects.origins(sql).get(link.project)
    if not origin or origin == known:
        return
    # Of a project's several repositories, the first to have a remote keeps saying which it is.
    others = (path for path in projects.folders(sql, link.project) if path != link.path)
    if known is None or not (os.path.isabs(origin) or known in map(origin_of, others)):
        projects.set_origin(sql, link.project, origin)


def attach(sql: Sql, repository: Repository, project: int) -> None:
    """Link a repository. One that had its path before may turn up elsewhere, so it is remembered."""
    common = repository.common
    before = projects.link_at(sql, common)
    if before and holds(sql, before):
        if before.project == project:
            _note(sql, before)
            return
    else:
        if before and before.project != project:
            projects.link(sql, before._replace(displaced=True))
        if moved := moved_from(sql, repository):
            projects.unlink(sql, moved)
    _note(sql, Link(common, project, mark=None))


def refresh(sql: Sql) -> None:
    """Take note of every linked repository as it is now, so that it is known after a move."""
    for link in projects.links(sql):
        if is_repository(link) and holds(sql, link):
            _note(sql, link)


def predecessors(sql: Sql, repository: Repository) -> list[Link]:
    """Links whose repository is gone, and that this one might be, though nothing proves it."""
    checkout = checkout_of(repository.common)

    def may_be(link: Link) -> bool:
        old = checkout_of(link.path)
        return old.name == checkout.name or (link.mark is None and old.parent == checkout.parent)

    return [
        link
        for link in projects.links(sql)
        if is_repository(link) and may_be(link) and not holds(sql, link)
    ]
