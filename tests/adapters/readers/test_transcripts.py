import json
import os
from pathlib import Path

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.adapters.transcripts import (
    EPOCH,
    ClaudeSession,
    CodexThread,
    HermesSession,
    as_lines,
    turns,
    write,
)
from tests.conftest import bytes_under, make_repository
from vecmem import Vecmem
from vecmem.core.records import MAX_TEXT_BYTES
from vecmem.text.fence import fenced
from vecmem_adapters.readers.paths import read_paths
from vecmem_adapters.readers.reading import Reading
from vecmem_adapters.readers.speech import parts, said

ASKED, ANSWERED = ("user", "Where do invoices go?"), ("assistant", "To the café queue.")


@pytest.fixture
def api(tmp_path):
    return make_repository(tmp_path / "api")


@pytest.fixture
def load(cli):
    return lambda *words: cli("import", *words, "--no-embed", "--json").json


def test_only_what_was_said_is_kept_from_claude_code(memory, load, api):
    s = ClaudeSession(api)
    s.add(
        {"type": "mode", "sessionId": s.id},
        s.user([{"type": "text", "text": "<ide_opened_file>NOISE</ide_opened_file>"}, ASKED[1]]),
        s.agent({"type": "thinking", "thinking": "NOISE"}, "Looking.", {"type": "tool_use"}),
        s.tool_result("NOISE"),
        s.queued("And receipts?"),
        s.queued("NOISE", kind="task-notification"),
        s.line("attachment", attachment={"type": "hook_additional_context", "content": ["NOISE"]}),
        s.line("api-request-blob", message={"role": "user", "content": "NOISE"}),
        *(
            s.user("NOISE", **{flag: True})
            for flag in ("isMeta", "isCompactSummary", "isSidechain")
        ),
        s.user("NOISE", promptSource="system"),
        *(s.user(f"{opening} NOISE") for opening in ("<command-name>", "[Request interrupted")),
        s.agent("NOISE", isApiErrorMessage=True),
        reply := s.agent(ANSWERED[1]),
        reply,
    )
    assert load(s.path)["errors"] == []
    assert turns(memory) == [ASKED, ("assistant", "Looking."), ("user", "And receipts?"), ANSWERED]
    first = memory.list(project="api", sort="oldest")[0]
    assert (first.thread, first.source, first.created_at.timestamp()) == (
        s.id,
        "claude-code",
        EPOCH,
    )


@pytest.mark.parametrize("dialect", ["items", "messages", "both", "responses", "bare"])
def test_every_codex_dialect_gives_each_message_once(memory, load, api, dialect):
    thread = CodexThread(api, dialect)
    from_ide = f"# Context from my IDE setup:\n\nNOISE\n\n## My request for Codex:\n{ASKED[1]}"
    assert load(thread.add("t1", from_ide, ANSWERED[1]))["imported"] == 2
    again = load(thread.add("t2", ASKED[1], ANSWERED[1]))
    assert (again["imported"], again["skipped"]) == (2, 0)
    assert turns(memory) == [ASKED, ANSWERED] * 2
    assert len(memory.list(project="api", thread=thread.id)) == 4


def test_a_rollout_read_between_a_prompt_and_its_event_gives_it_once(memory, load, api):
    whole = CodexThread(api).add("t1", ASKED[1], ANSWERED[1]).read_text()
    load(write("live.jsonl", whole[: whole.index("\n", whole.index(ASKED[1])) + 1]))
    load(write("live.jsonl", whole))
    assert turns(memory) == [ASKED, ANSWERED]


def test_every_frame_of_a_compressed_rollout_is_read_and_a_cut_one_is_named(memory, load, api):
    lines = CodexThread(api).add("t1", ASKED[1], ANSWERED[1]).read_bytes().splitlines(True)
    frames = b"".join(map(zstandard.compress, lines))
    assert "damaged" in str(load(write("cut.jsonl.zst", frames[:-9])))
    load(write("frames.jsonl.zst", frames))
    assert turns(memory) == [ASKED, ANSWERED]


