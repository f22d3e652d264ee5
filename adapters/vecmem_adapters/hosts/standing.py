"""What a conversation holds, for a host with no event that follows a compaction."""

from __future__ import annotations

from typing import Any

from vecmem.text.fence import ids_in


class Standing:
    """It is told each message of the transcript in turn."""

    def __init__(self) -> None:
        self.blocks: dict[object, str] = {}  # by the message that they came in
        self._opened = self._just_compacted = False

    def given(self, message: object, text: str) -> bool:
        """Whether the text has a block: the skill and the server's instructions only name one."""
        if ids_in(text):
            self.blocks[message] = text
        return message in self.blocks

    def prompted(self, message: object, text: str) -> None:
        self._opened |= self.given(message, text)
        self._just_compacted = False

    def compacted(self) -> None:
        """Call it once the blocks that went have been taken out."""
        self._opened, self._just_compacted = False, True

    def fields(self) -> dict[str, Any]:
        """For the next prompt. Holding nothing tells of a compaction, so it is said only then."""
        known = self.blocks or self._just_compacted
        held = {"held": "\n".join(self.blocks.values())} if known else {}
        return {"opening": not self._opened} | held
