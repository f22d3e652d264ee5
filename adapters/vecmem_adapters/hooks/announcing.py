"""The line that tells the person what was recalled. The model never sees it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from vecmem.core.config import load_config
from vecmem.text.safe import one_line

if TYPE_CHECKING:
    from vecmem import HotContext

_MOST_NAMED = 3
_ROOM = 90  # characters, which the titles share


def announcement(found: HotContext, home: Path) -> str:
    """Empty when nothing was recalled, or `inject_announce` is off."""
    if not (found.context and load_config(home).inject_announce):
        return ""
    named = found.ids[:_MOST_NAMED]
    titles = ", ".join(f'"{one_line(id, _ROOM // len(named))}"' for id in named)
    more = f" and {len(found.ids) - len(named)} more" if len(found.ids) > len(named) else ""
    return f"vecmem recalled {titles}{more}"
