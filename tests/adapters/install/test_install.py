import json
import os
import re
import tomllib
from pathlib import Path
from unittest.mock import ANY

import pytest
import yaml

from tests.conftest import EXECUTABLE, spawn
from tests.hosts import pinned
from vecmem_adapters.hosts import managing, trying
from vecmem_adapters.hosts.hermes import enabling
from vecmem_adapters.hosts.registry import HOSTS
from vecmem_adapters.machine import launch

EVERY = f"--agents={','.join(HOSTS)}"
USERS_FILES = {
    ".claude/settings.json": '{ "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say"}]}]} }',
    ".codex/AGENTS.md": "# Mine\r\n\r\nNo newline at the end",
    ".codex/config.toml": (
        '# mine\nmodel = "x"  # why\nnotify = ["ding"]\n\n[sandbox_workspace_write]\n'
        'writable_roots = [ "/data" ]\n\n[mcp_servers.other]\ncommand = "other"\nkey = "s3cret"'
    ),
    ".hermes/config.yaml": "# mine\nplugins:\n  enabled:\n  - other  # why\nmodel: {default: x}\n",
    ".config/opencode/opencode.jsonc": '{\n  // mine\n  "model": "x",\n}\n',
    ".grok/config.toml": "\ufeff# 내 설정\r\ntheme = 'dark'\r\n",
    ".openclaw/openclaw.json": '{"mcp":{"servers":{"other":{"command":"é"}}}}',
    ".gemini/settings.json": "{} // mine",
    ".copilot/mcp-config.json": '{\n\t"mcpServers": {}\n}',
    ".pi/agent/settings.json": "{}",
    ".cursor/hooks.json": '{"version": 1, "hooks": {"stop": [{"command": "say"}]}}',
    ".qwen/settings.json": '{"hooks": {"Stop": [{"hooks": [{"command": "say"}]}]}, "a": "//b"}',
    ".cline/data/settings/providers.json": "{}",
}


@pytest.fixture(autouse=True)
def untried(monkeypatch):
    """These tests are of the files. test_trying.py starts what they name."""
    monkeypatch.setattr(trying, "tried", lambda hosts, outcomes, memory: outcomes)


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "no-hosts"))
    return tmp_path / "user"


@pytest.fixture
def settled(user):
    """A user with every host, and settings of their own in each."""
    for name, text in USERS_FILES.items():
        write(user / name, text)
    return user


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def tree(folder):
    return {
        str(path.relative_to(folder)): path.is_file() and (path.read_bytes(), path.stat().st_mode)
        for path in folder.rglob("*")
        if path.relative_to(folder).parts[0] != ".cache"
    }


def states(cli):
    return {host["name"]: host["state"] for host in cli("check", "--json").json["hosts"]}


def test_install_twice_then_uninstall_leaves_every_byte_as_it_was(cli, settled):
    before = tree(settled)
    first = cli("init", "--agents=all", "--json").json
    installed = tree(settled)
    changed = {
        name for name in installed if installed[name] and installed[name] != before.get(name)
    }
    told = {change["path"] for host in first["agents"] for change in host["changes"]}
    assert {str(settled / name) for name in changed if "receipt" not in name} == told
    assert set(states(cli).values()) == {"installed"}

    assert "nothing to change" in cli("init", "--agents=all").out
    assert tree(settled) == installed
    assert cli("uninstall").code == 0
    assert tree(settled) == before
    assert set(states(cli).values()) == {"not installed"}


