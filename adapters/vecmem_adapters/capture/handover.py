"""Capture finished turns without delaying the host.

A hook only hands its payload to a detached worker. It does so through a pipe, so that nothing
reaches the disk before the worker has masked it. Hooks import this, so it imports next to nothing.
"""

from __future__ import annotations

import json
import os
import sys
import time

from vecmem.core.config import load_config
from vecmem.core.home import HAS_REMOTES
from vecmem_adapters.machine.processes import detach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any

TURN_END, CONVERSATION_START, CHANGED_IMPORTS = "capture", "reconcile", "refresh"
UPGRADE, SYNC = "upgrade", "sync"


def on_turn_end(host: str, payload: dict[str, Any], home: Path) -> None:
    """`payload` is in the shape of Claude Code's Stop hook, or of Codex's notify."""
    if load_config(home).capture:
        _hand_over(TURN_END, host, payload, home)  # its worker then sends what it has stored
    else:
        sync_later(host, home, only_to_send=True)


def on_conversation_start(host: str, payload: dict[str, Any], home: Path) -> None:
    """Recover the turns that were missed in the last day, in any host."""
    if load_config(home).capture:
        _hand_over(CONVERSATION_START, host, {}, home)
    sync_later(host, home)


def syncs(home: Path) -> bool:
    return os.path.exists(f"{home}/{HAS_REMOTES}") and load_config(home).auto_sync


def sync_later(host: str, home: Path, *, only_to_send: bool = False) -> None:
    """Nobody waits for it."""
    if syncs(home):
        _hand_over(SYNC, host, {"only_to_send": only_to_send}, home)


def on_upgrade_due(host: str, home: Path) -> None:
    """The store is from an earlier release, and too large to migrate within a hook's deadline."""
    _hand_over(UPGRADE, host, {}, home)


def on_changed_imports(host: str, folder: str, home: Path, wait: float) -> None:
    """Have the changed files read, and wait until the worker closes its output, or for so long."""
    import threading

    read_end, write_end = os.pipe()

    def listen() -> None:
        with open(read_end, "rb") as pipe:
            pipe.read()

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    try:
        _hand_over(CHANGED_IMPORTS, host, {"cwd": folder}, home, write_end)
    finally:
        os.close(write_end)
    listener.join(wait)


def _hand_over(
    event: str, host: str, payload: dict[str, Any], home: Path, stdout: int | None = None
) -> None:
    message = json.dumps({"sent": time.time_ns(), "payload": payload}, default=str).encode()
    command = [sys.executable, "-P", "-m", "vecmem_adapters.capture", str(home), host, event]
    read_end, write_end = os.pipe()
    with open(write_end, "wb") as pipe:
        try:
            detach(command, read_end, stdout)
        finally:
            os.close(read_end)
        pipe.write(message)
