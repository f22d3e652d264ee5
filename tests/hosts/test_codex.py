import json
import shlex
import subprocess

import pytest

from tests.hosts import pinned
from tests.hosts.machine import LEARNT, ON_FILE, PINNED, PROMPT, RELEVANT
from tests.hosts.model import DELEGATED, DELEGATING, Call

pytestmark = pytest.mark.hosts
HOST = "codex"


@pytest.fixture
def codex(machine):
    machine.environment["SCRIPTED_KEY"] = "none"
    machine.write(
        ".codex/config.toml",
        f"""\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{machine.model.url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

# The scratch HOME is in the temporary folder, which the sandbox would otherwise leave open.
[sandbox_workspace_write]
exclude_slash_tmp = true
""",
    )
    # The hooks are this test's own; a user approves them with /hooks.
    trusted = "--dangerously-bypass-hook-trust"
    return pinned.from_npm(HOST), "exec", trusted, "-s", "workspace-write"


def test_a_turn_is_given_memories_stores_one_and_is_captured(machine, codex):
    machine.set_up("--agents=all", "--capture")

    requests = machine.turn(*codex, PROMPT, calls=[Call("store", {"text": LEARNT}, "mcp__vecmem")])
    machine.assert_remembers(requests)
    assert "Long-term memory (vecmem)" in requests[0]
    assert "vecmem:vecmem" in requests[0]  # the skill
    machine.assert_captured()

    resumed = machine.turn(*codex, "resume", "--last", PROMPT)[0]
    assert (resumed.count(RELEVANT), resumed.count(PINNED)) == (1, 1)


@pytest.mark.parametrize("left_out", [(), ("AGENTS.override.md",)])
def test_the_files_that_it_loads_are_known(machine, codex, left_out):
    machine.lay_out_instructions(*left_out)
    machine.assert_knows_what_is_loaded(HOST, *codex)


def test_init_lets_the_command_line_work_in_the_sandbox(machine, codex):
    store = Call(
        "exec_command",
        {"cmd": shlex.join([machine.program, "store", LEARNT]), "yield_time_ms": 30_000},
    )
    machine.set_up()
    assert "in a sandbox" in machine.turn(*codex, "Note it down.", calls=[store])[-1]
    assert LEARNT not in machine.texts()

    machine.vecmem("init", "--agents=codex")
    machine.turn(*codex, "Note it down.", calls=[store])
    assert LEARNT in machine.texts()


def test_a_memory_is_repeated_after_a_compaction(machine, codex):
    machine.set_up("--agents=codex")
    machine.turn(*codex, PROMPT)
    machine.turn(*codex, "-c", "model_auto_compact_token_limit=5", "resume", "--last", "Go on.")
    compacted = machine.turn(*codex, "resume", "--last", PROMPT)[0]
    assert (compacted.count(RELEVANT), compacted.count(PINNED)) == (1, 1)


def approve_hooks(machine, program):
    """What /hooks does, through the same server."""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    options |= {"env": machine.environment, "cwd": machine.project}
    with subprocess.Popen([program, "app-server"], **options) as server:

        def call(method, **params):
            request = {"id": method, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            replies = map(json.loads, server.stdout)
            return next(each for each in replies if each.get("id") == method)["result"]

        call("initialize", clientInfo={"name": "test", "version": "1"})
        hooks = call("hooks/list", cwds=[str(machine.project)])["data"][0]["hooks"]
        trust = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        edit = {"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": trust}
        call("config/batchWrite", edits=[edit])
        server.communicate(timeout=60)


def test_check_asks_for_approval_until_the_hooks_have_it(machine, codex):
    def state():
        return next(host for host in machine.vecmem("check")["hosts"] if host["name"] == HOST)

    machine.set_up("--agents=codex")
    assert "/hooks" in state()["notes"][0]
    assert RELEVANT not in machine.turn(codex[0], "exec", PROMPT)[0]

    approve_hooks(machine, codex[0])
    assert RELEVANT in machine.turn(codex[0], "exec", PROMPT)[0]
    assert (state()["state"], state()["notes"]) == ("installed", [])

    machine.vecmem("uninstall")
    assert "vecmem" not in (machine.user / ".codex/config.toml").read_text()
    assert "vecmem" not in machine.turn(codex[0], "exec", PROMPT)[0].replace(str(machine.user), "")


def shell(command):
    return Call("exec_command", {"cmd": command, "yield_time_ms": 30_000})


def test_notes_come_with_the_results_of_tools(machine, codex):
    machine.set_up_for_actions(HOST)
    commands = "cat billing.py", "sed -n 1p billing.py", "./deploy.sh 0", "./deploy.sh 3"
    machine.assert_action_notes_came(machine.turn(*codex, "Go on.", calls=map(shell, commands)))


def test_a_patch_brings_a_note_even_where_no_transcript_is_kept(machine, codex):
    machine.set_up_for_actions(HOST)
    patch = "*** Begin Patch\n*** Update File: billing.py\n@@\n-RATE = 1\n+RATE = 2\n*** End Patch"
    call = shell(f"apply_patch <<'EOF'\n{patch}\nEOF")
    assert machine.turn(*codex, "--ephemeral", "Go on.", calls=[call])[-1].count(ON_FILE) == 1


def test_a_subagent_gets_the_note_that_its_parent_has_had(machine, codex):
    machine.set_up_for_actions(HOST)
    read = shell("cat billing.py")
    # It runs in the background, and ends with its parent.
    calls = [Call("spawn_agent", {"message": DELEGATED}, "multi_agent_v1"), shell("sleep 15")]
    machine.assert_subagent_gets_its_own_note(*codex, DELEGATING, read=read, delegating=calls)