def test_the_users_settings_and_comments_stay_beside_ours(cli, settled, home):
    cli("init", "--agents=all")
    text = (settled / ".codex/config.toml").read_text()
    codex = tomllib.loads(text)
    assert 'model = "x"  # why' in text
    assert codex["notify"] == ["ding"]
    assert codex["sandbox_workspace_write"]["writable_roots"] == ["/data", str(home)]
    assert "- vecmem\n  - other  # why\n" in (settled / ".hermes/config.yaml").read_text()
    server = {"command": EXECUTABLE, "args": ["mcp", "--home", str(home)]}
    grok = tomllib.loads((settled / ".grok/config.toml").read_text("utf-8-sig"))
    assert grok == {"theme": "dark", "mcp_servers": {"vecmem": server}}
    openclaw = json.loads((settled / ".openclaw/openclaw.json").read_bytes())
    where = {"cwd": str(settled / ".openclaw/workspace"), "env": {"HF_HUB_CACHE": ANY}}
    assert openclaw["mcp"]["servers"] == {"other": {"command": "é"}, "vecmem": server | where}
    for name, event in ((".cursor/hooks.json", "stop"), (".qwen/settings.json", "Stop")):
        theirs, ours = json.loads((settled / name).read_bytes())["hooks"][event]
        assert "say" in str(theirs)
        assert EXECUTABLE in str(ours)
    assert "s3cret" not in (settled / ".codex/.vecmem-receipt.json").read_text()


@pytest.mark.parametrize("init_again", [False, True])
def test_what_the_user_changed_since_survives_uninstall(cli, settled, init_again):
    cli("init", "--agents=all")
    added = {
        ".codex/config.toml": "\n[later]\nkey = 1\n",
        ".codex/AGENTS.md": "Later.\r\n",
        ".hermes/config.yaml": "later: 1\n",
    }
    for name, text in added.items():
        write(settled / name, (settled / name).read_bytes().decode() + text)
    if init_again:
        cli("init", "--agents=all")
    cli("uninstall")
    now = {name: (settled / name).read_bytes().decode() for name in added}
    wanted = {name: USERS_FILES[name] + text for name, text in added.items()}
    assert tomllib.loads(now[".codex/config.toml"]) == tomllib.loads(wanted[".codex/config.toml"])
    assert "# mine" in now[".codex/config.toml"]
    assert now[".hermes/config.yaml"] == wanted[".hermes/config.yaml"]
    assert now[".codex/AGENTS.md"] == USERS_FILES[".codex/AGENTS.md"] + "\r\nLater.\r\n"


JSON_FILES = {
    ".copilot/mcp-config.json": {"mcpServers": {}},
    ".cursor/mcp.json": {"mcpServers": {}},
    ".cursor/hooks.json": {"version": 1, "hooks": {}},
    ".cline/data/settings/cline_mcp_settings.json": {"mcpServers": {}},
    ".qwen/settings.json": {},
    ".openclaw/openclaw.json": {},
}


@pytest.mark.parametrize("mine", [None, {}, {"theme": "dark"}], ids=["no file", "blank", "in use"])
def test_settings_that_a_host_has_saved_again_are_left_as_it_can_read_them(cli, user, mine):
    before = {} if mine is None else {name: blank | mine for name, blank in JSON_FILES.items()}
    for name, settings in before.items():
        write(user / name, json.dumps(settings))
    cli("init", EVERY)
    for name in JSON_FILES:
        write(user / name, json.dumps(json.loads((user / name).read_bytes()), indent=3))
    assert cli("uninstall").code == 0
    assert {name: json.loads(file[0]) for name, file in tree(user).items() if file} == before


@pytest.mark.parametrize("host", ["claude", "copilot", "qwen"])
def test_a_switch_that_turns_every_hook_off_is_named(cli, user, host):
    path = write(user / f".{host}/settings.json", '{"disableAllHooks": true}')
    assert f"disableAllHooks is set in {path}" in cli("init", f"--agents={host}").out


def test_plain_init_and_all_with_no_host_touch_nothing(cli, user):
    assert "no agent host was found" in cli("init", "--agents=all").err
    (user / ".claude").mkdir()
    assert cli("init").code == 0
    assert tree(user) == {".claude": False}


def test_all_finds_a_host_by_its_folder_or_its_executable(cli, user, tmp_path, monkeypatch):
    write(tmp_path / "no-hosts/codex", "").chmod(0o755)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "elsewhere"))
    (tmp_path / "elsewhere").mkdir()
    found = cli("init", "--agents", "all", "--json").json["agents"]
    assert [host["name"] for host in found] == ["claude", "codex"]
    assert (tmp_path / "elsewhere/skills/vecmem/hooks/hooks.json").exists()


