"""Hand a text to the user's editor, in a file that does not outlive the edit."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from vecmem.core.drafts import scratch_folder
from vecmem.core.errors import VecmemError, quoted
from vecmem.text.decoding import decode

_USUAL = ("editor", "nano", "vi", "notepad")
_NOT_FOUND = (126, 127)  # as a shell exits


def _command() -> str:
    for variable in ("VISUAL", "EDITOR"):
        if chosen := os.environ.get(variable, "").strip():
            return chosen
    usual = next(filter(shutil.which, _USUAL), None) if os.isatty(0) else None
    if usual is None:
        raise VecmemError(
            "no_editor", "no editor is set", "set VISUAL or EDITOR, as in EDITOR=nano"
        )
    return usual


def _in_memory() -> Path | None:
    """A folder that no disk is behind, where the system has one."""
    folders = filter(None, (os.environ.get("XDG_RUNTIME_DIR"), "/dev/shm"))
    return next((Path(folder) for folder in folders if os.access(folder, os.W_OK)), None)


def _run(command: str, path: Path) -> int:
    """As git does, through a shell, so that the variable may hold arguments."""
    output = None if os.isatty(1) else 2  # a pipe is waiting for the command's own answer
    if program := shutil.which(command):
        return subprocess.call([program, path], stdout=output)
    if os.name == "nt":
        return subprocess.call(f'{command} "{path}"', shell=True, stdout=output)
    return subprocess.call(["/bin/sh", "-c", f'{command} "$@"', "sh", path], stdout=output)


def run_editor(home: Path, document: str, *, sealed: bool) -> tuple[str, VecmemError | None]:
    """What the editor left, and how it failed if it did. Its swap files go with the folder."""
    command, failure = _command(), None
    with scratch_folder(home, ".editing-", _in_memory() if sealed else None) as folder:
        path = folder / "memory.md"
        path.touch(mode=0o600)
        path.write_bytes(document.encode())
        code = _run(command, path)
        saved = path.read_bytes()
    if code in _NOT_FOUND:
        problem = f"the editor {quoted(command)} could not be started"
        failure = VecmemError("no_editor", problem, "check VISUAL and EDITOR")
    elif code:
        failure = VecmemError("cancelled", f"the editor ended with status {code}")
    try:
        return decode(saved), failure
    except VecmemError as problem:
        return saved.decode(errors="replace"), problem
