"""Gemini CLI's events."""

from __future__ import annotations

import re

from vecmem_adapters.hosts.contract import DONE, PROMPT, START, STOP, Dialect, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar

    from vecmem_adapters.hosts.contract import Payload

_FAILURE = r"(?m)^Exit Code: (?!0$)-?\d+$"
_SHELL_WRAPPING = r"(?m)^</?untrusted_context>$|^(?:Exit Code|Process Group PGID): .*$|^Output: "


def with_shell_output(payload: Payload) -> Payload:
    """A command's output and failure, from the report that the model gets. Qwen Code's is alike."""
    report = text(payload, "tool_response", "llmContent") or text(payload, "error")
    output = re.sub(_SHELL_WRAPPING, "", report).strip()
    failed = payload.get("error") or re.search(_FAILURE, report)
    return payload | {"tool_response": output, "error": output if failed else ""}


class _Gemini(Dialect):
    events: ClassVar = {
        "SessionStart": START,
        "BeforeAgent": PROMPT,
        "AfterTool": DONE,
        "AfterAgent": STOP,
    }

    def translated(self, event: str, payload: Payload) -> Payload:
        if event == START:
            # On a resume, Gemini drops the whole first prompt if this event has added to it.
            return payload | {"opening": False}
        if event == PROMPT:
            from vecmem_adapters.hosts.gemini.chats import standing

            return payload | standing(text(payload, "transcript_path")).fields()
        if event == DONE:
            is_shell = payload.get("tool_name") == "run_shell_command"
            return with_shell_output(payload) if is_shell else payload
        said = {"user_message": "prompt", "last_assistant_message": "prompt_response"}
        return payload | {ours: payload.get(theirs) for ours, theirs in said.items()}


DIALECT = _Gemini()
