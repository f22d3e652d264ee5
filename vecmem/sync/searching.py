"""`recall --remote`, for the remotes that can search."""

from __future__ import annotations

from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.recall.answer import Hits
from vecmem.sync import postgres
from vecmem.sync.kinds import kind_name
from vecmem.sync.remotes import named, space_of
from vecmem.workspace.filters import Filters
from vecmem.workspace.workspace import Workspace


def recall(
    workspace: Workspace, name: str, query: str, filters: Filters, *, limit: int, rerank: bool
) -> Hits:
    """The connection lingers: an agent's searches come in bursts, and a new one is slow at first."""
    with workspace.db.read() as sql:
        row = named(sql, name)
        space = space_of(sql, workspace.home, row)
    if kind_name(row.location) != "postgres":
        raise invalid(
            f"{quoted(name)} is a folder, and only a PostgreSQL remote can search",
            "`vecmem sync` brings all of its memories here, where plain recall finds them",
        )
    if rerank:
        raise invalid("rerank does not apply to a search on a remote", "leave it out")
    postgres.require_driver()
    from vecmem.sync.postgres import recalling

    key = row.location, space
    kept = workspace.lingering.take(key)
    remote = kept or postgres.connect(row.location, space)
    try:
        hits = recalling.recall(workspace, remote, name, query, filters, limit)
    except BaseException as error:
        remote.close()
        if kept and isinstance(error, VecmemError) and error.code == "unreachable":
            return recall(workspace, name, query, filters, limit=limit, rerank=rerank)
        raise
    workspace.lingering.keep(key, remote)
    return hits
