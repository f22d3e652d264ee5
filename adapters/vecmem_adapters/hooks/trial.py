"""A hook's answer when `init` tries it. Nothing is injected, captured or recorded."""

from __future__ import annotations

import json
from pathlib import Path

from vecmem.core.errors import VecmemError
from vecmem_adapters.hosts.contract import PROMPT, TRIAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vecmem import Vecmem


def _reach(home: Path, warm: Vecmem | None) -> dict[str, Any]:
    """What this process finds of the store, the model and the key, in its host's environment."""
    from vecmem_adapters.hooks.opening import opened

    try:
        with opened(home, warm) as memory:
            status = memory.status()
    except VecmemError as error:
        return {"error": error.message}
    return {"model": status.model.available, "locked": status.locked}


def report(home: Path, event: str | None, warm: Vecmem | None) -> str:
    """`event` is the one that the hook would be answering, if it knows the host's name for it."""
    return json.dumps({TRIAL: event} | (_reach(home, warm) if event == PROMPT else {}))
