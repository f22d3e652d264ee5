"""What each event does, once its host's dialect has put it into the common shape."""

from __future__ import annotations

import json

from vecmem_adapters.hooks.deadline import Attempt
from vecmem_adapters.hosts import registry
from vecmem_adapters.hosts.contract import DONE, FAILED, STOP, TOOL, TRIAL, Dialect, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from vecmem import Vecmem


def respond(attempt: Attempt, payload: object, memory: Vecmem | None = None) -> str:
    """The hook's output, often empty. A server passes its warm `memory`."""
    if not (hooking := registry.part(attempt.host, "hooking")):
        hooked = (name for name in registry.HOSTS if registry.part(name, "hooking"))
        attempt.failed(f"unknown host; give one of {', '.join(hooked)}")
        return ""
    if not isinstance(payload, dict):
        attempt.failed("the input is not a JSON object")
        return ""
    dialect: Dialect = hooking.DIALECT
    if TRIAL in payload:
        from vecmem_adapters.hooks.trial import report

        attempt.event = TRIAL
        return report(attempt.home, dialect.events.get(text(payload, TRIAL)), memory)
    if not (event := dialect.events.get(dialect.event_name(payload))):
        return ""  # no fault: Grok Build, for one, runs Claude's hooks with payloads of its own
    attempt.event = event
    translated = dialect.translated(event, payload)
    return _answer(attempt, dialect, translated, memory) if translated else ""


def _answer(
    attempt: Attempt, dialect: Dialect, payload: dict[str, Any], memory: Vecmem | None
) -> str:
    if attempt.event == TOOL:
        return _guard(attempt, payload)
    if attempt.event == STOP:
        from vecmem_adapters.capture.handover import on_turn_end

        on_turn_end(attempt.host, payload, attempt.home)
        return ""

    def answer(context: str, announcement: str) -> str:
        return dialect.answer(attempt.event, context, announcement) if context else ""

    def promise(context: str, announcement: str) -> bool:
        return attempt.promise(answer(context, announcement))

    if attempt.event in (DONE, FAILED):
        from vecmem_adapters.hooks.actions import notes

        return answer(*notes(attempt, payload, memory, promise))
    from vecmem_adapters.hooks.injection import injection

    return answer(*injection(attempt, dialect, payload, memory, promise))


def _guard(attempt: Attempt, payload: dict[str, Any]) -> str:
    from vecmem_adapters.claude_memory.guard import denial

    if not (reason := denial(attempt.host, payload, attempt.home)):
        return ""
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return json.dumps({"hookSpecificOutput": {"hookEventName": TOOL, **decision}})
