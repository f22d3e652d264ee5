"""Encrypt and decrypt the rows of P0 and P1 memories, with AES-256-GCM."""

from __future__ import annotations

import json
import os
from hashlib import blake2b
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from vecmem.core.errors import VecmemError, quoted
from vecmem.privacy import keys
from vecmem.privacy.digests import hidden_source_key
from vecmem.store import meta
from vecmem.store.database import Sql
from vecmem.store.memories import Row

_NONCE = 12
_HIDDEN = (
    "text",
    "tags",
    "speaker",
    "source",
    "source_key",
    "file",
    "file_digest",
    "title",
    "cues",
    "given",
)
_DIGESTS = ("identity", "imported")


def _derive(secret: str, salt: bytes, purpose: bytes) -> bytes:
    return blake2b(os.fsencode(secret), key=salt, person=purpose, digest_size=32).digest()


class Vault:
    """The keys of one store, derived from the user's secret and the store's salt."""

    def __init__(self, secret: str, salt: bytes) -> None:
        self.check = _derive(secret, salt, b"check")
        self._salt = salt
        self._digest_key = _derive(secret, salt, b"digest")
        self._cipher = AESGCM(_derive(secret, salt, b"encrypt"))
        self.indexes: dict[bool, Any] = {}  # kept between recalls by embedding/sealed.py

    def digest(self, plain_digest: bytes) -> bytes:
        """The store's salt is in the file, so a digest under it alone would confirm a guess."""
        return blake2b(plain_digest, key=self._digest_key, digest_size=16).digest()

    def encrypt(self, plain: bytes, context: str) -> bytes:
        """`context` ties the result to its row, so that two cannot be swapped."""
        nonce = os.urandom(_NONCE)
        return nonce + self._cipher.encrypt(nonce, plain, context.encode())

    def decrypt(self, sealed: bytes, context: str) -> bytes:
        try:
            return self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], context.encode())
        except (InvalidTag, ValueError, TypeError):
            raise VecmemError(
                "corrupt",
                f"encrypted data is damaged or was altered: {quoted(context)}",
                "run `vecmem check`",
            ) from None

    def seal(self, row: Row) -> Row:
        """The row as it may be written."""
        digests = {name: getattr(row, name) for name in _DIGESTS}
        content = {name: getattr(row, name) for name in _HIDDEN}
        content |= {name: value and value.hex() for name, value in digests.items()}
        blanked: dict[str, Any] = dict.fromkeys(_HIDDEN) | {
            name: value and self.digest(value) for name, value in digests.items()
        }
        return row._replace(**blanked)._replace(
            text="",
            tags="[]",
            cues="[]",
            source_key=row.source_key and hidden_source_key(self._salt, row.source_key),
            sealed=self.encrypt(json.dumps(content, ensure_ascii=False).encode(), _context(row)),
        )

    def open(self, row: Row) -> Row:
        if row.sealed is None:
            return row
        content = json.loads(self.decrypt(row.sealed, _context(row)))
        content |= {name: content[name] and bytes.fromhex(content[name]) for name in _DIGESTS}
        return row._replace(**content, sealed=None)

    def seal_revision(self, key: int, text: str) -> bytes:
        return self.encrypt(text.encode(), f"history of {key}")

    def open_revision(self, key: int, sealed: bytes) -> str:
        return self.decrypt(sealed, f"history of {key}").decode()

    def seal_chunk(self, memory: int, terms: str, model: str = "", vector: bytes = b"") -> bytes:
        return self.encrypt(f"{model}\0{terms}\0".encode() + vector, f"passage of {memory}")

    def open_chunk(self, memory: int, sealed: bytes) -> tuple[str, str, bytes]:
        """Its terms, the fingerprint of the model that embedded it (if any has), and its vector."""
        model, terms, vector = self.decrypt(sealed, f"passage of {memory}").split(b"\0", 2)
        return terms.decode(), model.decode(), vector


def _context(row: Row) -> str:
    return f"{row.privacy} memory {row.project}/{row.id}"


def unlock(sql: Sql, home: Path, check: bytes) -> Vault | None:
    salt = meta.get(sql, meta.SALT)
    return next(
        (v for key in keys.existing(home) if (v := Vault(key.secret, salt)).check == check), None
    )


def set_up(sql: Sql, home: Path, notices: list[str]) -> Vault:
    """Tie the store to the user's key, in the write that seals its first memory."""
    key = keys.obtain(home)
    vault = Vault(key.secret, meta.get(sql, meta.SALT))
    meta.put(sql, meta.KEY_CHECK, vault.check)
    notices.append(
        f"P0 and P1 memories are encrypted with the key in {key.where}. Keep a copy of it:"
        " a backup does not hold the key, and they cannot be read without it"
    )
    return vault
