import json
import os
import re
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from tests.adapters.transcripts import EPOCH, ClaudeSession, CodexThread, turns, write
from tests.conftest import make_repository

GUIDE = """\
Read this first.

# Deploys

## Staging

Runs on every merge.

```sh
# not a heading
```

## Production

Needs two approvals.
"""


def everything(memory):
    return memory.list(all_projects=True, sort="oldest")


def texts(memory):
    return sorted(each.text for each in everything(memory))


def skipped(result):
    found = (re.match(r"(.*): skipped: .", notice) for notice in result["notices"])
    return sorted(Path(match[1]).name for match in found if match)


def test_markdown_is_split_at_headings_and_each_part_keeps_its_trail(memory, load):
    load(write("guide.md", GUIDE.replace("\n", "\r\n").encode("utf-16")))
    assert texts(memory) == [
        "Deploys › Production\n\nNeeds two approvals.",
        "Deploys › Staging\n\nRuns on every merge.\n\n```sh\n# not a heading\n```",
        "Read this first.",
    ]
    assert {each.source for each in everything(memory)} == {str(Path("guide.md").resolve())}


def test_a_second_import_updates_the_edit_and_leaves_the_other_dates(memory, load):
    os.utime(write("guide.md", GUIDE), (EPOCH, EPOCH))
    load("guide.md")
    edited = GUIDE.replace("two", "three").replace("## Staging", "## Preview") + "\n# Logs\n\nKept."
    result = load(write("guide.md", edited))
    assert (result["imported"], result["updated"], result["skipped"]) == (3, 2, 1)
    assert [each.created_at.timestamp() == EPOCH for each in everything(memory)] == [1, 1, 1, 0]
    assert load("guide.md")["imported"] == 0


def test_hermes_entries_are_followed_through_edits_and_reordering(memory, load):
    entries = [
        "Lives in Lisbon.\n\nWorks late.",
        "Prefers tabs over spaces in Go.",
        "Owns a cat.",
        "Has a bike.",
    ]
    path = write(Path.home() / ".hermes/memories/USER.md", "\n§\n".join(entries))
    write(path.with_suffix(".md.lock"), "")
    write(path.with_name("README.md"), "NOISE")
    assert skipped(load(path.parent)) == ["README.md", "USER.md.lock"]
    ids = {each.text: each.id for each in memory.list(project=None)}
    memory.forget(ids[entries[2]])
    memory.purge(ids[entries[3]])
    now = ["Is vegan.", entries[3], entries[2], "Prefers tabs over spaces in Go and C.", entries[0]]
    result = load(write(path, "\n§\n".join(now)))
    assert (result["imported"], result["updated"]) == (2, 1)
    assert memory.show(ids[entries[1]]).text == now[3]
    assert texts(memory) == sorted([now[0], now[3], now[4]])


def test_a_claude_code_memory_folder(memory, load, tmp_path):
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(make_repository(tmp_path / "my_api.v2").resolve()))
    folder = Path.home() / ".claude/projects" / slug / "memory"
    nested = "metadata: \n  type: feedback\n  modified: 2026-01-05T08:00:00Z\n"
    write(
        folder / "tests.md",
        f"---\nname: tests\ndescription: No\n  mocks\n{nested}---\nUse a real one.",
    )
    broken = (
        '---\nname: ci\ndescription: "Green" means all jobs\ntype: project\n---\n## Why\nFlakes.'
    )
    write(folder / "ci.md", broken.replace("\n", "\r\n"))
    index = (
        "# Index\n\n- [Tests](tests.md) — NOISE\n\n| File | On |\n|---|---|\n| `ci.md` | NOISE |\n"
    )
    write(folder / "MEMORY.md", f"{index}\n## Facts\n<!-- NOISE -->\n- We ship on Mondays.\n")
    load(folder)
    found = memory.list(project="my_api.v2", sort="oldest")
    assert {(each.text, each.kind, each.tags) for each in found} == {
        ("tests — No mocks\n\nUse a real one.", "procedural", ("feedback",)),
        ('ci — "Green" means all jobs\n\n## Why\nFlakes.', "semantic", ("project",)),
        ("Index › Facts\n\n- We ship on Mondays.", "semantic", ()),
    }
    assert found[0].created_at.isoformat() == "2026-01-05T08:00:00+00:00"


