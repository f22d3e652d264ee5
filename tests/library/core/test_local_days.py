import time

import pytest

from tests.conftest import ids
from vecmem.core import clock
from vecmem.core.dates import parse_bound


@pytest.fixture
def zone(monkeypatch):
    def move(name, now):
        monkeypatch.setenv("TZ", name)
        monkeypatch.setenv("VECMEM_NOW", now)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()


def work(memory, offset):
    times = {"before": "09T23:30", "yesterday": "10T11:00", "today": "11T00:30"}
    said = "Worked on the importer,"
    records = [
        {"id": id, "text": f"{said} part {number}.", "created_at": f"2026-02-{at}{offset}"}
        for number, (id, at) in enumerate(times.items())
    ]
    memory.import_records([*records, {"id": "diary", "text": "Rain.", "created_at": "2026-02-11"}])


@pytest.mark.parametrize(
    ("name", "offset", "hour"),
    [("America/Los_Angeles", "-08:00", "18:30"), ("Asia/Seoul", "+09:00", "07:00")],
)
def test_days_that_are_typed_or_shown_are_local(memory, cli, zone, name, offset, hour):
    zone(name, f"2026-02-11T{hour}{offset}")
    work(memory, offset)
    assert sorted(ids(memory.list(since="today"))) == ["diary", "today"]
    assert ids(memory.list(since="yesterday", until="2026-02-10")) == ["yesterday"]
    assert ids(memory.list(since="2026-02-10 10:59", until="2026-02-10 11:01")) == ["yesterday"]
    assert "diary" in ids(memory.list(since="2026-02-11T00:00:00Z"))
    assert memory.recall("what was worked on yesterday?")[0].id == "yesterday"
    assert "2026-02-09 23:30" in cli("show", "before").out
    days = {line.split()[0]: line for line in cli("list").out.splitlines()}
    assert "2026-02-11" in days["diary"]
    assert "2026-02-11" in days["today"]
    assert "2026-02-09" in days["before"]
    assert cli("show", "before", "--json").json["created_at"].endswith("+00:00")


@pytest.mark.parametrize(
    ("name", "day", "hours"),
    [
        ("America/Los_Angeles", "2026-03-08", 23),
        ("America/Los_Angeles", "2026-11-01", 25),
        ("America/Santiago", "2026-09-06", 23),  # which has no midnight
    ],
)
def test_a_day_on_which_the_clocks_change_has_its_true_length(zone, name, day, hours):
    zone(name, "2026-12-01T12:00Z")
    start, end = (parse_bound("day", day, clock.now(), end=end) for end in (False, True))
    assert round((end - start) / 3600) == hours


def test_turns_that_share_a_time_are_listed_by_position(memory):
    said = {"thread": "t", "created_at": "2026-02-10T09:30Z"}
    turns = [said | {"id": f"n{n}", "position": n, "text": f"Turn {n}."} for n in (0, 2, 1, 3)]
    memory.import_records(turns, embed=False)
    for filters in ({}, {"thread": "t"}):
        assert ids(memory.list(sort="oldest", **filters)) == ["n0", "n1", "n2", "n3"]
        assert ids(memory.list(sort="newest", **filters)) == ["n3", "n2", "n1", "n0"]
