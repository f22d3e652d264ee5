"""Turn a model's name into a folder on disk."""

from __future__ import annotations

import os
import re
from pathlib import Path

from vecmem_models import catalogue, hub, installed
from vecmem_models.errors import ModelError
from vecmem_models.folder import ModelFolder, read_folder


def canonical(name: str) -> str:
    """One spelling per model: its catalogue name, its absolute folder, or its repository."""
    if entry := catalogue.lookup(name):
        return entry.name
    path = Path(os.path.expanduser(name))
    if path.is_dir() or not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name):
        return str(path.resolve())
    return name if "/" in name else f"sentence-transformers/{name}"


def locate(name: str, *, download: bool = False) -> ModelFolder:
    """Find a model by its canonical name. Only the default one is ever downloaded here."""
    entry = catalogue.DEFAULT
    if name != entry.name:
        if added := installed.find(name):
            return read_folder(added.folder)
        if not Path(name).is_absolute():
            raise ModelError(
                f"the model {name} has not been added", f"run `vecmem model add {name}`"
            )
        return read_folder(Path(name))
    path = hub.snapshot(entry.repo, entry.revision)
    missing = [file for file in catalogue.DEFAULT_FILES if not (path / file).is_file()]
    if missing and not download:
        raise ModelError(f"{entry.repo} has not been downloaded", "run `vecmem init`")
    if missing:
        hub.download(entry.repo, entry.revision, missing)
    folder = read_folder(path)
    if folder.weights != catalogue.DEFAULT_WEIGHTS:
        raise ModelError(
            f"{folder.onnx} is damaged or cut short: it is not the file that was published",
            f"delete {path.parents[1]}, and run `vecmem init`",
        )
    return folder._replace(copies=path.parents[1] / "optimised-by-vecmem")