def test_an_openclaw_workspace(memory, load):
    session = (
        "# Session: 2026-01-09 14:00:00 UTC\n\n- **Session ID**: ab-12\n\n## Conversation Summary\n\n"
        'user: Conversation info (untrusted metadata):\n```json\n{"id": "NOISE"}\n```\n\nBook it.\n'
        "assistant: Booked.\n"
    )
    files = {
        "SOUL.md": "NOISE",
        "MEMORY.md": "## People\n\nAna runs billing.",
        "memory/notes-2026-01-07.md": "# 2026-01-07\n\nMoved the queue.",
        "memory/2026-01-08.md": "# 2026-01-08\n",
        "memory/2026-01-09-trip.md": session,
        "memory/state.json": '{"lastCheck": 1}',
        "memory/longterm/procedural/release.md": "Tag, then push.",
        "memory/longterm/self/voice.md": "I am brief.",
    }
    for name, text in files.items():
        write(f"claw/{name}", text)
    os.chdir(make_repository(Path.cwd() / "api"))
    assert skipped(load("../claw")) == ["2026-01-08.md", "SOUL.md", "state.json"]
    found = {each.text.split("\n")[-1]: each for each in memory.list(project="openclaw-claw")}
    assert {text: each.kind for text, each in found.items()} == {
        "Ana runs billing.": "semantic",
        "Moved the queue.": "episodic",
        "Book it.": "episodic",
        "Booked.": "episodic",
        "Tag, then push.": "procedural",
        "I am brief.": "self",
    }
    assert (found["Moved the queue."].created_at.day, found["Book it."].thread) == (7, "ab-12")


def test_a_mnemo_log(memory, load):
    log = (
        '---\ndate: 2026-01-07\nproject: shop\nkeywords: []\nsummary: ""\n---\n\n# 2026-01-07\n\n'
        "## [09:15] User\n\n[]\n\n## [09:15] User\n\n"
        "<in-app-browser-context>NOISE</in-app-browser-context>\n\n## My request:\nPlan it.\n\n"
        "## [09:16:30] Assistant\n\n## Plan\n\nTwo steps.\n\n`#tags: plan, shop`\n\n<!-- turn:1a -->\n\n"
        '## [09:20] User\n\n# Overview\nNOISE\n\n## [09:20] Assistant\n\n{"suggestions":[]}\n'
    )
    path = write("conversations/2026-01-07-codex.md", log.encode("utf-8-sig"))
    assert (load(path)["imported"], load(path)["imported"]) == (2, 0)
    assert turns(memory) == [("user", "Plan it."), ("assistant", "## Plan\n\nTwo steps.")]
    reply = memory.list(project="shop")[0]
    assert (reply.tags, f"{reply.created_at:%d %X}") == (("plan", "shop"), "07 09:16:30")


@pytest.mark.parametrize("with_graph", [False, True])
def test_a_forgetforge_store_keeps_its_uses_pins_and_marks(memory, load, with_graph):
    path = write("forge/db.sqlite", b"")
    write("forge/archive/old.txt", "NOISE")
    with closing(apsw.Connection(str(path))) as db:
        db.execute(
            """CREATE TABLE memories (id, content, importance, retrieval_count, is_procedural,
                keep_forever, forget_requested, created_at, last_recall_at);
            INSERT INTO memories VALUES
                ('undo', 'Revert, then tag.', 0.7, 1.35, 1, 1, 0, '2026-01-01', '2026-01-20'),
                ('gone', 'The old wiki.', 0.5, 0, 0, 1, 1, '2026-01-02', NULL),
                ('old', 'Port 1.', 0.5, 0, 0, 0, 0, '2026-01-03', NULL),
                ('new', 'Port 2.', 0.5, 0, 0, 0, 0, '2026-01-04', NULL)"""
        )
        if with_graph:
            db.execute(
                """ALTER TABLE memories ADD node_type DEFAULT 'memory';
                INSERT INTO memories (id, content, node_type) VALUES ('s', 'NOISE', 'session');
                CREATE TABLE graph_edges (src_id, dst_id, rel);
                INSERT INTO graph_edges VALUES ('new', 'old', 'supersedes')"""
            )
    before = path.read_bytes()
    assert (load("forge")["imported"], load("forge")["imported"]) == (4, 0)
    undo = memory.show("undo")
    assert (undo.kind, undo.uses, undo.pinned, undo.importance) == ("procedural", 3, True, 0.7)
    assert (undo.created_at.day, undo.last_used_at.day) == (1, 20)
    assert memory.show("gone").forgotten
    assert memory.show("old").superseded_by == ("new" if with_graph else None)
    assert path.read_bytes() == before


TABLES = {
    "plain": 'text,created_at,importance\n"Café, ""two""\nlines",2026-02-01,0.7\nOk,2026-02-13,\n',
    "european": 'sep=;\nMy notes;;\n\nNote; Date ;Importance\n'
                '"Café, ""two""\nlines";01/02/2026;0,7\n;;\nOk;13/02/2026;N/A\n',
    "american": 'Date\tContent\timportance\t\n2/1/26\t"Café, ""two""\nlines"\t70%\t\n2/13/26\tOk',
}  # fmt: skip


