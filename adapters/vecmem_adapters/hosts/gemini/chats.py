"""What a chat holds. Gemini CLI has no event that follows a compression or a rewind."""

from __future__ import annotations

from typing import Any

from vecmem_adapters.hosts import transcripts
from vecmem_adapters.hosts.contract import text
from vecmem_adapters.hosts.standing import Standing

_MARKS = b'"type":"user"', b'"removeIds"', b'"$rewindTo"'


def _blocks(message: dict[str, Any]) -> str:
    escaped = transcripts.blocks_in(message.get("content"))
    return escaped.replace("&lt;", "<").replace("&gt;", ">")


def _is_tool_result(message: dict[str, Any]) -> bool:
    parts = message.get("content")
    return isinstance(parts, list) and any(text(part, "functionResponse", "name") for part in parts)


def standing(path: str) -> Standing:
    found, live = Standing(), dict[str, None]()  # the user's messages, in order
    for record in transcripts.records(path, *_MARKS):
        id, gone = text(record, "id"), []
        if record.get("type") == "user" and id not in live:
            live[id] = None
            if _is_tool_result(record):
                found.given(id, _blocks(record))
            else:
                found.prompted(id, _blocks(record))
        elif (rewound := text(record, "$rewindTo")) in live:
            gone = list(live)[list(live).index(rewound) :]
        elif isinstance(patch := record.get("$patch"), dict):
            gone = [each for each in patch.get("removeIds") or () if each in live]
        for each in gone:
            live.pop(each, None)
        if [each for each in gone if found.blocks.pop(each, None)]:
            found.compacted()
    return found
