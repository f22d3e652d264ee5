import shlex
from pathlib import Path

import pytest

from tests.conftest import git, ids, make_repository
from vecmem import Vecmem, VecmemError

OLD, NEW = "Staging listens on port 8080.", "Staging listens on port 9090."


@pytest.fixture
def torn(clock, memory):
    """A store in which `new` contradicts `old`."""
    memory.store(OLD, "old")
    clock.advance(1)
    memory.store(NEW, "new")
    return memory


def pairs(conflicts):
    return [(conflict.older.id, conflict.newer.id) for conflict in conflicts]


@pytest.mark.parametrize(
    ("old", "new"), [("port is 8080", "port is 9090"), ("use tabs", "never use tabs")]
)
def test_a_warning_names_and_quotes_the_other_and_both_are_kept(memory, old, new):
    memory.store(old, "old")
    (warning,) = memory.store(new, "new").contradiction_warnings
    assert (warning.id, warning.text, warning.command) == ("old", old, "vecmem supersede old new")
    assert warning.reason
    assert set(ids(memory.list())) == {"old", "new"}
    assert pairs(memory.conflicts()) == [("old", "new")]


def test_another_subject_an_edit_a_turn_and_an_import_warn_of_nothing(memory):
    memory.store("staging port 81", "staging")
    assert memory.store("production port 82").contradiction_warnings == []
    assert memory.store("staging port 83", "staging").contradiction_warnings == []
    assert memory.store("staging port 84", thread="chat").contradiction_warnings == []
    memory.import_records([{"text": "staging port 85"}])
    assert memory.conflicts() == []


def test_a_dry_run_warns_and_saves_nothing(memory):
    memory.store(OLD, "old")
    assert ids(memory.store(NEW, dry_run=True).contradiction_warnings) == ["old"]
    assert memory.conflicts() == []


def test_an_archived_memory_is_contradicted_too_and_without_a_model(clock, memory, home, no_model):
    memory.store(OLD, "old")
    clock.advance(200)
    memory.prune()
    assert ids(memory.store(NEW, dry_run=True).contradiction_warnings) == ["old"]
    no_model()
    with Vecmem(home) as offline:
        assert ids(offline.store(NEW).contradiction_warnings) == ["old"]


def test_until_it_is_settled_the_newer_comes_first_and_both_are_marked(torn):
    for _ in range(5):
        torn.used("old")
    hits = torn.recall(OLD)
    assert [(hit.id, hit.conflicts) for hit in hits] == [("new", ("old",)), ("old", ("new",))]
    assert sum(hits[0].explanation[3:]) == pytest.approx(hits[0].score, abs=1e-3)
    assert ids(torn.recall("8080", 1)) == ["new"]
    context = torn.hot_context("which port does staging listen on, 8080?")
    assert (context.ids, context.context.count("CONFLICTS with")) == (["new", "old"], 2)
    assert torn.status().conflicts == 1


def test_the_command_in_a_warning_settles_it_and_can_be_undone(clock, memory, cli):
    memory.store(OLD, "-old one", project="api")
    warning = cli("store", NEW, "--id", "it's new", "--project", "api", "--json").json[
        "contradiction_warnings"
    ][0]
    assert cli(*shlex.split(warning["command"])[1:]).code == 0
    assert ids(memory.recall("staging port", project="api")) == ["it's new"]
    assert memory.conflicts(all_projects=True) == []
    assert memory.show("-old one", project="api").superseded_by == "it's new"
    assert [hit.superseded for hit in memory.recall("8080", history=True, project="api")] == [
        True,
        False,
    ]
    memory.supersede("-old one", undo=True, project="api")
    assert len(memory.conflicts(all_projects=True)) == 1


def test_store_can_supersede_in_one_step(memory):
    memory.store(OLD, "old", pinned=True)
    stored = memory.store(NEW, "new", supersedes="old")
    assert (stored.superseded, stored.contradiction_warnings) == ("old", [])
    assert stored.pinned
    assert memory.hot_context().ids == memory.hot_context("staging port").ids == ["new"]
    with pytest.raises(VecmemError, match="nope"):
        memory.store("Never stored.", supersedes="nope")
    assert memory.status().total == 2


def test_supersession_never_hides_both(torn):
    torn.store("Staging is gone.", "newest", supersedes="new")
    torn.supersede("old", "new")
    with pytest.raises(VecmemError):
        torn.supersede("old", "old")
    assert ids(torn.list()) == ["newest"]
    torn.supersede("newest", "old")
    assert ids(torn.list()) == ["old"]


@pytest.mark.parametrize("own_pin", [False, True])
def test_the_successor_takes_over_a_pin_and_an_undo_takes_back_only_that(torn, own_pin):
    torn.keep("old")
    torn.keep("new", undo=not own_pin)
    torn.supersede("old", "new")
    assert torn.hot_context().ids == ["new"]
    torn.supersede("old", undo=True)
    assert torn.show("old").pinned
    assert torn.show("new").pinned is own_pin


def test_a_successor_that_is_said_to_be_unpinned_stays_so(memory):
    memory.store(OLD, "old", pinned=True)
    assert not memory.store(NEW, "new", supersedes="old", pinned=False).pinned
    assert not memory.show("new").pinned


