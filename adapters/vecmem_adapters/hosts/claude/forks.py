"""What a forked conversation holds. At its start it has no transcript, and names no parent."""

from __future__ import annotations

import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from vecmem_adapters.hosts import transcripts
from vecmem_adapters.hosts.contract import text

_SLACK_SECONDS = 30  # from when Claude Code reads the clock until its hook does
_TOKENS = ("input", "cache_creation_input", "cache_read_input", "output")


def _last_reply(path: Path) -> tuple[float, int] | None:
    """When it came, and how many tokens the conversation had by then."""
    for record in transcripts.latest(path, b'"usage"'):
        if record.get("type") == "assistant" and not record.get("isSidechain"):
            with suppress(KeyError, TypeError, ValueError, AttributeError):
                usage = record["message"]["usage"]
                tokens = sum(usage.get(f"{kind}_tokens") or 0 for kind in _TOKENS)
                return datetime.fromisoformat(record["timestamp"]).timestamp(), tokens
    return None


def _parent(payload: dict[str, Any]) -> Path | None:
    """The event tells the age and the size of the parent's last reply, and one transcript fits."""
    age = payload.get("seconds_since_last_response")
    if not isinstance(age, int | float):
        return None
    replied, fitting = time.time() - age, []
    for path in Path(text(payload, "transcript_path")).parent.glob("*.jsonl"):
        with suppress(OSError):
            reply = path.stat().st_mtime > replied - _SLACK_SECONDS and _last_reply(path)
            if reply and reply[1] == payload.get("context_tokens"):
                fitting.append((abs(reply[0] - replied), path))
    return min(fitting)[1] if fitting and min(fitting)[0] < _SLACK_SECONDS else None


def inherited(payload: dict[str, Any]) -> str:
    """The blocks that the parent was given since its last compaction. None, if it is not found."""
    blocks: list[str] = []
    if parent := _parent(payload):
        for record in transcripts.records(parent, transcripts.FENCE, b'"compact_boundary"'):
            if record.get("subtype") == "compact_boundary":
                blocks.clear()
            elif text(record, "attachment", "type") == "hook_additional_context":
                blocks.append(transcripts.blocks_in(record["attachment"]))
    return "\n".join(blocks)
