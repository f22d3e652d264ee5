import json

import pytest

from tests.adapters.transcripts import write
from vecmem import VecmemError
from vecmem_adapters.mcp import tools
from vecmem_adapters.mcp.arguments import understood
from vecmem_adapters.mcp.catalogue import TOOLS


@pytest.mark.parametrize(
    ("tool", "given", "meant"),
    [
        (
            "list",
            {"limit": "3", "sort": "Oldest", "pinned": "false"},
            {"limit": 3, "sort": "oldest", "pinned": False},
        ),
        (
            "list",
            {"limit": 3.0, "kind": "", "tags": None, "pinned": 1},
            {"limit": 3, "pinned": True},
        ),
        ("recall", {"query": "x", "since": "", "limit": " "}, {"query": "x"}),
        ("recall", {"query": "x", "tags": "disk, ops"}, {"query": "x", "tags": ["disk", "ops"]}),
        (
            "store",
            {"text": "x", "importance": "0.7", "privacy": "p1"},
            {"text": "x", "importance": 0.7, "privacy": "P1"},
        ),
        ("store", {"text": "x", "cues": "ship it, now"}, {"text": "x", "cues": ["ship it, now"]}),
        ("show", {"id": 1214, "page": "2"}, {"id": "1214", "page": 2}),
        ("used", {"ids": '["a", 7]'}, {"ids": ["a", "7"]}),
        (
            "import_brief",
            {"source": "qa", "brief": {"done": "é"}},
            {"source": "qa", "brief": '{"done": "é"}'},
        ),
    ],
)
def test_arguments_are_taken_as_meant(tool, given, meant):
    assert understood(TOOLS[tool], given) == (meant, [])


def test_an_unknown_argument_is_ignored_with_a_notice(memory):
    memory.store("The door code is 48213.", privacy="P0")
    given = {"query": "door code", "private": True, "wait_for_previous": True}
    answer = json.loads(tools.call(memory, "recall", given))
    assert answer["results"] == []
    assert answer["notices"][0].startswith(
        "ignored the unknown argument 'private', 'wait_for_previous'"
    )


def test_a_misnamed_argument_that_is_required_is_named():
    with pytest.raises(VecmemError, match="text is required") as refused:
        understood(TOOLS["store"], {"content": "x"})
    assert "'content'" in refused.value.hint


@pytest.mark.parametrize("written", ['["disk", "ops"]', "['disk', 'ops']"])
def test_tags_written_as_a_list_are_two_tags_on_every_way_in(cli, memory, written):
    cell = written.replace('"', '""')
    write("a.jsonl", json.dumps({"text": "From a record.", "tags": written}))
    write("b.csv", f'text,tags\nFrom a cell.,"{cell}"\n')
    write("c.md", f"---\ntags: {json.dumps(written)}\n---\nFrom front matter.")
    assert cli("import", ".", "--no-embed").code == 0
    assert cli("store", "From a flag.", "--tag", written).code == 0
    tools.call(memory, "store", {"text": "From a tool.", "tags": written})
    memory.store("From the library.", tags=written)
    assert [list(each.tags) for each in memory.list(tags=written)] == [["disk", "ops"]] * 6
