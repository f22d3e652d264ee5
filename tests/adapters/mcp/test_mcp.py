import asyncio
import json
import os
import select
import subprocess
import sys
import time

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from tests.conftest import EXECUTABLE, spawn
from vecmem import VecmemError
from vecmem_adapters.machine import failures
from vecmem_adapters.mcp import tools

PORT = "The staging database listens on port 5544."
QUESTION = "Which port does the staging database use?"
NAMES = "store recall show list used keep forget supersede status import_brief hot_context".split()
# The server, with a model that never finishes loading.
STUCK = (
    "import time, vecmem_cli.main, vecmem_models.embedder as e;"
    "e.Embedder.__init__ = lambda *a, **k: time.sleep(600); vecmem_cli.main.main()"
)


def request(id, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}) + "\n"


def prompt_hook(id):
    arguments = {"host": "claude", "prompt": QUESTION, "session_id": "one", "cwd": os.getcwd()}
    return request(id, "tools/call", name="hot_context", arguments=arguments)


def replies(*lines):
    ran = spawn("mcp", stdin="".join(lines))
    assert ran.code == 0
    return [json.loads(line) for line in ran.out.splitlines()]


@pytest.fixture
def call(memory):
    return lambda name, **arguments: json.loads(tools.call(memory, name, arguments))


def test_the_official_client_uses_every_tool_and_sees_other_processes_writes(memory, tmp_path):
    async def converse(session):
        async def call(name, **arguments):
            result = await session.call_tool(name, arguments)
            answer = json.loads(result.content[0].text)
            assert result.is_error is not answer["ok"]
            return answer

        assert "recall" in (await session.initialize()).instructions
        listed = (await session.list_tools()).tools
        assert [tool.name for tool in listed] == NAMES
        for tool in listed:  # or Codex asks for approval of each call
            assert tool.annotations.destructive_hint is tool.annotations.open_world_hint is False

        assert (await call("store", text=PORT, id="old"))["outcome"] == "created"
        changed = await call("store", text=PORT.replace("5544", "6655"), id="new")
        assert [each["id"] for each in changed["contradiction_warnings"]] == ["old"]
        assert (await call("supersede", old="old", new="new"))["superseded_by"] == "new"
        assert [hit["id"] for hit in (await call("recall", query=QUESTION))["results"]] == ["new"]
        assert "6655" in (await call("show", id="new"))["text"]
        assert (await call("used", ids=["new"], layer="reflection"))["ids"] == ["new"]
        assert (await call("hot_context"))["ids"] == ["new"]
        assert (await call("import_brief", source="qa", brief="Checkout was tested."))["ok"]

        memory.store("Lunch is at noon.", id="lunch")
        memory.forget("new")
        assert (await call("hot_context", prompt=QUESTION))["ids"] == []
        assert (await call("list", limit=1))["memories"][0]["id"] == "lunch"
        assert (await call("keep", id="lunch"))["pinned"]
        assert (await call("forget", id="nowhere"))["error"] == "not_found"
        assert (await call("status"))["total"] == memory.status().total

    async def connect():
        server = StdioServerParameters(command=EXECUTABLE, args=["mcp"], env=dict(os.environ))
        with (tmp_path / "stderr").open("w") as errors:
            async with stdio_client(server, errors) as streams, ClientSession(*streams) as session:
                await converse(session)

    asyncio.run(asyncio.wait_for(connect(), 120))


def test_forget_can_neither_purge_nor_force(call, memory):
    memory.store(PORT, id="port", pinned=True)
    for extra in ({}, {"force": True}, {"purge": True}):
        with pytest.raises(VecmemError) as refused:
            call("forget", id="port", **extra)
        assert "--force" not in refused.value.hint
    call("store", text=f"{PORT} Still.", id="port", pinned=False)
    assert (memory.show("port").pinned, memory.show("port").forgotten) == (True, False)


@pytest.mark.parametrize(
    ("name", "arguments", "complaint"),
    [
        ("store", {}, "text is required"),
        ("store", {"text": 7}, "text must be of type string"),
        ("store", {"text": "x", "importance": float("nan")}, "between 0 and 1"),
        ("store", {"text": " "}, "text is blank"),
        ("store", {"text": "x", "file": "notes.txt"}, "notes.txt: No such file"),
        ("recall", {"query": "x", "limit": "2.5"}, "limit must be of type integer"),
        ("recall", {"query": "x", "limit": True}, "limit must be of type integer"),
        ("list", {"limit": 10_000}, "between 1 and 50"),
        ("used", {"ids": [{}]}, "each of ids"),
        ("used", {"ids": ["a"], "layer": "explicit"}, "one of implicit, reflection"),
    ],
)
def test_bad_arguments_are_refused_by_name(call, name, arguments, complaint):
    with pytest.raises(VecmemError, match=complaint):
        call(name, **arguments)


