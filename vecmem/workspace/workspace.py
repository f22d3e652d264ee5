"""What every operation works with: a home, its store and model, and a working folder."""

from __future__ import annotations

import os
from contextlib import suppress
from copy import copy
from pathlib import Path

from vecmem.core.config import Config, load_config, write_default_config
from vecmem.core.errors import VecmemError
from vecmem.core.home import CONFIG, DATABASE, expanded, make_folder
from vecmem.core.notices import NoticeCode, coded
from vecmem.privacy.keyslot import KeySlot
from vecmem.store.database import Database, Sql
from vecmem.workspace.lingering import Lingering
from vecmem.workspace.model import Model, ModelSlot


def working_folder(folder: str | os.PathLike[str] | None) -> Path:
    try:
        return expanded(folder or ".").resolve()
    except FileNotFoundError:
        raise VecmemError(
            "not_found", "the working folder no longer exists", "change to one that does"
        ) from None


def _upgrade(db: Database, sql: Sql) -> None:
    from vecmem.workspace.upgrading import upgrade

    upgrade(db, sql)


class _Known:
    """What a workspace has found out about its home, and shares with its copies."""

    def __init__(self) -> None:
        self.config: tuple[tuple[int, int] | None, Config] | None = None
        self.prepared = False


class Workspace:
    """A shallow copy with another `folder` shares the store and the loaded model."""

    def __init__(self, home: Path, folder: Path, models: ModelSlot) -> None:
        self.home = home
        self.folder = folder
        self.models = models
        self.keys = KeySlot(home)
        self._db = Database(home / DATABASE, Config().write_wait_seconds, _upgrade)
        self.lingering = Lingering()
        self._known = _Known()
        self._fixed_config: Config | None = None

    def _view(self, *, for_one_operation: bool = False) -> Workspace:
        view = copy(self)
        view._db = self._db.view(for_one_operation=for_one_operation)
        return view

    def for_one_operation(self) -> Workspace:
        """A copy that fails with `busy` if the store is restored between two of its transactions."""
        return self._view(for_one_operation=True)

    def in_a_hurry(self) -> Workspace:
        view = self._view()
        view._db.hurried = True
        return view

    def without_key(self) -> Workspace:
        """A copy that never asks for the key, and so has no encrypted memories."""
        view = copy(self)
        view.keys = KeySlot(self.home, is_wanted=lambda sql: False)
        return view

    def with_config(self, config: Config) -> Workspace:
        """A copy that does not read config.toml."""
        view = self._view()
        view._fixed_config = config
        return view

    @property
    def config(self) -> Config:
        """Read again when the file changes, since a server outlives an edit."""
        if self._fixed_config:
            return self._fixed_config
        stamp = None
        with suppress(OSError):
            stat = os.stat(f"{self.home}/{CONFIG}")
            stamp = stat.st_mtime_ns, stat.st_size
        known = self._known.config
        if known is None or known[0] != stamp:
            known = self._known.config = stamp, load_config(self.home)
        return known[1]

    @property
    def db(self) -> Database:
        """The store, made on first need, and again if it is deleted while a server runs."""
        self._db.wait = self.config.write_wait_seconds
        if not (self._known.prepared and os.path.exists(self._db.path)):
            make_folder(self.home)
            if not self._db.path.exists() and not any(self.home.iterdir()):
                with suppress(OSError):
                    self.home.chmod(0o700)
            with self._db.connection():  # refuses a newer store before anything is written
                pass
            with suppress(VecmemError):  # a full disk must not stop a read
                write_default_config(self.home)
            self._known.prepared = True
        return self._db

    def warm_up(self) -> None:
        """Have the model opened on another core, while the caller imports what it needs."""
        if not self.models.loaded:
            self.models.open_ahead(self.db)

    def model(self, notices: list[str], *, download: bool = True) -> Model | None:
        """The model, or None and a notice that says why."""
        try:
            model = self.models.get(self.db, download=download)
        except VecmemError as error:
            notices.append(keyword_only(error))
            return None
        if model.notice:
            notices.append(model.notice)
        return model

    def close(self) -> None:
        self.lingering.close()
        self._db.close()


def keyword_only(error: VecmemError) -> str:
    cause = f"{error.message} ({error.hint})" if error.hint else error.message
    return coded(NoticeCode.KEYWORD_ONLY, f"no embedding model, so recall is keyword-only: {cause}")