@pytest.mark.parametrize("fate", ["kept", "superseded", "purged"])
def test_a_superseded_text_stored_again_comes_with_a_step_that_brings_it_back(memory, cli, fate):
    first = memory.store("Builds use Node 20.").id
    memory.store("Builds use Node 22.", "next", supersedes=first)
    if fate == "superseded":
        memory.store("Builds use Node 24.", supersedes="next")
    elif fate == "purged":
        memory.purge("next")
    (notice,) = memory.store("Builds use Node 20.").notices
    assert "retired" in notice
    assert cli(*shlex.split(notice.split("`")[1])[1:]).code == 0
    assert ids(memory.recall("which Node do builds use?")) == [first]


def test_purging_the_successor_does_not_revive_the_old_fact(torn):
    torn.supersede("old", "new")
    torn.purge("new")
    assert torn.list() == []


@pytest.mark.parametrize("new_id", ["port", "other"])
def test_a_projects_memory_hides_a_global_one_only_there(memory, tmp_path, new_id):
    inside = memory.at(make_repository(tmp_path / "api"))
    memory.store(OLD, "port")
    assert inside.store(NEW, new_id).contradiction_warnings[0].project is None
    inside.supersede("port", new_id)
    assert [hit.text for hit in inside.recall("staging")] == [NEW]
    assert [hit.text for hit in memory.recall("staging")] == [OLD]


def test_a_dismissed_conflict_stays_dismissed_and_an_edit_ends_one(torn):
    torn.dismiss("new", "old")
    torn.scan_conflicts()
    assert (torn.store(NEW, "new").contradiction_warnings, torn.conflicts()) == ([], [])
    assert (
        pairs(torn.conflicts(dismissed=True))
        == pairs(torn.dismiss("old", undo=True))
        == pairs(torn.conflicts())
    )
    torn.store("Lunch is at noon.", "old")
    assert torn.conflicts() == []


def test_a_scan_checks_imports_and_the_archive_but_keeps_projects_apart(clock, memory):
    memory.import_records(
        [
            {"id": "old", "text": OLD, "project": "api"},
            {"id": "web", "text": "Staging listens on port 7070.", "project": "web"},
        ]
    )
    clock.advance(200)
    memory.prune()
    memory.import_records([{"id": "new", "text": NEW, "project": "api"}])
    memory.scan_conflicts()
    assert pairs(memory.conflicts(all_projects=True)) == [("old", "new")]


def test_conflicts_and_supersessions_survive_export(torn, tmp_path):
    torn.store("Lunch is at noon.", "noon")
    torn.store("We eat late.", "late", supersedes="noon")
    with Vecmem(tmp_path / "other") as other:
        other.import_records(torn.export_records())
        assert (other.conflicts(), other.list()) == (torn.conflicts(), torn.list())


def test_a_bad_word_list_is_named_and_the_memory_is_still_stored(memory, home):
    from vecmem.judge import lexicon

    memory.store(OLD)
    (home / "words").mkdir()
    name = min(path.name for path in Path(lexicon.__file__).with_name("words").iterdir())
    (home / "words" / name).write_bytes(b"\xff\xfe\x00\xd8")
    assert name in memory.store(NEW, "new").notices[0]
    assert memory.show("new").text == NEW


def test_a_tied_file_is_marked_when_it_changes_or_goes(memory, tmp_path):
    repository = make_repository(tmp_path / "api")
    (repository / "app.toml").write_text("port = 8080")
    git(repository, "add", ".")
    git(repository, "commit", "-m", "start")
    git(repository, "worktree", "add", tmp_path / "feature")
    inside = memory.at(repository)
    inside.store("The port is set in app.toml.", "port", file="app.toml")
    (tmp_path / "feature/app.toml").write_text("port = 9090")
    assert inside.recall("port")[0].file_state == "unchanged"
    assert memory.at(tmp_path / "feature").recall("port")[0].file_state == "changed"
    (repository / "app.toml").unlink()
    assert "app.toml is missing" in inside.hot_context("where is the port set?").context
    with pytest.raises(VecmemError, match="app"):
        inside.store("Again.", file="app.toml")


FILLER = "\n\n".join(
    f"Step {n} of the rota is described on page {n} of the wiki." for n in range(9)
)
SECTIONS = {
    "one paragraph": f"Backups are kept for 35 days in the Frankfurt bucket. {OLD}",
    "far apart": f"Backups are kept for 35 days in the Frankfurt bucket.\n\n{FILLER}\n\n{OLD}",
    "under a heading": "# Staging\n\n- Backups are kept for 35 days.\n- It listens on port 8080.",
}


@pytest.mark.parametrize("section", SECTIONS.values(), ids=SECTIONS)
def test_the_newer_side_goes_first_only_when_the_disputed_words_are_asked_about(
    clock, memory, section
):
    memory.store(section, "old")
    clock.advance(1)
    memory.store(NEW if "#" not in section else "# Staging\n\nIt listens on port 9090.", "new")
    assert pairs(memory.conflicts()) == [("old", "new")]
    for query in ("which port does staging listen on?", "8080", "staging port"):
        assert ids(memory.recall(query, 2, reinforce=False)) == ["new", "old"]
    backups = "how many days are backups kept?"
    (hit,) = memory.recall(backups, 1, reinforce=False)
    assert (hit.id, hit.conflicts) == ("old", ("new",))
    assert memory.hot_context(backups).ids[:1] == ["old"]
