"""What the real hosts load from a plain layout is tested in tests/hosts. Here are the odd ones."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.adapters.transcripts import write
from tests.conftest import git, make_repository
from vecmem_adapters.hooks.loaded import loaded_files

NOTE = "The staging database listens on port 5544."


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop")


@pytest.fixture
def reaches(cli):
    """Whether the note is injected into a host that works in a folder."""

    def ask(host, folder):
        prompt = "Which port does the staging database listen on?"
        event = {"hook_event_name": "UserPromptSubmit", "prompt": prompt, "cwd": str(folder)}
        return "5544" in cli("hook", host, stdin=json.dumps(event).encode()).out

    return ask


@pytest.fixture
def bring_in(cli, shop, monkeypatch):
    monkeypatch.chdir(shop)
    return lambda path: cli("import", path, "--json").json["imported"]


def memory_folder(project):
    return Path.home() / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / "memory"


def test_a_note_from_claudes_file_reaches_only_the_hosts_that_do_not_load_it(
    shop, bring_in, reaches
):
    assert bring_in(write(shop / "CLAUDE.md", NOTE))
    write(shop / "AGENTS.md", "Be brief.")
    assert not reaches("claude", shop)
    assert reaches("codex", shop)
    assert reaches("opencode", shop)
    assert reaches("hermes", shop)


@pytest.mark.parametrize("imported", ["AGENTS.md", "CLAUDE.md"])
@pytest.mark.parametrize("make", [os.symlink, os.link, lambda old, new: write(new, NOTE)])
def test_a_link_or_a_copy_is_the_same_file(shop, bring_in, reaches, imported, make):
    make(write(shop / "CLAUDE.md", NOTE), shop / "AGENTS.md")
    assert bring_in(imported)
    assert not reaches("claude", shop)
    assert not reaches("codex", shop)


def test_worktrees_share_what_was_imported_from_any_of_them(shop, tmp_path):
    write(shop / "AGENTS.md", NOTE)
    git(shop, "add", ".")
    git(shop, "commit", "-m", "Begin")
    checkouts = [shop, tmp_path / "one", tmp_path / "two"]
    for checkout in checkouts[1:]:
        git(shop, "worktree", "add", checkout)
    for checkout in checkouts:
        assert set(loaded_files("codex", checkout)) == {f"{each}/AGENTS.md" for each in checkouts}


def test_the_index_is_loaded_but_not_its_topics(shop, bring_in, reaches):
    index = write(memory_folder(shop) / "MEMORY.md", NOTE)
    assert bring_in(index)
    assert not reaches("claude", shop)
    assert bring_in(write(index.with_name("ports.md"), f"{NOTE} Ask before changing it."))
    assert reaches("claude", shop)


def test_a_file_that_the_host_cuts_short_does_not_count(shop):
    write(memory_folder(shop) / "MEMORY.md", "- a line\n" * 201)
    assert loaded_files("claude", shop) == []
    write(shop / "AGENTS.md", "word " * 5_000)
    write(shop / "web/AGENTS.md", "more " * 5_000)
    assert loaded_files("codex", shop / "web") == [f"{shop}/AGENTS.md"]
    assert loaded_files("hermes", shop) == []


def test_the_hosts_own_settings_are_followed(shop):
    write(shop / "CLAUDE.md", NOTE)
    write(memory_folder(shop) / "MEMORY.md", NOTE)
    settings = {"claudeMdExcludes": ["**/shop/CLAUDE.md"], "autoMemoryEnabled": False}
    write(shop / ".claude/settings.local.json", json.dumps(settings))
    write(Path.home() / ".codex/config.toml", 'project_doc_fallback_filenames = ["CLAUDE.md"]')
    assert loaded_files("claude", shop) == []
    assert loaded_files("codex", shop) == [f"{shop}/CLAUDE.md"]


def test_odd_files_and_settings_do_no_harm(shop):
    write(shop / "CLAUDE.md", b"\xef\xbb\xbf@a\\ b.md\r\n@CLAUDE.md @pipe @nul\0 @~nobody\0 \xff")
    write(shop / "a b.md", "@CLAUDE.md")
    os.mkfifo(shop / "pipe")
    (shop / "CLAUDE.local.md").symlink_to("CLAUDE.local.md")
    write(shop / ".claude/settings.json", "[")
    write(Path.home() / ".codex/config.toml", "project_doc_fallback_filenames = 3")
    assert loaded_files("claude", shop) == [f"{shop}/CLAUDE.md", f"{shop}/a b.md"]
    assert loaded_files("codex", shop) == []
    assert loaded_files("hermes", shop / "gone") == []
