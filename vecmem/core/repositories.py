"""Which repository a folder belongs to, and which repository that is, from git's own files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple


class Repository(NamedTuple):
    """`root` is this checkout; `common` is the git directory that all its worktrees share."""

    root: Path
    common: Path

    @property
    def name(self) -> str:
        if self.common.name.startswith("."):  # api/.git, api/.bare
            return self.common.parent.name or "root"
        return self.common.name.removesuffix(".git")


def git_file(file: Path) -> str:
    """Git writes UTF-8 on every system. A file that cannot be read says nothing."""
    try:
        return file.read_text("utf-8", "surrogateescape").replace("\0", "")
    except (OSError, ValueError):
        return ""


def _pointer(file: Path, prefix: str = "") -> Path | None:
    line = git_file(file).strip()
    if not (line and line.startswith(prefix)):
        return None
    return (file.parent / line[len(prefix) :].strip()).resolve()


def repository_at(folder: Path) -> Repository | None:
    """The repository whose checkout is exactly this folder."""
    marker = folder / ".git"
    try:
        # Like git, go by HEAD. While Codex's sandbox runs a command, it keeps an empty `.git` in
        # each folder that may be written to, /tmp among them.
        git = marker if (marker / "HEAD").exists() else _pointer(marker, "gitdir:")
    except OSError:
        return None
    return Repository(folder, _pointer(git / "commondir") or git.resolve()) if git else None


def find_repository(folder: Path) -> Repository | None:
    """The nearest repository at or above a folder.

    One that is the user's home holds dotfiles, and would make every other folder one project.
    """
    place, child = str(folder), None
    while place != child:  # as strings: this runs before every prompt, and pathlib is slow
        if os.path.exists(f"{place}/.git") and (found := repository_at(Path(place))):
            return None if child and found.root == Path.home() else found
        place, child = os.path.dirname(place), place
    return None


def _settings(file: Path) -> Iterator[tuple[str, str, str]]:
    """The section, name and value of each line of a git config file, such as `remote "origin"`."""
    section = ""
    for line in map(str.strip, git_file(file).splitlines()):
        if line.startswith("["):
            section = line[1:].partition("]")[0]
        elif "=" in line and line[0] not in "#;":
            name, _, value = line.partition("=")
            yield section, name.strip().lower(), value.strip().strip('"').replace("\\\\", "\\")


def superproject(repository: Repository) -> Repository | None:
    """The repository that has this one as a submodule."""
    root = repository.root
    outer = None if root == root.parent else find_repository(root.parent)
    if outer is None:
        return None
    listed = (value for _, name, value in _settings(outer.root / ".gitmodules") if name == "path")
    return outer if root.relative_to(outer.root).as_posix() in listed else None


def checkout_of(linked: Path) -> Path:
    """The working folder of a git directory. A submodule's lies apart from it."""
    if linked.name == ".git":
        return linked.parent
    if "modules" in linked.parts:
        for section, name, value in _settings(linked / "config"):
            if (section, name) == ("core", "worktree"):
                return (linked / value).resolve()
    return linked


def normal_origin(url: str) -> str | None:
    """One spelling for a remote, with no user, password or port: `github.com/acme/shop`.

    A remote on this machine is its absolute path. One that is relative gives None.
    """
    url = url.strip().removeprefix("file://")
    if os.path.isabs(url):
        return os.path.normpath(url).removesuffix(f"{os.sep}.git")
    scheme, is_url, rest = url.partition("://")
    # Without a scheme it is scp's form, user@host:path.
    authority, has_path, path = rest.partition("/") if is_url else scheme.partition(":")
    host = authority.rpartition("@")[2].partition(":")[0].removeprefix("ssh.").removeprefix("www.")
    path = path.partition("?")[0].strip("/").removesuffix(".git")
    if not (host and has_path and path) or "/" in host or "@" in path:
        return None
    return f"{host}/{path}".lower()


def origin_of(common: Path) -> str | None:
    """The remote named `origin`, or else the first."""
    urls: dict[str, str] = {}
    for section, name, value in _settings(common / "config"):
        if section.startswith("remote ") and name == "url":
            urls.setdefault(section, value)
    url = urls.get('remote "origin"') or next(iter(urls.values()), "")
    if url.startswith("."):
        url = str((checkout_of(common) / url).resolve())
    return normal_origin(url.encode(errors="replace").decode())


class Mark(NamedTuple):
    """What a repository takes along when it is moved, and another at the same path does not have.

    `made` is the time of a file that `git init` writes and git then leaves alone; an inode would
    not do, since a new folder often gets that of one just deleted. `commit` is the oldest in the
    reflog. Either may be empty.
    """

    made: str
    commit: str

    def __str__(self) -> str:
        return f"{self.made}:{self.commit}"

    @classmethod
    def parse(cls, written: str) -> Mark:
        made, _, commit = written.partition(":")
        return cls(made, commit)


def mark_of(common: Path) -> Mark:
    made = commit = ""
    with suppress(OSError):
        made = str(os.stat(f"{common}/description").st_mtime_ns)
    with suppress(OSError, IndexError), open(f"{common}/logs/HEAD", "rb") as reflog:
        entries = (line.split()[1] for line in reflog.read(4096).splitlines())
        commit = next((id.decode("ascii", "replace") for id in entries if id.strip(b"0")), "")
    return Mark(made, commit if commit.isalnum() else "")


def began_here(common: Path, mark: Mark) -> bool:
    """Whether its first commit was made after its `git init`, so that it is no clone or copy."""
    who, _, what = git_file(common / "logs/HEAD").partition("\n")[0].partition("\t")
    at = "".join(who.split()[-2:-1])
    is_first = what.startswith("commit (initial)") and at.isdecimal() and len(at) < 20
    return bool(is_first and mark.made) and int(at) >= int(mark.made) // 10**9


@lru_cache(maxsize=64)
def has_commit(common: Path, mark: Mark, commit: str) -> bool:
    """The one question that is put to git itself. `mark` keeps the answer to that repository."""
    import subprocess

    command = ["git", f"--git-dir={common}", "cat-file", "-e", commit]
    offline = os.environ | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    try:
        done = subprocess.run(command, input=b"", capture_output=True, env=offline, timeout=2)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
