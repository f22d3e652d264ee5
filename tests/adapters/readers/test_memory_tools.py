import gzip
import json
from pathlib import Path

import pytest

from tests.adapters.exports import AT, ISO, database, zipped
from tests.adapters.transcripts import as_lines, write

OBSERVATIONS = [
    {
        "id": 1,
        "project": "shop/fix-vat",
        "type": "decision",
        "title": "VAT rounding",
        "narrative": "It rounds half up.",
        "facts": '["Per line"]',
        "concepts": '["gotcha"]',
        "files_modified": '["src/vat.py"]',
        "created_at": ISO,
    },
    {"id": 2, "project": "unknown-project", "text": "An old row.", "created_at_epoch": AT * 1000},
    {"id": 3, "project": "old", "merged_into_project": "shop", "type": "sensitive", "title": "Pay"},
    {"id": 4, "project": "shop"},
]
SUMMARIES = [
    {"id": 1, "project": "shop", "request": "Fix VAT", "next_steps": "Ship", "created_at": ISO}
]


def claude_mem():
    return database(
        observations=OBSERVATIONS,
        session_summaries=SUMMARIES,
        sdk_sessions=[{"id": 1, "claude_session_id": "s"}],
        user_prompts=[{"id": 1, "prompt_text": "NOISE"}],
    )


def test_claude_mem_comes_in_once_from_its_database_and_its_export(load, stored):
    result = load(write("claude-mem.db", claude_mem()))
    assert {text: each.project for text, each in stored().items()} == {
        "An old row.": None,
        "Pay": "shop",
        "Request: Fix VAT\n\nNext steps: Ship": "shop",
        "VAT rounding\n\nIt rounds half up.\n\n- Per line": "shop",
    }
    old, sensitive, _, decision = stored().values()
    assert (decision.tags, decision.cues) == (("decision", "gotcha"), ("src/vat.py",))
    assert old.created_at == decision.created_at
    assert sensitive.privacy == "P1"
    assert any("prompts" in notice for notice in result["notices"])
    export = {"exportedAt": ISO, "observations": OBSERVATIONS, "summaries": SUMMARIES}
    again = load(write("export.json", json.dumps(export, indent=1)))
    assert (again["imported"], again["skipped"]) == (0, 4)


def test_claude_mems_newer_table_does_not_repeat_the_older(load, stored):
    items = [
        {"id": "a", "kind": "observation", "legacy_observation_id": 2, "text": "NOISE"},
        {"id": "b", "kind": "manual", "text": "By hand."},
        {"id": "c", "kind": "prompt", "text": "NOISE"},
    ]
    tables = {"observations": OBSERVATIONS[1:2], "sdk_sessions": [{"id": 1}], "memory_items": items}
    load(write("claude-mem.db", database(**tables)))
    assert list(stored()) == ["An old row.", "By hand."]


def test_what_mem0s_get_all_gives(memory, load, stored):
    results = [
        {
            "id": "a",
            "memory": "Uses tabs",
            "user_id": "ana",
            "replaced_by": "b",
            "created_at": None,
        },
        {"id": "b", "memory": "Uses spaces", "user_id": "ana", "categories": ["style"]},
        {"id": "c", "memory": "Is away", "user_id": "bo", "expiration_date": "2020-01-01"},
    ]
    result = load(write("all.json", json.dumps({"next": "?page=2", "results": results})))
    assert memory.show("a").superseded_by == "b"
    assert memory.show("b").tags == ("style", "user:ana")
    assert memory.show("c").forgotten
    assert "one page" in result["notices"][0]
    assert load("all.json")["imported"] == 0


BACKUP = [
    {"id": "a", "content": "Uses tabs", "metadata": {}, "state": "active", "created_at": ISO},
    {"id": "b", "content": "NOISE", "metadata": {}, "state": "deleted"},
]
LOG = [
    {"memory_id": "a", "new_memory": "NOISE", "event": "ADD", "created_at": ISO},
    {"memory_id": "b", "new_memory": "NOISE", "event": "ADD"},
    {"memory_id": "a", "new_memory": "Uses tabs", "event": "UPDATE"},
    {"memory_id": "b", "event": "DELETE", "is_deleted": 1},
]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.zip", lambda: zipped({"memories.jsonl.gz": gzip.compress(as_lines(BACKUP).encode())})),
        ("a.zip", lambda: zipped({"memories.json": {"memories": BACKUP, "categories": []}})),
        ("memories.jsonl.gz", lambda: gzip.compress(as_lines(BACKUP).encode())),
        ("history.db", lambda: database(history=LOG)),
    ],
)
def test_what_was_deleted_in_mem0_stays_out(load, stored, name, make):
    result = load(write(name, make()))
    assert [(m.id, m.text, m.created_at.timestamp()) for m in stored().values()] == [
        ("a", "Uses tabs", AT)
    ]
    assert "deleted" in result["notices"][0]


