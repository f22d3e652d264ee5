"""Edits that could not be saved. Each waits in a file, which is as private as its memory."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from vecmem.core.home import make_folder, write_text
from vecmem.store.memories import Row

if TYPE_CHECKING:
    from vecmem.privacy.vault import Vault

_FOLDER = "edits"


def _paths(home: Path, row: Row) -> tuple[Path, Path]:
    """The plain file and the encrypted one, of which at most one exists."""
    stem = home / _FOLDER / (row.uid or b"").hex()
    return stem.with_suffix(".md"), stem.with_suffix(".sealed")


def exists(home: Path, row: Row) -> bool:
    return any(path.exists() for path in _paths(home, row))


def keep(home: Path, row: Row, document: str, vault: Vault | None) -> Path:
    plain, sealed = _paths(home, row)
    make_folder(plain.parent)
    if vault:
        document = vault.encrypt(document.encode(), f"edit {sealed.stem}").hex()
    kept, other = (sealed, plain) if vault else (plain, sealed)
    write_text(kept, document)
    other.unlink(missing_ok=True)
    return kept


def read(home: Path, row: Row, vault: Vault | None) -> str | None:
    plain, sealed = _paths(home, row)
    if plain.exists():
        return plain.read_text("utf-8", errors="replace")
    if vault and sealed.exists():
        return vault.decrypt(bytes.fromhex(sealed.read_text()), f"edit {sealed.stem}").decode()
    return None


def seal(home: Path, row: Row, vault: Vault) -> None:
    if _paths(home, row)[0].exists():
        keep(home, row, read(home, row, None) or "", vault)


def discard(home: Path, row: Row) -> None:
    for path in _paths(home, row):
        path.unlink(missing_ok=True)