def test_hosts_that_are_named_need_not_be_there_and_leave_no_trace(cli, user):
    assert cli("init", EVERY).code == 0
    assert set(states(cli).values()) == {"installed"}
    cli("uninstall", "--agents=codex")
    assert [name for name, state in states(cli).items() if state != "installed"] == ["codex"]
    cli("uninstall")
    assert tree(user) == {}


def test_a_dry_run_changes_nothing(cli, settled, home):
    before = tree(settled)
    assert "would update" in cli("init", "--agents=all", "--capture", "--dry-run").out
    assert (tree(settled), home.exists()) == (before, False)
    cli("init", "--agents=all")
    installed = tree(settled)
    assert "would remove" in cli("uninstall", "--dry-run").out
    assert tree(settled) == installed


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".codex/config.toml", "model = "),
        (".codex/config.toml", "sandbox_workspace_write = 3"),
        (".codex/AGENTS.md", "<!-- vecmem:begin -->\nand then my own rules"),
        (".hermes/config.yaml", "a: [1"),
        (".hermes/config.yaml", "mine: &same {enabled: [a]}\nplugins:\n  <<: *same"),
        (".hermes/config.yaml", "plugins: {enabled: yes}"),
        (".hermes/config.yaml", "mine: &same [a]\nplugins: {enabled: *same}"),
        (".openclaw/openclaw.json", "{ // JSON5\n}"),
        (".openclaw/openclaw.json", "[]"),
        (".cursor/hooks.json", '{"hooks": {"stop": "say"}}'),
        (".copilot/mcp-config.json", '{"mcpServers": '),
    ],
)
def test_a_malformed_file_is_named_and_its_host_left_alone(cli, user, name, text):
    path = write(user / name, text)
    before = tree(path.parent)
    ran = cli("init", "--agents=all,claude")
    assert (ran.code, tree(path.parent)) == (1, before)
    assert str(path) in ran.err
    assert sorted(set(states(cli).values())) == ["installed", "not found", "unreadable"]
    assert cli("uninstall").code == 0
    assert tree(path.parent) == before


def test_a_server_or_skill_of_the_users_own_is_never_replaced(cli, user):
    write(user / ".grok/config.toml", '[mcp_servers.vecmem]\ncommand = "wrapper"\n')
    write(user / ".grok/skills/vecmem/SKILL.md", "my own")
    before = tree(user)
    for words in (("init", "--agents=grok"), ("uninstall",)):
        assert cli(*words).code == 0
        assert tree(user) == before


def test_a_plugin_that_the_user_enabled_stays_enabled(cli, user):
    write(user / ".hermes/config.yaml", "plugins:\n  enabled: [vecmem]\n")
    before = tree(user)
    cli("uninstall")
    assert tree(user) == before
    assert "created" in cli("init", "--agents=hermes").out
    cli("uninstall")
    assert tree(user) == before


def test_a_linked_config_stays_a_link(cli, user, tmp_path):
    real = write(tmp_path / "dotfiles/codex.toml", "a = 1\n")
    (user / ".codex").mkdir()
    (user / ".codex/config.toml").symlink_to(real)
    cli("init", "--agents=codex")
    assert "vecmem" in real.read_text()
    cli("uninstall")
    assert (user / ".codex/config.toml").is_symlink()
    assert real.read_text() == "a = 1\n"


def test_another_home_replaces_the_first(cli, settled, home, tmp_path):
    before = tree(settled)
    cli("init", "--agents=all")
    cli("init", "--agents=all", "--home", tmp_path / "other store")
    assert not [
        name for name, file in tree(settled).items() if file and f'{home}"'.encode() in file[0]
    ]
    assert "it uses the store in" in cli("check").out
    cli("uninstall")
    assert tree(settled) == before


def test_uninstall_needs_no_receipt(cli, settled):
    cli("init", "--agents=all")
    for receipt in list(settled.rglob(".vecmem-receipt.json")):
        receipt.write_text("{")
    cli("uninstall")
    left = tree(settled)
    assert not [
        name for name, file in left.items() if "vecmem" in name or (file and b"vecmem" in file[0])
    ]


