"""Cline's events, as its documentation gives them."""

from __future__ import annotations

import json

from vecmem_adapters.hosts.contract import DONE, PROMPT, START, Dialect, first_root, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar

    from vecmem_adapters.hosts.contract import Payload


class _Cline(Dialect):
    events: ClassVar = {"TaskStart": START, "UserPromptSubmit": PROMPT, "PostToolUse": DONE}

    def event_name(self, payload: Payload) -> str:
        return text(payload, "hookName")

    def translated(self, event: str, payload: Payload) -> Payload:
        common = {
            "session_id": text(payload, "taskId"),
            "cwd": first_root(payload.get("workspaceRoots")),
        }
        if event == START:
            return common | {"prompt": text(payload, "taskStart", "taskMetadata", "initialTask")}
        if event == PROMPT:  # not among the events whose output Cline promises to wait for
            return common | {
                "prompt": text(payload, "userPromptSubmit", "prompt"),
                "lasting": False,
            }
        call = payload.get("postToolUse")
        call = call if isinstance(call, dict) else {}
        return common | {
            "tool_name": call.get("toolName"),
            "tool_input": call.get("parameters"),
            "error" if call.get("success") is False else "tool_response": call.get("result"),
        }

    def answer(self, event: str, context: str, announcement: str) -> str:
        return json.dumps({"cancel": False, "contextModification": context})


DIALECT = _Cline()
