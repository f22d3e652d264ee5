"""Unfinished copies of the store's text, which must not outlive the process that makes them.

Each is noted in the home, beside a lock that its maker holds. SIGTERM removes it at once, and after
a kill the next command finds the note with its lock free.
"""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from vecmem.core import system
from vecmem.core.errors import VecmemError, from_os_error
from vecmem.core.home import LOCKS, make_folder, replacing
from vecmem.core.locks import try_lock

_NOTE = ".draft"
# Only what is named as a draft is ever removed, whatever a damaged note may say.
_DRAFT_NAME = r"(?s)\..+\.[0-9a-f]{8}\.tmp|\.[a-z]+-[0-9a-f]{8}"
_UNNOTED_SECONDS = 600  # 0.1.0 left no note, so only its age tells that its folder is abandoned
_live: set[Path] = set()


def _remove(draft: Path) -> None:
    import shutil

    if draft.is_dir():
        system.patiently(lambda: shutil.rmtree(draft))
    else:
        system.remove(draft)


@contextmanager
def _removed_on_sigterm(draft: Path) -> Iterator[None]:
    """A program that handles the signal itself is left to unwind in its own way."""
    import signal

    def end(number: int, frame: object) -> None:
        for each in list(_live):
            with suppress(OSError):
                _remove(each)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    with ExitStack() as stack:
        _live.add(draft)
        stack.callback(_live.discard, draft)
        if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            with suppress(ValueError):  # only the main thread may set a handler
                signal.signal(signal.SIGTERM, end)
                stack.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
        yield


def _drop(note: Path) -> None:
    with suppress(OSError):
        note.unlink(missing_ok=True)
        note.with_suffix("").unlink(missing_ok=True)


@contextmanager
def _noted(home: Path, draft: Path) -> Iterator[None]:
    note = home / LOCKS / f"{os.urandom(8).hex()}{_NOTE}"
    with ExitStack() as stack:
        stack.enter_context(_removed_on_sigterm(draft))
        stack.callback(_drop, note)
        with suppress(VecmemError, OSError):  # a full disk must not stop an export to another
            stack.enter_context(try_lock(home, note.stem))
            note.write_bytes(os.fsencode(draft))
        yield


@contextmanager
def draft_of(home: Path, path: Path, *, keep_mode: bool = False) -> Iterator[Path]:
    """As `replacing`, for a file of memories. Only its owner can read it, unless `keep_mode`."""
    with ExitStack() as stack, replacing(path, keep_mode=keep_mode) as draft:
        stack.enter_context(_noted(home, draft))
        yield draft


@contextmanager
def scratch_folder(home: Path, prefix: str, parent: Path | None = None) -> Iterator[Path]:
    """A private folder, named like `.restoring-`, in the home unless `parent` is given."""
    folder = (parent or home) / f"{prefix}{os.urandom(4).hex()}"
    clear_abandoned(home)  # a restore is often tried again, on a store that nothing else opens
    try:
        with _noted(home, folder):
            try:
                yield make_folder(folder)
            finally:
                _remove(folder)
    except OSError as error:
        raise from_os_error(error) from error


def clear_abandoned(home: Path) -> None:
    """Remove the drafts of processes that were killed. What cannot go now is tried again later."""
    notes = list((home / LOCKS).glob(f"*{_NOTE}"))
    for note in notes:
        with suppress(VecmemError, OSError):
            with try_lock(home, note.stem) as abandoned:
                if not abandoned:
                    continue
                draft = Path(os.fsdecode(note.read_bytes() if note.exists() else b""))
                if re.fullmatch(_DRAFT_NAME, draft.name):
                    _remove(draft)
            _drop(note)
    for folder in () if notes else home.glob(".restoring-*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _UNNOTED_SECONDS:
                _remove(folder)
