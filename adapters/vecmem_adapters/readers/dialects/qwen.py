"""Qwen Code's transcripts: Claude Code's envelope around messages of the Gemini API."""

from __future__ import annotations

from collections.abc import Iterator
from glob import escape
from pathlib import Path

from vecmem_adapters.machine import homes
from vecmem_adapters.readers.dialects.base import Dialect, Json, Origin, by_name, object_in, word_in
from vecmem_adapters.readers.dialects.gemini import text_parts, typed
from vecmem_adapters.readers.speech import ASSISTANT, USER
from vecmem_adapters.readers.turns import Turn

_SPOKEN = (None, "mid_turn_user_message", "realtime_message")  # subtypes
_SPEAKERS_OWN = (None, "real_user", "assistant_output")  # provenances


def session_files(thread: str = "") -> list[Path]:
    home = homes.folder("QWEN_RUNTIME_DIR", homes.qwen())
    return sorted(home.glob(f"projects/*/chats/{escape(thread) or '*'}.jsonl"))


class Qwen(Dialect):
    host = "qwen"

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        return "sessionId" in line and (
            "systemPayload" in line or "parts" in object_in(line.get("message"))
        )

    def read(self, line: Json) -> Iterator[Turn | None]:
        context, speaker = self.context, line.get("type")
        context.thread = context.thread or word_in(line.get("sessionId"))
        context.folder = context.folder or word_in(line.get("cwd"))
        context.branch = context.branch or word_in(line.get("gitBranch"))
        forked_from = word_in(object_in(line.get("forkedFrom")).get("sessionId"))
        context.parent = context.parent or forked_from
        is_own = line.get("subtype") in _SPOKEN and line.get("provenance") in _SPEAKERS_OWN
        if speaker not in (USER, ASSISTANT) or not is_own or line.get("isSidechain"):
            return
        parts = object_in(line.get("message")).get("parts")
        shown = word_in(object_in(line.get("systemPayload")).get("displayText"))
        content = (shown or typed(parts)) if speaker == USER else "".join(text_parts(parts))
        yield self._turn(speaker, content, line.get("timestamp"), line.get("uuid"))

    def origin(self, first: Turn) -> Origin | None:
        parent = self.source.path.parent / f"{Path(self.context.parent).name}.jsonl"
        return Origin(by_name, lambda: self.whole([parent])) if self.context.parent else None
