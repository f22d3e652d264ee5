"""Which encrypted memories a caller may see."""

from __future__ import annotations

from vecmem.privacy import gate
from vecmem.privacy.keyslot import locked_notice
from vecmem.store import memories
from vecmem.store.database import Sql
from vecmem.store.scope import Scope
from vecmem.workspace.workspace import Workspace


def locked_count(sql: Sql, workspace: Workspace) -> int:
    count = memories.sealed_count(sql)
    return count if count and workspace.keys.get(sql) is None else 0


def for_injection(workspace: Workspace) -> Workspace:
    """With the key only if there is an encrypted memory that may be injected."""
    if workspace.config.inject_sensitive:
        with workspace.db.read() as sql:
            if memories.at_levels(sql, gate.sealed_levels(private=False)):
                return workspace
    return workspace.without_key()


def visible(
    sql: Sql, workspace: Workspace, scope: Scope, notices: list[str], *, private: bool = False
) -> Scope:
    """The scope, widened to the sealed memories that this reader may see."""
    if not (memories.sealed_count(sql, at_most=1) and workspace.keys.is_wanted(sql)):
        return scope
    vault = workspace.keys.get(sql)
    if vault is None:
        notices.append(locked_notice(memories.sealed_count(sql)))
        return scope
    scope = scope._replace(levels=gate.sealed_levels(private))
    if not (scope.tags or scope.sources) and scope.speaker is None:
        return scope
    tags, speaker = {tag.casefold() for tag in scope.tags}, (scope.speaker or "").casefold()
    passing = (
        row.key
        for row in map(vault.open, memories.sealed_rows(sql))
        if tags <= {tag.casefold() for tag in row.tag_list}
        and speaker in ("", (row.speaker or "").casefold())
        and (row.source in scope.sources or (row.source or "").startswith(scope.folders or ""))
    )
    return scope._replace(unsealed=tuple(passing))
