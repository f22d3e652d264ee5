"""The plugin puts OpenClaw's events into the common shape."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vecmem_adapters.hosts.contract import Dialect

if TYPE_CHECKING:
    from vecmem import Vecmem


class _OpenClaw(Dialect):
    def settle_in(self, memory: Vecmem) -> None:
        """The workspace gets its project now, or a note stored before the first capture would not."""
        name = memory.project_of(memory.cwd, create=False)
        if not name or name not in {project.name for project in memory.projects()}:
            from vecmem_adapters.readers.dialects.workspaces import workspace_project
            from vecmem_adapters.readers.reading import Reading

            workspace_project(Reading(memory), memory.cwd)


DIALECT = _OpenClaw()
