"""The line that tells the person what was recalled. The model never sees it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from vecmem.core.config import load_config
from vecmem.text.safe import one_line

if TYPE_CHECKING:
    from vecmem import HotContext

_MOST_NAMED = 3
_ROOM = 90  # characters, which the titles share


def _named(ids: Sequence[str], titles: Mapping[str, str]) -> str:
    first = ids[:_MOST_NAMED]
    names = ", ".join(f'"{one_line(titles[id], _ROOM // len(first))}"' for id in first)
    return names if len(first) == len(ids) else f"{names} and {len(ids) - len(first)} more"


def announcement(found: HotContext, home: Path) -> str:
    """Empty when nothing was recalled, or `inject_announce` is off."""
    if not (found.context and load_config(home).inject_announce):
        return ""
    if not found.ids:
        return f"vecmem offered {_named(found.offered, found.titles)}"
    offered = f"; offered {len(found.offered)} more" if found.offered else ""
    return f"vecmem recalled {_named(found.ids, found.titles)}{offered}"