@pytest.mark.parametrize("form", TABLES)
def test_a_table_as_spreadsheets_save_it(memory, load, form):
    assert load(write("notes.csv", TABLES[form].replace("\n", "\r\n").encode("cp1252")))["ok"]
    assert [(m.text, f"{m.created_at:%F}", m.importance) for m in everything(memory)] == [
        ('Café, "two"\nlines', "2026-02-01", 0.7),
        ("Ok", "2026-02-13", 0.5),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "```csv\ntext\nOne, two\0\n```\n"),
        ("a.json", '```json\n[\n{"text": "One, two"}\n]\n```\n'),
        ("a.txt", '{"text": "One, two"}\n'),
        ("a.txt", "One, two\0\n\x1a"),
    ],
)
def test_what_pasting_and_exporting_leave_behind_is_passed_over(memory, load, name, content):
    assert (load(write(name, content))["ok"], texts(memory)) == (True, ["One, two"])


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_the_only_accent_may_come_after_two_megabytes(memory, load, name):
    load(write(name, "text\n" + (" " * 999 + "\n") * 2100 + "Café\n"))
    assert "Café" in " ".join(texts(memory))


@pytest.mark.parametrize(
    "table",
    [
        "text;cost, in euros\nOne, two;1,5\n",
        'Notes, March\n"id"|"text"\n"a"|"One, two"\n',
        '"Who\nsaid it",text\nme,"One, two"\n',
        "text\ttags\nOne, two\n",
    ],
)
def test_the_delimiter_is_told_by_the_header(memory, load, table):
    assert load(write("a.csv", table))["ok"]
    assert texts(memory) == ["One, two"]


def test_a_bad_row_is_refused_by_its_line(memory, load):
    table = 'text,date\nOne,01/02/2026\nTwo, with a comma,2026-01-01\n"Three,2026-01-01\nFour,\n'
    errors = load(write("notes.csv", table))["errors"]
    assert [error["line"] for error in errors] == [2, 3, 4]
    assert "ambiguous" in errors[0]["message"]
    assert texts(memory) == ["Four"]


def test_a_table_with_no_text_column_says_what_it_needs(load):
    result = load(write("sales.csv", "month,total\nMay,3\n"))
    assert (result["ok"], "headed text" in result["message"]) == (False, True)


def test_in_a_folder_each_file_passed_over_is_named_and_none_fails(memory, load):
    files = {"a.txt": "A note.", "b.png": b"\x89PNG\0", "c.md": "", "d.json": '{"name": "x"}'}
    for name, content in (files | {".env": "NOISE", "node_modules/e.md": "NOISE"}).items():
        write(f"notes/{name}", content)
    Path("notes/loop").symlink_to(".")
    os.mkfifo("notes/pipe.md")
    result = load("notes")
    assert skipped(result) == [".env", "b.png", "c.md", "d.json", "node_modules", "pipe.md"]
    assert (result["ok"], texts(memory)) == (True, ["A note."])


def test_a_named_path_that_cannot_be_read_fails_and_the_others_come_in(load, home):
    write("cut.db", b"SQLite format 3\0" + b"\1" * 200)
    write("photo.png", b"\x89PNG\0\0\0\1\2\3\4\0\0\0")
    result = load(
        write("a.txt", "A note."), "missing.md", "photo.png", "cut.db", home / "db.sqlite"
    )
    assert (result["imported"], result["failed"]) == (1, 4)


def test_discover_reads_only_the_hosts_memory_and_a_dry_run_writes_nothing(
    memory, load, cli, tmp_path
):
    api, user = make_repository(tmp_path / "api"), Path.home()
    claude = ClaudeSession(api)
    claude.add(claude.user("From Claude."))
    write(claude.path.parent / "memory/topic.md", "A topic.")
    CodexThread(api).add("t1", "From Codex.", "Yes.")
    write(user / ".codex/history.jsonl", '{"session_id": "s", "ts": 1, "text": "NOISE"}')
    write(user / ".hermes/memories/MEMORY.md", "From Hermes.")
    write(user / ".openclaw/workspace/MEMORY.md", "From OpenClaw.")
    write(user / ".openclaw/workspace/AGENTS.md", "NOISE")
    shown = cli("import", "--discover", "--dry-run").out
    assert all(part in shown for part in ("Would import 6 memories", "topic.md", "From Claude."))
    assert (memory.status().total, list(memory.projects())) == (0, [])
    assert load("--discover")["imported"] == 6
    assert (len(memory.list(project="api")), load(user / ".codex")["imported"]) == (4, 0)


def test_discover_follows_links_and_the_hosts_own_settings(memory, load, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv(
        "OPENCLAW_WORKSPACE_DIR", str(write("claw/USER.md", "Claw.").resolve().parent)
    )
    write("claw/plans.md", "NOISE")
    shared = write(tmp_path / "shared/topic.md", "Shared.").parent
    write(tmp_path / "claude/settings.json", json.dumps({"autoMemoryDirectory": str(shared)}))
    link = tmp_path / "claude/projects/-gone-shop/memory"
    link.parent.mkdir(parents=True)
    link.symlink_to(write(tmp_path / "kept/topic.md", "Linked.").parent)
    os.chdir(make_repository(tmp_path / "api"))
    load("--discover")
    found = {each.text: each.project for each in everything(memory)}
    assert found == {"Claw.": "openclaw-claw", "Shared.": None, "Linked.": "gone-shop"}


def test_import_needs_something_to_read(cli):
    assert cli("import").code == 2
    assert "found no folder" in cli("import", "--discover").err
