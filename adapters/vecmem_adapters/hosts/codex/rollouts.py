"""What Codex leaves out of its events, but has already put in the transcript."""

from __future__ import annotations

import math

from vecmem_adapters.hosts import transcripts
from vecmem_adapters.hosts.contract import text
from vecmem_adapters.machine import homes

_MOST_FORKS = 20  # of a fork of a fork


def has_failed(rollout: str, call: str) -> bool:
    for record in transcripts.latest(rollout, call.encode()) if call else ():
        if text(record, "payload", "item", "id") == call:
            item = record["payload"]["item"]
            if item.get("type") == "CommandExecution":
                return bool(item.get("exit_code"))
    return False


def _from_parent(meta: dict[str, object], depth: int) -> list[str]:
    """A fork's rollout does not repeat its parent's, but says where it left it."""
    parent = text(meta, "forked_from_id")
    if not parent.replace("-", "").isalnum() or depth > _MOST_FORKS:
        return []
    rollout = next(homes.codex().glob(f"*sessions/**/rollout-*-{parent}.jsonl"), "")
    until = meta.get("forked_from_ordinal_exclusive")
    return _blocks(str(rollout), until if isinstance(until, int) else math.inf, depth + 1)


def _blocks(rollout: str, until: float, depth: int) -> list[str]:
    blocks: list[str] = []
    for record in transcripts.records(
        rollout, transcripts.FENCE, b'"session_meta"', b'"compacted"'
    ):
        if record.get("ordinal", 0) >= until:
            break
        if record.get("type") == "session_meta":
            blocks += _from_parent(record.get("payload") or {}, depth)
        elif record.get("type") == "compacted":
            blocks.clear()
        elif text(record, "payload", "role") == "developer":
            blocks.append(transcripts.blocks_in(record["payload"]))
    return blocks


def inherited(rollout: str) -> str:
    """The blocks that a fork holds as it starts."""
    return "\n".join(_blocks(rollout, math.inf, 0))