def test_a_rollout_that_was_compressed_and_moved_is_the_same_conversation(memory, load, api):
    path = CodexThread(api).add("t1", ASKED[1], ANSWERED[1])
    packed = write("archived/rollout.jsonl.zst", zstandard.compress(path.read_bytes()))
    assert (load(packed)["imported"], load(path)["imported"]) == (2, 0)
    assert not load(write("bad.jsonl.zst", packed.read_bytes()[:12] + b"x" * 99))["ok"]


RESAVED = {
    "bom and crlf": lambda lines: as_lines(lines).replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda lines: as_lines(lines).encode("utf-16"),
    "windows-1252": lambda lines: as_lines(lines).encode("cp1252"),
    "no last newline": lambda lines: as_lines(lines).rstrip(),
    "indented array": lambda lines: json.dumps(lines, indent=2),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_resaved_transcript_reads_like_the_hosts_own(memory, load, api, form):
    s = ClaudeSession(api)
    assert load(write("copy.jsonl", RESAVED[form]([s.user(ASKED[1]), s.agent(ANSWERED[1])])))["ok"]
    assert turns(memory) == [ASKED, ANSWERED]


def test_a_damaged_line_is_named_and_costs_only_itself(memory, load, api):
    s = ClaudeSession(api)
    odd = [s.line("user", message=7), s.line("attachment", attachment=[]), [1], {"type": []}]
    write(s.path, as_lines([s.user(ASKED[1]), *odd]) + '{"type": "us\n')
    result = load(s.add(s.agent(ANSWERED[1], timestamp="never")))
    assert [error["line"] for error in result["errors"]] == [6]
    assert turns(memory) == [ASKED, ANSWERED]


def test_an_unchanged_transcript_is_not_read_and_an_edited_one_is_read_again(memory, load, api):
    s = ClaudeSession(api)
    load(s.add(s.user("Use port 8080."), s.agent("Done.")))
    assert [load(s.path)[key] for key in ("imported", "skipped", "unchanged")] == [0, 0, 1]
    write(s.path, s.path.read_text().replace("8080", "9090, please"))
    assert load(s.path)["updated"] == 1
    assert turns(memory) == [("user", "Use port 9090, please."), ("assistant", "Done.")]


def test_a_forked_session_does_not_repeat_its_parent(memory, load, api):
    parent, fork = ClaudeSession(api), ClaudeSession(api, "session-2")
    shared = [parent.user(ASKED[1]), parent.agent(ANSWERED[1])]
    parent.add(*shared)
    fork.add(*(line | {"sessionId": fork.id} for line in shared), fork.user("Why?", "p2"))
    load(parent.path.parent)
    assert turns(memory) == [ASKED, ANSWERED, ("user", "Why?")]


def test_reading_a_transcript_as_it_grows_gives_what_reading_it_whole_does(tmp_path_factory):
    s = ClaudeSession("/gone")
    spoken = [("user", "배포 ok"), ("assistant", "ok"), ("user", "배포 ok"), ("assistant", "ok")]
    whole = as_lines((s.user if who == "user" else s.agent)(text) for who, text in spoken).encode()

    @settings(max_examples=15)
    @given(st.lists(st.integers(whole.index(b"\n"), len(whole)), max_size=5))
    def same(cuts):
        folder = tmp_path_factory.mktemp("growing")
        with Vecmem(folder / "home") as memory:
            for cut in [*sorted(cuts), len(whole)]:
                path = write(folder / "t.jsonl", whole[:cut])
                assert memory.import_records(read_paths(Reading(memory), [path]), embed=False).ok
            assert turns(memory) == spoken

    same()


def test_private_spans_injected_blocks_and_secrets_reach_no_file(memory, load, api, home):
    s, token, sha = ClaudeSession(api), "ghp" + "_" + "Zx81" * 9, "3f2a" * 10
    text = f"{fenced(['- NOISE'])}\nFixed in {sha} with {token}.<private>NOISE</private>"
    assert "masked" in " ".join(load(s.add(s.user(text)))["notices"]).lower()
    assert turns(memory) == [("user", f"Fixed in {sha} with [masked GitHub token].")]
    assert not any(hidden.encode() in bytes_under(home) for hidden in (token, "NOISE"))


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("a <PRIVATE>b <private>c</private> d</Private>e", "a e"),
        ("a <private>never closed", "a"),
        ("Wrap it in `<private>` tags.", "Wrap it in `<private>` tags."),
        ("What is a <system-reminder> tag?", "What is a <system-reminder> tag?"),
        ("<system-reminder>x</system-reminder>\nThe question", "The question"),
        ("Caveat: this needs Linux.", "Caveat: this needs Linux."),
        ("half an emoji \ud83d", "half an emoji \ufffd"),
    ],
)
def test_what_is_kept_of_a_prompt(written, kept):
    assert said("user", written) == kept


