"""Keyed digests, which recognise a text without holding it."""

from __future__ import annotations

from hashlib import blake2b

Parts = tuple[str | None, ...]


def digest(salt: bytes, parts: Parts) -> bytes:
    joined = "\0".join(part or "" for part in parts)
    return blake2b(joined.encode(), key=salt, digest_size=16).digest()


def hidden_source_key(salt: bytes, source_key: str) -> str:
    """What a sealed row holds in its place, so that an import knows it even without the key."""
    return f"sealed:{digest(salt, ('source', source_key)).hex()}"
