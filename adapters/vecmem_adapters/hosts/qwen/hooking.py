"""Qwen Code's events, as its documentation gives them."""

from __future__ import annotations

from vecmem_adapters.hosts.contract import DONE, FAILED, PROMPT, Dialect, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vecmem_adapters.hosts.contract import Payload


class _Qwen(Dialect):
    def translated(self, event: str, payload: Payload) -> Payload | None:
        if event == PROMPT:  # it also fires when tool results are sent, with no submitted prompt
            typed = text(payload, "submitted_prompt")
            return payload | {"prompt": typed} if typed else None
        if event in (DONE, FAILED) and payload.get("tool_name") == "run_shell_command":
            from vecmem_adapters.hosts.gemini.hooking import with_shell_output

            return with_shell_output(payload)
        return payload


DIALECT = _Qwen()
