"""What every operation works with: a home, its store and model, and a working folder."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from vecmem.core.config import Config, load_config, write_default_config
from vecmem.core.errors import VecmemError
from vecmem.core.home import CONFIG, DATABASE, make_folder
from vecmem.core.notices import NoticeCode, coded
from vecmem.privacy.keyslot import KeySlot
from vecmem.store.database import Database
from vecmem.workspace.model import Model, ModelSlot


def working_folder(folder: str | os.PathLike[str] | None) -> Path:
    try:
        return Path(folder or ".").expanduser().resolve()
    except FileNotFoundError:
        raise VecmemError(
            "not_found", "the working folder no longer exists", "change to one that does"
        ) from None


class Workspace:
    """A shallow copy with another `folder` shares the store and the loaded model."""

    def __init__(self, home: Path, folder: Path, models: ModelSlot) -> None:
        self.home = home
        self.folder = folder
        self.models = models
        self.keys = KeySlot(home)
        self._config: tuple[tuple[int, int] | None, Config] | None = None
        self._db = Database(home / DATABASE, Config().write_wait_seconds)
        self._prepared = False

    @property
    def config(self) -> Config:
        """Read again when the file changes, since a server outlives an edit."""
        stamp = None
        with suppress(OSError):
            stat = os.stat(f"{self.home}/{CONFIG}")
            stamp = stat.st_mtime_ns, stat.st_size
        if self._config is None or self._config[0] != stamp:
            self._config = stamp, load_config(self.home)
        return self._config[1]

    @property
    def db(self) -> Database:
        """The store, made on first need."""
        self._db.wait = self.config.write_wait_seconds
        if not self._prepared:
            make_folder(self.home)
            if not self._db.path.exists() and not any(self.home.iterdir()):
                with suppress(OSError):
                    self.home.chmod(0o700)
            with self._db.connection():  # refuses a newer store before anything is written
                pass
            with suppress(VecmemError):  # a full disk must not stop a read
                write_default_config(self.home)
            self._prepared = True
        return self._db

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
        self._db.close()


def keyword_only(error: VecmemError) -> str:
    cause = f"{error.message} ({error.hint})" if error.hint else error.message
    return coded(NoticeCode.KEYWORD_ONLY, f"no embedding model, so recall is keyword-only: {cause}")
