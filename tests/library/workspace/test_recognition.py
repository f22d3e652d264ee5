import shutil

import pytest

from tests.adapters.transcripts import ClaudeSession, append
from tests.conftest import git, ids, make_repository
from vecmem import Vecmem, VecmemError
from vecmem.core.repositories import normal_origin

REMOTE = "git@github.com:acme/shop.git"


def repository(path, *, remote=None, commit=False):
    make_repository(path)
    if remote:
        git(path, "remote", "add", "origin", remote)
    if commit:
        git(path, "commit", "--allow-empty", "-m", f"Start {path}")
    return path


def note(memory, folder, id="note"):
    memory.at(folder).import_records([{"id": id, "text": f"The {id}."}], embed=False)


def seen(memory, folder):
    return sorted(ids(memory.at(folder).list()))


def folders(memory):
    return {project.name: project.folders for project in memory.projects()}


@pytest.mark.parametrize("commit", [False, True])
def test_a_moved_repository_keeps_its_memories(memory, tmp_path, commit):
    note(memory, repository(tmp_path / "shop", commit=commit))
    moved = (tmp_path / "shop").rename(tmp_path / "storefront")
    assert seen(memory, moved) == ["note"]
    assert folders(memory.at(moved)) == {"shop": (moved,)}
    note(memory, moved, "second")
    assert folders(memory) == {"shop": (moved,)}


def test_a_new_clone_has_them_and_a_namesake_does_not(memory, tmp_path):
    note(memory, repository(tmp_path / "shop", remote=REMOTE))
    clone = repository(tmp_path / "again", remote="https://me:hunter2@GitHub.com/acme/shop")
    namesake = repository(tmp_path / "other/shop", remote="git@github.com:rival/shop.git")
    assert seen(memory, clone) == ["note"]
    assert seen(memory, namesake) == []
    assert memory.projects()[0].origin == "github.com/acme/shop"


def test_a_clone_in_the_same_place_and_a_local_clone_have_them(memory, tmp_path):
    shop = repository(tmp_path / "shop", remote=REMOTE)
    note(memory, shop)
    shutil.rmtree(shop)
    assert seen(memory, repository(shop, remote=REMOTE, commit=True)) == ["note"]
    git(tmp_path, "clone", "shop", "scratch")
    note(memory, tmp_path / "scratch", "second")
    assert seen(memory, shop) == ["note", "second"]
    assert memory.projects()[0].origin == "github.com/acme/shop"


def test_a_remote_that_was_added_after_the_last_store_counts(memory, tmp_path):
    note(memory, repository(tmp_path / "shop"))
    git(tmp_path / "shop", "remote", "add", "origin", REMOTE)
    assert seen(memory, repository(tmp_path / "again", remote=REMOTE)) == ["note"]


def test_a_restore_on_another_machine_finds_its_repositories(memory, tmp_path):
    note(memory, repository(tmp_path / "old/shop", remote=REMOTE), "shop")
    note(memory, repository(tmp_path / "old/diary", commit=True), "diary")
    backup = memory.backup(tmp_path / "backup.zip")
    shutil.copytree(tmp_path / "old/diary", tmp_path / "new/diary", copy_function=shutil.copy)
    shutil.rmtree(tmp_path / "new/diary/.git/logs")
    shutil.rmtree(tmp_path / "old")
    with Vecmem(tmp_path / "other-home") as other:
        other.restore(backup.path)
        assert seen(other, repository(tmp_path / "new/web", remote=REMOTE)) == ["shop"]
        assert seen(other, tmp_path / "new/diary") == ["diary"]
        assert seen(other, repository(tmp_path / "unrelated/diary", commit=True)) == []


@pytest.mark.parametrize("commit", [False, True])
def test_a_new_repository_in_the_place_of_a_deleted_one_inherits_nothing(memory, tmp_path, commit):
    demo = repository(tmp_path / "demo", commit=commit)
    note(memory, demo, "first")
    for name in ("demo-2", "demo-3"):
        shutil.rmtree(demo)
        found = memory.at(repository(demo)).list()
        assert found == []
        assert "vecmem project link demo`" in found.notices[0]
        stored = memory.at(demo).store("Another note.")
        assert stored.project == name
        assert "vecmem project link demo`" in stored.notices[0]
        assert memory.at(demo).list().notices == []
    memory.at(demo).link_project("demo")
    assert seen(memory, demo) == ["first"]


