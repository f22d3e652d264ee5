"""Who may read a sealed memory. A store that has none never loads a key or a cipher."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from vecmem.core.errors import VecmemError
from vecmem.privacy import gate
from vecmem.store import memories, meta, tombstones
from vecmem.store.database import Sql
from vecmem.store.memories import Row

if TYPE_CHECKING:
    from vecmem.privacy.vault import Vault

_RETRY_SECONDS = 30  # a keyring can be slow to say no
_REMEDY = "set VECMEM_KEY, or put back the key file or keyring entry"


def locked_error() -> VecmemError:
    return VecmemError(
        "locked", "the key of this store's encrypted memories is missing or wrong", _REMEDY
    )


def imports_need_key(sql: Sql) -> bool:
    """Whether an import without the key might store in plain what was encrypted or purged."""
    return memories.any_sealed_import(sql) or bool(tombstones.salts(sql))


class KeySlot:
    """Finds the store's key on first need, and remembers it.

    A keyring can take seconds, or put a question on the screen. So hooks say when the key `is_wanted`.
    """

    def __init__(self, home: Path, is_wanted: Callable[[Sql], bool] = lambda sql: True) -> None:
        self._home, self.is_wanted = home, is_wanted
        self._vault: Vault | None = None
        self._missed: tuple[bytes, float] | None = None

    def get(self, sql: Sql) -> Vault | None:
        check = meta.get(sql, meta.KEY_CHECK)
        return self._find(sql, check) if check and self.is_wanted(sql) else None

    def _find(self, sql: Sql, check: bytes) -> Vault | None:
        if self._vault and self._vault.check == check:
            return self._vault
        if self._missed and self._missed[0] == check and time.monotonic() < self._missed[1]:
            return None
        from vecmem.privacy.vault import unlock

        self._vault = unlock(sql, self._home, check)
        self._missed = None if self._vault else (check, time.monotonic() + _RETRY_SECONDS)
        return self._vault

    def require(self, sql: Sql, notices: list[str]) -> Vault:
        """For a write. A second key would split the store, so none is made while one is needed."""
        self._missed = None
        check = meta.get(sql, meta.KEY_CHECK)
        if vault := check and self._find(sql, check):
            return vault
        if memories.sealed_count(sql):
            raise locked_error()
        from vecmem.privacy.vault import set_up

        self._vault = set_up(sql, self._home, notices)
        return self._vault

    def open(self, sql: Sql, row: Row, *, private: bool = True) -> Row:
        """The row decrypted; or still sealed and blank, if this reader may not or cannot see it."""
        if row.sealed is None:
            return row
        vault = self.get(sql) if gate.may_see(row, private) else None
        return vault.open(row) if vault else row._replace(source_key=None)

    def history(self, sql: Sql, row: Row) -> list[tuple[float, str]]:
        """The earlier texts of a row that `open` has given."""
        earlier = memories.revisions(sql, row.key) if row.sealed is None else []
        vault = self.get(sql) if any(isinstance(text, bytes) for _, text in earlier) else None
        return [(at, vault.open_revision(row.key, text) if vault else text) for at, text in earlier]


def locked_notice(count: int) -> str:
    return f"{count:,} encrypted {'memory is' if count == 1 else 'memories are'} locked: {_REMEDY}"
