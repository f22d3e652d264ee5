"""A fork's copies of its parent's turns are stored once, in the parent."""

import json

import pytest

from tests.adapters import histories
from tests.adapters.transcripts import (
    EPOCH,
    WHEN,
    ClaudeSession,
    CodexThread,
    HermesSession,
    append,
)

LATER = "2026-02-11T09:30:00.000Z"
ASKED, ANSWERED, AGAIN = "Where do invoices go?", "To the queue.", "Go on."


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def claude(api, **mark):
    parent, fork = ClaudeSession(api, "parent"), ClaudeSession(api, "fork")
    shared = [parent.user(ASKED), parent.agent(ANSWERED)]
    parent.add(*shared, parent.user(AGAIN, "p2"), parent.agent("In the parent."))
    copies = [shared[0] | {"sessionId": "fork"}, shared[1] | {"sessionId": "fork"} | mark]
    at = {} if mark else {"timestamp": LATER}
    return parent.path, fork.add(*copies, fork.user(AGAIN, "p3", **at), fork.agent("In the fork."))


def claude_marked(api):
    return claude(api, requestSessionId="parent")


def codex(api):
    parent, fork = CodexThread(api, id="parent"), CodexThread(api, id="fork")
    replay = [line | {"timestamp": LATER} for line in lines(parent.add("t1", ASKED, ANSWERED))]
    header = {"id": "fork", "forked_from_id": "parent", "cwd": str(api)}
    append(fork.path, [{"type": "session_meta", "payload": header}, *replay])
    return parent.add("t2", AGAIN, "In the parent."), fork.add("t3", AGAIN, "In the fork.")


def pi(api, kind=histories.Pi):
    parent, fork = kind(api, "parent"), kind(api, "fork")
    shared = [parent.message("user", ASKED), parent.message("assistant", ANSWERED)]
    parent.lines(*shared)
    fork.parent = str(parent.path) if kind is histories.Pi else "parent"
    fork.lines(*shared)
    return parent.add(AGAIN, "In the parent."), fork.add(AGAIN, "In the fork.")


def openclaw(api):
    return pi(api, histories.OpenClaw)


def qwen(api):
    parent, fork = histories.Qwen(api, "parent"), histories.Qwen(api, "fork")
    stamp = {"sessionId": "fork", "forkedFrom": {"sessionId": "parent"}}
    append(fork.path, [line | stamp for line in lines(parent.add(ASKED, ANSWERED))])
    return parent.add(AGAIN, "In the parent."), fork.add(AGAIN, "In the fork.")


def opencode(api):
    parent, fork = histories.OpenCode(api, "parent"), histories.OpenCode(api, "fork")
    fork.began += 100
    for session in (fork, parent):
        session.add(ASKED, ANSWERED)
    fork.count = 200
    return parent.add(AGAIN, "In the parent."), fork.add(AGAIN, "In the fork.")


def hermes(api):
    parent, fork = HermesSession(api, "parent"), HermesSession(api, "fork")
    for session, at in ((fork, EPOCH + 60), (parent, EPOCH)):
        session.add(("user", ASKED), ("assistant", ANSWERED), at=at)
    mark = json.dumps({"_branched_from": "parent"})
    fork.execute("UPDATE sessions SET model_config = ? WHERE id = 'fork'", (mark,))
    parent.add(("assistant", "In the parent."))
    return parent.path, fork.add(("user", AGAIN), ("assistant", "In the fork."))


def thread(memory, id):
    found = memory.list(thread=id, all_projects=True)
    return [turn.text for turn in sorted(found, key=lambda turn: turn.position)]


@pytest.mark.parametrize("order", ["parent first", "fork first", "at once"])
@pytest.mark.parametrize("forked", [claude, claude_marked, codex, pi, qwen])
def test_the_order_of_reading_makes_no_difference(memory, load, api, forked, order):
    parent, fork = forked(api)
    runs = {"parent first": [[parent], [fork]], "fork first": [[fork], [parent]]}
    results = [load(*paths) for paths in runs.get(order, [[fork, parent]])]
    assert [result["updated"] for result in results] == [0] * len(results)
    assert thread(memory, "parent") == [ASKED, ANSWERED, AGAIN, "In the parent."]
    assert thread(memory, "fork") == [AGAIN, "In the fork."]
    assert {
        turn.created_at.timestamp() for turn in memory.list(project="api", thread="parent")
    } == {EPOCH}


@pytest.mark.parametrize("forked", [openclaw, opencode, hermes])
def test_a_fork_in_a_database(memory, load, api, forked):
    assert load(forked(api)[0])["updated"] == 0
    assert thread(memory, "parent")[:2] == [ASKED, ANSWERED]
    assert thread(memory, "fork") == [AGAIN, "In the fork."]


@pytest.mark.parametrize("forked", [claude, codex, pi])
@pytest.mark.parametrize("was_imported", [True, False])
def test_a_parent_whose_file_is_gone(memory, load, api, forked, was_imported):
    parent, fork = forked(api)
    if was_imported:
        load(parent)
    parent.unlink()
    load(fork)
    inherited = [] if was_imported else [ASKED, ANSWERED]
    assert thread(memory, "fork") == [*inherited, AGAIN, "In the fork."]
    assert len(thread(memory, "parent")) == (4 if was_imported else 0)


def test_two_sessions_that_name_each_other_as_parent_are_still_read(memory, load, api):
    one, other = histories.Pi(api, "one"), histories.Pi(api, "other")
    one.parent, other.parent = str(other.path), str(one.path)
    shared = one.message("user", ASKED) | {"timestamp": WHEN}
    load(one.lines(shared))
    load(other.lines(shared))
    assert [turn.text for turn in memory.list(project="api")] == [ASKED]
