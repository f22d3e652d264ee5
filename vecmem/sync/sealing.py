"""P1 memories on one's own remote, which travel encrypted under the user's key."""

from __future__ import annotations

import json
from base64 import b64decode, b64encode
from functools import cached_property
from typing import TYPE_CHECKING

from vecmem.core.errors import VecmemError, invalid
from vecmem.privacy import keys
from vecmem.store import memories, meta
from vecmem.sync.seam import Json
from vecmem.workspace.workspace import Workspace

if TYPE_CHECKING:
    from vecmem.privacy.vault import Vault

_SALT = b"vecmem remote 1"  # the same everywhere, unlike a store's


def wrong_key(has_one: bool) -> VecmemError:
    which = "under another key than this machine's" if has_one else "and this machine lacks the key"
    return VecmemError(
        "locked",
        f"its P1 memories are encrypted {'' if has_one else 'there, '}{which}",
        "give this machine the key of the others, in VECMEM_KEY or the key file; the rest has synced",
    )


class Seal:
    """The key is looked for only when a P1 memory needs it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @cached_property
    def _vault(self) -> Vault | None:
        """Made from the key that opens this store, or that its first sealed memory would get."""
        from vecmem.privacy.vault import Vault

        with self._workspace.db.read() as sql:
            salt = meta.get(sql, meta.SALT)
            check = meta.get(sql, meta.KEY_CHECK) if memories.sealed_count(sql, 1) else None
        for key in keys.existing(self._workspace.home):
            if check in (None, Vault(key.secret, salt).check):
                return Vault(key.secret, _SALT)
        return None

    @property
    def fingerprint(self) -> str | None:
        return self._vault.check[:8].hex() if self._vault else None

    def close(self, uid: bytes, body: Json) -> Json:
        if self._vault is None:
            raise wrong_key(has_one=False)
        sealed = self._vault.encrypt(json.dumps(body).encode(), uid.hex())
        return {"key": self.fingerprint, "sealed": b64encode(sealed).decode()}

    def open(self, uid: bytes, body: Json) -> Json:
        if self._vault is None or body.get("key") != self.fingerprint:
            raise wrong_key(has_one=self._vault is not None)
        try:
            return dict(json.loads(self._vault.decrypt(b64decode(body["sealed"]), uid.hex())))
        except (VecmemError, ValueError, TypeError):
            raise invalid("its encrypted content is damaged or was altered") from None
