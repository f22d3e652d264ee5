"""The library's one entrance. Each method hands over to the module that does the work, and
imports it only then, so that a command pays for nothing that it does not use.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from vecmem.active_model import ModelSlot
from vecmem.archive.folder import recover
from vecmem.home import resolve_home
from vecmem.records import CURRENT
from vecmem.workspace import Workspace, working_folder

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from datetime import date
    from threading import Event
    from typing import TextIO

    from vecmem.archive.pruning import Pruned
    from vecmem.backups import Backup
    from vecmem.browsing import Detail, Listing
    from vecmem.checking import Checked
    from vecmem.config import Config
    from vecmem.conflicts.scanning import Comparison
    from vecmem.conflicts.settling import Conflict
    from vecmem.context.handoffs import Handoff
    from vecmem.context.injection import HotContext
    from vecmem.errors import VecmemError
    from vecmem.lifecycle import Purged
    from vecmem.memory import Memory
    from vecmem.model_choice import ModelEntry, Switched
    from vecmem.projects import Project
    from vecmem.recall.answer import Hits
    from vecmem.records import Progress, ProjectChoice
    from vecmem.status import Status
    from vecmem.storing import Reclassified, Stored
    from vecmem.transfer.exporting import Exported, Records
    from vecmem.transfer.importing import Imported
    from vecmem.transfer.items import Item

PathLike = str | os.PathLike[str]


class Vecmem:
    """A store, seen from a working folder. Safe to share between threads.

    `home` defaults to VECMEM_HOME or ~/.vecmem, and is made on first use. `cwd` decides the
    current project. `model` (or VECMEM_MODEL) names a folder to load the model from, and
    `download=False` keeps the default one from being fetched. Failures raise `VecmemError`.
    """

    def __init__(
        self,
        home: PathLike | None = None,
        *,
        cwd: PathLike | None = None,
        model: PathLike | None = None,
        download: bool = True,
    ) -> None:
        named = os.fspath(model or os.environ.get("VECMEM_MODEL", "")) or None
        self._untouched = Workspace(
            resolve_home(home), working_folder(cwd), ModelSlot(named, download)
        )
        self._recovered = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._untouched.close()

    @property
    def _workspace(self) -> Workspace:
        if not self._recovered:
            recover(self._untouched)
            self._recovered = True
        return self._untouched

    @property
    def home(self) -> Path:
        return self._untouched.home

    @property
    def cwd(self) -> Path:
        return self._untouched.folder

    @property
    def config(self) -> Config:
        return self._untouched.config

    def at(self, cwd: PathLike) -> Self:
        """The same store and loaded model, seen from another folder."""
        from copy import copy

        view = copy(self)
        view._untouched = copy(self._untouched)
        view._untouched.folder = working_folder(cwd)
        return view

    def init(self, *, progress: Progress | None = None) -> Status:
        """Do now what first use would: make the home, fetch the model, embed what waits."""
        from vecmem.embedding import embed_pending

        notices: list[str] = []
        if self._workspace.model(notices):
            embed_pending(self._workspace, notices, progress)
        status = self.status()
        others = [note for note in status.attention if not (notices and "keyword-only" in note)]
        return status._replace(attention=[*dict.fromkeys(notices), *others])

    def store(
        self,
        text: str,
        id: str | None = None,
        *,
        project: ProjectChoice = CURRENT,
        kind: str | None = None,
        tags: str | Sequence[str] | None = None,
        importance: float | None = None,
        emotion: float | None = None,
        privacy: str | None = None,
        pinned: bool | None = None,
        created_at: str | date | None = None,
        thread: str | None = None,
        position: int | None = None,
        speaker: str | None = None,
        source: str | None = None,
        source_key: str | None = None,
        file: PathLike | None = None,
        supersedes: str | None = None,
        private: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Stored:
        """Remember a text. Onto an existing id it is an edit, and fields left out stay."""
        given = locals() | {"file": file and os.fspath(file)}
        from vecmem.storing import store

        return store(
            self._workspace,
            given,
            supersedes=supersedes,
            private=private,
            dry_run=dry_run,
            progress=progress,
        )

    def recall(
        self,
        query: str,
        limit: int = 5,
        *,
        reinforce: bool = True,
        layer: str = "explicit",
        deep: bool = False,
        rerank: bool = False,
        project: ProjectChoice = CURRENT,
        with_global: bool = False,
        all_projects: bool = False,
        kind: str | Sequence[str] | None = None,
        tags: str | Sequence[str] | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        thread: str | None = None,
        speaker: str | None = None,
        history: bool = False,
        private: bool = False,
    ) -> Hits:
        """The best matches. Up to three that are `relevant` are credited with a use."""
        from vecmem.filters import Filters
        from vecmem.recall.answer import recall

        filters = Filters(
            project,
            with_global,
            all_projects,
            kind,
            tags,
            since,
            until,
            thread,
            speaker,
            history,
            private,
        )
        return recall(
            self._workspace,
            query,
            filters,
            limit=limit,
            layer=layer,
            reinforce=reinforce,
            deep=deep,
            rerank=rerank,
        )

    def show(self, id: str, *, project: ProjectChoice = CURRENT, private: bool = False) -> Detail:
        """One memory with its history and uses, even a forgotten or superseded one."""
        from vecmem.browsing import show

        return show(self._workspace, id, project, private)

    def used(
        self, ids: str | Sequence[str], layer: str = "implicit", *, project: ProjectChoice = CURRENT
    ) -> Sequence[Memory]:
        """Credit exactly these memories with one use each, or none if an id is wrong."""
        from vecmem.lifecycle import used

        return used(self._workspace, [ids] if isinstance(ids, str) else ids, layer, project)

    def keep(self, id: str, *, undo: bool = False, project: ProjectChoice = CURRENT) -> Memory:
        """Pin a memory, so that it never goes cold."""
        from vecmem.lifecycle import keep

        return keep(self._workspace, id, undo, project)

    def forget(
        self, id: str, *, undo: bool = False, force: bool = False, project: ProjectChoice = CURRENT
    ) -> Memory:
        """Hide a memory from recall and injection. A pinned one needs `force`."""
        from vecmem.lifecycle import forget

        return forget(self._workspace, id, undo, force, project)

    def purge(self, id: str, *, force: bool = False, project: ProjectChoice = CURRENT) -> Purged:
        """Destroy a memory and its history, for good. A pinned one needs `force`."""
        from vecmem.lifecycle import purge

        return purge(self._workspace, id, force, project)

    def set_privacy(self, id: str, level: str, *, project: ProjectChoice = CURRENT) -> Reclassified:
        """Change a memory's level. Raising it to P0 or P1 wipes its plain traces from the home."""
        from vecmem.storing import set_privacy

        return set_privacy(self._workspace, id, level, project)

    def supersede(
        self,
        old: str,
        new: str | None = None,
        *,
        undo: bool = False,
        project: ProjectChoice = CURRENT,
    ) -> Memory:
        """Take `old` out of recall and injection in favour of `new`, which an undo can do without."""
        from vecmem.conflicts.settling import supersede

        return supersede(self._workspace, old, new, undo, project)

    def conflicts(
        self,
        *,
        project: ProjectChoice = CURRENT,
        all_projects: bool = False,
        dismissed: bool = False,
        private: bool = False,
    ) -> Sequence[Conflict]:
        """The open conflicts, or the dismissed ones."""
        from vecmem.conflicts.settling import list_conflicts

        return list_conflicts(
            self._workspace,
            project,
            all_projects=all_projects,
            dismissed=dismissed,
            private=private,
        )

    def scan_conflicts(self, *, progress: Progress | None = None) -> Sequence[str]:
        """Check all notes against each other, for `conflicts` to list. Returns any notices."""
        from vecmem.conflicts.scanning import scan

        return scan(self._workspace, progress)

    def dismiss(
        self,
        id: str,
        other: str | None = None,
        *,
        undo: bool = False,
        project: ProjectChoice = CURRENT,
    ) -> Sequence[Conflict]:
        """Declare two memories both true; or, given one id, all that it conflicts with."""
        from vecmem.conflicts.settling import dismiss

        return dismiss(self._workspace, id, other, undo, project)

    def compare(self, texts: Sequence[str]) -> Sequence[Comparison]:
        """Which of these texts repeat or contradict an earlier one. It needs no store."""
        from vecmem.conflicts.scanning import compare

        return compare(self._untouched, texts)

    def hot_context(
        self,
        prompt: str | None = None,
        *,
        session: str | None = None,
        start: bool | None = None,
        holding: Iterable[str] | None = None,
        limit: int | None = None,
        max_bytes: int | None = None,
    ) -> HotContext:
        """A block for an agent: what is relevant to a prompt, or what a conversation starts with.

        A `session` is shown nothing twice. After a compaction, `holding` names the ids that it
        still has. `start=True` with a prompt gives both parts.
        """
        from vecmem.context.injection import hot_context

        start = prompt is None if start is None else start
        return hot_context(
            self._workspace,
            prompt,
            session=session,
            start=start,
            holding=holding,
            limit=limit,
            max_bytes=max_bytes,
        )

    def import_brief(
        self, source: str, brief: object, *, project: ProjectChoice = CURRENT
    ) -> Stored:
        """Store another agent's brief, as text or JSON, as an episodic memory."""
        from vecmem.context.handoffs import import_brief

        return import_brief(self._workspace, source, brief, project)

    def handoff(
        self, summary: str, *, title: str | None = None, ids: Sequence[str] = ()
    ) -> Handoff:
        """Write a summary under docs/handoffs, and have the next conversation told of it."""
        from vecmem.context.handoffs import handoff

        return handoff(self._workspace, summary, title, [ids] if isinstance(ids, str) else ids)

    def warm(self) -> bool:
        """Load the model now, so that the first recall is quick. False if there is none."""
        from vecmem.recall import answer  # noqa: F401

        return self._workspace.model([]) is not None

    def models(self) -> Sequence[ModelEntry]:
        from vecmem.model_choice import list_models

        return list_models(self._workspace)

    def add_model(self, name: PathLike, *, progress: Progress | None = None) -> ModelEntry:
        """Fetch a model by catalogue name, repository or folder, exporting it if need be."""
        from vecmem.model_choice import add_model

        return add_model(self._workspace, os.fspath(name), progress)

    def use_model(self, name: PathLike, *, progress: Progress | None = None) -> Switched:
        """Embed the store again with another model. Cut short, it resumes when called again."""
        from vecmem.model_choice import use_model

        return use_model(self._workspace, os.fspath(name), progress)

    def remove_model(self, name: PathLike) -> ModelEntry:
        from vecmem.model_choice import remove_model

        return remove_model(self._workspace, os.fspath(name))

    def bookmark(self, key: str) -> str | None:
        """How far a reader got with a source, as it last told `import_records`."""
        from vecmem.store import bookmarks

        with self._workspace.db.read() as sql:
            return bookmarks.get(sql, key)

    def project_name(self) -> str | None:
        """The current project; None outside any."""
        return self.project_of(self.cwd, create=False)

    def project_of(self, folder: PathLike, *, create: bool = True) -> str | None:
        """A folder's project, which `create` registers if it is new."""
        from vecmem.projects import name_for

        return name_for(self._workspace, working_folder(self._path(folder)), create)

    def status(self) -> Status:
        from vecmem.status import status

        return status(self._workspace)

    def projects(self) -> Sequence[Project]:
        from vecmem.projects import list_projects

        return list_projects(self._workspace)

    def link_project(self, name: str) -> Project:
        """Attach the working folder, or its repository, to a project."""
        from vecmem.projects import link_project

        return link_project(self._workspace, name)

    def import_records(
        self,
        records: Iterable[Mapping[str, Any] | Item],
        *,
        project: ProjectChoice = CURRENT,
        embed: bool = True,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Imported:
        """Add or update records. Bad ones are reported by number, and the good ones kept."""
        from vecmem import fields
        from vecmem.transfer.importing import import_items
        from vecmem.transfer.items import Item, to_item

        items = (r if isinstance(r, Item) else to_item(r, "", n) for n, r in enumerate(records, 1))
        return import_items(
            self._workspace,
            items,
            project=fields.project(project),
            embed=embed,
            dry_run=dry_run,
            progress=progress,
        )

    def import_file(
        self,
        path: PathLike,
        *,
        project: ProjectChoice = CURRENT,
        encoding: str | None = None,
        embed: bool = True,
        progress: Progress | None = None,
    ) -> Imported:
        """Import a file of JSON Lines, or a JSON array."""
        from vecmem.transfer.jsonl import read_file

        items = read_file(self._path(path), encoding)
        return self.import_records(items, project=project, embed=embed, progress=progress)

    def export_records(
        self,
        *,
        project: ProjectChoice = CURRENT,
        vectors: bool = False,
        share: bool = False,
        include_sensitive: bool = False,
    ) -> Records:
        """Iterate over every memory, or one project's, as `import_records` takes them."""
        from vecmem.transfer.exporting import Choices, Records

        return Records(self._workspace, Choices(project, vectors, share, include_sensitive))

    def export(
        self,
        target: PathLike | TextIO,
        *,
        project: ProjectChoice = CURRENT,
        vectors: bool = False,
        share: bool = False,
        include_sensitive: bool = False,
    ) -> Exported:
        """Write `export_records` as JSON Lines, to a path or an open file."""
        from vecmem.transfer.exporting import Choices, export

        where = self._path(target) if isinstance(target, str | os.PathLike) else target
        return export(self._workspace, where, Choices(project, vectors, share, include_sensitive))

    def prune(self, *, dry_run: bool = False, progress: Progress | None = None) -> Pruned:
        """Move cold vectors to the archive, and give their space back."""
        from vecmem.archive.pruning import prune

        return prune(
            self._untouched if dry_run else self._workspace, dry_run=dry_run, progress=progress
        )

    def prune_if_due(self) -> Pruned | None:
        """Prune unless some process has within `prune_every_hours`."""
        from vecmem.archive.pruning import is_due

        return self.prune() if is_due(self._workspace) else None

    def run_pruner(
        self,
        stop: Event,
        report: Callable[[Pruned | VecmemError], None],
        *,
        hours: float | None = None,
    ) -> None:
        """Prune now and then at intervals, until `stop` is set. A store has one pruner at most."""
        from vecmem.archive.pruning import run_pruner

        run_pruner(self._workspace, stop, report, hours)

    def check(self, *, repair: bool = False, progress: Progress | None = None) -> Checked:
        """Verify the indexes and the archive. Only `repair` changes anything."""
        from vecmem.checking import check

        return check(self._untouched, repair=repair, progress=progress)

    def backup(self, path: PathLike = ".", *, force: bool = False) -> Backup:
        """Write a consistent copy of everything, to a file or under a new name in a folder."""
        from vecmem.backups import backup

        return backup(self._workspace, self._path(path), force)

    def restore(self, path: PathLike, *, force: bool = False) -> Backup:
        """Make the store what a backup holds. One that has memories needs `force`."""
        from vecmem.backups import restore

        return restore(self._untouched, self._path(path), force)

    def _path(self, path: PathLike) -> Path:
        return self.cwd / Path(path).expanduser()

    # Last, so that the name does not hide the built-in from the signatures above.
    def list(
        self,
        *,
        sort: str = "newest",
        limit: int | None = None,
        tier: str | None = None,
        pinned: bool = False,
        forgotten: bool = False,
        project: ProjectChoice = CURRENT,
        with_global: bool = False,
        all_projects: bool = False,
        kind: str | Sequence[str] | None = None,
        tags: str | Sequence[str] | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        thread: str | None = None,
        speaker: str | None = None,
        history: bool = False,
        private: bool = False,
    ) -> Listing:
        """Memories without a query. Listing is not a use."""
        from vecmem.browsing import list_memories
        from vecmem.filters import Filters

        filters = Filters(
            project,
            with_global,
            all_projects,
            kind,
            tags,
            since,
            until,
            thread,
            speaker,
            history,
            private,
        )
        return list_memories(
            self._workspace,
            filters,
            sort=sort,
            limit=limit,
            tier=tier,
            pinned=pinned,
            forgotten=forgotten,
        )
