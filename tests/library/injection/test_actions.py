import subprocess
import sys
from contextlib import closing

import apsw
import pytest

from tests.conftest import bytes_under, git, make_repository
from vecmem import Vecmem, VecmemError, may_have_notes

RULE = "Never edit `src/api/client.ts` by hand: it is generated."
CLIENT = {"files": ["src/api/client.ts"]}
IMPORT_ERROR = "ImportError: cannot import name 'soft_unicode' from 'markupsafe'"
FIX = "Fixed it by pinning markupsafe to 2.0.1."


@pytest.fixture
def shop(memory, tmp_path):
    return memory.at(make_repository(tmp_path / "shop"))


def add(memory, *records):
    records = [{"text": each} if isinstance(each, str) else each for each in records]
    numbered = [{"id": f"n{n}"} | record for n, record in enumerate(records)]
    assert memory.import_records(numbered, embed=False).ok


def talk(memory, *texts, thread="earlier"):
    """The user's turns begin with a `>`."""
    turns = [
        {"id": f"{thread}{n}", "text": text.lstrip(">"), "thread": thread}
        | {"speaker": "user" if text.startswith(">") else "assistant"}
        for n, text in enumerate(texts)
    ]
    add(memory, *turns)


def shown(memory, **action):
    """What a hook's first look rules out must indeed bring nothing."""
    possible = may_have_notes(memory.home, cwd=memory.cwd, **action)
    ids = memory.hot_context(**action).ids
    assert possible or not ids
    return ids


def change(memory, statement):
    with closing(apsw.Connection(str(memory.home / "db.sqlite"))) as sql:
        sql.execute(statement)


@pytest.mark.parametrize(
    ("note", "path", "comes"),
    [
        (RULE, "src/api/client.ts", True),
        (RULE, "web/src/api/client.ts", True),
        (RULE, "src/api/server.ts", False),
        (RULE, "src/ws/client.ts", False),
        (RULE, "node_modules/x/src/api/client.ts", False),
        ("billing.py rounds half to even, as the tax office wants.", "app/billing.py", True),
        ("billing.py rounds half to even, as the tax office wants.", "/opt/billing.py", False),
        ("billing.py는 반드시 짝수로 반올림한다.", "app/billing.py", True),
        ("Never put logic in index.ts.", "web/cart/index.ts", False),
        ("ShareDialog keeps the keys in memory until it closes.", "web/share-dialog.tsx", True),
        ("Code in `src/workers/` must not open the database.", "src/workers/mail.ts", True),
        ("Code in `src/` must not open the database.", "src/workers/mail.ts", False),
        ("Always use `t.Parallel()` in tests.", "cmd/setup_test.go", True),
        ("Always use `t.Parallel()` in tests.", "cmd/setup.go", False),
        ("Key files\n\n- `src/db.py` — the pool\n- `src/app.py` — routes", "src/db.py", False),
    ],
)
def test_a_note_that_names_a_file(shop, note, path, comes):
    add(shop, note)
    assert bool(shown(shop, files=[path])) == comes


@pytest.mark.parametrize(
    ("note", "command", "comes"),
    [
        ("`pnpm test` needs the database up.", "cd x && FOO=1 pnpm -F api test | tail", True),
        ("`pnpm test` needs the database up.", "pnpm build", False),
        ("`pnpm test` needs the database up.", "echo 'pnpm test'", False),
        ("Never run terraform apply from a laptop.", "terraform apply -auto-approve", True),
        ("Never use `git push --force` here.", "git push origin main --force", True),
        ("Never use `git push --force` here.", "git push origin main", False),
        ("`gh pr merge` must squash.", "gh pr view 12", False),
        ("`ansible-vault edit` needs the team's key.", "ansible-vault view a.yml", False),
        ("Run the formatter before committing.", "git add . && git commit -m x", True),
        ("Run the tests with `pnpm test`.", "pnpm test", False),
        ("Commands\n\n```sh\npnpm test  # the unit tests\n```", "pnpm test", False),
        (RULE, "cd src && sed -n 1,40p api/client.ts", True),
    ],
)
def test_a_note_that_names_a_command(shop, note, command, comes):
    add(shop, note)
    assert bool(shown(shop, command=command)) == comes


