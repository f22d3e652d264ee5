"""Codex's events, which are Claude Code's but for what they leave to the transcript."""

from __future__ import annotations

from vecmem_adapters.hosts.contract import DONE, START, STOP, Dialect, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vecmem_adapters.hosts.contract import Payload


class _Codex(Dialect):
    def event_name(self, payload: Payload) -> str:
        notified = payload.get("type") == "agent-turn-complete"
        return STOP if notified else super().event_name(payload)

    def translated(self, event: str, payload: Payload) -> Payload:
        if event == START and payload.get("source") == "fork":
            from vecmem_adapters.hosts.codex.rollouts import inherited

            if held := inherited(text(payload, "transcript_path")):
                return payload | {"held": held, "opening": False}
        elif event == DONE and (output := text(payload, "tool_response")):
            from vecmem_adapters.hosts.codex.rollouts import has_failed

            if has_failed(text(payload, "transcript_path"), text(payload, "tool_use_id")):
                return payload | {"error": output}
        return payload


DIALECT = _Codex()