def test_mem0s_markdown(load, stored):
    entry = "---\nid: {}\ncreated_at: {}\ntype:\nfiles: a.py, b.py\ncategories: x, y\n---\n{}\n\n"
    text = entry.format("a", ISO, "One\n\n---\n\nStill one") + entry.format("b", "", "Two")
    load(write("mem0-export-shop-2026-03-14.md", text))
    assert list(stored()) == ["One\n\n---\n\nStill one", "Two"]
    first = next(iter(stored().values()))
    assert (first.created_at.timestamp(), first.tags) == (AT, ("x", "y"))


@pytest.mark.parametrize("name", ["memory.jsonl", "memory.json"])
def test_the_memory_servers_graph(load, stored, name):
    graph = [
        {"type": "entity", "name": "Shop", "entityType": "app", "observations": ["Uses Go"]},
        {"type": "entity", "name": "Blog", "entityType": "app", "observations": ["Uses Go"]},
        {"type": "entity", "name": "Ana", "entityType": "person", "observations": []},
        {"type": "relation", "from": "Bo", "to": "Shop", "relationType": "works_on"},
        {"type": "other"},
    ]
    assert load(write(f"server/{name}", as_lines(graph).strip()).parent)["ok"]
    assert list(stored()) == ["Ana: person", "Blog: Uses Go", "Bo works on Shop", "Shop: Uses Go"]
    assert load(write(name, as_lines(reversed(graph))))["imported"] == 0


def test_an_entity_with_no_name_is_refused_by_its_line(load):
    graph = [{"type": "entity", "entityType": "app", "observations": ["Uses Go"]}]
    assert "line 1: name is missing" in load(write("memory.jsonl", as_lines(graph)))["message"]


NOTE = """\
---
title: Queue
permalink: shop/queue
tags: infra, jobs
---
# Queue

## Observations
- [decision] Jobs retry twice #retry (since May)
- Order is not kept #gotcha
- [ ] Add a dashboard

## Relations
- "is part of" [[Shop]] (for now)

## Format
```
- [example] Only an example
```
"""


def test_a_basic_memory_note(load, stored):
    load(write("queue.md", NOTE))
    assert {text: each.tags[2:] for text, each in stored().items()} == {
        "Queue is part of Shop (for now)": (),
        "Queue › Format\n\n```\n- [example] Only an example\n```": (),
        "Queue › Observations\n\n- [ ] Add a dashboard": (),
        "Queue: Jobs retry twice (since May)": ("decision", "retry"),
        "Queue: Order is not kept": ("gotcha",),
    }
    result = load(write("queue.md", NOTE.replace("twice", "once")))
    assert (result["imported"], result["updated"]) == (1, 1)


def test_a_web_page_with_a_permalink_is_an_ordinary_note(load, stored):
    load(write("post.md", "---\npermalink: /a/\n---\n- [A link](a.html)\n- Fixed #12"))
    assert list(stored()) == ["- [A link](a.html)\n- Fixed #12"]


def test_discover_gives_each_tools_store_a_project(load, stored, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_MEM_DATA_DIR", str(tmp_path / "moved"))
    write(tmp_path / "moved/claude-mem.db", claude_mem())
    write(Path.home() / ".mem0/history.db", database(history=LOG))
    write(Path.home() / "basic-memory/queue.md", NOTE)
    load("--discover")
    projects = {each.project for each in stored().values()}
    assert projects == {"shop", "claude-mem", "mem0", "basic-memory"}


@pytest.mark.parametrize(("above", "count"), [("Exported 2 memories.", 2), ("Like so:\n```", 1)])
def test_mem0s_markdown_under_a_remark_but_not_as_an_example(load, above, count):
    entry = "---\nid: {0}\ncreated_at:\nconfidence:\ncategories:\n---\nFact {0}\n\n"
    text = f"# Export\n\n{above}\n\n{entry.format('a')}{entry.format('b')}"
    assert load(write("a.md", text))["imported"] == count


@pytest.mark.parametrize(
    ("name", "more"), [("a.md", "- needs [[Redis]]"), ("~/basic-memory/a.md", "")]
)
def test_a_basic_memory_note_needs_no_permalink(load, stored, name, more):
    path = Path(name).expanduser()
    load(write(path, f"---\ntitle: Cache\n---\n- [fact] Lives ten minutes\n{more}"))
    assert "Cache: Lives ten minutes" in stored()
