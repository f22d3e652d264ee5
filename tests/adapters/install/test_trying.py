"""`init` starts what it has installed."""

import sys

import pytest

from tests.conftest import EXECUTABLE
from vecmem_adapters.hosts.registry import HOSTS
from vecmem_adapters.machine import launch


def tried(cli, host, *options):
    (outcome,) = cli("init", f"--agents={host}", "--json", *options).json["agents"]
    return outcome


@pytest.mark.slow
@pytest.mark.parametrize("host", HOSTS)
def test_every_host_answers_whatever_its_paths_hold(cli, tmp_path, host):
    outcome = tried(cli, host, "--capture", "--home", tmp_path / 'it\'s $MINE; "é"')
    assert outcome["fails"] == []
    assert "tools" in outcome["works"]
    assert ("injection" in outcome["works"]) is (host != "grok")


def test_one_line_says_what_works_and_what_is_left_and_nothing_is_recorded(cli, home):
    cli("store", "Commit messages are written in the imperative mood.", "--pin")
    line = cli("init", "--agents=codex", "--capture").out.splitlines()[-1]
    assert line.startswith(
        "Codex        Working: injection, tools, notes for actions, capture. To do: "
    )
    assert "/hooks" in line
    assert cli("injections", "--json").json["injections"] == []
    assert not (home / "hooks.log").exists()


def test_a_program_that_cannot_run_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "executable", lambda: [str(tmp_path / "gone")])
    outcome = tried(cli, "copilot")
    assert outcome["works"] == []
    assert outcome["fails"] == [
        f"injection, tools, notes for actions ({tmp_path / 'gone'} cannot be started: No such file or directory)"
    ]


def test_a_crash_is_told_by_its_last_line(cli, monkeypatch):
    monkeypatch.setattr(launch, "executable", lambda: [sys.executable, "-c", "import no_such_part"])
    assert (
        "Failing: tools (ModuleNotFoundError: No module named" in cli("init", "--agents=grok").out
    )


def test_a_wrapper_that_prints_a_greeting_spoils_the_answer(cli, tmp_path, monkeypatch):
    wrapper = tmp_path / "vecmem"
    wrapper.write_text(f'#!/bin/sh\necho Welcome\nexec {EXECUTABLE} "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setattr(launch, "executable", lambda: [str(wrapper)])
    assert tried(cli, "grok")["fails"] == ["tools (it printed something that is not JSON)"]


def test_a_key_that_the_host_withholds_is_noticed(cli, monkeypatch):
    monkeypatch.setenv("VECMEM_KEY", "a key that is long enough")
    cli("store", "The vault opens at nine.", "--privacy", "P1")
    (lacking,) = tried(cli, "openclaw")["fails"]
    assert "does not pass VECMEM_KEY" in lacking
