"""What a release left in the hosts and in its entry points still runs after an upgrade."""

import json
import re
import shutil
import sys
import tomllib

import pytest

from tests.releases.machine import FACT, QUESTION, Machine, write
from tests.releases.record import records, thaw
from tests.releases.surface import broken, hermes_facts

HOSTS, SURFACES = records("hosts"), records("surface")
PLUGINS = {"claude": ".claude/skills/vecmem", "codex": ".codex/plugins/cache/vecmem/vecmem/local"}
PYTHON = sys.executable, "-P"

_OPENCODE = """
const [plugin, directory, text, args] = process.argv.slice(1);
const hooks = await (await import(plugin)).Vecmem({ client: {}, directory });
const config = {}, parts = [{ type: "text", text }];
await hooks.config(config);
await hooks["chat.message"]({ sessionID: "opencode" }, { message: { id: "m" }, parts });
const denial = await hooks["tool.execute.before"]({ tool: "write" }, { args: JSON.parse(args) })
  .catch((error) => error.message);
console.log(JSON.stringify({ server: config.mcp.vecmem.command, parts, denial }));
"""


@pytest.fixture(scope="module", params=HOSTS)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def machine(version, tmp_path_factory, model_folder):
    with Machine(tmp_path_factory.mktemp("installed"), model_folder) as made:
        thaw(HOSTS[version], made)
        made.vecmem("store", FACT, "--pin")
        yield made


@pytest.fixture
def own_machine(version, tmp_path, model_folder):
    """For a test that changes the hosts' files."""
    with Machine(tmp_path / "machine", model_folder) as made:
        thaw(HOSTS[version], made)
        yield made


def read(machine, name, *keys):
    text = (machine.user / name).read_text("utf-8")
    value = (tomllib if name.endswith(".toml") else json).loads(text)
    for key in keys:
        value = value[key]
    return value


def server(machine, *place):
    entry = read(machine, *place, "vecmem")
    return [entry["command"], *entry["args"]]


def handler(machine, host, event):
    return read(machine, f"{PLUGINS[host]}/hooks/hooks.json", "hooks", event, 0, "hooks", 0)


def run_hook(machine, host, event, **more):
    payload = json.dumps(machine.event(event, f"{host} {event}", **more))
    return machine.run("sh", "-c", handler(machine, host, event)["command"], stdin=payload)


@pytest.mark.parametrize(
    "place",
    [
        *((f"{plugin}/.mcp.json", "mcpServers") for plugin in PLUGINS.values()),
        (".grok/config.toml", "mcp_servers"),
        (".openclaw/openclaw.json", "mcp", "servers"),
    ],
    ids=lambda place: place[0].split("/")[0],
)
def test_the_server_answers(machine, place):
    assert machine.mcp(server(machine, *place))[0]["serverInfo"]["name"] == "vecmem"


