"""The answer to each request, whatever carries it."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from vecmem import Vecmem
from vecmem.core.errors import VecmemError, quoted
from vecmem.core.jsonable import dumps
from vecmem.text.defusing import all_defused
from vecmem_adapters.hooks.deadline import Attempt
from vecmem_adapters.hooks.events import respond
from vecmem_adapters.hosts.contract import PROMPT, START
from vecmem_adapters.machine.failures import cause_of
from vecmem_adapters.mcp import revisions, tools
from vecmem_adapters.mcp.catalogue import TOOLS

# Beyond MCP, for vecmem's own plugins: a method that runs a hook, and a call's working folder.
HOOK, CWD = "vecmem/hook", "vecmem/cwd"
UNKNOWN_METHOD, BAD_PARAMETERS, UNSUPPORTED_REVISION = -32601, -32602, -32022
# What these record, such as a use, is given up if the store is locked.
_READS = ("recall", "show", "list", "status", "hot_context")
_PRUNE_AFTER_SECONDS, _PRUNE_CHECK_SECONDS = 2, 600

Json = dict[str, Any]


class Refusal(Exception):
    """A JSON-RPC error: its code, its message, and perhaps data."""


def _text(text: str, *, failed: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": failed}


def _object(parent: Json, key: str) -> Json:
    value = parent.get(key)
    if not isinstance(value, dict | None):
        raise Refusal(BAD_PARAMETERS, f"{key} must be an object")
    return value or {}


def is_hook(method: str, params: Json) -> bool:
    """Claude Code and Codex can run a hook only as a tool call: `hot_context` with a `host`."""
    if method != "tools/call" or params.get("name") != "hot_context":
        return method == HOOK
    return isinstance(params.get("arguments"), dict) and "host" in params["arguments"]


def only_reads(params: Json) -> bool:
    return params.get("name") in _READS


class Server:
    def __init__(self, memory: Vecmem) -> None:
        self._memory = memory
        self._warm = threading.Event()
        self.takes_batches = True  # until a revision that has none is agreed

    def keep_house(self) -> None:
        """Load the model, then prune whenever that is due. For a thread of its own."""
        self._chore("load the model", self._memory.warm)
        self._warm.set()
        time.sleep(_PRUNE_AFTER_SECONDS)  # the first prompt goes first
        while True:
            self._chore("prune", self._memory.prune_if_due)
            time.sleep(_PRUNE_CHECK_SECONDS)

    def _chore(self, name: str, chore: Callable[[], object]) -> None:
        try:
            chore()
        except Exception as error:
            print(f"vecmem: could not {name}: {cause_of(error)}", file=sys.stderr, flush=True)

    def answer(self, method: str, params: Json) -> Json:
        revision = _object(params, "_meta").get(revisions.REVISION)
        if revision is not None and not isinstance(revision, str):
            raise Refusal(BAD_PARAMETERS, f"{revisions.REVISION} must be a string")
        if revision is not None and revision not in revisions.ALL:
            choice = {"supported": revisions.ALL, "requested": revision}
            raise Refusal(UNSUPPORTED_REVISION, "Unsupported protocol version", choice)
        result = self._result(method, params)
        is_stateless = revision in revisions.PER_REQUEST or method == revisions.DISCOVER
        return revisions.stateless(method, result) if is_stateless else result

    def _result(self, method: str, params: Json) -> Json:
        if method == "initialize":
            result = revisions.initialized(params.get("protocolVersion"))
            self.takes_batches = result["protocolVersion"] in revisions.WITH_BATCHES
            return result
        if method == revisions.DISCOVER:
            return revisions.discovered()
        if method == "ping":
            return {}
        if method == "tools/list":
            return {"tools": [tool.listed(name) for name, tool in TOOLS.items()]}
        if method == HOOK:
            return self._hook(params.get("host"), _object(params, "payload"), params.get("failure"))
        if is_hook(method, params):
            arguments = params["arguments"]
            # Codex tells that a subagent is calling only by this.
            thread = _object(params, "_meta").get("threadId")
            agent = {"agent_id": thread} if thread and thread != arguments.get("session_id") else {}
            return self._hook(arguments["host"], {"hook_event_name": PROMPT} | agent | arguments)
        if method == "tools/call":
            return self._call(params)
        raise Refusal(UNKNOWN_METHOD, f"unknown method {quoted(method)}")

    def _call(self, params: Json) -> Json:
        name, arguments = params.get("name"), _object(params, "arguments")
        if not isinstance(name, str) or name not in TOOLS:
            raise Refusal(BAD_PARAMETERS, f"unknown tool {quoted(name)}")
        folder = _object(params, "_meta").get(CWD)
        try:
            memory = self._memory.at(folder) if folder else self._memory
            return _text(tools.call(memory, name, arguments))
        except Exception as error:
            known = error if isinstance(error, VecmemError) else None
            failure = known or VecmemError("internal", cause_of(error))
            return _text(dumps(all_defused(failure.to_json())), failed=True)

    def _hook(self, host: object, payload: Json, earlier_failure: object = None) -> Json:
        """`earlier_failure` is why a plugin had to replace the server before this one."""
        event = str(payload.get("hook_event_name"))
        attempt = Attempt(self._memory.home, str(host), event)
        if earlier_failure:
            attempt.failed(str(earlier_failure))

        def work() -> str:
            if event in (START, PROMPT):
                self._warm.wait()
            return "" if attempt.abandoned else respond(attempt, payload, self._memory)

        return _text(attempt.run(work))
