"""Claude Code's events, whose shape is the common one."""

from __future__ import annotations

from vecmem_adapters.hosts.contract import START, Dialect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vecmem_adapters.hosts.contract import Payload


class _Claude(Dialect):
    reads_claudes_memory = True

    def translated(self, event: str, payload: Payload) -> Payload:
        if event == START and payload.get("source") == "fork":
            from vecmem_adapters.hosts.claude.forks import inherited

            if held := inherited(payload):
                return payload | {"held": held, "opening": False}
        return payload


DIALECT = _Claude()