def test_check_tells_of_a_damaged_install_and_mends_nothing(cli, settled):
    cli("init", "--agents=all")
    (settled / ".claude/skills/vecmem/hooks/hooks.json").unlink()
    before = tree(settled)
    ran = cli("check")
    assert "hooks.json is missing or out of date" in ran.out
    assert "/hooks" in ran.out
    assert (states(cli)["claude"], tree(settled)) == ("outdated", before)


def test_capture_is_switched_only_when_asked(cli, user, memory):
    for words, wanted in ((["--capture"], True), ([], True), (["--no-capture"], False)):
        assert cli("init", *words, "--json").json["capture"] is memory.config.capture is wanted


@pytest.mark.parametrize(
    "words", [["--agents=claude,clod"], ["--agents="], ["--capture", "--no-capture"]]
)
def test_wrong_usage_does_nothing(cli, user, home, words):
    assert cli("init", *words).code == 2
    assert (tree(user), home.exists()) == ({}, False)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        "a: 1",
        "plugins:\nb: 2\n",
        "plugins: null\n",
        "plugins: {}\n",
        "plugins: {disabled: [x]}\n",
        "plugins:\n  disabled: []\n",
        "plugins:\n  enabled:  # none yet\nb: 2\n",
        "plugins:\n  enabled: []\n",
        "plugins:\n  enabled: []  # none yet\n# more\nb: 2\n",
        "plugins: {}  # none yet\n# more\nb: 2\n",
        "plugins:\n  enabled: [a]  # one\n# more\nb: 2\n",
        "plugins:\n  enabled: [a, b]\n",
        "이름: 값\r\nplugins:\r\n    enabled:\r\n      - a\r\n",
    ],
)
def test_hermes_is_enabled_in_any_yaml_layout(text):
    enabled = enabling.switch(text, on=True)
    assert yaml.safe_load(enabled)["plugins"]["enabled"][0] == "vecmem"
    assert enabled.count("#") == text.count("#")
    disabled = enabling.switch(enabled, on=False)
    assert enabling.load(disabled) == enabling.load(text)
    assert disabled.count("#") == text.count("#")


def test_comments_below_our_entry_outlast_it():
    text = "plugins:\n  enabled:\n    - a\n    - vecmem\n\n# Mine\nb: 2\n"
    assert enabling.switch(text, on=False) == text.replace("    - vecmem\n", "")


def test_hermes_reads_its_other_settings_as_before():
    text = f"a: on\nb: 'on'\nc: 12:30\nd: '12:30'\ne: 0755\nf: {'long ' * 40}line\ng: |\n  x\n"
    edited = enabling.switch(text, on=True)
    assert edited.startswith(text)
    assert yaml.safe_load(edited) == yaml.safe_load(text) | {"plugins": {"enabled": ["vecmem"]}}


def test_the_manual_names_every_host():
    manual = (Path(__file__).parents[3] / "docs/agents.md").read_text()
    assert all(f"`{name}`" in manual and host.title in manual for name, host in HOSTS.items())


def test_the_manual_gives_the_versions_that_are_run():
    manual = (Path(__file__).parents[3] / "docs/agents.md").read_text()
    listed = dict(re.findall(r"(?m)^\|[^|]+\| `(\w+)` \|.*\| ([\d.]+) \|$", manual))
    run = {name: version for name, (_, version) in pinned.NPM.items()} | {"hermes": pinned.HERMES}
    assert listed == run
    assert {name for name, host in HOSTS.items() if host.tested} == set(run)


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize(
    "words", [["old/bin/vecmem"], ["my envs/bin/python3.11", "-P", "-m", "vecmem_cli"]]
)
def test_status_names_a_program_that_is_gone(user, cli, home, tmp_path, monkeypatch, host, words):
    program = write(tmp_path / words[0], "")
    with monkeypatch.context() as patch:
        patch.setattr(launch, "executable", lambda: [str(program), *words[1:]])
        managing.install(managing.choose([host]), home)
    assert cli("status", "--json").json["attention"] == []
    program.unlink()
    (note,) = cli("status", "--json").json["attention"]
    assert f"{program}, which is gone" in note


