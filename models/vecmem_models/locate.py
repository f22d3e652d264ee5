"""Turn a model's name into a folder on disk."""

from __future__ import annotations

from pathlib import Path

from vecmem_models import ModelError, catalogue, hub
from vecmem_models.folder import ModelFolder, read_folder


def canonical(name: str) -> str:
    """One spelling per model: its catalogue name, or its absolute folder."""
    if entry := catalogue.lookup(name):
        return entry.name
    return str(Path(name).expanduser().absolute())


def locate(name: str, *, download: bool = False) -> ModelFolder:
    """Find a model by its canonical name. Only the default one is ever downloaded here."""
    entry = catalogue.DEFAULT
    if name != entry.name:
        return read_folder(Path(name))
    path = hub.snapshot(entry.repo, entry.revision)
    missing = [file for file in catalogue.DEFAULT_FILES if not (path / file).is_file()]
    if missing and not download:
        raise ModelError(f"{entry.repo} has not been downloaded", "run `vecmem init`")
    if missing:
        hub.download(entry.repo, entry.revision, missing)
    return read_folder(path)
