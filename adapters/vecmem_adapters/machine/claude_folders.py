"""Where Claude Code keeps a project's memory."""

from __future__ import annotations

import os
import re
from pathlib import Path

from vecmem.core.system import folded
from vecmem_adapters.machine import homes

INDEX = "MEMORY.md"
_SLUG_LIMIT = 200


def _projects() -> Path:
    return homes.claude() / "projects"


def project_roots(cwd: Path) -> tuple[Path, Path]:
    """This checkout, and the folder that names the memory, which all worktrees share."""
    from vecmem.core.repositories import repository_at

    cwd = cwd.resolve()
    for folder in (cwd, *cwd.parents):
        if found := repository_at(folder):
            if found.common.name == ".git":
                return folder, found.common.parent
            bare = (found.common / "worktrees").is_dir() and ".git" not in found.common.parts
            return folder, found.common if bare else folder
    return cwd, cwd


def default_folder(cwd: Path) -> Path:
    """The memory folder when no setting moves it."""
    from unicodedata import normalize

    # JavaScript sees two characters in an emoji, and replaces each.
    slug = re.sub(
        "[^A-Za-z0-9]",
        lambda match: "--" if ord(match[0]) > 0xFFFF else "-",
        normalize("NFC", str(project_roots(cwd)[1])),
    )
    if len(slug) > _SLUG_LIMIT:  # cut there, and followed by a hash of the host's own
        matches = list(_projects().glob(f"{slug[:_SLUG_LIMIT]}-*"))
        slug = matches[0].name if len(matches) == 1 else slug[:_SLUG_LIMIT]
    return _projects() / slug / "memory"


def moved_by(settings: Path) -> Path | None:
    return homes.configured_folder(settings, "autoMemoryDirectory")


def _candidates(cwd: Path) -> list[Path]:
    """Each folder that a settings file names, strongest first, and then the default."""
    launched = Path(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)
    files = [
        root / ".claude" / name
        for name in ("settings.local.json", "settings.json")
        for root in dict.fromkeys((launched, cwd, *project_roots(cwd)))
    ]
    named = map(moved_by, (*files, homes.claude() / "settings.json"))
    return [*filter(None, named), default_folder(cwd)]


def memory_folder(cwd: Path) -> Path:
    """The first that exists: Claude Code passes over the settings of an untrusted project."""
    folders = _candidates(cwd)
    return next(filter(os.path.isdir, folders), folders[0])


def is_index(path: Path, cwd: Path) -> bool:
    """Whether Claude Code loads this file, in this project or another, through any links."""
    real = path.resolve()
    for spelling in (Path(os.path.normpath(path)), real):
        if folded(Path(*spelling.parts[-2:])) == folded(Path("memory", INDEX)) and folded(
            spelling.parent.parent.parent.resolve()
        ) == folded(_projects().resolve()):
            return True
    return any(folded((folder / INDEX).resolve()) == folded(real) for folder in _candidates(cwd))


def _folders_named(slug: str, under: str) -> list[str]:
    try:
        names = sorted(os.listdir(under))
    except OSError:
        return []
    found = []
    for name in names:
        path, step = os.path.join(under, name), re.sub("[^A-Za-z0-9]", "-", f"-{name}")
        for spelling in dict.fromkeys((step, re.sub("-+", "-", step))):  # Cursor joins the dashes
            if slug == spelling and os.path.isdir(path):
                found.append(path)
            elif slug.startswith(f"{spelling}-"):
                found += _folders_named(slug.removeprefix(spelling), path)
    return found


def folder_named(slug: str) -> str | None:
    """A slug has lost its punctuation, so it is matched against the folders that exist."""
    drive = re.match("([A-Za-z])--?", slug) if os.name == "nt" else None
    under, rest = (
        (f"{drive[1]}:\\", slug[drive.end() :]) if drive else ("/", slug.removeprefix("-"))
    )
    return next(iter(_folders_named(f"-{rest}", under)), None)
