"""Cursor's events, as its documentation and its users give them."""

from __future__ import annotations

import json
import os

from vecmem_adapters.hosts.contract import DONE, PROMPT, START, STOP, Dialect, first_root, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar

    from vecmem_adapters.hosts.contract import Payload


class _Cursor(Dialect):
    events: ClassVar = {
        "sessionStart": START,
        "beforeSubmitPrompt": PROMPT,
        "postToolUse": DONE,
        "stop": STOP,
    }

    def translated(self, event: str, payload: Payload) -> Payload:
        folder = text(payload, "cwd") or first_root(payload.get("workspace_roots"))
        return payload | {
            "session_id": text(payload, "conversation_id"),
            "cwd": folder or os.environ.get("CURSOR_PROJECT_DIR"),
            "lasting": event != PROMPT,  # that it is even delivered is not documented
        }

    def answer(self, event: str, context: str, announcement: str) -> str:
        going_on = {"continue": True} if event == PROMPT else {}
        return json.dumps(going_on | {"additional_context": context})


DIALECT = _Cursor()
