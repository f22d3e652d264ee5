"""`check`: verify the rows against every index and file, and rebuild what is derived."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from typing import NamedTuple

from vecmem.archive import folder
from vecmem.core.errors import VecmemError
from vecmem.core.home import ARCHIVE, DATABASE
from vecmem.core.records import Progress, Record
from vecmem.store import extension
from vecmem.upkeep.inspecting import Fault, Inspection
from vecmem.workspace.workspace import Workspace

BEYOND_REPAIR = (
    "`vecmem restore --force` puts a backup in its place. Without one, `vecmem export` may save some;"
    f" then move {DATABASE} away, and a repair recovers the texts that are in the archive"
)


class Checked(NamedTuple):
    """`faults` are those that remain; `repaired` those that were found and mended."""

    memories: int
    faults: list[Fault]
    repaired: list[Fault]
    notices: list[str]

    @property
    def ok(self) -> bool:
        return not self.faults


def check(
    workspace: Workspace,
    *,
    repair: bool,
    take_in: Callable[[list[Record]], int],
    progress: Progress | None,
) -> Checked:
    """`take_in` imports the records that a repair recovers, and says how many it took."""
    try:
        with workspace.db.connection() as sql:
            extension.require(sql)
        if repair:
            from vecmem.upkeep import repairing

            found, mended, notices = repairing.repair(workspace, take_in, progress)
            return Checked(found.memories, found.faults, mended, notices)
        with (
            folder.reading(workspace, 60) if (workspace.home / ARCHIVE).exists() else nullcontext()
        ):
            found = Inspection(workspace, thorough=False)
        return Checked(found.memories, found.faults, [], found.notices)
    except VecmemError as error:
        if error.code != "corrupt":
            raise
        raise VecmemError(error.code, error.message, BEYOND_REPAIR) from error
