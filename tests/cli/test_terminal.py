import json
import re
from pathlib import Path

import pytest
from rich.cells import cell_len

from tests.terminal import on_terminal, unstyled

HOSTILE = (
    "Beware [bold red]markup[/] [/oops] :smile: \x1b]0;title\x07\x1b[2J\x9b31m \u202eand escapes."
)


def test_matching_words_are_highlighted_beside_id_age_and_score(notes):
    output = on_terminal("recall", "nightly backups", "--limit", "1")
    assert re.search(r"\x1b\[[0-9;]+mbackups\x1b\[0m", output)
    assert re.match(r"● Nightly [^·]+\n  db-backups · score \d\.\d\d · just now", unstyled(output))


@pytest.mark.parametrize(
    "line",
    ["recall 배포 pgbouncer --explain", "list", "show pgbouncer-mode", "status", "recall --help"],
)
def test_output_fits_80_columns(clock, notes, line):
    notes.store("x" * 300, "a-very-long-id-" * 8)
    clock.advance(80)
    lines = unstyled(on_terminal(*line.split())).splitlines()
    assert len(lines) > 5
    assert max(map(cell_len, lines)) <= 80


def test_no_color_is_respected(notes):
    assert "\x1b" not in on_terminal("recall", "backups", NO_COLOR="1") + on_terminal(
        "status", NO_COLOR="1"
    )


@pytest.mark.parametrize("line", ["recall markup", "list", "show [/x]"])
def test_stored_text_stays_text(memory, cli, line):
    memory.store(HOSTILE, "[/x]", tags=["\x1b[2J"])
    for output in (on_terminal(*line.split(), NO_COLOR="1", columns=110), cli(*line.split()).out):
        assert "[bold red]markup[/] [/oops] :smile:" in output
        assert not set(output) & set("\x1b\x07\x9b\u202e")
    assert not set(cli(*line.split(), "--json").out) & set("\x1b\x07\x9b\u202e")


def test_an_import_shows_its_progress():
    Path("in.jsonl").write_text(
        "".join(json.dumps({"text": f"Note {n}."}) + "\n" for n in range(600))
    )
    assert re.search(r"Embedding .*600/600", unstyled(on_terminal("import", "in.jsonl")))


def test_show_draws_the_curve_and_gives_the_day(clock, memory):
    memory.store("A note.", "a")
    output = unstyled(on_terminal("show", "a"))
    assert "goes cold on 2026-05-31" in output
    assert "█" in output
