import gzip
import json
import os
import random
import struct
import zipfile
from pathlib import Path

import pytest

from tests.adapters.exports import AT, Gpt, claude_chat, claude_message, gpt_exchange, zipped
from tests.adapters.transcripts import turns, write
from vecmem_adapters.readers import streamed
from vecmem_adapters.readers.paths import read_paths
from vecmem_adapters.readers.reading import Reading, Source

EXCHANGE = [("user", "Which port?"), ("assistant", "8080.")]
ROOT = "00000000-0000-4000-8000-000000000000"


def export(*conversations):
    return write("conversations.json", json.dumps(conversations))


@pytest.mark.parametrize("current", ["named", None, "no-such-node"])
def test_only_the_branch_on_screen_is_read(memory, load, current):
    chat = Gpt()
    prompt = chat.say("user", "Which port?")
    chat.say("assistant", "NOISE")
    chat.say("assistant", "8080.", after=prompt)
    load(export(chat.json() | ({} if current == "named" else {"current_node": current})))
    assert turns(memory) == EXCHANGE


def test_only_speech_is_kept_of_a_chatgpt_conversation(memory, load):
    chat, cite = Gpt(), "\ue200cite\ue202turn0search1\ue201"
    chat.say("system", "NOISE")
    chat.say("user", "NOISE", type="user_editable_context")
    chat.say("user", "NOISE", metadata={"is_visually_hidden_from_conversation": True})
    chat.say(
        "user", {"content_type": "image_asset_pointer"}, "What is this?", type="multimodal_text"
    )
    chat.say("assistant", "NOISE", recipient="python")
    chat.say("tool", "NOISE")
    chat.say("assistant", "NOISE", type="thoughts")
    chat.say("assistant", "NOISE", metadata={"is_thinking_preamble_message": True})
    chat.say("assistant", "")
    references = [{"matched_text": cite, "alt": "(a.org)"}, {"matched_text": " ", "alt": "NOISE"}]
    reply = f"A cat. {cite} So it is.\ue200x\ue201"
    chat.say("assistant", reply, metadata={"content_references": references})
    voice = {"content_type": "audio_transcription", "text": "Thanks."}
    chat.say("user", voice, type="multimodal_text", create_time=None)
    load(export(chat.json()))
    assert [text for _, text in turns(memory)] == [
        "What is this?",
        "A cat. (a.org) So it is.",
        "Thanks.",
    ]
    first, second, third = memory.list(sort="oldest")
    assert (first.title, first.thread, first.source) == ("Ports", "c1", "chatgpt")
    assert third.created_at == second.created_at
    assert first.created_at.timestamp() == AT + 4.25


def test_a_chain_thousands_deep_and_a_circle(memory):
    chat = Gpt()
    for number in range(3_000):
        chat.say("user" if number % 1_000 == 0 else "tool", "Go on.")
    chat.mapping["root"]["parent"] = chat.last
    result = memory.import_records(read_paths(Reading(memory), [export(chat.json())]), embed=False)
    assert result.imported == 3


def test_a_later_export_adds_only_what_is_new_and_nothing_that_was_purged(memory, load):
    chat = Gpt()
    for speaker, text in EXCHANGE:
        chat.say(speaker, text)
    load(export(chat.json()))
    memory.purge(next(each.id for each in memory.list() if each.text == "8080."))
    chat.say("user", "Which port?")
    shards = {
        "x/conversations-000.json": [chat.json()],
        "x/conversations-001.json": [gpt_exchange("c2")],
    }
    result = load(write("export.zip", zipped(shards | {"user.json": {"text": "NOISE"}})))
    assert (result["imported"], result["updated"]) == (3, 0)
    assert turns(memory) == [EXCHANGE[0], EXCHANGE[0], *EXCHANGE]
    assert load("export.zip")["imported"] == 0


def test_of_an_unpacked_export_only_the_conversations_are_read(memory, load):
    export(gpt_exchange())
    write("user.json", "{}")
    write("file-1-notes.md", "NOISE")
    write("message_feedback.json", '[{"id": "f", "content": "NOISE"}]')
    assert load(".")["imported"] == 2
    assert turns(memory) == EXCHANGE


def test_a_conversation_marked_do_not_remember_stays_out(memory, load):
    result = load(export(gpt_exchange() | {"is_do_not_remember": True}))
    assert turns(memory) == []
    assert "do not remember" in result["notices"][0]


def test_claude_ai_conversations(memory, load):
    thinking = [{"type": "thinking", "thinking": "NOISE"}, {"type": "text", "text": "8080."}]
    placeholder = "```\nThis block is not supported on your current device yet.\n```\n\nDone."
    edited = claude_chat(
        claude_message("a", "human", "NOISE", parent_message_uuid=ROOT),
        claude_message("b", "assistant", "NOISE", parent_message_uuid="a"),
        claude_message("c", "human", "Which port?", parent_message_uuid=ROOT),
        claude_message("d", "assistant", "NOISE", parent_message_uuid="c", content=thinking),
    )
    older = claude_chat(
        claude_message("e", "human", "", attachments=[{"extracted_content": "NOISE"}]),
        claude_message("f", "assistant", placeholder, content=[]),
        id="c2",
    )
    path = export(claude_chat(id="c0"), edited, older)
    assert load(path)["ok"]
    assert turns(memory) == [*EXCHANGE, ("assistant", "Done.")]
    assert load(path)["imported"] == 0


