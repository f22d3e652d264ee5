"""What an exported record may hold when it is meant for other people."""

from __future__ import annotations

from typing import Any

from vecmem.core.records import Privacy
from vecmem.text.personal import mask_personal

# The owner's business: earlier wordings, habits of use, and reasons that quote other memories.
_WITHHELD = ("history", "use_log", "uses", "conflicts", "entered_at", "touched_at", "edited_at")
_MASKED = ("text", "speaker", "source", "file", "id", "source_key", "thread", "title", "author")


def shared(record: dict[str, Any]) -> tuple[dict[str, Any], bool]:
    """The record to pass on, and whether anything in it was masked."""
    record = {name: value for name, value in record.items() if name not in _WITHHELD}
    if record["privacy"] != Privacy.P2:
        return record, False
    masked = record | {name: mask_personal(record[name]) for name in _MASKED if name in record}
    for name in record.keys() & {"tags", "cues"}:
        masked[name] = [mask_personal(each) for each in record[name]]
    if masked == record:
        return record, False
    # Two masked names could be one, and a vector gives its text away.
    renamed = [name for name in ("id", "source_key") if masked.get(name) != record.get(name)]
    dropped = [*renamed, "vectors", "model"]
    return {name: value for name, value in masked.items() if name not in dropped}, True
