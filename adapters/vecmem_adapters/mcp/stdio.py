"""JSON-RPC on stdin and stdout, a message a line, for as long as the host lives."""

from __future__ import annotations

import json
import math
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO

from vecmem import Vecmem
from vecmem.core import system
from vecmem_adapters.machine import processes
from vecmem_adapters.machine.failures import cause_of
from vecmem_adapters.mcp.scheduling import Call, Schedule
from vecmem_adapters.mcp.server import Json, Refusal, Server, is_hook, only_reads
from vecmem_adapters.mcp.tools import sync_quietly

_NOT_JSON, _NOT_A_REQUEST, _INTERNAL = -32700, -32600, -32603
_FINISH_SECONDS = 20  # for requests that came before the end of the input
_ORPHAN_CHECK_SECONDS = 1

Done = Callable[[Any], None]  # is given a message's reply, or None if it gets none


def _start(work: Callable[[], object]) -> None:
    threading.Thread(target=work, daemon=True).start()


def _is_an_id(id: object) -> bool:
    """It is sent back, and Python would write 1e999 as Infinity, which is not JSON."""
    return math.isfinite(id) if isinstance(id, float) else isinstance(id, str | int | None)


def _refusal(id: object, code: int, message: str, data: Json | None = None) -> Json:
    error = {"code": code, "message": message} | ({"data": data} if data else {})
    return {"jsonrpc": "2.0", "id": id, "error": error}


def _gathering(count: int, send: Done) -> Done:
    """A batch is answered by one array, once each of its messages has been dealt with."""
    replies: list[Json | None] = []
    adding = threading.Lock()

    def gather(reply: Json | None) -> None:
        with adding:
            replies.append(reply)
            if len(replies) == count:
                send([each for each in replies if each] or None)

    return gather


class _Connection:
    def __init__(self, server: Server, output: BinaryIO) -> None:
        self._server, self._output = server, output
        self._writing = threading.Lock()
        # Apart, so that no tool can hold up the user's next prompt.
        self._tools, self._hooks = Schedule(), Schedule()
        self.ended = threading.Event()

    def read(self, lines: BinaryIO) -> None:
        try:
            for line in lines:
                if line.strip():
                    self._receive(line)
            self._hooks.finish(_FINISH_SECONDS)
            self._tools.finish(_FINISH_SECONDS)
        finally:
            self.ended.set()

    def _receive(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            self._send(_refusal(None, _NOT_JSON, "the line is not JSON"))
            return
        if message and isinstance(message, list) and self._server.takes_batches:
            gather = _gathering(len(message), self._send)
            for each in message:
                self._take(each, gather)
        else:
            self._take(message, self._send)

    def _take(self, message: object, done: Done) -> None:
        if not isinstance(message, dict):
            return done(_refusal(None, _NOT_A_REQUEST, "a request is one JSON object"))
        method, params = message.get("method"), message.get("params") or {}
        if method == "notifications/cancelled" and isinstance(params, dict):
            for schedule in (self._tools, self._hooks) if "requestId" in params else ():
                schedule.cancel(params["requestId"])
        if "id" not in message or "result" in message or "error" in message:
            return done(None)  # a notification, or a reply: neither is answered
        if not _is_an_id(id := message["id"]):
            return done(_refusal(None, _NOT_A_REQUEST, "id is a string or a number"))
        if not isinstance(method, str) or not isinstance(params, dict):
            return done(_refusal(id, _NOT_A_REQUEST, "method is a string, and params an object"))
        work = partial(self._answer, id, method, params)
        if is_hook(method, params):
            return self._hooks.add(Call(id, work, done))
        if method == "tools/call":
            return self._tools.add(Call(id, work, done, only_reads(params)))
        return done(work())

    def _answer(self, id: object, method: str, params: Json) -> Json:
        try:
            return {"jsonrpc": "2.0", "id": id, "result": self._server.answer(method, params)}
        except Refusal as refusal:
            return _refusal(id, *refusal.args)
        except Exception as error:
            return _refusal(id, _INTERNAL, cause_of(error))

    def _send(self, reply: object) -> None:
        if reply is not None:
            with self._writing, suppress(OSError):  # the host has gone, and the input will end too
                self._output.write(f"{json.dumps(reply)}\n".encode())
                self._output.flush()


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """The protocol gets both to itself: a library prints to stderr, and finds nothing to read.

    On Windows, loading numpy's libraries hangs while another thread waits on the standard input
    (numpy issue 24290). So it is loaded here, before any thread reads.
    """
    lines, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(sys.stderr.fileno(), 1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    if system.is_windows():
        import numpy  # noqa: F401
    return lines, output


def serve(home: str | None) -> None:
    """Returns when the input ends or the parent dies; the caller must then exit at once.

    A prune may be under way, which is safe to cut short at any step.
    """
    parent_lives = processes.watch_parent()
    lines, output = _take_pipes()
    server = Server(memory := Vecmem(home))
    connection = _Connection(server, output)
    _start(lambda: connection.read(lines))
    _start(server.keep_house)
    sync_quietly(memory)  # some hosts have no hook for a conversation's start, and none for its end
    # Another child of a host that was killed can hold the pipe open.
    while not connection.ended.wait(_ORPHAN_CHECK_SECONDS) and parent_lives():
        processes.reap()
    sync_quietly(memory, only_to_send=True)
