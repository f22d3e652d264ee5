"""What `init` would write on Windows."""

import json
import sys
from pathlib import Path

import pytest

from vecmem_adapters.hosts import managing
from vecmem_adapters.hosts.hermes import plugin
from vecmem_adapters.machine import homes, launch

SPACED = r"C:\Users\Ann O'Neil\env\Scripts\vecmem.exe"
STORE = Path("C:/Users/ann/.vecmem")


@pytest.fixture
def installed(monkeypatch):
    monkeypatch.setattr(launch, "WINDOWS", True)

    def install(host, program, name):
        monkeypatch.setattr(launch, "executable", lambda: [program])
        (outcome,) = managing.install(managing.choose([host]), STORE)
        return next(each.path for each in outcome.changes if each.path.name == name).read_text()

    return install


def start_hook(text):
    return json.loads(text)["hooks"]["SessionStart"][0]["hooks"][0]


def test_claude_gets_the_form_that_needs_no_shell(installed):
    hook = start_hook(installed("claude", SPACED, "hooks.json"))
    assert hook["command"] == SPACED
    assert hook["args"] == ["hook", "claude", "--home", str(STORE)]


@pytest.mark.parametrize(("host", "key"), [("codex", "commandWindows"), ("gemini", "command")])
@pytest.mark.parametrize(
    ("program", "written"),
    [
        (r"C:\env\Scripts\vecmem.exe", "C:/env/Scripts/vecmem.exe"),
        (SPACED, 'cmd /d /c call "C:/Users/Ann O\'Neil/env/Scripts/vecmem.exe"'),
    ],
)
def test_a_line_is_one_that_cmd_and_powershell_both_run(installed, host, key, program, written):
    hook = start_hook(installed(host, program, "hooks.json"))
    assert hook[key] == f"{written} hook {host} --home {STORE}"


def test_the_skill_has_no_posix_quotes(installed):
    command = f'"C:/Users/Ann O\'Neil/env/Scripts/vecmem.exe" --home {STORE}'
    assert f"as `{command}`" in installed("grok", SPACED, "SKILL.md")


def test_cline_gets_no_script(installed):
    installed("cline", SPACED, "SKILL.md")
    assert not (Path.home() / "Documents").exists()


def test_hermes_lives_in_local_app_data(monkeypatch, tmp_path):
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    assert homes.hermes_root("win32") == tmp_path / "hermes"
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        assert plugin._hermes_home() == tmp_path / "hermes"
