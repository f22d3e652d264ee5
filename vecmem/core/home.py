"""The data folder, and how files in it are written. Cheap to import: hooks use it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vecmem.core import system
from vecmem.core.errors import VecmemError, from_os_error, invalid

DATABASE, CONFIG, ARCHIVE, LOCKS = "db.sqlite", "config.toml", "archive", "locks"
UNFINISHED = f"{LOCKS}/archive.unfinished"  # see archive/folder.py
HAS_REMOTES = f"{LOCKS}/remotes"  # an empty file, which tells hooks without their opening the store
SPOOL = "spool"  # turns that wait to be stored
_KEPT_COPIES = ("before-*", "damaged-*", "*.zip")


def expanded(path: str | os.PathLike[str]) -> Path:
    """As in a shell, `~name` stays as it is where there is no such user."""
    return Path(os.path.expanduser(path))


def resolve_home(home: str | os.PathLike[str] | None = None) -> Path:
    given = os.fspath(home or os.environ.get("VECMEM_HOME") or "~/.vecmem")
    path = expanded(given)
    if given.startswith("~") and not path.is_absolute():
        raise invalid(
            f"cannot place the data folder {given}: {path.parts[0]} is no user's home",
            "give a full path with --home or VECMEM_HOME",
        )
    return path.absolute()


def make_folder(path: Path) -> Path:
    """A folder that only its owner can enter."""
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise VecmemError(
            "io_error", f"{path} is not a folder", "choose another with --home or VECMEM_HOME"
        ) from None
    except OSError as error:
        raise from_os_error(error) from error
    return path


def close_to_others(home: Path) -> None:
    """Make the store its owner's alone, in a folder that others may enter.

    SQLite makes a database readable by all, and gives its WAL the database's mode.
    """
    with suppress(OSError):  # a read-only disk, or another user's file
        if os.name != "nt" and (home / DATABASE).stat().st_mode & 0o077:
            # The database comes last, since its mode is what tells that this was done.
            found = [*home.glob(f"{DATABASE}-*"), *home.glob(ARCHIVE), *home.glob(f"{ARCHIVE}/*")]
            for path in (*found, home / DATABASE):
                with suppress(FileNotFoundError):
                    path.chmod(path.stat().st_mode & 0o700)


def kept_copies(home: Path) -> list[Path]:
    """The whole copies of the store that lie in the home: files, and folders of files."""
    return sorted({path for pattern in _KEPT_COPIES for path in home.glob(pattern)})


def unused_path(folder: Path, stem: str, suffix: str) -> Path:
    """`stem.suffix`, or if that exists `stem-2.suffix`, and so on."""
    path, number = folder / f"{stem}{suffix}", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}{suffix}"
    return path


def sync(path: Path) -> None:
    """Make a file's content, or a folder's entries, survive a power cut."""
    if system.is_windows() and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDWR if system.is_windows() else os.O_RDONLY)
    try:
        system.flush(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path, mode: int = 0o600, *, keep_mode: bool = True) -> Iterator[Path]:
    """Yield a draft that takes the place of `path` only once it is whole and on disk."""
    target = path.resolve()  # a link stays a link
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        draft.touch(mode, exist_ok=False)
        try:
            yield draft
            sync(draft)
            if keep_mode and target.exists():
                draft.chmod(target.stat().st_mode)
            system.move(draft, target)
            sync(target.parent)
        finally:
            system.remove(draft)
    except OSError as error:
        raise from_os_error(error, path) from error


def write_text(path: Path, text: str, mode: int = 0o600) -> None:
    with replacing(path, mode) as draft:
        draft.write_bytes(text.encode())
