"""Revisions, batches, cancellation and the order of calls, on a server in this process."""

import asyncio
import json
import os
import queue
import threading
import time
from contextlib import closing

import apsw
import pytest
from mcp import Client, StdioServerParameters

from tests.conftest import EXECUTABLE
from vecmem_adapters.mcp import revisions
from vecmem_adapters.mcp.server import Server
from vecmem_adapters.mcp.stdio import _Connection

PORT = "The staging database listens on port 5544."


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def call(id, name, /, **arguments):
    return request(id, "tools/call", name=name, arguments=arguments)


def cancelled(id):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}


class Host:
    def __init__(self, memory):
        self._requests, self._replies = queue.SimpleQueue(), queue.SimpleQueue()
        lines = iter(self._requests.get, None)
        self._reader = threading.Thread(target=_Connection(Server(memory), self).read, args=[lines])
        self._reader.start()

    def write(self, line):
        self._replies.put(json.loads(line))

    def flush(self):
        pass

    def send(self, *messages):
        for message in messages:
            self._requests.put(json.dumps(message).encode())

    def reply(self):
        return self._replies.get(timeout=60)

    def ask(self, message):
        self.send(message)
        return self.reply()

    def leave(self):
        """The replies that were not yet taken."""
        self._requests.put(None)
        self._reader.join()
        return [self._replies.get() for _ in range(self._replies.qsize())]


@pytest.fixture
def host(memory):
    memory.store(PORT, id="port")
    yield (host := Host(memory))
    host.leave()


@pytest.fixture
def locker(host, home):
    """Another writer, which holds the store until it commits."""
    with closing(apsw.Connection(str(home / "db.sqlite"))) as other:
        other.execute("BEGIN IMMEDIATE")
        yield other


def test_a_read_passes_a_write_that_waits_for_the_store(host, locker):
    host.send(call(1, "store", text="Lunch is at noon."), call(2, "recall", query="staging port"))
    first = host.reply()
    assert first["id"] == 2
    assert "5544" in first["result"]["content"][0]["text"]
    locker.execute("COMMIT")
    assert host.reply()["result"]["isError"] is False


def test_otherwise_each_call_sees_those_before_it(host):
    for n in range(5):
        host.send(call(f"s{n}", "store", text=f"Fact number {n}.", id=f"f{n}"))
        host.send(call(f"r{n}", "show", id=f"f{n}"))
    replies = host.leave()
    assert [each["id"] for each in replies] == [f"{kind}{n}" for n in range(5) for kind in "sr"]
    assert not any(each["result"]["isError"] for each in replies)


def test_a_cancelled_store_is_neither_done_nor_answered(host, locker, memory):
    host.send(*(call(n, "store", text=f"Fact number {n}.", id=f"f{n}") for n in (1, 2, 3)))
    assert host.ask(call(4, "list"))["id"] == 4  # so the first is waiting, and the others queued
    host.send(cancelled(2), cancelled(1), cancelled("3"), cancelled(99))
    assert host.ask(request(5, "ping"))["id"] == 5
    time.sleep(0.3)
    locker.execute("COMMIT")
    assert [each["id"] for each in host.leave()] == [3]
    assert {each.id for each in memory.list()} == {"port", "f3"}


def test_a_batch_is_answered_by_one_array_where_the_revision_has_batches(host):
    host.ask(request(0, "initialize", protocolVersion="2025-03-26"))
    host.send([{"jsonrpc": "2.0", "method": "notifications/initialized"}])
    replies = host.ask([call(1, "list"), cancelled(9), request(2, "ping"), 7])
    assert {each["id"]: "result" in each for each in replies} == {1: True, 2: True, None: False}
    host.ask(request(3, "initialize", protocolVersion="2025-06-18"))
    assert host.ask([request(4, "ping")])["error"]["code"] == -32600


def test_a_revision_that_is_not_known_is_answered_with_those_that_are(host):
    error = host.ask(request(1, "tools/list", _meta={revisions.REVISION: "2099-01-01"}))["error"]
    assert error["code"] == -32022
    assert error["data"] == {"supported": list(revisions.ALL), "requested": "2099-01-01"}
    older = host.ask(request(2, "initialize", protocolVersion="2026-07-28"))["result"]
    assert older["protocolVersion"] == "2025-11-25"
    assert "resultType" not in host.ask(request(3, "tools/list"))["result"]


@pytest.mark.parametrize("mode", ["auto", pytest.param("2026-07-28", marks=pytest.mark.slow)])
def test_the_official_client_needs_no_handshake(memory, mode):
    memory.store(PORT)

    async def converse():
        server = StdioServerParameters(command=EXECUTABLE, args=["mcp"], env=dict(os.environ))
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == "2026-07-28"
            assert "recall" in [tool.name for tool in (await client.list_tools()).tools]
            assert "5544" in (await client.call_tool("list", {"limit": "1"})).content[0].text

    asyncio.run(asyncio.wait_for(converse(), 120))
