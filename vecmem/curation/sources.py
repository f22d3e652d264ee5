"""What `--source` can choose."""

from __future__ import annotations

from vecmem.core import clock
from vecmem.store import curating
from vecmem.workspace.filters import Filters, to_scope
from vecmem.workspace.workspace import Workspace


def sources(workspace: Workspace, filters: Filters, forgotten: bool) -> dict[str, int]:
    with workspace.db.read() as sql:
        scope = to_scope(sql, workspace, filters, clock.now(), [])
        return curating.sources(sql, scope._replace(forgotten=forgotten, retired=True))