@pytest.mark.parametrize("text", ["word " * 300_000, "가" * 800_000], ids=["words", "no spaces"])
def test_a_text_over_the_limit_is_split_and_nothing_is_lost(text):
    pieces = parts(text)
    assert max(len(piece.encode()) for piece in pieces) <= MAX_TEXT_BYTES
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")


def test_an_openclaw_transcript(memory, load, api):
    messages = [("user", ASKED[1]), ("toolResult", "NOISE"), ANSWERED]
    lines = [{"type": "session", "version": 3, "id": "claw", "cwd": str(api)}] + [
        {"type": "message", "id": f"m{n}", "message": {"role": role, "content": [text]}}
        for n, (role, text) in enumerate(messages)
    ]
    load(write("claw.jsonl", as_lines(lines)))
    assert turns(memory) == [ASKED, ANSWERED]


def test_hermes_history_is_read_and_left_as_it_was(memory, load, api):
    pictured = "\0json:" + json.dumps([{"type": "text", "text": ASKED[1]}, {"type": "image_url"}])
    path = HermesSession(api).add(
        ("user", pictured), ("assistant", None), ("tool", "NOISE"), ANSWERED
    )
    HermesSession(api, "child", "subagent").add(("user", "NOISE"))
    before = path.read_bytes()
    assert (load(path)["imported"], load(path)["unchanged"]) == (2, 1)
    assert turns(memory) == [ASKED, ANSWERED]
    assert (path.read_bytes(), os.listdir(path.parent)) == (before, ["state.db"])


def test_hermes_rewriting_or_compacting_a_session_repeats_nothing(memory, load, api):
    session = HermesSession(api)
    load(session.add(ASKED, ANSWERED))
    session.execute("DELETE FROM messages")
    load(session.add(ASKED, ANSWERED, at=EPOCH + 10))
    session.execute("UPDATE messages SET compacted = 1")
    session.add(("assistant", "[CONTEXT COMPACTION] NOISE"), ANSWERED, at=EPOCH + 20)
    load(session.add(ASKED, at=EPOCH + 30))
    assert turns(memory) == [ASKED, ANSWERED, ASKED]


def test_the_project_comes_from_the_conversation_unless_the_user_names_one(memory, load, api):
    def projects(session, *flags):
        load(session.add(session.user(ASKED[1])), *flags)
        return [turn.project for turn in memory.list(thread=session.id, all_projects=True)]

    os.chdir(make_repository(api.with_name("web")))
    assert projects(ClaudeSession(api, "a")) == ["api"]
    assert projects(ClaudeSession(api, "b"), "--project", "other") == ["other"]
    assert projects(ClaudeSession(api, "c"), "--global") == [None]
    assert projects(ClaudeSession(Path.home(), "d")) == [None]
    assert projects(ClaudeSession("/gone/shop", "e")) == ["web"]
    assert projects(ClaudeSession("/gone/shop", "f"), "--dry-run") == []
    load("--discover")
    assert [turn.project for turn in memory.list(thread="f", all_projects=True)] == ["shop"]
    assert len(memory.list(thread="e", all_projects=True)) == 1
