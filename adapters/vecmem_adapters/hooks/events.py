"""What each event does. Every host's events come in Claude Code's shape: Codex uses it too, and
the Hermes and OpenCode plugins put theirs into it.
"""

from __future__ import annotations

import json

from vecmem_adapters.hooks.deadline import Attempt
from vecmem_adapters.hooks.names import DONE, FAILED, HOSTS, PROMPT, START, STOP, TOOL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vecmem import Vecmem


def respond(attempt: Attempt, payload: object, memory: Vecmem | None = None) -> str:
    """The hook's output, often empty. A server passes its warm `memory`."""
    if attempt.host not in HOSTS:
        attempt.failed(f"unknown host; give one of {', '.join(HOSTS)}")
        return ""
    if not isinstance(payload, dict):
        attempt.failed("the input is not a JSON object")
        return ""
    notified = payload.get("type") == "agent-turn-complete"
    event = STOP if notified else payload.get("hook_event_name")
    if event not in (START, PROMPT, TOOL, DONE, FAILED, STOP):
        return ""  # no fault: Grok Build, for one, runs Claude's hooks with payloads of its own
    attempt.event = event
    if event == TOOL:
        return _guard(attempt, payload)
    if event == STOP:
        from vecmem_adapters.capture.handover import on_turn_end

        on_turn_end(attempt.host, payload, attempt.home)
        return ""

    def answer(context: str, announcement: str) -> str:
        return _output(attempt.event, announcement, additionalContext=context) if context else ""

    def promise(context: str, announcement: str) -> bool:
        return attempt.promise(answer(context, announcement))

    if event in (DONE, FAILED):
        from vecmem_adapters.hooks.actions import notes

        return answer(*notes(attempt, payload, memory, promise))
    from vecmem_adapters.hooks.injection import injection

    return answer(*injection(attempt, payload, memory, promise))


def _guard(attempt: Attempt, payload: dict[str, Any]) -> str:
    from vecmem_adapters.claude_memory.guard import denial

    reason = denial(attempt.host, payload, attempt.home)
    if not reason:
        return ""
    return _output(TOOL, permissionDecision="deny", permissionDecisionReason=reason)


def _output(event: str, announcement: str = "", **fields: str) -> str:
    for_person = {"systemMessage": announcement} if announcement else {}
    return json.dumps({"hookSpecificOutput": {"hookEventName": event, **fields}, **for_person})