def test_claude_ai_memories_are_edited_by_a_later_export(load, stored):
    def memories(city):
        text = f"**Work context**\n\nRuns the shop.\n\n**Personal context**\n\nLives in {city}."
        projects = {"p1": "**Purpose**\nA cart.", "p2": ""}
        files = {"memories.json": [{"conversations_memory": text, "project_memories": projects}]}
        return write("export.zip", zipped(files))

    load(memories("Oslo"))
    assert load(memories("Lima"))["updated"] == 1
    assert list(stored()) == [
        "Personal context\n\nLives in Lima.",
        "Project › Purpose\n\nA cart.",
        "Work context\n\nRuns the shop.",
    ]


def test_an_export_that_is_cut_short_keeps_what_came_before(memory, load):
    whole = json.dumps([gpt_exchange(), gpt_exchange("c2")])
    result = load(write("conversations.json", whole[:-40]))
    assert turns(memory) == EXCHANGE
    assert "conversation 2" in result["message"]


def test_streaming_reads_what_the_json_module_reads(monkeypatch):
    monkeypatch.setattr(streamed, "_CHUNK", 7)
    chance = random.Random(0)
    for _ in range(200):
        texts = [
            "".join(chance.choices(["😀", "\ud83d ", "a\ude00", "\\", "ud83d", "é"], k=6))
            for _ in "ab"
        ]
        source = Source(Path("a"), json.dumps([{"a": [text]} for text in texts]).encode())
        mended = [
            text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for text in texts
        ]
        assert list(streamed.elements(source, int)) == [{"a": [text]} for text in mended]


def test_the_progress_of_an_export_is_told_in_bytes(memory):
    files = {f"conversations-{number}.json": [gpt_exchange(f"c{number}")] for number in range(2)}
    reading, size = Reading(memory), len(json.dumps([gpt_exchange()]))
    items = read_paths(reading, [write("export.zip", zipped(files))])
    assert [reading.extent for _ in items] == [(size, 2 * size)] * 2 + [(2 * size, 2 * size)] * 2


def test_no_path_inside_a_zip_is_written_to(memory, load, tmp_path):
    names = ("../conversations.json", f"{tmp_path}/out/conversations-1.json", "../evil.md")
    load(write("export.zip", zipped({name: [gpt_exchange()] for name in names})))
    assert turns(memory) == EXCHANGE
    assert sorted(os.listdir(tmp_path)) == ["home", "user", "work"]
    assert os.listdir() == ["export.zip"]


def declaring(size):
    raw = bytearray(zipped({"conversations.json": [gpt_exchange()]}))
    struct.pack_into("<I", raw, raw.index(b"PK\1\2") + 24, size)
    return bytes(raw)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: declaring(3 << 30), "over the limit of 2,048 MB"),
        (lambda: zipped({"conversations.json": b" " * (17 << 20)}), "500 times its size"),
        (lambda: declaring(100), "damaged"),
        (lambda: zipped({"conversations.json": []})[:-30], "damaged"),
        (lambda: zipped({"conversations.json": []}, zipfile.ZIP_BZIP2), "unusual way"),
        (lambda: zipped({"memories.jsonl.gz": gzip.compress(bytes(17 << 20))}), "limit of 16 MB"),
        (lambda: zipped({"notes.md": b"A note."}), "holds no conversations.json"),
        (lambda: zipped({"word/document.xml": b"<a/>"}), "Word document"),
    ],
)
def test_a_zip_that_cannot_be_read_is_refused_with_its_cause(load, make, cause):
    result = load(write("export.zip", make()))
    assert result["imported"] == 0
    assert cause in result["message"]


def test_deep_nesting_is_refused(load):
    result = load(write("conversations.json", '[{"mapping": ' + "[" * 200_000))
    assert "nested too deeply" in result["message"]


@pytest.mark.parametrize("name", ["projects.json", "export/projects/p1.json"])
def test_claude_ai_projects_are_edited_by_a_later_export(load, stored, name):
    def export(rule):
        docs = [{"uuid": "d", "filename": "ports.md", "content": "8080."}]
        shop = {"uuid": "p1", "name": "Shop", "description": "", "prompt_template": rule}
        shop |= {"docs": docs, "created_at": "2026-03-14T10:00:00Z"}
        starter = shop | {"uuid": "p2", "name": "NOISE", "is_starter_project": True}
        return write("a.zip", zipped({name: shop if "/" in name else [shop, starter]}))

    assert load(export("Use tabs."))["imported"] == 2
    assert load(export("Use spaces."))["updated"] == 1
    assert {text: each.kind for text, each in stored().items()} == {
        "Shop › Instructions\n\nUse spaces.": "procedural",
        "Shop › ports.md\n\n8080.": "semantic",
    }