@pytest.mark.parametrize("host", PLUGINS)
def test_the_start_hook_injects(machine, host):
    answer = json.loads(run_hook(machine, host, "SessionStart"))
    assert FACT in answer["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("host", PLUGINS)
def test_the_prompt_hook_injects(machine, host):
    hook = handler(machine, host, "UserPromptSubmit")
    event = machine.event("UserPromptSubmit", f"{host} prompt", prompt=QUESTION)
    arguments = {
        name: re.sub(r"\$\{(\w+)\}", lambda field: event[field[1]], value)
        for name, value in hook["input"].items()
    }
    command = server(machine, f"{PLUGINS[host]}/.mcp.json", "mcpServers")
    _, answer = machine.mcp(command, ("tools/call", {"name": hook["tool"], "arguments": arguments}))
    output = json.loads(answer["content"][0]["text"])
    assert FACT in output["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("host", PLUGINS)
def test_the_stop_hook_logs_no_failure(machine, host):
    run_hook(machine, host, "Stop", last_assistant_message="Done.")
    assert machine.json("check")["hook_failures"] == []


def test_the_guard_denies(machine):
    call = {"tool_name": "Write", "tool_input": machine.bloating_write()}
    answer = json.loads(run_hook(machine, "claude", "PreToolUse", **call))
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_the_command_that_the_skill_names_runs(machine):
    skill = (machine.user / ".agents/skills/vecmem/SKILL.md").read_text("utf-8")
    command = re.search(r"write `vecmem` as `(.*)`", skill)[1]
    assert FACT in machine.run("sh", "-c", f"{command} list")


@pytest.fixture(scope="module")
def opencode(machine):
    if not (node := shutil.which("node")):
        pytest.skip("needs node")
    source = (machine.user / ".config/opencode/plugins/vecmem.js").read_text("utf-8")
    plugin = write(machine.root / "plugin.mjs", source)
    given = plugin, machine.work, QUESTION, json.dumps(machine.bloating_write())
    return json.loads(machine.run(node, "--input-type=module", "-e", _OPENCODE, *given))


def test_the_opencode_plugin_injects(opencode):
    assert FACT in opencode["parts"][-1]["text"]


def test_the_opencode_plugin_guards(opencode):
    assert "MEMORY.md" in opencode["denial"]


def test_the_opencode_plugin_names_a_server_that_answers(machine, opencode):
    assert machine.mcp(opencode["server"])[0]["serverInfo"]["name"] == "vecmem"


def lost_by(plugin, version):
    now = hermes_facts(plugin)
    changes = {
        name: broken(facts, now.get(name)) for name, facts in SURFACES[version]["hermes"].items()
    }
    return {name: each for name, each in changes.items() if each}


def test_the_hermes_directory_plugin_works_where_vecmem_cannot_be_imported(machine, version):
    plugin = machine.hermes(machine.user / ".hermes/plugins/vecmem/__init__.py", "-S")
    assert lost_by(plugin, version) == {}


def test_the_hermes_directory_plugin_finds_vecmem_without_its_settings(own_machine, version):
    folder = own_machine.user / ".hermes/plugins/vecmem"
    (folder / "vecmem.json").unlink()
    own_machine.vecmem("store", FACT)
    assert lost_by(own_machine.hermes(folder / "__init__.py"), version) == {}


def test_the_module_of_the_hermes_entry_point_works(machine, version):
    assert lost_by(machine.hermes("vecmem_adapters.hermes.plugin"), version) == {}


def test_the_function_of_the_console_script_runs(machine):
    script = "import sys; from vecmem_cli.main import main; sys.exit(main())"
    assert FACT in machine.run(*PYTHON, "-c", script, "list")


def test_the_module_that_stands_in_for_the_console_script_runs(machine):
    assert FACT in machine.run(*PYTHON, "-m", "vecmem_cli", "list")


def test_the_capture_worker_of_a_server_that_outlives_an_upgrade_runs(own_machine):
    turn = own_machine.event("Stop", "s", user_message="Hello?", assistant_response="Captured.")
    own_machine.run(
        *(*PYTHON, "-m", "vecmem_adapters.capture", own_machine.home, "hermes", "capture"),
        stdin=json.dumps({"sent": 1, "payload": turn}),
    )
    assert "Captured." in own_machine.vecmem("list")[1]


def test_the_crontab_line_runs(machine):
    program = machine.root / "bin/vecmem"
    assert machine.run("sh", "-c", f"{program} prune --home {machine.home} >/dev/null") == ""


def test_init_brings_the_files_up_to_date(own_machine):
    names = [host["name"] for host in own_machine.json("init", "--agents=all")["agents"]]
    states = {host["name"]: host["state"] for host in own_machine.json("check")["hosts"]}
    released = {"claude", "codex", "hermes", "opencode", "grok", "openclaw"}
    assert released - {name for name in names if states[name] == "installed"} == set()


def test_uninstall_takes_the_files_out(own_machine, version):
    own_machine.vecmem("uninstall")
    assert [name for name in HOSTS[version] if (own_machine.user / name).exists()] == []
