"""The full-screen app, at 80×24 unless a test says otherwise."""

import asyncio
import functools
import os
import shlex
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from textual import events

from tests.browsing import browsing
from tests.conftest import ids, spawn
from tests.terminal import Terminal
from vecmem import Vecmem
from vecmem_cli.browse.prose import laid_out, prose

HOSTILE = (
    "[bold red]markup[/] [@click=app.quit]x[/] [/oops] <b>html</b> &#x202e; __init__.py "
    "[link](https://example.org/) \x1b]0;title\x07\x1b[2J\x9b31m \u202eend"
)
RUNBOOK = "# Releasing\n\n- Tag the **commit**.\n- Run `make wheel`."


def piloted(test):
    @functools.wraps(test)
    def run(**fixtures):
        asyncio.run(test(**fixtures))

    return run


@pytest.fixture
def few(memory):
    records = [
        {"id": "lunch", "text": "Lunch is at noon.", "kind": "episodic", "source": "diary"},
        {"id": "backups", "text": "Database backups are kept for 35 days.", "tags": ["ops"]},
        {"id": "release", "text": RUNBOOK, "cues": ["ship it"], "kind": "procedural"},
        {"id": "css", "text": "Styles live in one file.", "project": "web"},
    ]
    memory.import_records(records)
    return memory


@piloted
async def test_a_memory_is_shown_rendered_with_its_cues_history_and_curve(few):
    few.store(RUNBOOK.replace("wheel", "dist"), "release")
    async with browsing(few, (120, 40)) as user:
        assert user.listed == ["release", "backups", "lunch"]
        for shown in (
            "• Tag the commit.",
            "Run make dist.",
            '"ship it"',
            "- - Run `make wheel`.",
            "┬ today",
        ):
            assert shown in user.screen
        await user.press("j", "enter")
        assert "kept for 35 days" in user.screen
        assert "Lunch" not in user.screen


@piloted
async def test_a_search_follows_the_keys_and_is_no_use(few):
    async with browsing(few) as user:
        await user.press("slash")
        await user.type("db snapshots")
        assert user.listed[0] == "backups"
        await user.press("escape")
        assert user.listed[0] == "release"
    assert [each.uses for each in few.list()] == [0, 0, 0]


@piloted
async def test_keys_do_not_wait_for_a_search_and_a_burst_of_them_changes_nothing(few, monkeypatch):
    go_on, recall, asked = threading.Event(), few.recall, []

    def held(words, *arguments, **named):
        asked.append(words)
        assert go_on.wait(60)
        return recall(words, *arguments, **named)

    monkeypatch.setattr(few, "recall", held)
    async with browsing(few) as user:
        for key in ("slash", *"dup"):
            user.app.post_message(events.Key(key, "/" if key == "slash" else key))
        await user.pilot.press(*"lunch")
        await user.pilot.pause()
        assert "duplunch" in user.screen
        go_on.set()
        await user.settle()
    assert asked[1:] == ["duplunch"]
    assert len(few.list()) == 3
    assert not few.list(pinned=True)


@pytest.mark.parametrize(
    ("keys", "typed", "listed"),
    [
        ("K", "epi", ["lunch"]),
        ("T", "hot", ["release"]),
        ("S", "diary", ["lunch"]),
        ("P", "web", ["css"]),
    ],
)
@piloted
async def test_each_filter_narrows_the_list_and_a_search(few, keys, typed, listed):
    few.used("release")
    async with browsing(few) as user:
        await user.press(keys)
        await user.type(typed)
        await user.press("enter")
        assert user.listed == listed
        await user.press("slash", "x")
        assert user.listed == listed


@piloted
async def test_one_memory_is_pinned_forgotten_moved_and_each_undone(few):
    async with browsing(few) as user:
        await user.press("p")
        assert few.show("release").pinned
        await user.press("d")
        assert "pinned. Forget anyway?" in user.screen
        await user.press("n", "j", "d")
        assert "Forgot backups" in user.screen
        assert user.listed == ["release", "lunch"]
        await user.press("m")
        await user.type("home")
        await user.press("enter")
        assert ids(few.list(project="home")) == ["lunch"]
        await user.press("F")
        assert user.listed == ["backups"]
        await user.press("escape", "u", "u", "u")
        assert user.listed == ["release", "backups", "lunch"]
        assert not few.show("release").pinned
        await user.press("u")
        assert "Undo the import of 4 memories" in user.screen
        await user.press("n")
        assert len(few.list()) == 3


