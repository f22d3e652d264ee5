import pytest

from tests.conftest import bytes_under, ids, make_repository
from vecmem import VecmemError

RECORDS = [
    {"id": "port", "text": "Staging listens on 8080.", "source": "wiki", "tags": ["ops"]},
    {"id": "backup", "text": "Backups are kept for 35 days.", "source": "wiki", "pinned": True},
    {"id": "tea", "text": "Mina drinks barley tea.", "source": "wiki-old", "kind": "self"},
    {"id": "said", "text": "Ship it on Friday.", "source": "100%_", "thread": "t", "speaker": "jo"},
]


@pytest.fixture
def store(plain):
    assert plain.import_records(RECORDS).batch == 1
    return plain


def failure(call, *given, **named):
    with pytest.raises(VecmemError) as raised:
        call(*given, **named)
    return raised.value


@pytest.mark.parametrize(
    ("selectors", "expected"),
    [
        ({"source": "wiki"}, ["backup", "port"]),
        ({"source": "100%_"}, ["said"]),
        ({"source": "%"}, []),
        ({"source": "wik"}, []),
        ({"batch": 1}, ["backup", "port", "said", "tea"]),
        ({"batch": 1, "kind": "self"}, ["tea"]),
        ({"tags": "OPS"}, ["port"]),
        ({"pinned": True}, ["backup"]),
        ({"speaker": "jo"}, ["said"]),
        ({"tier": "cold"}, []),
    ],
)
def test_every_command_chooses_what_list_shows(store, selectors, expected):
    assert sorted(ids(store.list(**selectors))) == expected
    assert sorted(store.forget_many(force=True, dry_run=True, **selectors).ids) == expected
    assert sorted(store.move(to="other", dry_run=True, **selectors).ids) == expected
    assert sorted(record["id"] for record in store.export_records(**selectors)) == expected
    assert len(store.list()) == 4
    assert store.projects() == []


@pytest.mark.parametrize(
    "selectors",
    [
        {},
        {"all_projects": True},
        {"project": None},
        {"history": True},
        {"tags": " ,"},
        {"kind": []},
    ],
)
def test_no_selector_never_means_all(store, selectors):
    for method in (store.forget_many, store.keep_many, store.purge_many):
        assert failure(method, **selectors).code == "usage"
    assert failure(store.forget_many, undo=True, **selectors).code == "usage"
    assert failure(store.move, to="other", **selectors).code == "usage"


def test_a_bad_selector_is_named(store):
    assert "source" in failure(store.forget_many, source=" ").message
    assert "batch" in failure(store.forget_many, batch=0).message
    assert failure(store.forget_many, batch=9).code == "not_found"
    assert failure(store.forget_many, "port", tags="ops").code == "usage"


def test_a_source_is_a_file_or_a_folder_as_it_is_typed(plain, cli):
    for name in ("docs/a.md", "docs/deep/b.md", "docs-old/c.md"):
        (plain.cwd / name).parent.mkdir(exist_ok=True)
        (plain.cwd / name).write_text(f"The file {name} says something.")
    cli("import", "docs", "docs-old")
    typed = "docs", "./docs/", "docs/a.md", str(plain.cwd / "docs/deep"), "docs-old/../docs", "."
    assert [len(plain.list(source=source)) for source in typed] == [2, 2, 1, 1, 2, 3]
    assert len(plain.recall("file says", source="docs")) == 2


def test_an_encrypted_memory_is_chosen_by_its_source(store):
    store.set_privacy("port", "P1")
    store.set_privacy("backup", "P0")
    assert ids(store.list(source="wiki")) == ["port"]
    assert ids(store.list(source="wiki-old", private=True)) == ["tea"]
    assert store.forget_many(batch=1, force=True).count == 3


def test_a_batch_reaches_every_project_but_not_what_it_only_edited(store):
    records = [{"text": "Far away.", "project": "far"}, {"id": "port", "text": "It is 9090."}]
    batch = store.import_records(records).batch
    assert [each.text for each in store.list(batch=batch)] == ["Far away."]
    assert store.list(batch=batch, project=None) == []
    assert store.import_records(records).batch is None


