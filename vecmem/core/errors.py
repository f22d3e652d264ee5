"""The one exception that vecmem raises on purpose."""

from __future__ import annotations

import errno

DISK_FAULTS = ("disk_full", "unwritable", "io_error")  # the codes of a write that a disk refused


class VecmemError(Exception):
    """A failure with a stable `code`, a `message` that names the cause, and a `hint`."""

    def __init__(self, code: str, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint

    def __reduce__(self) -> tuple[type[VecmemError], tuple[str, str, str]]:
        return VecmemError, (self.code, self.message, self.hint)

    def to_json(self) -> dict[str, object]:
        return {"ok": False, "error": self.code, "message": self.message, "hint": self.hint}


def invalid(message: str, hint: str = "") -> VecmemError:
    return VecmemError("invalid_input", message, hint)


def disk_full(path: object) -> VecmemError:
    return VecmemError(
        "disk_full", f"the disk is full: cannot write {path}", "free some space and try again"
    )


def no_sqlite_vec(cause: str) -> VecmemError:
    return VecmemError(
        "broken_install",
        f"sqlite-vec's library cannot be loaded: {cause}",
        "the store is not at fault: run `pip install --force-reinstall sqlite-vec`",
    )


def from_os_error(error: OSError, path: object = None) -> VecmemError:
    where = path or error.filename or "a file"
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return disk_full(where)
    if error.errno == errno.EBUSY:
        return VecmemError("busy", f"{where}: {error.strerror}", "close it there, and try again")
    if error.errno == errno.EIO:
        return VecmemError("io_error", f"{where}: {error.strerror}", "the disk may be failing")
    code = "not_found" if isinstance(error, FileNotFoundError) else "io_error"
    return VecmemError(
        code, f"{where}: {error.strerror or error}", "check the path and its permissions"
    )


def quoted(value: object) -> str:
    """A bad value as an error message quotes it."""
    shown = repr(value)
    return shown if len(shown) <= 60 else shown[:59] + "…"
