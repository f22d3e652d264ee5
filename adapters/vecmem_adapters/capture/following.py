"""Keep imported notes current: a conversation's start takes in what has changed in their files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vecmem.core.errors import VecmemError

if TYPE_CHECKING:
    from vecmem import Vecmem

_SHARE_OF_DEADLINE = 0.5  # the rest is for the block itself


def _has_changes(memory: Vecmem) -> bool:
    if not (memory.config.follow_imports and (watches := memory.watched())):
        return False
    from vecmem_adapters.readers.changes import Changes

    return bool(Changes(memory.home, watches))


def follow_in_a_hook(memory: Vecmem, host: str) -> None:
    """A worker does it, so that neither a large change nor a busy store can hold the hook up."""
    if _has_changes(memory):
        from vecmem_adapters.capture.handover import on_changed_imports

        wait = memory.config.hook_deadline_seconds * _SHARE_OF_DEADLINE
        on_changed_imports(host, str(memory.cwd), memory.home, wait)


def follow(memory: Vecmem) -> list[str]:
    """For a caller with no deadline. Gives notices: a failure here must not cost it its block."""
    try:
        if not _has_changes(memory):
            return []
        from vecmem_adapters.readers.refreshing import refresh

        problems = refresh(memory, memory.config.write_wait_seconds)
    except VecmemError as error:
        return [f"imported notes may be out of date: {error.message}"]
    return [
        f"the notes of {problem.source} may be out of date: {problem.message}"
        for problem in problems
    ]