def test_a_selector_skips_what_an_id_is_refused_for(store):
    assert failure(store.forget_many, ["port", "backup"]).code == "pinned"
    assert failure(store.forget_many, ["port", "nothing"]).code == "not_found"
    done = store.forget_many(source="wiki")
    assert (done.ids, done.skipped) == (["port"], 1)
    assert "--force" in done.notices[0]
    assert ids(store.list(batch=done.batch, forgotten=True)) == ["port"]
    assert store.forget_many(source="wiki", undo=True).ids == ["port"]


def test_nothing_changes_if_the_number_is_not_the_one_agreed_to(store):
    assert "not 3" in failure(store.keep_many, source="wiki", expect=3).message
    assert ids(store.list(pinned=True)) == ["backup"]


def test_a_purge_of_many_leaves_no_trace_and_tells_of_hidden_ones(store, home):
    store.forget("tea")
    done = store.purge_many(batch=1)
    assert sorted(done.ids) == ["port", "said"]
    assert any("--forgotten" in notice for notice in done.notices)
    assert b"Staging listens" not in bytes_under(home)
    assert store.import_records(RECORDS).imported == 0


def test_a_moved_memory_is_found_there_and_only_there(memory, tmp_path):
    api = memory.at(make_repository(tmp_path / "api"))
    api.store("Staging listens on 8080.", "port")
    api.store("Staging listens on 7070.", "old")
    api.supersede("old", "port")
    api.store("The doctor is on Elm Street.", "doctor", privacy="P1")
    assert api.recall("which socket?", reinforce=False)
    assert api.move(["port", "old", "doctor"], to="web").count == 3
    assert api.recall("which socket?") == []
    assert sorted(ids(api.recall("which socket?", project="web"))) == ["doctor", "port"]
    assert api.show("doctor", project="web").text == "The doctor is on Elm Street."
    assert api.check().ok
    api.undo()
    assert sorted(ids(api.list())) == ["doctor", "port"]
    assert api.check().ok


def test_a_move_never_overwrites_a_memory_with_the_same_id(store):
    store.store("Another port.", "port", project="web")
    assert failure(store.move, ["tea", "port"], to="web").code == "exists"
    assert store.move(source="wiki", to="web").ids == ["backup"]
    assert store.show("port", project="web").text == "Another port."


def test_an_import_does_not_bring_a_moved_memory_again(store, cli):
    (store.cwd / "a.md").write_text("Lunch is at noon.")
    cli("import", "a.md")
    assert store.move(since="2000-01-01", to="web").count == 5
    store.purge("tea", project="web")
    assert cli("import", "a.md", "--json").json["imported"] == 0
    assert store.import_records(RECORDS).imported == 0
    assert store.import_records([{"id": "port", "text": "It is 9090."}]).updated == 1
    assert store.list() == []
    assert store.show("port", project="web").text == "It is 9090."


def test_a_source_says_when_it_reaches_further_or_matches_nothing(store):
    store.store("Elsewhere.", source="wiki", project="web")
    assert "--all-projects" in store.keep_many(source="wiki").notices[0]
    assert "--batch" in store.keep_many(source="records.jsonl").notices[0]
    assert store.move("tea", to="wbe").notices == ["'wbe' is a new project"]


def test_a_blank_tag_does_not_widen_the_choice(store):
    assert failure(store.forget_many, tags="", kind="semantic").code == "usage"
    assert failure(store.export_records, tags="", share=True).code == "usage"


def test_a_purge_of_many_wipes_the_prompts_that_brought_any_of_them(memory, home):
    memory.import_records([*RECORDS[:1], {"text": "Lunch is at noon."}])
    assert memory.hot_context("which port does staging use, xylophrax?", session="s").titles
    assert b"xylophrax" in bytes_under(home)
    memory.purge_many(batch=1)
    assert b"xylophrax" not in bytes_under(home)


def test_sources_are_counted_but_not_those_of_hidden_memories(store):
    assert list(store.sources().items()) == [("wiki", 2), ("100%_", 1), ("wiki-old", 1)]
    store.set_privacy("tea", "P1")
    store.forget("port")
    assert store.sources() == {"100%_": 1, "wiki": 1}
    assert store.sources(forgotten=True) == {"wiki": 1}
