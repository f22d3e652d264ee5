"""What a session holds. Copilot CLI has no event that follows a compaction."""

from __future__ import annotations

from vecmem_adapters.hosts import transcripts
from vecmem_adapters.hosts.contract import text
from vecmem_adapters.hosts.standing import Standing
from vecmem_adapters.machine import homes

_MARKS = transcripts.FENCE, b'"user.message"', b'"session.compaction_complete"'


def standing(session: str) -> Standing:
    found, path = Standing(), homes.copilot() / "session-state" / session / "events.jsonl"
    for record in transcripts.records(path, *_MARKS):
        kind, data, id = record.get("type"), record.get("data"), text(record, "id")
        if record.get("agentId") or not isinstance(data, dict):  # the first is a subagent's
            continue
        if kind == "user.message":
            found.prompted(id, transcripts.blocks_in(data.get("transformedContent")))
        elif kind == "tool.execution_complete":
            found.given(id, text(data, "result", "content"))
        elif kind == "session.compaction_complete" and data.get("success"):
            found.blocks.clear()
            found.compacted()
    return found
