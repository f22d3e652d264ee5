import pytest

from tests.conftest import make_repository


@pytest.fixture
def team(cli, tmp_path, monkeypatch, no_model):
    """Ann has shared a note. Gives a function that runs Bob's commands."""
    no_model()
    monkeypatch.chdir(make_repository(tmp_path / "shop"))

    def bob(*words):
        return cli(*words, "--home", tmp_path / "bob")

    assert "You write as ann" in cli(*"remote add team .vecmem --team --author ann".split()).out
    bob(*"remote add team .vecmem --team --author bob".split())
    cli("store", "Deploy with make release.", "--id", "deploy")
    assert "Shared 1 memory" in cli("share", "deploy").out
    return bob


def test_status_and_sync_say_what_waits_and_what_moved(cli, team):
    assert "team: never synced, 1 memory waiting" in cli("status").out
    assert cli("status", "--json").json["remotes"][0]["waiting"] == 1
    assert cli("sync").out == "team: pushed 1, pulled 0\n"
    done = team("sync", "--json").json
    assert [done[key] for key in ("ok", "pushed", "pulled", "conflicts")] == [True, 0, 1, 0]
    assert team("sync").out == "team: up to date\n"
    assert "nothing waiting" in cli("remote", "list").out


@pytest.mark.parametrize("words", ["list", "recall deploy", "show deploy", "hot-context deploy"])
def test_a_teammates_memory_is_marked_wherever_it_is_shown(cli, team, words):
    cli("sync")
    team("sync")
    words = words.replace("hot-context", "hot-context --prompt").split()
    if words[0] == "hot-context":
        words[-1] = "how do I deploy with make release?"
    assert "by ann" in team(*words).out


def test_editing_or_purging_a_shared_memory_says_who_will_hear(cli, team):
    cli("sync")
    team("sync")
    assert "team gets this" in cli("store", "Deploy by hand.", "--id", "deploy").err
    assert "erases it from team" in cli("forget", "deploy", "--purge").err
    assert "stays with the team" in team("forget", "deploy", "--purge").err


def test_one_failing_remote_fails_the_command_and_not_the_others(cli, team, tmp_path):
    cli("remote", "add", "usb", tmp_path / "usb", "--mine")
    (tmp_path / "usb").rmdir()
    ran = cli("sync", "--json")
    assert ran.code == 1
    assert (ran.json["error"], ran.json["pushed"]) == ("unreachable", 1)
    assert "sync with usb failed" in cli("status").out
    assert "never got: 1" in cli("remote", "remove", "usb").err
    assert cli("sync").code == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("remote add x folder", "say whom the remote is for"),
        ("remote add x folder --team --turns", "never gets conversations"),
        ("remote add x folder --mine --all-notes", "carries every note"),
        ("remote add team folder --mine", "already named"),
        ("remote add x .vecmem --team", "already there"),
        ("remote grant team bob --as reader", "is a folder"),
        ("remote set team --turns on", "not for a --team remote"),
        ("share", "no id and no selector"),
        ("share deploy --remote nowhere", "the remotes are: team"),
    ],
)
def test_a_wrong_command_names_its_cause(cli, team, words, message):
    ran = cli(*words.split())
    assert ran.code != 0
    assert message in ran.err


def test_a_team_needs_a_project(cli):
    assert "--project NAME" in cli(*"remote add team folder --team".split()).err