@pytest.mark.parametrize(
    ("cue", "hits", "misses"),
    [
        ("src/**/*.{ts,tsx}", ["src/a.ts", "src/x/y/b.tsx"], ["src/a.js", "lib/src/a.ts"]),
        ("src/*.py", ["src/a.py"], ["src/x/a.py"]),
        ("*.sql", ["a.sql", "db/a.sql"], ["a.sqlite", "/tmp/a.sql"]),
        ("./db/schema.rb", ["db/schema.rb"], ["old/db/schema.rb"]),
        ("docs/", ["docs/a.md", "web/docs/x/a.md"], ["docs.md"]),
        ("infra/prod", ["infra/prod/main.tf"], ["infra/production/main.tf"]),
        ("Dockerfile", ["api/Dockerfile"], ["Dockerfile.md"]),
        ("app/[id]/page.tsx", ["app/[id]/page.tsx"], ["app/page.tsx"]),
        ("docs/release notes.md", ["docs/release notes.md"], ["notes.md"]),
        ("My Docs/*.md", ["My Docs/a.md"], ["Docs/a.md"]),
        ("~/.ssh/config", ["~/.ssh/config"], ["config"]),
        ("**/*", [], ["a.py", "src/a.py"]),
        ("**/*.*", [], ["a.py"]),
    ],
)
def test_a_cue_for_files(shop, cue, hits, misses):
    add(shop, {"text": "Mind the gap.", "cues": [cue]})
    assert [path for path in hits + misses if shown(shop, files=[path])] == hits


@pytest.mark.parametrize(
    ("cue", "hits", "misses"),
    [
        ("git push", ["git -C api push -u origin x"], ["git pull", "git stash push"]),
        ("git push --force", ["git push origin --force"], ["git push"]),
        ("git status", ["git status -s"], ["git log"]),
        ("docker", ["docker compose up"], ["which docker"]),
        ("npm run deploy:*", ["npm run deploy:prod"], ["npm run build"]),
        ("./scripts/release.sh", ["bash scripts/release.sh 2"], ["release"]),
        ("make a release", [], ["make release", "make"]),
    ],
)
def test_a_cue_for_commands(shop, cue, hits, misses):
    add(shop, {"text": "Mind the gap.", "cues": [cue]})
    assert [command for command in hits + misses if shown(shop, command=command)] == hits


def test_a_path_may_be_absolute_relative_or_in_a_worktree(shop, tmp_path):
    add(shop, {"text": "Mind the gap.", "cues": ["src/db.py"]})
    git(shop.cwd, "commit", "--allow-empty", "-m", "first")
    git(shop.cwd, "worktree", "add", tmp_path / "branch")
    assert shown(shop, files=[str(shop.cwd / "src/db.py")])
    assert shown(shop.at(shop.cwd / "web"), files=["../src/db.py"])
    assert shown(shop, files=[str(tmp_path / "branch/src/db.py")])
    assert shown(shop.at(tmp_path / "branch"), files=["src/db.py"])
    assert not shown(shop, files=[str(make_repository(tmp_path / "other") / "src/db.py")])


def test_a_cue_may_be_an_absolute_path(shop):
    add(shop, {"text": "Mind the gap.", "cues": [f"{shop.cwd}/src/*.py"]})
    assert shown(shop, files=["src/db.py"])


def test_the_command_line_says_why(cli, memory):
    add(memory, RULE)
    reply = cli(
        "hot-context", "--file", "a.py", "--file", "src/api/client.ts", "--explain", "--json"
    )
    assert reply.json["ids"] == ["n0"]
    assert reply.json["reasons"][0]["why"] == "it names src/api/client.ts"
    assert cli("hot-context", "--command", "ls", "--failure", "-", stdin=b"boom").out == ""


