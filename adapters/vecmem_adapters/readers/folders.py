"""Which entries of a folder are worth reading, and how a path is known to have changed or gone."""

from __future__ import annotations

import os
import re
from pathlib import Path

from vecmem.core.records import Watch
from vecmem_adapters.readers import layouts, rules
from vecmem_adapters.readers.ignoring import Ignored

_HOST_FOLDERS = (".claude", ".codex", ".hermes", ".forgetforge")
_NOT_NOTES = {
    "node_modules": "it holds installed packages",
    "__pycache__": "it holds compiled code",
    "site-packages": "it holds installed packages",
    "bower_components": "it holds installed packages",
    "locales": "it holds translations",
    "_locales": "it holds translations",
    "i18n": "it holds translations",
    "subagents": "what subagents say is between agents",
    "tool-results": "it holds tool output",
}
_BUILD_FILE = (
    r"(?i)(?:[\w.]+[-_.])?(?:requirements|constraints)(?:[-_.][\w.-]+)?\.txt"
    r"|(?:CMakeLists|CMakeCache|conanfile|robots|runtime|packages|apt)\.txt"
    r"|(?:LICEN[CS]E|COPYING|NOTICE|THIRD.?PARTY.?NOTICES)(?:[-.]\w+)?\.(?:txt|md|rst)"
)


def _is_a_build_file(entry: Path) -> bool:
    """A requirements.txt may also say what a product must do."""
    is_a_list = entry.parent.name == "requirements" and entry.suffix == ".txt"
    if not (is_a_list or re.fullmatch(_BUILD_FILE, entry.name)):
        return False
    if not (is_a_list or re.search("(?i)requirements|constraints", entry.name)):
        return True
    try:
        with entry.open(encoding="utf-8", errors="replace") as file:
            lines = (line.partition("#")[0].split() for line in file.read(4_096).split("\n"))
            return not any(sum(word.isalpha() for word in words) > 3 for words in lines)
    except OSError:
        return False


def _is_installed(folder: Path) -> bool:
    """A folder named vendor may also hold notes about suppliers."""
    signs = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"]
    if folder.name == "vendor":
        signs += ["modules.txt", "autoload.php", "bundle"]
    has_a_sign = any(os.path.exists(folder / sign) for sign in signs)
    return has_a_sign or folder.name.endswith((".egg-info", ".dist-info"))


def _reason_by_name(home: Path, entry: Path) -> str:
    if entry.name in ("message", "part") and any(entry.parent.glob("session/*/ses_*.json")):
        return "OpenCode's messages are read through their sessions"
    if entry.name.startswith(".") and entry.name not in (*_HOST_FOLDERS, *rules.HIDDEN):
        return "it is hidden"
    if os.path.isdir(entry):
        if entry.resolve() == home.resolve():
            return "it is this store's own folder"
        return (
            "it holds installed packages or a build's output"
            if _is_installed(entry)
            else _NOT_NOTES.get(entry.name, "")
        )
    if not os.path.isfile(entry):
        return "it is neither a file nor a folder"
    return "it is a licence or a build file" if _is_a_build_file(entry) else ""


def ignored_in(watch: Watch) -> Ignored:
    """A host's own folder may lie in a repository of dotfiles, which ignores nearly all of it."""
    return Ignored(None if watch.discovered else Path(watch.root))


def reason_to_pass(
    home: Path, entry: Path, host: tuple[str, tuple[str, ...]] | None, ignored: Ignored
) -> str:
    """`host` is what `layouts.parts_of` says of the entry's folder."""
    holding_rules = rules.PARTS.get(entry.parent.name, ())
    if host and entry.name not in (*host[1], *holding_rules):
        return f"it is not part of {host[0]}'s memory"
    if holding_rules and not host and entry.name not in holding_rules:
        return "it holds no rules for agents"
    return _reason_by_name(home, entry) or (".gitignore names it" if entry in ignored else "")


def has_a_notes_suffix(name: str) -> bool:
    is_rules = rules.is_hidden_file(os.path.basename(name))
    return is_rules or name.lower().endswith((*layouts.MARKDOWN, *layouts.TEXT))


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
