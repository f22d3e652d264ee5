import re
from pathlib import Path

import pytest

from tests.conftest import ids
from tests.terminal import on_terminal, unstyled
from vecmem import Vecmem, VecmemError

RUNBOOK = """# Releasing

Tag the commit, and **push** the tag.

The pipeline then builds the wheels.
"""


@pytest.fixture
def talks(memory):
    def turns(thread, day, *said, **more):
        return [
            {
                "id": f"{thread[-1]}{n}",
                "thread": thread,
                "position": n,
                "speaker": "assistant" if n % 2 else "user",
                "text": text,
                "created_at": f"2026-02-{day}T09:30Z",
            }
            | more
            for n, text in reversed(list(enumerate(said)))
        ]

    records = turns("talk-a", 10, "Why is the build slow?", "The cache is cold.\n\nWarm it.", "Ok.")
    records += turns("talk-b", 12, "Rename the table.", "Done.")
    records += turns("talk-c", 11, "Elsewhere.", project="web")
    memory.import_records([*records, {"id": "note", "text": "A note."}], embed=False)
    return memory


def test_threads_are_listed_latest_first_under_their_first_words(talks, cli):
    found = cli("threads", "--json").json["threads"]
    assert [(t["id"], t["title"], t["turns"]) for t in found] == [
        ("talk-b", "Rename the table.", 2),
        ("talk-a", "Why is the build slow?", 3),
    ]
    assert ids(talks.threads(all_projects=True)) == ["talk-b", "talk-c", "talk-a"]
    assert "1 of 2 conversations" in cli("threads", "--limit", "1").out
    (chosen,) = talks.threads(speaker="assistant", until="2026-02-10")
    assert (chosen.title, chosen.turns) == ("Why is the build slow?", 3)


def test_a_thread_is_read_in_order_by_its_id_or_a_turns(talks, cli):
    for id in ("talk-a", "a1"):
        assert [t["id"] for t in cli("thread", id, "--json").json["turns"]] == ["a0", "a1", "a2"]
    assert talks.thread("talk", project="web").id == "talk-c"
    page = cli("thread", "a2").out
    assert page.index("Why is") < page.index("  The cache is cold.") < page.index("  Ok.")
    talks.forget("a1")
    talks.set_privacy("a2", "P0")
    assert ids(talks.thread("talk-a").turns) == ["a0"]
    assert ids(talks.thread("talk-a", private=True).turns) == ["a0", "a2"]
    assert all(each.uses == 0 for each in talks.list())


@pytest.mark.parametrize(
    ("id", "said"),
    [
        ("note", "is a note"),
        ("talk", "2 conversations"),
        ("talk-c", "--project web"),
        ("%", "no c"),
    ],
)
def test_a_thread_that_cannot_be_read_says_why(talks, cli, id, said):
    ran = cli("thread", id)
    assert ran.code == 1
    assert said in ran.err


def test_injections_say_what_came_for_whom_and_why(clock, notes, cli):
    prompt = "will LISTEN work over our pooled pgbouncer connections?"
    notes.hot_context("how do I boil an egg?", session="quiet")
    first = notes.hot_context(prompt, session="one")
    clock.advance(1)
    notes.hot_context(prompt)
    later, earlier = cli("injections", "--json").json["injections"]
    assert (earlier["session"], later["session"]) == ("one", None)
    assert (earlier["ids"], earlier["offered"]) == (first.ids, first.offered)
    assert earlier["at"] == "2026-03-02T12:00:00+00:00"
    assert len(notes.injections(session="one")) == len(notes.injections(since="today")) == 1

    ran = cli("used", first.ids[0], "--unhelpful", "--injection", earlier["number"])
    assert "stay away" in ran.out
    assert [block.memories[0].outcome for block in notes.injections()] == [None, "unhelpful"]
    assert "likely to bear on the prompt; unhelpful" in cli("injections").out
    with pytest.raises(VecmemError, match="did not bring"):
        notes.used("db-backups", unhelpful=True, injection=earlier["number"])

    notes.set_privacy(first.ids[0], "P0")
    assert first.ids[0] not in cli("injections", "--json").out
    assert first.ids[0] in cli("injections", "--json", "--private").out
    clock.advance(31)
    assert notes.injections(private=True) == []


def test_recall_and_list_lead_with_the_title_and_do_not_repeat_it(memory, cli):
    memory.store(RUNBOOK, "release")
    memory.store("Deploys go out on Tuesdays.", "day", title="Deploy day")
    memory.store("Staging is on port 8080. Ask before you change it.", "port")
    assert [line.split("  ")[:2] for line in cli("list").out.splitlines()] == [
        ["port", "Staging is on port 8080. — Ask before you change it."],
        ["day", "Deploy day — Deploys go out on Tuesdays."],
        [
            "release",
            "Releasing — Tag the commit, and push the tag. The pipeline then builds the wheels.",
        ],
    ]
    for query, lead, rest in (
        ("releasing wheels", "release | Releasing |", "  Tag the commit"),
        ("deploy day", "day | Deploy day |", "  Deploys go out"),
        ("staging port", "port | score", "  Staging is on port 8080. Ask"),
    ):
        lines = cli("recall", query, "--limit", "1").out.splitlines()
        assert lines[0].startswith(lead)
        assert lines[1].startswith(rest)


def test_a_monitor_notices_each_write_and_a_restore(memory, home, tmp_path):
    backup = memory.backup(tmp_path / "backup.zip")
    with memory.monitor() as monitor, Vecmem(home) as other:
        other.list()
        assert not monitor.changed()
        other.import_records([{"text": "A note."}], embed=False)
        assert monitor.changed()
        assert not monitor.changed()
        other.restore(backup.path, force=True)
        assert monitor.changed()


def test_the_items_of_a_list_do_not_run_together_in_a_gist(memory, cli):
    memory.store("# Style\n\nRules:\n- Be brief\n- Name the cause.\n- Give a hint", "style")
    assert "Style — Rules: Be brief; Name the cause. Give a hint" in cli("list").out


def test_a_wrapped_item_goes_on_under_its_own_first_word(memory):
    memory.store(f"Steps:\n\n- {'one ' * 25}\n  12. {'two ' * 25}\n{'six ' * 25}", "steps")
    lines = unstyled(on_terminal("show", "steps")).splitlines()
    starts = [re.match(r".*?\b(one|two|six)", line) for line in lines]
    assert [start[0] for start in starts if start] == [
        "  - one",
        "    one",
        "    12. two",
        "        two",
        "  six",
        "  six",
    ]


def test_a_person_sees_paths_as_they_are_typed_and_a_pipe_whole_ones(cli):
    Path("wiki").mkdir()
    for name in ("a", "b"):
        Path(f"wiki/{name}.md").write_text(f"Note {name} has a few words.")
    assert "  wiki/a.md" in unstyled(on_terminal("import", "wiki", "--no-embed"))
    assert "2 files in wiki" in unstyled(on_terminal("undo", "--list"))
    assert f"2 files in {Path.cwd() / 'wiki'}" in cli("undo", "--list").out
