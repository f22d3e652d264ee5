import re
import shlex

import yaml

from tests.conftest import make_repository
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.mcp.catalogue import TOOLS

TEXT = skill.SOURCE.read_text("utf-8")


def test_every_command_in_the_skill_runs(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "shop"))
    lines = "".join(re.findall(r"```sh\n(.*?)```", TEXT, re.DOTALL)).splitlines()
    assert len(lines) == len(re.findall(r"^vecmem (?!keeps)", TEXT, re.MULTILINE)) > 15
    for line in lines:
        program, *words = shlex.split(line, comments=True)
        ran = cli(*words)
        assert (program, ran.code) == ("vecmem", 0), f"{line}\n{ran.err}"
    pinned = [each["text"] for each in cli("list", "--pinned", "--json").json["memories"]]
    assert "Never deploy on a Friday." in pinned


def test_the_front_matter_is_what_hosts_accept():
    front = yaml.safe_load(TEXT.split("---")[1])
    assert front["name"] == "vecmem"
    assert "#forget_this" in front["description"]
    assert len(front["description"]) <= 1024


def test_the_skill_covers_every_tool():
    assert [name for name in TOOLS if f"vecmem {name.replace('_', '-')}" not in TEXT] == []


def test_the_installed_skill_tells_how_to_reach_the_store(cli, tmp_path):
    home = tmp_path / "my store"
    cli("store", "It is here.", "--home", home)
    last = skill.edit(tmp_path, home).add("").splitlines()[-1]
    _, *options = shlex.split(last.split("`")[-2])
    assert "It is here." in cli(*options, "list").out
