"""JSON-RPC on stdin and stdout, a message a line, for as long as the host lives."""

from __future__ import annotations

import json
import math
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO

from vecmem import Vecmem
from vecmem_adapters.machine.failures import cause_of
from vecmem_adapters.mcp.server import Json, Refusal, Server, is_hook

_NOT_JSON, _NOT_A_REQUEST, _INTERNAL = -32700, -32600, -32603
_FINISH_SECONDS = 20  # for requests that came before the end of the input
_ORPHAN_CHECK_SECONDS = 1


def _start(work: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _is_an_id(id: object) -> bool:
    """It is sent back, and Python would write 1e999 as Infinity, which is not JSON."""
    return math.isfinite(id) if isinstance(id, float) else isinstance(id, str | int | None)


class _Lane:
    """Runs jobs in the order they came, off the thread that reads."""

    def __init__(self) -> None:
        self.jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._thread = _start(self._run)

    def _run(self) -> None:
        while job := self.jobs.get():
            job()

    def finish(self) -> None:
        self.jobs.put(None)
        self._thread.join(_FINISH_SECONDS)


class _Connection:
    def __init__(self, server: Server, output: BinaryIO) -> None:
        self._server, self._output = server, output
        self._writing = threading.Lock()
        # Apart, so that a store that waits for a lock cannot hold up the user's next prompt.
        self._tools, self._hooks = _Lane(), _Lane()
        self.ended = threading.Event()

    def read(self, lines: BinaryIO) -> None:
        try:
            for line in lines:
                if line.strip():
                    self._receive(line)
            self._hooks.finish()
            self._tools.finish()
        finally:
            self.ended.set()

    def _receive(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return self._refuse(None, _NOT_JSON, "the line is not JSON")
        if not isinstance(message, dict):
            return self._refuse(None, _NOT_A_REQUEST, "a request is one JSON object")
        if "id" not in message or "result" in message or "error" in message:
            return None  # a notification, or a reply: neither is answered
        id, method, params = message["id"], message.get("method"), message.get("params") or {}
        if not _is_an_id(id):
            return self._refuse(None, _NOT_A_REQUEST, "id is a string or a number")
        if not isinstance(method, str) or not isinstance(params, dict):
            return self._refuse(id, _NOT_A_REQUEST, "method is a string, and params an object")
        hook = is_hook(method, params)
        if not hook and method != "tools/call":
            return self._answer(id, method, params)
        lane = self._hooks if hook else self._tools
        return lane.jobs.put(lambda: self._answer(id, method, params))

    def _answer(self, id: object, method: str, params: Json) -> None:
        try:
            self._send({"id": id, "result": self._server.answer(method, params)})
        except Refusal as refusal:
            self._refuse(id, *refusal.args)
        except Exception as error:
            self._refuse(id, _INTERNAL, cause_of(error))

    def _refuse(self, id: object, code: int, message: str) -> None:
        self._send({"id": id, "error": {"code": code, "message": message}})

    def _send(self, message: Json) -> None:
        line = json.dumps({"jsonrpc": "2.0"} | message)
        with self._writing, suppress(OSError):  # the host has gone, and the input will end too
            self._output.write(f"{line}\n".encode())
            self._output.flush()


def _reap() -> None:
    """Capture starts workers and does not wait for them; here they would linger as zombies."""
    if sys.platform != "win32":
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                continue


def serve(home: str | None) -> None:
    """Returns when the input ends or the parent dies; the caller must then exit at once.

    A prune may be under way, which is safe to cut short at any step.
    """
    parent = os.getppid()
    # The protocol gets stdout to itself: whatever a library prints goes to stderr.
    lines, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(sys.stderr.fileno(), 1)
    server = Server(Vecmem(home))
    connection = _Connection(server, output)
    _start(lambda: connection.read(lines))
    _start(server.keep_house)
    # Another child of a host that was killed can hold the pipe open.
    while not connection.ended.wait(_ORPHAN_CHECK_SECONDS) and os.getppid() == parent:
        _reap()
