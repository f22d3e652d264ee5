import os
from pathlib import Path

import pytest

from tests.adapters.transcripts import write
from tests.conftest import make_repository
from vecmem import Vecmem
from vecmem_adapters.hooks.loaded import loaded_files
from vecmem_adapters.readers.refreshing import refresh

RULES = {
    "AGENTS.md": "Rebase before you push.",
    "CLAUDE.md": "@AGENTS.md\n",
    ".claude/CLAUDE.md": "Run lint first.",
    ".claude/rules/db.md": "---\npaths: [migrations/*.sql]\n---\nNever edit an applied migration.",
    ".cursor/rules/web/style.mdc": "---\nglobs: *.tsx\nalwaysApply: false\n---\nUse hooks.",
    ".cursorrules": "Answer briefly.",
    ".github/copilot-instructions.md": "Squash merges.",
    ".github/instructions/go.instructions.md": '---\napplyTo: "**/*.go,go.mod"\n---\nWrap errors.',
}
OTHERS = {
    ".claude/commands/ship.md": "NOISE",
    ".cursor/mcp.json": '{"text": "NOISE"}',
    ".github/ISSUE_TEMPLATE/bug.md": "NOISE",
    "requirements-dev.txt": "flask==3.0  # for the admin pages only\n",
    "CMakeLists.txt": "project(NOISE)",
    "LICENSE.txt": "NOISE",
    "web/en.json": '{"text": "NOISE", "save": "Save"}',
    "web/fr.json": '{"text": "Texte", "title": "Titre"}',
    "seed.json": '[{"id": 1, "body": "NOISE", "user": 2, "post": 3}]',
    "logs/app.jsonl": '{"time": "2026-01-01", "message": "NOISE"}',
    "env/pyvenv.cfg": "",
    "env/a.txt": "NOISE",
}
CUES = {
    "Answer briefly.": (),
    "Never edit an applied migration.": ("migrations/*.sql",),
    "Rebase before you push.": (),
    "Run lint first.": (),
    "Squash merges.": (),
    "Use hooks.": ("*.tsx",),
    "Wrap errors.": ("**/*.go", "go.mod"),
}


@pytest.fixture
def shop(tmp_path):
    root = make_repository(tmp_path / "shop")

    def holding(files):
        for name, text in files.items():
            write(root / name, text)
        return root

    return holding


@pytest.mark.parametrize("way", ["by its path", "from inside", "--discover"])
def test_a_repositorys_rules_come_in_and_its_build_files_do_not(load, stored, shop, way):
    root = shop(RULES | OTHERS)
    if way != "by its path":
        os.chdir(root)
    assert load(way if way == "--discover" else root)["ok"]
    assert {text: each.cues for text, each in stored().items()} == CUES
    assert {(each.kind, each.project) for each in stored().values()} == {("procedural", "shop")}


def test_rules_in_a_folder_are_for_its_files(load, stored, shop):
    rule = "---\nglobs: *.css,src/*.ts\n---\nTwo."
    load(shop({"web/AGENTS.md": "One.", "web/.cursor/rules/a.mdc": rule}))
    assert [each.cues for each in stored().values()] == [
        ("web/**",),
        ("web/**/*.css", "web/src/*.ts"),
    ]


def test_the_users_own_rules_are_global(load, stored, shop):
    os.chdir(shop({}))
    load(write(Path.home() / ".claude/CLAUDE.md", "Answer briefly."))
    assert stored()["Answer briefly."].project is None


def test_a_rule_reaches_the_agents_that_do_not_load_it(cli, shop):
    os.chdir(
        root := shop(
            RULES | {".claude/CLAUDE.md": "Run the linter with `make lint` before a commit."}
        )
    )
    cli("import", ".")
    with Vecmem() as memory:

        def told(host, *prompt, **action):
            return memory.hot_context(*prompt, loaded=loaded_files(host, root), **action)[0]

        assert "make lint" in told("codex", "how do I run the linter before a commit?")
        assert "make lint" not in told("claude", "how do I run the linter before a commit?")
        assert "Use hooks." in told("claude", files=["web/cart.tsx"])


def test_a_section_of_two_files_is_not_told_to_an_agent_that_loads_either(cli, shop):
    rule = "## Lint\n\nRun the linter with `make lint` before a commit.\n"
    os.chdir(root := shop({"AGENTS.md": rule, "CLAUDE.md": f"Be brief.\n\n{rule}"}))
    cli("import", ".")
    with Vecmem() as memory:
        prompt, loaded = "how do I run the linter before a commit?", loaded_files("claude", root)
        assert "make lint" not in memory.hot_context(prompt, loaded=loaded)[0]
        shop({"CLAUDE.md": "Be brief."})
        assert "make lint" in memory.hot_context(prompt, loaded=loaded)[0]


def test_what_gitignore_names_is_passed_over_unless_it_is_asked_for(load, stored, shop):
    files = (
        "a.md",
        "scratch.md",
        "build/b.md",
        "docs/c.md",
        "docs/d.md",
        "docs/scratch.md",
        "e.md",
    )
    ignores = {".gitignore": "build/\nscratch.md\n!\n", "docs/.gitignore": "/d.md\n!scratch.md"}
    os.chdir(shop({name: name for name in files} | ignores | {".git/info/exclude": "e.md"}))
    notices = load(".")["notices"]
    assert list(stored()) == ["a.md", "docs/c.md", "docs/scratch.md"]
    assert sum(notice.endswith(".gitignore names it") for notice in notices) == 4
    assert load("build", "scratch.md")["imported"] == 2


def test_a_watched_folder_gains_new_rules_and_nothing_ignored(memory, load, stored, shop):
    load(shop({".gitignore": "build/\n*.tmp.md", "docs/a.md": "One."}))
    shop({"build/b.md": "NOISE", "docs/c.tmp.md": "NOISE", ".cursor/rules/d.mdc": "Two."})
    assert refresh(memory, wait=1) == []
    assert list(stored()) == ["One.", "Two."]


def test_requirements_in_words_are_a_note(load, stored, shop):
    load(shop({"requirements.txt": "The cart must survive a restart."}))
    assert list(stored()) == ["The cart must survive a restart."]


def test_vendored_code_and_caches_are_passed_over(load, stored):
    for name in ("go/vendor/modules.txt", "target/CACHEDIR.TAG", "target/a.md"):
        write(f"repo/{name}", "NOISE")
    write("repo/docs/vendor/a.md", "Acme bills monthly.")
    load("repo")
    assert list(stored()) == ["Acme bills monthly."]