def test_the_passage_with_the_lesson_is_shown(shop):
    filler = "\n\n".join(f"Topic {n} is described at some length here. " * 8 for n in range(5))
    add(shop, f"{filler}\n\n{RULE}\n\n{filler}")
    block = shop.hot_context(**CLIENT).context
    assert RULE in block
    assert "Topic 4" not in block


def test_a_list_of_files_leads_to_the_lesson_beside_it(shop):
    sections = (
        "Mounts › Key files\n\n- `fs/inode.rs` — inode table, reuse on refresh",
        "Mounts › Threads\n\nCallbacks share one thread.",
        "Mounts › Stale handles\n\nOn refresh, reuse each inode number.",
    )
    add(shop, *({"text": text, "source": "mounts.md"} for text in sections))
    assert shown(shop, files=["fs/inode.rs"]) == ["n2"]


def test_two_notes_come_once_and_no_weaker_ones_follow(shop):
    add(shop, *(f"{RULE} Reason {n}." for n in range(4)))
    assert len(shown(shop, session="one", **CLIENT)) == 2
    assert not may_have_notes(shop.home, cwd=shop.cwd, session="one", **CLIENT)
    assert shown(shop, session="one", **CLIENT) == []
    assert len(shown(shop, session="two", **CLIENT)) == 2


def test_a_loaded_file_leaves_its_place_to_another_note(shop):
    add(shop, RULE, *({"text": f"{RULE} {n}", "source": "CLAUDE.md"} for n in range(2)))
    assert shop.hot_context(loaded=["CLAUDE.md"], **CLIENT).ids == ["n0"]


def test_only_standing_notes_of_this_project_come(shop, tmp_path):
    add(shop, *(f"{RULE} Reason {n}." for n in range(4)))
    shop.forget("n3")
    shop.supersede("n2", "n0")
    change(shop, "UPDATE memories SET retired_at = 1 WHERE id = 'n1'")
    assert shown(shop, **CLIENT) == ["n0"]
    assert shown(shop.at(make_repository(tmp_path / "other")), **CLIENT) == []


def test_an_archived_note_still_comes(clock, shop):
    shop.store(RULE, id="rule")
    clock.advance(400)
    shop.prune()
    assert shop.list()[0].place == "archived"
    assert shown(shop, **CLIENT) == ["rule"]


def test_an_edit_changes_what_brings_a_note(shop):
    add(shop, RULE)
    shop.store(RULE.replace("client", "stubs"), id="n0")
    assert shown(shop, **CLIENT) == []
    assert shown(shop, files=["src/api/stubs.ts"]) == ["n0"]


@pytest.mark.parametrize("how", ["purge", "seal"])
def test_no_name_is_left_in_clear(shop, how):
    add(shop, {"text": "Never edit `src/zanzibar.ts`.", "cues": ["quokka/*.py"]})
    if how == "purge":
        shop.purge("n0")
    else:
        shop.store("Never edit `src/zanzibar.ts`.", id="n0", privacy="P1")
    assert shop.check().ok
    assert b"zanzibar" not in bytes_under(shop.home)
    assert b"quokka" not in bytes_under(shop.home)


def test_check_finds_and_mends_lost_triggers(shop):
    add(shop, RULE)
    change(shop, "DELETE FROM triggers")
    assert [fault.part for fault in shop.check().faults] == ["triggers"]
    assert shop.check(repair=True).ok
    assert shown(shop, **CLIENT) == ["n0"]


def test_notes_from_before_an_upgrade_are_indexed_as_actions_ask(shop, monkeypatch):
    monkeypatch.setattr("vecmem.memories.triggering.CATCH_UP", 2)
    add(shop, RULE, "One.", "Two.")
    change(shop, "DELETE FROM triggers; INSERT INTO meta VALUES ('triggers_due', 3)")
    assert shop.check().ok
    assert shown(shop, **CLIENT) == []
    assert shown(shop, **CLIENT) == ["n0"]
    assert not may_have_notes(shop.home, cwd=shop.cwd, files=["other.py"])


