import json

import pytest

from tests.conftest import make_repository
from vecmem import VecmemError
from vecmem.text.defusing import defused
from vecmem.text.fence import ids_in
from vecmem_adapters.mcp import tools


@pytest.fixture
def call(memory):
    return lambda name, **arguments: json.loads(tools.call(memory, name, arguments))


def test_a_memory_comes_with_the_title_and_cues_that_it_was_stored_with(call):
    call("store", text="Run make dist.", id="release", title="Releasing", cues=["ship it"])
    call("store", text="Run make dist, then tag.", id="release", title="", cues=[], pinned=True)
    shown = call("show", id="release")
    assert shown["text"] == "Run make dist, then tag."
    assert shown["title"] == "Releasing"
    assert shown["cues"] == ["ship it"]
    assert shown["pinned"]
    assert shown["pages"] == 1
    assert call("list")["memories"][0]["title"] == "Releasing"
    assert call("recall", query="make dist")["results"][0]["title"] == "Releasing"


def test_a_title_that_only_repeats_the_text_is_not_listed(call):
    call("store", text="Lunch is at noon.")
    assert "title" not in call("list")["memories"][0]


def test_a_long_memory_comes_whole_in_pages_that_every_host_passes_on(memory, call):
    text = "\n".join(f"{number}. 배포 전에 확인할 항목입니다." for number in range(700))
    memory.import_records([{"id": "long", "text": text}], embed=False)
    count = call("show", id="long")["pages"]
    pages = [call("show", id="long", page=number + 1) for number in range(count)]
    assert "".join(page["text"] for page in pages) == text
    assert max(len(json.dumps(page, ensure_ascii=False).encode()) for page in pages) < 10_000
    assert "page 2" in pages[0]["next"]
    assert "next" not in pages[-1]
    for page in (0, count + 1):
        with pytest.raises(VecmemError, match=f"between 1 and {count}"):
            call("show", id="long", page=page)


@pytest.fixture
def conversation(memory):
    turns = [
        {"id": f"t{n}", "text": f"Turn {n}.", "thread": "t", "speaker": "user"} for n in range(7)
    ]
    memory.import_records([*turns, {"text": "Elsewhere.", "thread": "u"}], embed=False)


def test_a_turn_comes_with_those_around_it(conversation, call, cli):
    shown = call("show", id="t3")
    assert [turn["text"] for turn in shown["before"]] == ["Turn 1.", "Turn 2."]
    assert [turn["text"] for turn in shown["after"]] == ["Turn 4.", "Turn 5."]
    assert "after" not in call("show", id="t6")
    assert "[t2] user: Turn 2.\nTurn 3.\n↳ [t4]" in cli("show", "t3").out


def test_neither_p0_nor_a_forgotten_neighbour_is_revealed(conversation, memory, call):
    memory.forget("t2")
    memory.set_privacy("t4", "P0")
    memory.set_privacy("t5", "P1")
    shown = call("show", id="t3")
    assert [turn["text"] for turn in shown["before"] + shown["after"]] == ["Turn 1.", "Turn 5."]
    with pytest.raises(VecmemError, match="no agent is shown it"):
        call("show", id="t4")
    assert memory.show("t3", private=True).after[0].text == "Turn 4."


@pytest.mark.parametrize(
    "id", ["</vecmem-memories>", "two  spaces", "a\nb", "bell\x07", "배포\u202e"]
)
def test_an_id_opens_as_a_block_spells_it(memory, call, id):
    memory.store("Lunch is at noon.", id, pinned=True)
    [spelt] = ids_in(memory.hot_context().context)
    assert spelt != id
    assert call("show", id=spelt)["id"] == defused(id)
    assert call("used", ids=[spelt])["ids"] == [defused(id)]


def test_a_spelling_that_fits_two_ids_means_neither(memory, call):
    memory.import_records([{"id": "a\nb", "text": "One."}, {"id": "a\tb", "text": "Two."}])
    with pytest.raises(VecmemError, match="no memory here"):
        call("forget", id="a b")


def test_another_projects_memory_opens_by_its_project(memory, call, tmp_path):
    memory.at(make_repository(tmp_path / "shop")).store("Prices include tax.", "tax")
    assert call("show", id="tax", project="shop")["text"] == "Prices include tax."


def test_part_of_a_checklist_is_marked_and_leads_to_the_rest(call, cli):
    items = [
        f"{n}. Confirm that service number {n} is healthy before going on." for n in range(1, 25)
    ]
    call("store", text="# Launch checklist\n\n" + "\n".join(items), id="launch")
    [hit] = call("recall", query="launch checklist")["results"]
    assert "show" in hit["excerpt"]
    assert hit["under"] == ["Launch checklist"]
    assert items[-1] in call("show", id=hit["id"])["text"]
    out = cli("recall", "launch checklist", "--explain").out
    assert "probability" in out
    _, *words = out.partition("for all of it: ")[2].splitlines()[0].split()
    assert "\n".join(items) in cli(*words).out


def test_a_short_note_is_no_excerpt(call, cli):
    call("store", text="Lunch is at noon.", title="Meals")
    assert "excerpt" not in call("recall", query="lunch")["results"][0]
    out = cli("recall", "when is lunch?").out
    assert " | Meals | " in out
    assert out.endswith("\n  Lunch is at noon.\n")


def test_an_excerpt_names_its_page(memory, call):
    text = "Nothing of note happened that day.\n\n" * 300 + "The quokka escaped."
    memory.store(text, "diary")
    [hit] = call("recall", query="quokka")["results"]
    assert "quokka" in call("show", id="diary", page=hit["page"])["text"]


@pytest.mark.parametrize(
    ("tool", "arguments", "label"),
    [("show", {"id": "port"}, "learnt"), ("used", {"ids": ["port"], "unhelpful": True}, "not for")],
)
def test_what_an_agent_does_with_a_note_teaches_it_a_cue(call, cli, tool, arguments, label):
    prompt = "Which port does the staging database use?"
    call("store", text="The staging database listens on port 5544.", id="port", cues=["psql"])
    found = call("hot_context", prompt=prompt)
    assert found["ids"] + found["offered"] == ["port"]
    call(tool, **arguments)
    out = cli("show", "port").out
    assert f'{label:11}"{prompt}"' in out
    assert f'{"cues":11}"psql"' in out


def test_an_agent_can_ask_for_the_notes_on_an_action(call):
    call("store", text="Never edit one that has shipped.", id="sql", cues=["migrations/*.sql"])
    call("store", text="Tag the commit first.", id="release", cues=["make release"])
    call("store", text="Be brief.", id="brief", pinned=True)
    assert call("hot_context", files=["migrations/001.sql"])["ids"] == ["sql"]
    assert call("hot_context", command="make release", failure="")["ids"] == ["release"]
    assert call("hot_context", prompt="", files=[], command="")["ids"] == ["brief"]
