import json
import re
import shlex
import subprocess

import pytest

from tests.hosts.machine import LEARNT, ON_FILE, PROMPT, RELEVANT

pytestmark = pytest.mark.hosts
HOST = "codex"


def test_its_rules_say_when_to_use_memory(machine, host):
    machine.set_up("--agents=codex")
    assert "Long-term memory (vecmem)" in host.ask(PROMPT)[0]


def test_init_lets_the_command_line_work_in_the_sandbox(machine, host):
    store = host.shell(shlex.join([machine.program, "store", LEARNT]))
    machine.set_up()
    assert "in a sandbox" in host.ask("Note it down.", calls=[store])[-1]
    assert LEARNT not in machine.texts()

    machine.vecmem("init", "--agents=codex")
    host.ask("Note it down.", calls=[store])
    assert LEARNT in machine.texts()


def test_init_gives_the_line_that_a_permission_profile_needs(machine, host):
    store = host.shell(shlex.join([machine.program, "store", LEARNT]))
    host.sandbox = ()
    profile = '[permissions.mine]\nextends = ":read-only"\n'
    host.settings.write_text(f'default_permissions = "mine"\n{host.settings.read_text()}{profile}')
    advice = machine.set_up("--agents=codex")["agents"][0]["notes"][-1]
    host.ask("Note it down.", calls=[store])
    assert LEARNT not in machine.texts()

    line, table = re.search(r"put (.*) under (.*)", advice).groups()
    host.settings.write_text(f"{host.settings.read_text()}\n{table}\n{line}\n")
    host.ask("Note it down.", calls=[store])
    assert LEARNT in machine.texts()
    assert "default_permissions" not in str(machine.vecmem("check")["hosts"])


def test_the_key_is_found_under_another_config_home(machine, host):
    machine.environment["XDG_CONFIG_HOME"] = str(machine.user / "settings")
    machine.vecmem("store", LEARNT, "--privacy", "P1")
    assert machine.set_up("--agents=codex")["agents"][0]["fails"] == []
    assert LEARNT in host.ask("Go on.", calls=[host.tool("recall", query="rounding invoices")])[-1]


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


def test_check_asks_for_approval_until_the_hooks_have_it(machine, host):
    def state():
        return next(host for host in machine.vecmem("check")["hosts"] if host["name"] == HOST)

    machine.set_up("--agents=codex")
    assert "/hooks" in state()["notes"][0]
    assert RELEVANT not in machine.turn(host.program, "exec", PROMPT)[0]

    approve_hooks(machine, host.program)
    assert RELEVANT in machine.turn(host.program, "exec", PROMPT)[0]
    assert (state()["state"], state()["notes"]) == ("installed", [])

    machine.vecmem("uninstall")
    assert "vecmem" not in (machine.user / ".codex/config.toml").read_text()
    assert "vecmem" not in machine.turn(host.program, "exec", PROMPT)[0].replace(
        str(machine.user), ""
    )


def test_a_patch_brings_a_note_even_where_no_transcript_is_kept(machine, host):
    machine.set_up_for_actions(HOST)
    patch = "*** Begin Patch\n*** Update File: billing.py\n@@\n-RATE = 1\n+RATE = 2\n*** End Patch"
    call = host.shell(f"apply_patch <<'EOF'\n{patch}\nEOF")
    assert host.ask("Go on.", "--ephemeral", calls=[call])[-1].count(ON_FILE) == 1