def test_the_same_first_commit_made_again_is_another_repository(memory, tmp_path, monkeypatch):
    for variable in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(variable, "2099-01-01T00:00:00Z")
    note(memory, repository(tmp_path / "demo", commit=True))
    shutil.rmtree(tmp_path / "demo")
    assert seen(memory, repository(tmp_path / "demo", commit=True)) == []


def test_a_repository_that_made_way_for_another_is_still_known(memory, tmp_path):
    note(memory, repository(tmp_path / "shop"), "old")
    aside = (tmp_path / "shop").rename(tmp_path / "shop-old")
    note(memory, repository(tmp_path / "shop"), "new")
    assert seen(memory, aside) == ["old"]
    assert seen(memory, tmp_path / "shop") == ["new"]


def test_a_submodule_sees_its_parent_and_is_listed_by_its_own_folder(memory, tmp_path):
    app, library = (repository(tmp_path / name, commit=True) for name in ("app", "library"))
    git(app, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor/lib")
    note(memory, app, "outer")
    assert seen(memory, app / "vendor/lib") == ["outer"]
    note(memory, app / "vendor/lib", "inner")
    assert seen(memory, app / "vendor/lib") == ["inner", "outer"]
    assert seen(memory, app) == ["outer"]
    assert seen(memory, repository(app / "unlisted")) == []
    assert folders(memory)["lib"] == (app / "vendor/lib",)


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("ssh://git@ssh.github.com:443/Acme/Shop.git/", "github.com/acme/shop"),
        ("https://x-token:s3cr@t@gitlab.example.org/a/b/c?token=1", "gitlab.example.org/a/b/c"),
        ("file:///srv/git/shop.git", "/srv/git/shop.git"),
        ("https://me:pass/word@example.org/shop", None),
        ("../shop", None),
        ("", None),
    ],
)
def test_a_remote_has_one_spelling_and_no_password(url, origin):
    assert normal_origin(url) == origin


def test_conversations_in_deleted_worktrees_go_to_their_repository(memory, cli, tmp_path):
    shop = repository(tmp_path / "shop", remote=REMOTE, commit=True)
    git(shop, "branch", "fix-cart")
    git(shop, "worktree", "add", tmp_path / "shop-unpruned")
    shutil.rmtree(tmp_path / "shop-unpruned")
    held_in = {
        "shop/.worktrees/x": "main",
        "shop-4te/src": "fix-cart",
        "shop-unpruned": "main",
        "user/.cursor/worktrees/shop/abc": "main",
        "lost/.claude/worktrees/y": "main",
        "shop-admin": "main",
    }
    for number, (folder, branch) in enumerate(held_in.items()):
        session = ClaudeSession(tmp_path / folder, f"session-{number}")
        session.add(session.user(f"Work in {folder}.", gitBranch=branch))
    meta = {"id": "c", "cwd": str(tmp_path / "shop-9zz"), "git": {"repository_url": REMOTE}}
    append(
        tmp_path / "user/.codex/sessions/2026/02/10/rollout-c.jsonl",
        [
            {"type": "session_meta", "payload": meta},
            {"type": "event_msg", "payload": {"type": "user_message", "message": "Work here."}},
        ],
    )
    assert "vecmem project list" in cli("import", "--discover", "--no-embed").err
    assert {p.name: p.memories for p in memory.projects()} == {
        "shop": 5,
        "lost": 1,
        "shop-admin": 1,
    }
    assert "vecmem project merge shop-admin shop" in cli("project", "list").out


def test_a_renamed_project_keeps_its_folder_and_settings(memory, cli, tmp_path):
    note(memory, repository(tmp_path / "api"))
    memory.set_project("api", capture=False)
    assert cli("project", "rename", "api", "billing").out == "Renamed api to billing (1 memory).\n"
    assert memory.at(tmp_path / "api").show("note").project == "billing"
    assert not memory.projects()[0].capture
    assert memory.project_of_gone("/elsewhere/api") == "billing"


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [("api", "web", "exists"), ("none", "other", "not_found"), ("api", " ", "invalid_input")],
)
def test_a_rename_that_cannot_be_changes_nothing(memory, old, new, code):
    memory.import_records([{"text": "A.", "project": name} for name in ("api", "web")], embed=False)
    with pytest.raises(VecmemError) as refused:
        memory.rename_project(old, new)
    assert refused.value.code == code
    assert list(folders(memory)) == ["api", "web"]
