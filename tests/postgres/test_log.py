"""The log of changes: its cursor, its erasure, and the projects that it is kept by."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from tests.postgres.changes import gone, note, pulled, texts
from vecmem import VecmemError
from vecmem.sync import postgres
from vecmem.sync.seam import LAST_EPOCH, Audience, Event, Space

pytestmark = pytest.mark.postgres

ADD_CHANGE = """INSERT INTO vecmem.changes (project, uid, event, epoch, format, body)
    SELECT project, %s, %s, 0, %s, %s FROM vecmem.access"""


def test_eight_clients_that_push_at_once_lose_nothing(hub, join, team):
    hub.as_superuser(
        f"ALTER DATABASE {hub.database} SET default_transaction_isolation = 'serializable'"
    )
    for n in range(8):
        team[0].grant(hub.role(f"w{n}"), "writer")
    writers, start = [join(f"w{n}") for n in range(8)], threading.Barrier(8)

    def push(n):
        start.wait()
        for batch in range(12):
            writers[n].push([note(f"Note {n} {batch} {at}.") for at in range(1 + (n + batch) % 5)])
        return sum(1 + (n + batch) % 5 for batch in range(12))

    seen, cursor = [], None
    with ThreadPoolExecutor(8) as pool:
        pushing = [pool.submit(push, n) for n in range(8)]
        while True:
            last = all(each.done() for each in pushing)
            changes, cursor = pulled(team[2], cursor)
            seen += [change.body["text"] for change in changes]
            if last:
                break
    sent = sum(each.result() for each in pushing)
    assert len(seen) == len(set(seen)) == sent
    counted = (
        "SELECT count(vector), (SELECT sum(passages) FROM vecmem.projects) FROM vecmem.passages"
    )
    assert hub.as_superuser(counted) == [(sent, sent)]


def test_a_push_that_began_first_and_commits_last_is_not_skipped(hub, team):
    owner, _, reader = team
    owner.push([note("Before.")])
    with hub.sql("will") as slow, ThreadPoolExecutor(1) as pool:
        with slow.transaction():
            slow.execute(ADD_CHANGE, [os.urandom(16), "memory", 1, '{"text": "Slow."}'])
            quick = pool.submit(owner.push, [note("Quick.")])
            waiting = f"SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = '{hub.database}'"
            while not (quick.done() or hub.as_superuser(waiting)):
                pass
            first, cursor = pulled(reader)
        quick.result()
    later, _ = pulled(reader, cursor)
    assert [change.body["text"] for change in first + later] == ["Before.", "Slow.", "Quick."]


def test_a_pull_comes_in_pages_and_resumes_after_any(team, monkeypatch):
    monkeypatch.setattr("vecmem.sync.postgres.remote.PAGE", 4)
    sent = [f"Note {n}." for n in range(10)]
    team[0].push([note(text) for text in sent])
    pages = list(team[2].pull(None))
    assert [page.left for page in pages] == [6, 2, 0]
    assert [change.body["text"] for change in pulled(team[2], pages[0].cursor)[0]] == sent[4:]
    assert list(team[2].pull(pages[-1].cursor)) == []


def test_any_text_comes_back_as_it_went(team):
    text = "NUL \0, 'quotes' \"\\ %s $1 {a,b} 한국어 😀"
    team[0].push([note(text)])
    assert texts(team[2]) == [text]


@pytest.mark.parametrize("since", [0, 3], ids=["left empty", "written to since"])
def test_a_server_that_was_restored_from_a_backup_is_noticed(hub, team, since):
    owner, writer, reader = team
    owner.push([note("Lost with the server.")])
    _, cursor = pulled(reader)
    hub.as_superuser("DELETE FROM vecmem.changes; ALTER SEQUENCE vecmem.positions RESTART")
    writer.push([note(f"New {n}.") for n in range(since)])
    (page,) = reader.pull(cursor)
    assert page.rewound
    assert len(page.changes) == since
    assert list(reader.pull(page.cursor)) == []


@pytest.mark.parametrize("by", [1, 0], ids=["its owner", "a moderator"])
def test_a_purge_erases_every_text_and_a_late_change_brings_none_back(hub, team, by):
    secret = note("The xylophone is hidden behind the wardrobe.")
    team[1].push([secret, note("This stays.")])
    team[0].push([note("The xylophone has been moved.", secret.uid, version="2")])
    _, cursor = pulled(team[2])
    assert b"xylophon" in hub.everything()

    team[by].push([gone(secret, Event.PURGED, LAST_EPOCH)])
    assert "backups" in team[by].erase({secret.uid: LAST_EPOCH})[0]
    team[1].push([secret])

    assert b"xylophon" not in hub.everything()
    assert hub.as_superuser("SELECT count(*) FROM vecmem.passages") == [(1,)]
    (page,) = team[2].pull(cursor)
    assert not page.rewound
    assert [change.event for change in page.changes] == [Event.PURGED]
    assert texts(team[2]) == ["This stays.", None]


def test_a_withdrawn_memory_can_be_shared_again(hub, team):
    first = note("First wording.")
    team[1].push([first, gone(first, Event.WITHDRAWN, 1)])
    assert b"First" not in hub.everything()
    team[1].push([note("Second wording.", first.uid, epoch=2)])
    assert hub.as_superuser("SELECT text FROM vecmem.notes") == [("Second wording.",)]


def test_the_newest_entry_is_searched_and_the_owner_alone_hides_it(hub, team):
    owner, writer, _ = team
    first = note("Alpha.", model=None)
    indexed = "SELECT text, hidden, term, vector IS NOT NULL FROM vecmem.notes, vecmem.passages, vecmem.words"
    writer.push([first])
    assert hub.as_superuser(indexed) == [("Alpha.", False, "alpha", False)]
    writer.push([note("Alpha.", first.uid)])
    assert hub.as_superuser(indexed) == [("Alpha.", False, "alpha", True)]
    owner.push([note("Gamma.", first.uid, version="3", hidden=None)])
    writer.push([note("Alpha.", first.uid, version="2", hidden=True)])
    owner.push([note("Gamma.", first.uid, version="4", hidden=None, model=None)])
    assert hub.as_superuser(indexed) == [("Gamma.", True, "gamma", True)]


def test_a_damaged_row_and_a_newer_one_are_named_while_the_rest_goes_on(hub, team):
    with hub.sql("will") as sql:
        for event, format, body in (("memory", 1, '{"te'), ("memory", 1, "[]"), ("memory", 2, "?")):
            sql.execute(ADD_CHANGE, [os.urandom(16), event, format, body])
    team[0].push([note("Sound.")])
    (page,) = team[2].pull(None)
    assert [problem.code for problem in page.problems] == ["damaged_record", "damaged_record"]
    assert page.problems[0].message.startswith("change 1 on postgresql://")
    assert [(each.format, each.body) for each in page.changes] == [(2, {}), (1, {"text": "Sound."})]


def test_projects_are_matched_by_origin_then_kept_by_uid_and_never_by_name(hub, join):
    first = join("olga", "example.org/acme/api")
    first.push([note("Acme's API.")])
    assert texts(join("olga", "example.org/other/api")) == []
    clone = join("olga", "example.org/acme/api")
    assert texts(clone) == ["Acme's API."]
    moved = replace(clone.space, project_origin="example.org/acme/renamed")
    with closing(postgres.connect(hub.location("olga"), moved)) as remote:
        assert texts(remote) == ["Acme's API."]


def test_a_project_without_a_git_remote_is_joined_by_its_number(hub, join):
    def joined(person, suffix=""):
        space = Space(Audience.TEAM, "replica", "anyone", os.urandom(16), "notes")
        return closing(postgres.connect(hub.location(person) + suffix, space, set_up=True))

    with joined("olga") as owner:
        owner.push([note("No origin.")])
        owner.grant(hub.role("will"), "reader")
        number = "#" + owner.notices[0].rpartition("#")[2]
    with (
        joined("will") as namesake,
        joined("will", number) as member,
        joined("otto", number) as other,
    ):
        assert texts(namesake) == []
        assert texts(member) == ["No origin."]
        with pytest.raises(VecmemError, match="is not a member"):
            pulled(other)


def test_after_a_switch_of_model_every_client_is_asked_to_send_again(hub, team):
    first = note("Alpha.")
    team[0].push([first])
    _, cursor = pulled(team[1])
    team[1].push([note("Beta.", model="b-model")])
    assert "another embedding model" in team[1].notices[-1]
    with hub.sql("admin") as sql:
        sql.execute("SELECT vecmem.switch_model('b-model', 'B', 8)")
    assert next(team[1].pull(cursor)).rewound
    team[0].push([note("Alpha.", first.uid, model="b-model")])
    assert hub.as_superuser("SELECT terms FROM vecmem.passages WHERE vector IS NOT NULL") == [
        ("alpha",)
    ]
