"""What holds for the history of every host."""

import pytest

from tests.adapters import histories
from tests.adapters.histories import ALL
from tests.adapters.transcripts import EPOCH, ClaudeSession, turns, write
from vecmem_adapters.capture.handover import TURN_END
from vecmem_adapters.capture.jobs import steps, to_job

FIRST = [("user", "Where do invoices go?"), ("assistant", "To the café queue.")]
SECOND = [("user", "And the receipts?"), ("assistant", "There too.")]


def words(exchange):
    return [text for _, text in exchange]


def capture(memory, history, exchange):
    job = to_job(history.agent, TURN_END, history.stop(*words(exchange)))
    for items in steps(memory, job):
        assert memory.import_records(items, embed=False).ok


@pytest.mark.parametrize("kind", ALL)
def test_only_speech_comes_in_and_only_once(memory, load, api, kind):
    history = kind(api)
    path = history.add(*words(FIRST))
    assert load(path)["errors"] == []
    assert turns(memory) == FIRST
    first = memory.list(project="api", sort="oldest")[0]
    assert (first.source, first.thread) == (kind.agent, history.id)
    assert first.created_at.timestamp() == EPOCH
    assert load("--discover")["unchanged"] == 1
    history.add(*words(SECOND))
    again = load("--discover")
    assert (again["imported"], again["updated"]) == (2, 0)
    assert turns(memory) == FIRST + SECOND


@pytest.mark.parametrize("kind", ALL)
def test_a_captured_turn_is_not_stored_again(memory, load, api, kind):
    history = kind(api)
    history.add(*words(FIRST))
    capture(memory, history, FIRST)
    capture(memory, history, SECOND)  # before the host has written it down
    assert turns(memory) == FIRST + SECOND
    history.add(*words(SECOND))
    assert load("--discover")["imported"] == 0
    assert turns(memory) == FIRST + SECOND


def test_reconcile_recovers_the_turns_of_every_host(cli, memory, api):
    for number, kind in enumerate(ALL):
        kind(api, f"{number:08}-0000-4000-8000-000000000001").add(*words(FIRST))
    assert cli("reconcile", "--all", "--no-embed").code == 0
    assert turns(memory) == FIRST * len(ALL)


def test_a_hosts_whole_folder_gives_its_conversations_and_nothing_else(memory, load, api):
    path = histories.Gemini(api).add(*words(FIRST))
    write(path.parent.parent / "tool-outputs/run.txt", "NOISE")
    load(path.parents[3])
    assert [each.text for each in memory.list(all_projects=True, sort="oldest")] == words(FIRST)


def test_discover_can_name_hosts_and_its_dry_run_shows_projects(cli, memory, load, api):
    histories.Gemini(api).add(*words(FIRST))
    histories.Copilot(api, "other").add(*words(SECOND))
    claude = ClaudeSession("/gone/shop")
    claude.add(claude.user("Hello."))
    planned = load("--discover", "--agents", "gemini,claude", "--dry-run")
    assert planned["projects"] == [
        {"project": "api", "memories": 2},
        {"project": "shop", "memories": 1},
    ]
    assert (
        "By project:\n      2  api\n"
        in cli("import", "--discover", "--agents=gemini", "--dry-run").out
    )
    assert memory.projects() == []
    refused = cli("import", "--discover", "--agents", "gemeni")
    assert refused.code != 0
    assert "gemini" in refused.err


@pytest.mark.parametrize("trigger", [{"platform": "cron"}, {"trigger": "heartbeat"}])
def test_a_run_that_no_person_began_is_not_captured(api, trigger):
    assert to_job("hermes", TURN_END, histories.History(api).stop("a", "b") | trigger) is None
