import pytest

from vecmem import VecmemError

COMMANDS = (
    ["store", "Builds use Node 22."],
    ["recall", "what did builds use last year?"],
    ["hot-context", "--prompt", "what happened yesterday?"],
    ["list", "--since", "99999w"],
    ["show", "old"],
    ["status"],
    ["prune"],
    ["export"],
    ["check"],
)


def test_after_the_clock_is_set_back_what_is_stored_later_is_still_the_newer(memory, clock):
    memory.store("Builds use Node 20.", "old")
    clock.advance(-3650)
    (warning,) = memory.store("Builds use Node 22.", "new").contradiction_warnings
    (conflict,) = memory.conflicts()
    assert conflict.command == warning.command
    assert memory.recall("which Node do builds use?")[0].id == "new"
    assert any("the clock says 2016" in note for note in memory.status().attention)


@pytest.mark.parametrize("now", ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00"])
def test_a_clock_at_the_calendars_end_is_named(memory, monkeypatch, now):
    monkeypatch.setenv("VECMEM_NOW", now)
    with pytest.raises(VecmemError, match="VECMEM_NOW says that it is the year"):
        memory.store("Builds use Node 22.")


@pytest.mark.slow
@pytest.mark.parametrize("now", ["1000-01-01", "1970-01-01", "9000-12-31"])
def test_commands_work_at_the_ends_of_the_years_allowed(memory, cli, monkeypatch, now):
    memory.store("Builds use Node 20.", "old")
    (memory.home / "config.toml").write_text("base_days = 1000000\ncold_days = 1000000")
    monkeypatch.setenv("VECMEM_NOW", now)
    for words in COMMANDS:
        assert cli(*words).code == 0, words


@pytest.mark.parametrize("date", ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00"])
def test_a_record_dated_at_the_calendars_end_is_refused(memory, date):
    (problem,) = memory.import_records([{"text": "Long ago.", "created_at": date}]).errors
    assert "not a date" in problem.message