def test_status_imports_no_installer(cli, settled):
    cli("init", "--agents=all")
    imported = spawn("status", env=os.environ | {"PYTHONVERBOSE": "1"}).err
    assert "import 'vecmem_adapters.hosts.managing'" in imported
    assert not re.findall(r"import '.*\.installing'", imported)


@pytest.mark.parametrize("family", ["plugins", "marketplaces"])
def test_tables_of_one_family_may_stand_apart(cli, user, family):
    text = f'[{family}."a@b"]\nx = 1\n\n[projects."/srv"]\ny = 2\n\n[{family}."c@d"]\nx = 3\n'
    path = write(user / ".codex/config.toml", text)
    assert cli("init", "--agents=codex").code == 0
    assert tomllib.loads(path.read_text())["plugins"]["vecmem@vecmem"] == {"enabled": True}
    write(path, f"{path.read_text()}\n[later]\n")
    assert cli("uninstall").code == 0
    assert tomllib.loads(path.read_text()) == tomllib.loads(f"{text}[later]")


def test_settings_with_bare_keys_are_edited_and_restored(cli, user):
    text = "{plugins: {allow: ['other',]}, url: 'https://example.org/*'}"
    path = write(user / ".openclaw/openclaw.json", text)
    assert cli("init", "--agents=openclaw").code == 0
    assert json.loads(path.read_text())["plugins"]["allow"] == ["other", "vecmem"]
    cli("uninstall")
    assert path.read_text() == text


def test_settings_with_comments_are_accepted_once_the_printed_entries_are_merged(cli, user):
    path = write(user / ".openclaw/openclaw.json", "// mine\n{plugins: {allow: ['other']}}")
    entries = re.search(r"merge (.*) into it", cli("init", "--agents=openclaw").err)[1]
    write(path, f"// mine\n{entries}")
    assert cli("init", "--agents=openclaw").code == 0
    assert states(cli)["openclaw"] == "installed"


def test_openclaws_variables_move_its_skill_and_its_settings(cli, user, monkeypatch):
    monkeypatch.setenv("OPENCLAW_HOME", str(user / "claw"))
    monkeypatch.setenv("OPENCLAW_PROFILE", "work")
    monkeypatch.setenv("OPENCLAW_CONFIG_PATH", str(user / "elsewhere.json"))
    assert "only under `--profile work`" in cli("init", "--agents=openclaw").out
    assert (user / "claw/.openclaw-work/skills/vecmem/SKILL.md").is_file()
    assert "vecmem" in json.loads((user / "elsewhere.json").read_text())["mcp"]["servers"]
    cli("uninstall")
    assert tree(user) == {}


def test_hermes_is_followed_to_its_sticky_profile(cli, user):
    write(user / ".hermes/profiles/work/config.yaml", "a: 1\n")
    cli("init", "--agents=hermes")
    write(user / ".hermes/active_profile", "work\n")
    assert states(cli)["hermes"] == "not installed"
    assert "but the profile in use is" in cli("check").out

    cli("init", "--agents=hermes")
    assert (user / ".hermes/profiles/work/plugins/vecmem/__init__.py").is_file()
    cli("uninstall")
    assert [name for name in tree(user) if "vecmem" in name] == []


@pytest.mark.parametrize(
    ("setting", "warns"), [(":workspace", True), (":danger-full-access", False)]
)
def test_codexs_permission_profile_is_explained_and_never_widened(cli, user, setting, warns):
    path = write(user / ".codex/config.toml", f'default_permissions = "{setting}"\n')
    assert ("default_permissions keeps" in cli("init", "--agents=codex").out) is warns
    assert "permissions" not in tomllib.loads(path.read_text())


def test_a_cline_script_of_the_users_own_is_kept_and_named(cli, user):
    theirs = write(user / "Documents/Cline/Hooks/TaskStart", "#!/bin/sh\n")
    assert f"{theirs} is your own" in cli("init", "--agents=cline").out
    assert theirs.read_text() == "#!/bin/sh\n"
    assert os.access(theirs.with_name("PostToolUse"), os.X_OK)
