"""A team's folder, committed in real clones."""

import subprocess

import pytest

from tests.conftest import bytes_under, git, make_repository
from tests.library.sync.world import sync, texts
from vecmem import Vecmem


def commit(memory):
    """After a sync, as an engineer would. Git fails on any conflict."""
    sync(memory)
    git(memory.cwd, "add", "-A")
    git(memory.cwd, "commit", "-q", "--allow-empty", "-m", "Share")


def exchange(*clones):
    for memory in clones:
        commit(memory)
    for memory in (*clones, *clones):
        git(memory.cwd, "pull", "-q", "--no-rebase", "--no-edit", "origin", "main")
        commit(memory)
        git(memory.cwd, "push", "-q", "origin", "main")


def share(memory, text, id):
    memory.store(text, id)
    memory.share(id)


def is_clean(memory):
    return not subprocess.check_output(["git", "status", "--porcelain"], cwd=memory.cwd)


@pytest.fixture
def clone(tmp_path, no_model):
    no_model()
    seed, opened = make_repository(tmp_path / "seed"), []
    git(seed, "checkout", "-q", "-b", "main")
    git(seed, "commit", "-q", "--allow-empty", "-m", "Begin")
    git(tmp_path, "clone", "-q", "--bare", seed, "shop.git")

    def make(person, *options, add=True):
        git(tmp_path, "clone", "-q", *options, "shop.git", person)
        git(tmp_path / person, "config", "user.name", person.title())
        opened.append(Vecmem(tmp_path / f"{person}-home", cwd=tmp_path / person))
        if add:
            opened[-1].add_remote("team", ".vecmem", "team")
        return opened[-1]

    yield make
    for memory in opened:
        memory.close()


def test_clones_that_diverge_merge_without_a_conflict(clone):
    ann, bob = clone("ann"), clone("bob", "-c", "core.autocrlf=true")
    share(ann, "Deploy with make release.", "deploy")
    share(bob, "Deploy to staging first.", "deploy")
    share(ann, "The cache lasts an hour.", "cache")
    exchange(ann, bob)
    ann.store("The cache lasts a day.", "cache")
    bob.store("The cache lasts a week.", "cache")
    exchange(ann, bob)
    assert texts(ann) == texts(bob)
    assert len(texts(ann)) == 4
    assert bob.show("deploy").author == "Ann"
    assert is_clean(ann)


def test_a_cloned_folder_is_not_read_until_it_is_added(clone):
    ann = clone("ann")
    share(ann, "Deploy with make release.", "deploy")
    exchange(ann)
    cat = clone("cat", add=False)
    assert cat.hot_context("how do we deploy?").ids == []
    assert not cat.remotes()
    cat.add_remote("team", ".vecmem", "team")
    assert sync(cat).pulled == 1
    assert is_clean(cat)


def test_switching_branches_deletes_nothing_and_writes_nothing(clone):
    ann, bob = clone("ann"), clone("bob")
    git(ann.cwd, "checkout", "-q", "-b", "feature")
    share(ann, "The feature needs a flag.", "flag")
    commit(ann)
    git(ann.cwd, "checkout", "-q", "main")
    assert not (ann.cwd / ".vecmem").exists()
    sync(ann)
    assert is_clean(ann)
    ann.store("The feature needs two flags.", "flag")
    commit(ann)
    git(ann.cwd, "checkout", "-q", "feature")
    sync(ann)
    assert texts(ann) == {"flag": "The feature needs two flags."}
    git(ann.cwd, "checkout", "-q", "main")
    git(ann.cwd, "merge", "-q", "--no-edit", "feature")
    exchange(ann, bob)
    assert texts(bob) == texts(ann)


def test_a_purge_on_two_branches_merges_though_a_like_note_takes_its_place(clone):
    ann, bob = clone("ann"), clone("bob")
    words = "The release goes out after the smoke tests, which take a while. " * 8
    share(ann, f"{words}Ask the quokka.", "one")
    exchange(ann, bob)
    git(ann.cwd, "checkout", "-q", "-b", "feature")
    ann.store(f"{words}Ask the quokka twice.", "one")
    commit(ann)
    git(ann.cwd, "checkout", "-q", "main")
    ann.purge("one")
    share(ann, f"{words}Ask the others.", "two")
    assert "git's history" in " ".join(sync(ann).notices)
    commit(ann)
    git(ann.cwd, "checkout", "-q", "feature")
    commit(ann)
    git(ann.cwd, "checkout", "-q", "main")
    git(ann.cwd, "merge", "-q", "--no-edit", "feature")
    exchange(ann, bob)
    assert list(texts(bob)) == ["two"]
    assert b"quokka" not in bytes_under(bob.cwd / ".vecmem")


def test_two_machines_that_purge_from_one_file_of_a_private_repository_merge(clone, tmp_path):
    a, b = clone("a", add=False), clone("b", add=False)
    for memory in (a, b):
        memory.add_remote("own", ".", "mine")
    a.import_records([{"id": id, "text": f"The {id} sleeps."} for id in ("quokka", "emu", "cat")])
    exchange(a, b)
    a.purge("quokka")
    b.purge("emu")
    exchange(a, b)
    assert texts(a) == texts(b) == {"cat": "The cat sleeps."}
    files = b"".join(file.read_bytes() for file in a.cwd.glob("*/*.jsonl"))
    assert b"The quokka" not in files
    assert b"The emu" not in files
    assert str(tmp_path).encode() not in files  # the clones' origin is a local path