def test_an_action_that_gets_nothing_writes_nothing(shop):
    add(shop, RULE, {"text": "Commits are imperative.", "pinned": True})
    with closing(apsw.Connection(str(shop.home / "db.sqlite"))) as sql:
        before = sql.pragma("data_version")
        assert shop.hot_context(files=["other.py"], session="new").context == ""
        assert sql.pragma("data_version") == before


def test_a_setting_switches_them_off(shop):
    add(shop, RULE)
    (shop.home / "config.toml").write_text("inject_for_actions = false")
    assert shown(shop, **CLIENT) == []


def test_an_action_loads_no_model(shop):
    add(shop, RULE)
    talk(shop, f">{IMPORT_ERROR}", FIX)
    code = (
        "import sys, vecmem;"
        f"print(*vecmem.Vecmem().hot_context(**{CLIENT}, failure={IMPORT_ERROR!r}).ids);"
        "print(*{'numpy', 'onnxruntime'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=shop.cwd, text=True)
    assert output == "earlier1 n0\n\n"


def test_a_first_look_makes_no_store(home):
    assert not may_have_notes(home, **CLIENT)
    assert not home.exists()


@pytest.mark.parametrize("wrong", [{"files": [3]}, {"command": ["ls"]}, {"failure": b"boom"}])
def test_an_action_is_text(home, wrong):
    with Vecmem(home) as memory, pytest.raises(VecmemError, match=next(iter(wrong))):
        memory.hot_context(**wrong)


@pytest.mark.parametrize(
    ("note", "output", "comes"),
    [
        (f"On {IMPORT_ERROR}, pin it.", f"Traceback:\n{IMPORT_ERROR} (/venv/x/init.py)", True),
        (f"On {IMPORT_ERROR}, pin it.", IMPORT_ERROR.replace("soft_unicode", "escape"), False),
        ('"Failed to create importer" means no dll.', "x: Failed to create importer 'Y'", True),
        ("On ERR_PNPM_OUTDATED_LOCKFILE, install.", " ERR_PNPM_OUTDATED_LOCKFILE  Cannot", True),
        ("If the database is locked, stop cron.", "\x1b[31mError: database is locked\x1b[0m", True),
        ("The database is never locked.", "Error: database is locked", False),
        ("A list index out of range means no rows.", "IndexError: list index out of range", False),
    ],
)
def test_a_note_that_quotes_an_error(shop, note, output, comes):
    add(shop, note)
    assert bool(shown(shop, failure=output)) == comes


@pytest.mark.parametrize(
    ("turns", "fix"),
    [
        (["Let me fix this.", "Looking.", FIX, "Anything else?"], 3),
        (["I fixed the import.", ">Still the same error.", FIX], 3),
        (["Pin markupsafe to 2.0.1.", ">That worked, thanks."], 1),
        (["I could not fix it."], None),
        (["I'll look.", ">Never mind, rename the login button on the front page.", "Fixed."], None),
    ],
)
def test_an_error_finds_the_turn_that_fixed_it(shop, turns, fix):
    talk(shop, f">The tests die:\n{IMPORT_ERROR}", *turns)
    assert shown(shop, failure=IMPORT_ERROR) == ([f"earlier{fix}"] if fix else [])


def test_a_conversation_is_not_shown_its_own_fix(shop):
    talk(shop, f">{IMPORT_ERROR}", FIX)
    assert shown(shop, failure=IMPORT_ERROR, session="earlier") == []


def test_an_error_that_any_bug_gives_must_arise_in_the_same_file(shop):
    trace = "File \"/app/{}.py\", line 3, in run\nTypeError: 'NoneType' object is not callable"
    talk(shop, ">" + trace.format("cart"), "Fixed: the handler was never set.")
    assert shown(shop, failure=trace.format("cart")) == ["earlier1"]
    assert shown(shop, failure=trace.format("mail")) == []
