"""Copilot CLI's events, under the names for which it sends Claude Code's fields."""

from __future__ import annotations

import json
import re

from vecmem_adapters.hosts.contract import PROMPT, START, STOP, Dialect, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vecmem_adapters.hosts.contract import Payload

_EXIT = r"\n?<[^<>\n]*exit code (-?\d+)>\s*$"


class _Copilot(Dialect):
    def translated(self, event: str, payload: Payload) -> Payload:
        if event == START:
            # What this event adds is not in the history, so a resume would lose it.
            return payload | {"opening": False}
        if event == PROMPT and payload.get("agent_id"):
            return payload
        if event == PROMPT:
            from vecmem_adapters.hosts.copilot.sessions import standing

            return payload | standing(text(payload, "session_id")).fields()
        if event == STOP:
            return payload
        output = text(payload, "tool_result", "text_result_for_llm")
        if ended := re.search(_EXIT, output[-200:]):
            output = output.removesuffix(ended[0])
        failure = {"error": output} if ended and int(ended[1]) else {}
        # A subagent has a session of its own already.
        return payload | {"tool_response": output, "agent_id": None} | failure

    def answer(self, event: str, context: str, announcement: str) -> str:
        return json.dumps({"additionalContext": context})


DIALECT = _Copilot()
