"""The fuzzer's targets without the fuzzer: their seeds, seeded changes to them, and past findings."""

import random

import pytest

from tests.fuzz import growth, seeds
from tests.fuzz.targets import TARGETS, json_rpc, readers
from vecmem import VecmemError
from vecmem.core.records import Record
from vecmem.formats import editable
from vecmem.formats.items import NoteFile
from vecmem.text.directives import take_directives
from vecmem_adapters.claude_memory.patches import patched
from vecmem_adapters.readers import markdown
from vecmem_cli import quick, spec


def file(name, content):
    return bytes([seeds.FILE_NAMES.index(name)]) + content


def errors(name, content):
    items = readers(file(name, content))
    return [item.content.message for item in items if isinstance(item.content, VecmemError)]


@pytest.mark.parametrize("name", TARGETS)
def test_a_changed_seed_ends_in_a_result_or_our_own_error(name):
    target, rng = TARGETS[name], random.Random(0)
    for seed in target.seeds():
        target.parse(seed)
        for _ in range(3):
            target.run(growth.grown(seed, growth.pieces(rng, seed), 40))
            target.run(seed[: rng.randrange(len(seed))])


# The large inputs below take a moment each, and would take minutes if their cost were quadratic.


def test_a_tag_before_a_long_run_of_tildes():
    tildes = "~" * 200_000
    assert take_directives(f"#keep_forever\n{tildes}") == (tildes, {"keep_forever"})


def test_a_table_of_open_quotes_is_refused_by_name():
    assert "row after row" in errors("table.csv", b"text,b\n" + b'a","b\n' * 30_000)[-1]


def test_an_index_line_that_is_indented_very_far():
    assert errors("MEMORY.md", b"x\n" + b" " * 100_000 + b"x") == []


def test_front_matter_that_is_full_of_open_brackets_keeps_its_other_fields():
    brackets = f"a: {'[' * 900}\n" * 20
    assert markdown.parse(f"---\ntitle: T\n{brackets}---\nx").field("title") == "T"


@pytest.mark.parametrize("escape", [r"\U99999999", r"\U00110000"])
def test_front_matter_with_an_escape_past_unicode_keeps_its_other_fields(escape):
    assert markdown.parse(f'---\ntitle: T\nnote: "{escape}"\n---\nx').field("title") == "T"


def test_a_patch_of_very_many_hunks():
    assert patched("a\n" * 50_000, "@@\n-a\n+b\n" * 20_000) == "b\n" * 20_000 + "a\n" * 30_000


def test_a_long_hunk_that_nearly_matches_everywhere():
    with pytest.raises(ValueError):
        patched("a\n" * 200_000, " a\n" * 100_000 + " b\n")


def test_an_option_that_is_repeated_very_often():
    values = quick.parse(["--tag=a"] * 150_000, spec.parameters(spec.load("list")))
    assert values["tags"] == ["a"] * 150_000


def test_a_json_array_is_given_up_after_a_thousand_broken_values():
    found = errors("records.jsonl", b"[\n" + b'{"text": x},\n' * 1_500 + b"]")
    assert len(found) == 1_001
    assert found[-1] == "1,000 values are not valid JSON, so the rest was not read"


def test_a_session_id_that_is_too_long_is_one_error():
    header = b"# Session: x\nSession ID: " + b"a" * 600 + b"\n## Conversation Summary\n"
    (message,) = errors("note.md", header + b"user: a\n" * 5)
    assert message.startswith("its session id is 600 characters long")


@pytest.mark.parametrize("id", ["1e999", "NaN", "[[1]]"])
def test_a_request_whose_id_cannot_be_sent_back_is_refused(id):
    refusal, answer = json_rpc(
        b'{"id": %s, "method": "ping"}\n{"id": 2, "method": "ping"}' % id.encode()
    )
    assert refusal["id"] is None
    assert refusal["error"]["code"] == -32600
    assert answer["result"] == {}


def test_each_seed_of_the_readers_gives_a_memory():
    for seed in seeds.files():
        assert any(isinstance(item.content, Record | NoteFile) for item in readers(seed)), seed


@pytest.mark.parametrize("character", ["\x7f", "\x90", "\uffff"])
def test_a_title_with_a_character_that_yaml_refuses_survives_an_edit(character):
    memory = editable.Editable("Text.", f"a{character}b", (), (f"c{character}d",))
    assert editable.parse(editable.render(memory)) == memory
