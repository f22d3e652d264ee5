"""The revisions of MCP, and how they differ for a server that has only tools.

Up to 2025-11-25 a connection begins with `initialize`, which settles the revision. From 2026-07-28
there is no handshake: each request names its revision, and a client may ask `server/discover`.
"""

from __future__ import annotations

from typing import Any

from vecmem import __version__
from vecmem_adapters.mcp.catalogue import INSTRUCTIONS

Json = dict[str, Any]

PER_REQUEST = ("2026-07-28",)
BY_HANDSHAKE = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
WITH_BATCHES = ("2025-03-26", "2024-11-05")
ALL = (*PER_REQUEST, *BY_HANDSHAKE)
REVISION = "io.modelcontextprotocol/protocolVersion"  # in a request's `_meta`
DISCOVER = "server/discover"

_SERVER = {"name": "vecmem", "version": __version__}
_OFFER = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
_CACHEABLE = (DISCOVER, "tools/list")
# The tools change only with an upgrade, which nothing could tell a client of.
_CACHING = {"ttlMs": 0, "cacheScope": "private"}


def initialized(asked: object) -> Json:
    revision = asked if asked in BY_HANDSHAKE else BY_HANDSHAKE[0]
    return {"protocolVersion": revision, "serverInfo": _SERVER} | _OFFER


def discovered() -> Json:
    return {"supportedVersions": ALL} | _OFFER


def stateless(method: str, result: Json) -> Json:
    """A result as the revisions without a handshake have it."""
    marks = {"resultType": "complete", "_meta": {"io.modelcontextprotocol/serverInfo": _SERVER}}
    return result | marks | (_CACHING if method in _CACHEABLE else {})
