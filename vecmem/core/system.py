"""Where Windows and macOS treat files otherwise than Linux. Cheap to import: hooks use it.

Everything asks `NAME`, so that a test on Linux can take the other systems' paths.
"""

from __future__ import annotations

import errno
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path

NAME: str = sys.platform
PATIENCE_SECONDS = 2.0
_RETRY_SECONDS = 0.05
_F_FULLFSYNC = 51  # macOS's <fcntl.h>
_OPEN_ELSEWHERE = (5, 32, 33)  # Windows's ERROR_ACCESS_DENIED, _SHARING_ and _LOCK_VIOLATION


def is_windows() -> bool:
    return NAME == "win32"


def is_macos() -> bool:
    return NAME == "darwin"


def ignores_case() -> bool:
    """As the usual disks of Windows and macOS do."""
    return is_windows() or is_macos()


def folded(path: str | Path) -> str:
    """A path as it is compared."""
    return os.fspath(path).casefold() if ignores_case() else os.fspath(path)


def flush(descriptor: int) -> None:
    """On macOS `fsync` leaves the data in the drive's own cache."""
    if sys.platform != "win32" and is_macos():
        import fcntl

        try:
            fcntl.fcntl(descriptor, _F_FULLFSYNC)
            return
        except OSError as error:  # a network share, for one, can do no more than fsync
            if error.errno not in (errno.ENOTSUP, errno.EINVAL, errno.ENOTTY):
                raise
    os.fsync(descriptor)


def patiently(change: Callable[[], object], seconds: float | None = None) -> None:
    """Delete, rename or replace a file, which Windows refuses while any process has it open.

    Mostly that is a recall, an indexer or a virus scanner, and over in a moment.
    """
    deadline = time.monotonic() + (PATIENCE_SECONDS if seconds is None else seconds)
    while True:
        try:
            change()
            return
        except PermissionError as error:
            if not is_windows() or getattr(error, "winerror", None) not in _OPEN_ELSEWHERE:
                raise
            if time.monotonic() >= deadline:
                cause = "another program has it open, or it is read-only"
                raise OSError(errno.EBUSY, cause, error.filename) from error
        time.sleep(_RETRY_SECONDS)


def remove(path: Path, seconds: float | None = None) -> None:
    patiently(lambda: path.unlink(missing_ok=True), seconds)


def move(path: Path, target: Path) -> None:
    patiently(lambda: path.replace(target))
