"""Put memories in another project, inside a transaction."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from vecmem.store import curating, memories, meta
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.workspace.workspace import Workspace


def relocate(sql: Sql, workspace: Workspace, stored: Sequence[Row], project: int) -> None:
    """They keep their ids, which must be free there. An encrypted one needs the key."""
    leaving = defaultdict(list)
    for row in stored:
        leaving[row.project].append(row.key)
        if row.sealed:  # its cipher text is tied to its project
            vault = workspace.keys.require(sql, [])
            memories.update(sql, vault.seal(vault.open(row)._replace(project=project)))
            meta.stamp_sealed(sql)
        else:
            memories.mark(sql, row.key, project=project)
    for old, keys in leaving.items():
        curating.carry_marks(sql, keys, old, project)
        curating.relabel_vectors(sql, keys, project)
