import pytest

from tests.conftest import git, ids, make_repository
from vecmem import VecmemError


def test_repositories_of_one_name_are_apart_and_a_worktree_is_shared(memory, tmp_path):
    a, b = make_repository(tmp_path / "a/api"), make_repository(tmp_path / "b/api")
    git(a, "commit", "--allow-empty", "-m", "start")
    git(a, "worktree", "add", tmp_path / "feature")
    (a / "src").mkdir()
    assert memory.at(tmp_path / "feature").store("A listens on 1111.", "port").project == "api"
    assert memory.at(b).store("B listens on 2222.", "port").project == "api-2"
    for folder, text in ((a, "1111"), (a / "src", "1111"), (b, "2222")):
        (hit,) = memory.at(folder).recall("listens")
        assert text in hit.text
    assert memory.recall("listens") == []
    assert len(memory.recall("listens", all_projects=True)) == 2


def test_an_id_resolves_in_the_project_then_globally_and_storing_never_falls_through(
    memory, tmp_path
):
    inside = memory.at(make_repository(tmp_path / "api"))
    memory.store("Global style.", "style")
    assert inside.show("style").project is None
    inside.store("Project style.", "style")
    assert inside.show("style").text == "Project style."
    assert inside.show("style", project=None).text == "Global style."
    assert [
        len(inside.list(**f))
        for f in ({}, {"project": "api"}, {"project": "api", "with_global": True})
    ] == [2, 1, 2]


def test_an_id_in_another_project_is_pointed_to(memory):
    memory.store("A note.", "note", project="web")
    with pytest.raises(VecmemError) as missing:
        memory.show("note")
    assert "--project web" in missing.value.hint


def test_link_attaches_another_repository_and_a_plain_folder(memory, tmp_path):
    memory.at(make_repository(tmp_path / "api")).store("A note.", "note")
    other = make_repository(tmp_path / "other")
    (tmp_path / "plain/deep").mkdir(parents=True)
    for folder, inside in ((other, other), (tmp_path / "plain", tmp_path / "plain/deep")):
        assert memory.at(inside).list() == []
        memory.at(folder).link_project("api")
        assert ids(memory.at(inside).list()) == ["note"]


def test_a_repository_takes_up_an_imported_project_of_its_name(memory, tmp_path):
    memory.import_records([{"id": "note", "text": "A note.", "project": "api"}])
    assert ids(memory.at(make_repository(tmp_path / "api")).list()) == ["note"]


def test_reading_makes_no_project(memory, tmp_path):
    inside = memory.at(make_repository(tmp_path / "api"))
    assert (inside.recall("x"), inside.status().project, inside.projects()) == ([], "api", [])


def test_dotfiles_in_the_users_home_make_no_project_of_other_folders(memory, tmp_path):
    git(tmp_path / "user", "init", "-q")
    (tmp_path / "user/Downloads").mkdir()
    assert memory.at(tmp_path / "user/Downloads").store("A note.").project is None


def test_an_empty_git_folder_that_comes_and_goes_is_no_repository(memory, tmp_path):
    (tmp_path / ".git").mkdir()  # as Codex's sandbox does in /tmp, for as long as a command runs
    memory.store("Llamas graze uphill.", "llama")
    (tmp_path / ".git").rmdir()
    assert ids(memory.recall("llamas")) == ["llama"]
