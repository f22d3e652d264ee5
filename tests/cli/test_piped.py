"""What a program reads from a pipe: a line for each thing, and long lists as they come."""

import shlex
import sys

import pytest

from vecmem import VecmemError, to_json
from vecmem.memories import browsing

BROKEN = "one\n\nFORGED two"


@pytest.fixture
def five(memory, monkeypatch):
    """Three pages of memories."""
    monkeypatch.setattr(browsing, "PAGE", 2)
    records = [{"id": f"n{n}", "text": f"Note {n}.", "importance": n % 3 / 3} for n in range(5)]
    memory.import_records(records, embed=False)
    return memory


def test_a_line_break_in_a_name_starts_no_line(cli, memory):
    names = {"tags": [BROKEN], "thread": BROKEN, "speaker": BROKEN, "source": BROKEN}
    memory.import_records([{"id": f"turn {BROKEN}", "text": "Hello."} | names], project=BROKEN)
    here = ("--project", BROKEN)
    runs = [
        cli("store", "Staging listens on port 8080.", "--id", BROKEN, *here),
        cli("store", "Staging listens on port 9090.", "--id", f"new {BROKEN}", *here),
        cli("conflicts", *here),
        cli("show", f"turn {BROKEN}", *here),
        cli("list", *here),
        cli("recall", "staging port", *here),
        cli("forget", BROKEN, *here),
        cli("project", "list"),
        cli("show", BROKEN),
    ]
    for ran in runs:
        lines = (ran.out + ran.err).splitlines()
        assert any("one FORGED two" in line for line in lines), ran
        assert [line for line in lines if line.strip().startswith("FORGED")] == []


def test_the_command_shown_for_an_id_with_a_line_break_works(cli, memory):
    memory.store("Staging listens on port 8080.", BROKEN)
    warned = cli("store", "Staging listens on port 9090.", "--id", "new").out
    command = warned.partition("holds: vecmem ")[2].splitlines()[0]
    assert cli(*shlex.split(command)).code == 0
    assert memory.show(BROKEN).superseded_by == "new"


def test_a_text_keeps_its_own_lines(cli, memory):
    memory.import_records([{"id": "steps", "text": "First this.\nThen that."}], embed=False)
    assert "\nFirst this.\nThen that.\n" in cli("show", "steps").out


@pytest.mark.parametrize(
    "options", [{}, {"sort": "retention"}, {"limit": 3}, {"tier": "cold"}, {"sort": "id"}]
)
def test_a_streamed_list_is_the_librarys_list(clock, cli, five, options):
    whole = five.list(**options)
    printed = cli("list", "--json", *(f"--{name}={value}" for name, value in options.items())).json
    assert printed == {"ok": True, "memories": to_json(whole), "total": whole.total, "notices": []}


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_page_is_printed_before_the_next_is_read(cli, five, monkeypatch, flags):
    load, printed = browsing.load, []

    def counting(*given, **options):
        printed.append(sys.stdout.getvalue())
        return load(*given, **options)

    monkeypatch.setattr(browsing, "load", counting)
    cli("list", *flags)
    assert ["Note 4." in out for out in printed] == [False, True, True]


def test_a_failure_half_way_still_gives_one_json_object(cli, five, monkeypatch):
    load = browsing.load

    def failing(*given, **options):
        if sys.stdout.getvalue():
            raise VecmemError("io_error", "the disk has gone")
        return load(*given, **options)

    monkeypatch.setattr(browsing, "load", failing)
    ran = cli("list", "--json")
    assert ran.code == 1
    assert ran.json["ok"] is False
    assert ran.json["error"] == "io_error"


def test_a_stream_leaves_out_what_is_purged_or_hidden_meanwhile(five):
    stream = iter(five.stream(sort="id"))
    assert next(stream).id == "n0"
    five.purge("n2")
    five.forget("n3")
    assert [memory.id for memory in stream] == ["n1", "n4"]


def test_a_streamed_export_holds_every_record(cli, five):
    printed = cli("export", "--json").json
    assert printed["records"] == list(five.export_records())
    assert printed["exported"] == 5
