"""Models that `model add` has made ready. They live beside the Hugging Face cache, for every home."""

from __future__ import annotations

import hashlib
import json
import re
from pathlib import Path
from typing import NamedTuple

from vecmem_models import hub
from vecmem_models.catalogue import Role
from vecmem_models.folder import read_json

MANIFEST = "vecmem.json"


class Installed(NamedTuple):
    """`folder` is the model's own place if it was exported, or else where its publisher's files are."""

    name: str
    role: Role
    folder: Path
    how: str


def place(name: str) -> Path:
    readable = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[-48:]
    return (
        hub.assets() / f"{readable}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"
    )


def _read(own: Path) -> Installed | None:
    manifest = read_json(own / MANIFEST)
    if not manifest:
        return None
    return Installed(
        manifest["name"], Role(manifest["role"]), own / manifest["folder"], manifest["how"]
    )


def find(name: str) -> Installed | None:
    return _read(place(name))


def every() -> list[Installed]:
    found = (_read(path.parent) for path in hub.assets().glob(f"[!.]*/{MANIFEST}"))
    return sorted(model for model in found if model)


def write_manifest(draft: Path, name: str, role: Role, folder: Path, how: str) -> None:
    (draft / MANIFEST).write_text(
        json.dumps({"name": name, "role": role, "folder": str(folder), "how": how})
    )


def remove(name: str) -> None:
    """Only files that vecmem made: never the user's folder, nor the hub's downloads."""
    import shutil

    (place(name) / MANIFEST).unlink()
    shutil.rmtree(place(name))
