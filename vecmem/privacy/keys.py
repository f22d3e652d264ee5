"""Where the user's key is kept: an environment variable, a private file, or the system keyring."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from vecmem.core.errors import VecmemError, from_os_error, invalid
from vecmem.core.home import make_folder, sync

VARIABLE = "VECMEM_KEY"
MIN_LENGTH = 16
_SERVICE, _ACCOUNT = "vecmem", "key"
_KEYRING = f'the system keyring (service "{_SERVICE}")'


class Key(NamedTuple):
    secret: str
    where: str


def key_file(home: Path) -> Path:
    """Never inside the data folder, which gets copied and synced."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    for path in (config / "vecmem" / "key", Path.home() / ".vecmem-key"):
        if not path.resolve().is_relative_to(home.resolve()):
            return path
    raise invalid(f"there is no place for a key outside {home}", f"set {VARIABLE}")


def _from_keyring() -> str | None:
    with suppress(Exception):  # each backend fails in its own way; all mean that there is none
        import keyring

        return keyring.get_password(_SERVICE, _ACCOUNT)
    return None


def existing(home: Path) -> Iterator[Key]:
    """Each key that is at hand, the cheapest to reach first. The variable rules out the others."""
    if secret := os.environ.get(VARIABLE, "").strip():
        yield Key(secret, f"the {VARIABLE} variable")
        return
    with suppress(OSError, UnicodeError, VecmemError):
        path = key_file(home)
        if secret := path.read_text(encoding="utf-8-sig").strip():
            yield Key(secret, str(path))
    if kept := _from_keyring():
        yield Key(kept, _KEYRING)


def _into_keyring(secret: str) -> bool:
    with suppress(Exception):
        import keyring

        if keyring.get_password(_SERVICE, _ACCOUNT) is None:
            keyring.set_password(_SERVICE, _ACCOUNT, secret)
            return _from_keyring() == secret  # some backends accept a secret and keep nothing
    return False


def _into_file(path: Path, secret: str) -> None:
    draft = make_folder(path.parent) / f".key-{os.urandom(4).hex()}"
    try:
        draft.touch(0o600)
        try:
            draft.write_text(f"{secret}\n")
            sync(draft)
            with suppress(FileExistsError):  # a key is never replaced: another process was first
                os.link(draft, path)
            sync(path.parent)
        finally:
            draft.unlink()
    except OSError as error:
        raise from_os_error(error, path) from error


def obtain(home: Path) -> Key:
    """The user's key, made now if there is none."""
    key = next(existing(home), None)
    if key is None:
        secret = os.urandom(32).hex()
        if not _into_keyring(secret):
            _into_file(key_file(home), secret)
        key = next(existing(home), Key("", str(key_file(home))))
    if len(key.secret) < MIN_LENGTH:
        raise invalid(
            f"the key in {key.where} is unreadable, or shorter than {MIN_LENGTH} characters",
            "make one with `openssl rand -hex 32`",
        )
    return key
