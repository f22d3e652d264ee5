"""Which entries of a folder are worth reading, and how a path is known to have changed or gone."""

from __future__ import annotations

import os
from pathlib import Path

from vecmem.core.records import Watch
from vecmem_adapters.readers import layouts

_HOST_FOLDERS = (".claude", ".codex", ".hermes", ".forgetforge")
_NOT_NOTES = {
    "node_modules": "it holds installed packages",
    "__pycache__": "it holds compiled code",
    "site-packages": "it holds installed packages",
    "subagents": "what subagents say is between agents",
    "tool-results": "it holds tool output",
}


def reason_to_pass(home: Path, entry: Path, host: tuple[str, tuple[str, ...]] | None) -> str:
    """`host` is what `layouts.parts_of` says of the entry's folder."""
    if host and entry.name not in host[1]:
        return f"it is not part of {host[0]}'s memory"
    if entry.name.startswith(".") and entry.name not in _HOST_FOLDERS:
        return "it is hidden"
    if os.path.isdir(entry):
        own = entry.resolve() == home.resolve()
        return "it is this store's own folder" if own else _NOT_NOTES.get(entry.name, "")
    return "" if os.path.isfile(entry) else "it is neither a file nor a folder"


def has_a_notes_suffix(name: str) -> bool:
    return name.lower().endswith((*layouts.MARKDOWN, *layouts.TEXT))


def stamp_of(stat: os.stat_result) -> str:
    """The change time and the inode give away an edit that kept the size and the date."""
    return f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size} {stat.st_ino}"


def stamped(watch: Watch, stat: os.stat_result) -> Watch:
    return watch._replace(stamp=stamp_of(stat), device=str(stat.st_dev))


def was_deleted(watch: Watch) -> bool:
    """False for a path that is only out of reach, or that went with all that was imported."""
    path, root = Path(watch.path), Path(watch.root)
    # A file that was imported by name has only its own folder to vouch for the disk.
    outermost = root.parent if path == root and not watch.is_folder else root
    for folder in (path, *path.parents):
        try:
            os.lstat(folder)
            break
        except FileNotFoundError:
            if folder == outermost:
                return False
        except OSError:
            return False
    try:
        # A mount point with nothing on it is an empty folder on another device.
        is_mounted = str(os.stat(folder).st_dev) == watch.device or bool(os.listdir(folder))
    except OSError:
        return False
    return folder != path and is_mounted