@piloted
async def test_many_are_changed_after_a_question_and_merged(few):
    async with browsing(few) as user:
        await user.press("a", "d")
        assert "Forget 3 memories?" in user.screen
        await user.press("y")
        assert few.list() == []
        await user.press("u", "space", "space", "M", "enter")
        assert user.listed == ["release", "lunch"]
        assert few.show("release").tags == ("ops",)


@pytest.mark.slow
@piloted
async def test_an_edit_is_saved_and_a_failed_editor_is_told(few, monkeypatch):
    script = "import sys, pathlib; p = pathlib.Path(sys.argv[1]); p.write_text(p.read_text().replace('wheel', 'dist'))"
    monkeypatch.setenv("VISUAL", shlex.join([sys.executable, "-c", script]))
    async with browsing(few) as user:
        await user.press("e")
        assert "make dist" in user.screen
        await user.press("u")
        assert few.show("release").text == RUNBOOK
        monkeypatch.setenv("VISUAL", "false")
        await user.press("e")
        assert "error:" in user.screen


@pytest.mark.slow
@piloted
async def test_another_processs_write_appears_and_the_cursor_stays(few):
    async with browsing(few) as user:
        await user.press("j")
        line = '{"id": "new", "text": "Llamas graze uphill."}'
        assert spawn("import", "-", "--no-embed", stdin=line).code == 0
        async with asyncio.timeout(60):
            while "Llamas" not in user.screen:
                await user.pilot.pause(0.05)
        assert user.app.view.rows.current.id == "backups"


@pytest.mark.slow
@piloted
async def test_a_long_list_is_fetched_as_it_is_scrolled(memory):
    memory.import_records(({"text": f"Note {n}."} for n in range(120)), embed=False)
    async with browsing(memory) as user:
        assert len(user.listed) == 50
        await user.press("G", "G", "G")
        assert "▌ Note 0." in user.screen


@piloted
async def test_a_conversation_is_read_and_an_injection_judged(few):
    for speaker, text in (("user", "Why so slow?"), ("assistant", "The cache is **cold**.")):
        few.store(text, thread="t", speaker=speaker)
    assert few.hot_context("how long are database backups kept?", session="s").ids == ["backups"]
    async with browsing(few) as user:
        await user.press("t")
        user.app.reload()
        await user.settle()
        assert user.screen.index("Why so slow?") < user.screen.index("The cache is cold.")
        await user.press("2")
        assert "2 turns" in user.screen
        await user.press("d", "y")
        assert few.threads() == []
        await user.press("3")
        assert "% likely to bear" in user.screen
        await user.press("x")
        assert [cue.helpful for cue in few.show("backups", opened=False).learnt_cues] == [False]


@piloted
async def test_conflicts_and_repeats_stand_side_by_side_and_are_settled(memory):
    texts = {"old": "Staging listens on port 8080.", "new": "Staging listens on port 9090."}
    texts |= {"a": "We deploy on Tuesdays.", "b": "We deploy on Tuesdays"}
    memory.import_records({"id": id, "text": text} for id, text in texts.items())
    async with browsing(memory) as user:
        await user.press("4", "s")
        assert any("8080." in line and "9090." in line for line in user.screen.splitlines())
        await user.press("c")
        assert memory.conflicts()[0].confirmed
        await user.press("b")
        assert memory.conflicts() == []
        await user.press("u", "o")
        assert memory.show("new").superseded_by == "old"
        await user.press("u", "n", "5")
        assert any(line.count("We deploy") == 2 for line in user.screen.splitlines())
        other = memory.duplicates().groups[0].ids[1]
        await user.press("w", "M")
        assert sorted(ids(memory.list())) == [other, "new"]


@piloted
async def test_a_conflict_in_a_long_note_opens_at_the_words_in_dispute(memory):
    steps = "".join(
        f"- Warm the {name} cache.\n" for name in "page font icon map dns tls css".split()
    )
    memory.store(f"# Running staging\n\n{steps * 2}\nStaging listens on port 8080.", "runbook")
    assert memory.store("Staging listens on port 9090.").contradiction_warnings
    async with browsing(memory) as user:
        await user.press("4")
        assert "… Staging listens on port 8080." in user.screen
        await user.press("enter")
        assert "Warm the page cache" in user.screen


@piloted
async def test_every_source_can_be_chosen_and_not_only_those_in_sight(memory):
    files = ["docs/a.md", "docs/b.md", "docs/deep/c.md"]
    sources = ["codex", *(str(memory.cwd / file) for file in files), *["new"] * 60]
    records = ({"id": n, "text": f"Note {n}.", "source": each} for n, each in enumerate(sources))
    memory.import_records(records, embed=False)
    async with browsing(memory) as user:
        await user.press("S")
        for option in ("new (60)", " docs/ (3)", "codex (1)", " docs/deep/c.md (1)"):
            assert option in user.screen
        await user.type("docs")
        await user.press("enter")
        assert user.listed == ["3", "2", "1"]


