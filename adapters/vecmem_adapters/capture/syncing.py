"""Sync in the process that a hook leaves behind. What fails is kept by the store, for `status`."""

from __future__ import annotations

from pathlib import Path

from vecmem import Vecmem
from vecmem.core.home import HAS_REMOTES, LOCKS
from vecmem.core.locks import try_lock
from vecmem_adapters.capture.handover import SYNC
from vecmem_adapters.machine import failures

_ASKED = f"{LOCKS}/sync.asked"
_WAIT_SECONDS = 120  # for a sync that the user has started


def _sync_when_asked(memory: Vecmem) -> None:
    """One worker at a time does it, once more for all who asked meanwhile. The others leave."""
    asked = memory.home / _ASKED
    asked.touch()
    while asked.exists():
        with try_lock(memory.home, "sync-worker") as held:
            if not held:
                return
            asked.unlink(missing_ok=True)
            memory.sync(wait=_WAIT_SECONDS, unattended=True)


def sync(home: Path, host: str, *, only_to_send: bool) -> None:
    """With `only_to_send`, no remote is contacted unless something waits for one."""
    try:
        with Vecmem(home, cwd=home, download=False, unlock=False) as memory:
            remotes = memory.remotes()
        if not remotes:
            (home / HAS_REMOTES).unlink(missing_ok=True)
        elif not only_to_send or any(remote.waiting for remote in remotes):
            # A keyring may put a question on the screen, and only one's own remote needs the key.
            unlock = any(remote.project is None for remote in remotes)
            with Vecmem(home, cwd=home, download=False, unlock=unlock) as memory:
                _sync_when_asked(memory)
    except Exception as error:
        failures.record(home, host, SYNC, failures.cause_of(error))
