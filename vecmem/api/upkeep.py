"""Looking after the store and its models."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from vecmem.api.base import Base, PathLike
from vecmem.core.notices import NoticeCode, has_code

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from threading import Event

    from vecmem.core.errors import VecmemError
    from vecmem.core.records import Progress, Record
    from vecmem.upkeep.checking import Checked
    from vecmem.upkeep.models import ModelEntry, Switched
    from vecmem.upkeep.pruning import Pruned
    from vecmem.upkeep.status import Status


class Upkeep(Base):
    def init(self, *, progress: Progress | None = None) -> Status:
        """Do now what first use would: make the home, fetch the model, embed what waits."""
        from vecmem.embedding.pending import embed_pending
        from vecmem.memories.reindexing import reindex

        notices: list[str] = []
        if self._workspace.model(notices):
            reindex(self._workspace, notices, progress, archived=False)
            embed_pending(self._workspace, notices, progress)
        status = self.status()
        others = status.attention
        if notices:  # they say already why there is no model
            others = [note for note in others if not has_code(note, NoticeCode.KEYWORD_ONLY)]
        return status._replace(attention=[*dict.fromkeys(notices), *others])

    def status(self) -> Status:
        from vecmem.upkeep.status import status

        return status(self._workspace)

    def prune(self, *, dry_run: bool = False, progress: Progress | None = None) -> Pruned:
        """Move cold vectors to the archive, and give their space back."""
        from vecmem.upkeep.pruning import prune

        return prune(
            self._untouched if dry_run else self._workspace, dry_run=dry_run, progress=progress
        )

    def prune_if_due(self) -> Pruned | None:
        """Prune unless some process has within `prune_every_hours`."""
        from vecmem.upkeep.pruning import is_due
        from vecmem.upkeep.recovery import recover

        recover(self._untouched)  # a server may outlive the reader that held a purge up
        return self.prune() if is_due(self._workspace) else None

    def run_pruner(
        self,
        stop: Event,
        report: Callable[[Pruned | VecmemError], None],
        *,
        hours: float | None = None,
    ) -> None:
        """Prune now and then at intervals, until `stop` is set. A store has one pruner at most."""
        from vecmem.upkeep.pruning import run_pruner

        run_pruner(self._untouched, stop, report, hours)

    def check(self, *, repair: bool = False, progress: Progress | None = None) -> Checked:
        """Verify the indexes and the archive. Only `repair` changes anything."""
        from vecmem.upkeep.checking import check

        def take_in(records: list[Record]) -> int:
            from vecmem.formats.items import Item
            from vecmem.transfer.importing import import_items

            return import_items(
                self._untouched,
                map(Item, records),
                project=None,
                embed=False,
                dry_run=False,
                private=False,
                progress=None,
            ).imported

        return check(self._untouched, repair=repair, take_in=take_in, progress=progress)

    def models(self) -> Sequence[ModelEntry]:
        from vecmem.upkeep.models import list_models

        return list_models(self._workspace)

    def add_model(self, name: PathLike, *, progress: Progress | None = None) -> ModelEntry:
        """Fetch a model by catalogue name, repository or folder, exporting it if need be."""
        from vecmem.upkeep.models import add_model

        return add_model(self._workspace, os.fspath(name), progress)

    def use_model(self, name: PathLike, *, progress: Progress | None = None) -> Switched:
        """Embed the store again with another model. Cut short, it resumes when called again."""
        from vecmem.upkeep.models import use_model

        return use_model(self._workspace, os.fspath(name), progress)

    def remove_model(self, name: PathLike) -> ModelEntry:
        from vecmem.upkeep.models import remove_model

        return remove_model(self._workspace, os.fspath(name))