def test_a_long_memory_is_given_as_its_passage(call):
    call(
        "store",
        text=f"{'Nothing of note happened that day. ' * 300}\n\n{PORT}",
        id="diary",
        kind=None,
    )
    found, listed = call("recall", query=QUESTION), call("list")
    assert PORT in found["results"][0]["text"]
    assert len(json.dumps([found, listed])) < 2_500


def test_bad_lines_are_answered_and_the_server_goes_on():
    answers = replies(
        "not json\n",
        "[]\n\n",
        '{"jsonrpc": "2.0", "method": "notifications/initialized"}\n',
        '{"id": 1, "method": 3}\n',
        request(2, "resources/list"),
        request(3, "initialize", protocolVersion="2025-06-18"),
        request(4, "tools/call", name="purge"),
        request(5, "tools/call", name="list", arguments="all"),
        request(6, "tools/call", name="store", arguments={"text": "Said just before the end."}),
    )
    codes = [each.get("error", {}).get("code") for each in answers]
    assert codes == [-32700, -32600, -32600, -32601, None, -32602, -32602, None]
    assert answers[4]["result"]["protocolVersion"] == "2025-06-18"
    assert '"created"' in answers[-1]["result"]["content"][0]["text"]


def test_a_prompt_hook_comes_as_a_tool_call(memory, home):
    memory.store(PORT)
    (home / "config.toml").write_text("hook_deadline_seconds = 20")
    first, second = (
        each["result"]["content"][0]["text"] for each in replies(prompt_hook(1), prompt_hook(2))
    )
    assert PORT in json.loads(first)["hookSpecificOutput"]["additionalContext"]
    assert second == ""


def test_a_model_that_never_loads_holds_up_neither_initialize_nor_a_prompt(memory, home):
    memory.store(PORT)
    (home / "config.toml").write_text("hook_deadline_seconds = 0.3")
    lines = request(1, "initialize") + request(2, "tools/list") + prompt_hook(3)
    out = subprocess.check_output(
        [sys.executable, "-c", STUCK, "mcp"], input=lines, text=True, timeout=60
    )
    started, listed, hooked = (json.loads(line)["result"] for line in out.splitlines())
    assert (started["serverInfo"]["name"], len(listed["tools"])) == ("vecmem", len(NAMES))
    assert hooked == {"content": [{"type": "text", "text": ""}], "isError": False}
    assert "no answer within 0.3 s" in failures.recent(home)[0].cause


def test_a_broken_store_is_a_tool_error_but_not_a_hook_error(home):
    home.mkdir()
    (home / "db.sqlite").write_text("not a database " * 100)
    found = {
        each["id"]: each["result"]
        for each in replies(request(1, "tools/call", name="list"), prompt_hook(2))
    }
    assert (found[1]["isError"], found[2]["isError"]) == (True, False)
    assert "damaged" in found[1]["content"][0]["text"]


def test_the_server_prunes_when_that_is_due(memory, clock):
    memory.store(PORT)
    clock.advance(400)
    with subprocess.Popen([EXECUTABLE, "mcp"], stdin=subprocess.PIPE):
        until = time.monotonic() + 60
        while not memory.status().vectors["archived"] and time.monotonic() < until:
            time.sleep(0.1)
    assert memory.status().vectors["archived"] == 1


def test_the_server_ends_with_its_host_though_its_input_stays_open():
    host = "import subprocess, sys, time; subprocess.Popen(sys.argv[1:]); time.sleep(600)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", host, EXECUTABLE, "mcp"], **pipes) as process:
        print(request(1, "ping"), file=process.stdin, flush=True)
        answer = process.stdout.readline()
        process.kill()
        assert json.loads(answer)["result"] == {}
        assert select.select([process.stdout], [], [], 30)[0]
        assert process.stdout.read() == ""


def test_results_carry_a_turns_answer_and_a_changed_file_but_never_p0(memory):
    def call(name, **arguments):
        return json.loads(tools.call(memory, name, arguments))

    (memory.cwd / "app.toml").write_text("port = 8080")
    call("store", text="The port is set in app.toml.", file="app.toml")
    call("store", text="The port of the vault is 4242.", id="secret", privacy="P0")
    (memory.cwd / "app.toml").write_text("port = 9090")
    (hit,) = call("recall", query="port")["results"]
    assert (hit["changed_file"], call("keep", id="secret")["text"]) == (
        str(memory.cwd / "app.toml"),
        "",
    )
    memory.store("Why is the build slow?", thread="t", speaker="user")
    memory.store("The linker runs twice.", thread="t", speaker="assistant")
    assert call("recall", query="slow build")["results"][0]["answer"] == "The linker runs twice."