@piloted
async def test_the_list_scrolls_by_whole_rows_and_names_only_other_projects(memory):
    memory.link_project("shop")
    memory.store("A global one.", "everywhere", project=None)
    memory.import_records(({"id": n, "text": f"Note {n}."} for n in range(11)), embed=False)
    async with browsing(memory) as user:
        await user.press("G")
        rows = [line[:36] for line in user.screen.splitlines()[3:]]
    assert "Note 7." in rows[0]
    assert "▌ A global one." in rows[16]
    assert "global" in rows[17]
    assert "shop" not in "".join(rows)


@piloted
async def test_stored_text_stays_text_in_every_view_and_dialog(memory):
    named = {"project": "[/p]\x1b[2J", "source": HOSTILE, "tags": ["[/t]"], "pinned": True}
    records = [named | {"id": f"[/{n}]", "text": HOSTILE + "." * n} for n in range(2)]
    records.append(named | {"text": HOSTILE, "thread": "[/t]", "speaker": "[/s]\x07"})
    assert memory.import_records(records).imported == 3
    memory.link_project(named["project"])
    memory.hot_context(session="[/s]")
    async with browsing(memory, (230, 30)) as user:
        page = "".join(line[76:] for line in user.screen.splitlines())
        for typed in (
            "[bold red]markup[/]",
            "__init__.py",
            "<b>html</b> &#x202e;",
            "(https://example.org/)",
        ):
            assert typed in page
        for key in "j S enter P escape a d n M escape 2 3 5".split():
            await user.press(key)
            assert not set(user.screen) & set("\x1b\x07\x9b\u202e")
            styles = [part.style for strip in user.strips for part in strip if part.style]
            assert not any(style.link or "@click" in style.meta for style in styles)


@pytest.mark.parametrize(
    "text",
    [
        "| a |\n|---|\n| b | hidden |",
        "> " * 40 + "hidden",
        "```sh hidden\nls\n```",
        "<!-- hidden -->",
        "[a]: hidden",
    ],
)
def test_markdown_hides_no_words(text):
    assert "hidden" in "".join(part.text for line in laid_out(prose(text), 40) for part in line)


@piloted
async def test_a_secret_is_seen_only_with_private(memory):
    memory.store("The door code is 48213.", privacy="P0")
    for private in (False, True):
        async with browsing(memory, private=private) as user:
            assert ("48213" in user.screen) == private


@pytest.mark.slow
@piloted
async def test_every_key_is_in_the_help_and_does_no_harm_in_an_empty_store(memory):
    async with browsing(memory) as user:
        await user.press("question_mark")
        for said in (
            "forget, or bring back",
            "unhelpful",
            "scan all notes",
            "keep another",
            "quit",
        ):
            assert said in user.screen
        await user.press("escape", *"pedmMtaj", "space", "enter", *"2d3xh4onbc5wMu")
        assert "nothing to undo" in user.screen


@pytest.mark.slow
@piloted
async def test_a_refusal_is_shown_and_the_app_goes_on(few, home):
    with Vecmem(home) as other:
        other.store("Another with that id.", "release", project="web")
    async with browsing(few) as user:
        await user.press("m")
        await user.type("web")
        await user.press("enter")
        assert "error: another memory there has the id" in user.screen


@pytest.mark.slow
def test_the_demo_runs():
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    demo = Path(__file__).parents[2] / "docs/demo.sh"
    shown = subprocess.check_output(["sh", demo], env=os.environ | {"PATH": path}, text=True)
    for said in ("kept for 35 days", "Nothing relevant", "[pnpm]", "may contradict", "Removed 2"):
        assert said in shown.partition("# Recall goes")[2]


def test_it_needs_a_terminal_and_no_other_command_loads_textual(cli):
    assert "needs a terminal" in cli("browse").err
    code = "import sys, vecmem_cli.main as m; m.run(['--help']); sys.exit('textual' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


@pytest.mark.slow
def test_on_a_real_terminal_with_no_colour_it_draws_lends_the_screen_and_quits(few):
    with Terminal(["vecmem", "browse"], NO_COLOR="1", VISUAL="sed -i s/Styles/Sheets/") as terminal:
        terminal.wait_for("Retention")
        terminal.send("e")
        terminal.wait_for("Edited css")
        terminal.send("q")
        assert terminal.finish() == 0
    assert few.show("css", project="web").text.startswith("Sheets")
    assert terminal.colours() == set()
