"""The one shape in which vecmem takes a host's events, which is Claude Code's.

Every event has `session_id` and `cwd`, and may have:

START   `source`: startup, resume, clear or compact
PROMPT  `prompt`; `start`, from a host with no START, at the first prompt that its plugin sees
either  `opening`: whether the pinned and hot memories are due, if not as `source` and `start` say;
        `held`: the blocks that the conversation still holds, where that is known;
        `lasting`: False if the host drops the block when the turn ends
DONE    `tool_name`, `tool_input`, `tool_response`, `agent_id` in a subagent; `error`, as for FAILED
STOP    `transcript_path`, `user_message`, `last_assistant_message`, `agent_id`
TOOL    the call that is about to be made, for the guard
"""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, ClassVar

    from vecmem import Vecmem

    Payload = dict[str, Any]

START, PROMPT, TOOL, STOP = "SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"
DONE, FAILED = "PostToolUse", "PostToolUseFailure"
TRIAL = "vecmem_trial"  # the key of a payload from `init`, whose value is one of the host's events


def text(fields: object, *keys: str) -> str:
    """The string under these keys, one inside the other, or else nothing."""
    for key in keys:
        fields = fields.get(key) if isinstance(fields, dict) else None
    # A host that cuts text in the middle of an emoji sends half of a surrogate pair.
    return fields.encode(errors="replace").decode() if isinstance(fields, str) else ""


def first_root(roots: object) -> str:
    """The project's folder, among those that an editor has open."""
    return str(roots[0]) if isinstance(roots, list) and roots else ""


class Dialect:
    """How a host's events and answers differ from that shape."""

    # The host's name for each event that is answered, and vecmem's.
    events: ClassVar[Mapping[str, str]] = {
        name: name for name in (START, PROMPT, TOOL, DONE, FAILED, STOP)
    }
    reads_claudes_memory = False  # and so is told what `lint` finds there

    def event_name(self, payload: Payload) -> str:
        return text(payload, "hook_event_name")

    def translated(self, event: str, payload: Payload) -> Payload | None:
        """The payload in the common shape, or None if there is nothing to do for it."""
        return payload

    def settle_in(self, memory: Vecmem) -> None:
        """Whatever the store must know of its folder before a conversation starts there."""

    def answer(self, event: str, context: str, announcement: str) -> str:
        """The output that gives `context` to the model, and shows `announcement` to the person."""
        name = next(theirs for theirs, ours in self.events.items() if ours == event)
        for_model = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}
        return json.dumps(for_model | ({"systemMessage": announcement} if announcement else {}))
