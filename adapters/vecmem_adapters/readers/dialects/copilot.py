"""GitHub Copilot CLI's `events.jsonl`."""

from __future__ import annotations

from collections.abc import Iterator
from glob import escape
from pathlib import Path

from vecmem_adapters.machine import homes
from vecmem_adapters.readers.dialects.base import Dialect, Json, object_in, word_in
from vecmem_adapters.readers.speech import ASSISTANT, USER
from vecmem_adapters.readers.turns import Turn

_SPEAKERS = {"user.message": USER, "assistant.message": ASSISTANT}
_NOT_TYPED = ("skill-", "agent-", "schedule-", "system", "hook")  # how a prompt's `source` begins


def session_files(thread: str = "") -> list[Path]:
    """Older releases kept a session in one file, with no folder."""
    state, name = homes.copilot() / "session-state", escape(thread) or "*"
    return sorted((*state.glob(f"{name}/events.jsonl"), *state.glob(f"{name}.jsonl")))


class Copilot(Dialect):
    host = "copilot"

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        is_event = line.get("type") in ("session.start", *_SPEAKERS)
        return is_event and isinstance(line.get("data"), dict)

    def read(self, line: Json) -> Iterator[Turn | None]:
        context, kind, data = self.context, word_in(line.get("type")), object_in(line.get("data"))
        if kind == "session.start" and not context.thread:
            where = object_in(data.get("context"))
            context.thread, context.folder = (
                word_in(data.get("sessionId")),
                word_in(where.get("cwd")),
            )
            context.branch = word_in(where.get("branch"))
        by_subagent = line.get("agentId") or data.get("parentToolCallId")
        by_host = data.get("isAutopilotContinuation") or word_in(data.get("source")).startswith(
            _NOT_TYPED
        )
        if kind in _SPEAKERS and not (by_subagent or by_host or line.get("ephemeral")):
            # `transformedContent` is the same prompt with what hooks added to it.
            content = word_in(data.get("content"))
            yield self._turn(_SPEAKERS[kind], content, line.get("timestamp"), line.get("id"))
