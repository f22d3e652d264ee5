"""What only one host does."""

import json
import time
from pathlib import Path

import pytest
import zstandard

from tests.adapters import histories
from tests.adapters.histories import MILLISECONDS, execute
from tests.adapters.transcripts import (
    WHEN,
    ClaudeSession,
    CodexThread,
    HermesSession,
    append,
    as_lines,
    turns,
    write,
)
from tests.conftest import make_repository
from vecmem_adapters.capture.handover import TURN_END
from vecmem_adapters.capture.jobs import steps, to_job
from vecmem_adapters.readers import layouts

ASKED, ANSWERED = ("user", "Where do invoices go?"), ("assistant", "To the café queue.")


def queue(session, operation, **more):
    return {"type": "queue-operation", "operation": operation, "sessionId": session.id} | more


@pytest.mark.parametrize("has_attachment", [False, True])
def test_claude_keeps_a_prompt_typed_during_a_turn_once(memory, load, api, has_attachment):
    s = ClaudeSession(api)
    typed = queue(s, "enqueue", content="Never use Redis.", timestamp=WHEN)
    for lines in (
        [queue(s, "enqueue", content=ASKED[1]), queue(s, "dequeue"), s.user(ASKED[1]), typed],
        [queue(s, "remove")],
        [s.queued("Never use Redis.")] if has_attachment else [],
        [s.agent(ANSWERED[1]), queue(s, "enqueue", content="NOISE"), queue(s, "popAll")],
    ):
        load(s.add(*lines))
    assert turns(memory) == [ASKED, ("user", "Never use Redis."), ANSWERED]


def test_claude_keeps_what_was_typed_in_answer_to_a_tool(memory, load, api):
    s = ClaudeSession(api)
    refusal = "The user doesn't want to proceed with this tool use."

    def refused(text):
        return s.user([{"type": "tool_result", "content": text, "is_error": True}])

    answered = {"questions": [], "answers": {"Which linter?": "Biome"}}
    s.add(
        refused(f"{refusal} To tell you how to proceed, the user said:\nWe only use pnpm."),
        refused(f"{refusal} STOP what you are doing."),
        s.tool_result("A log in which the user said:\nNOISE"),
        s.tool_result("NOISE") | {"toolUseResult": answered},
        s.user("<command-name>/fix</command-name>\n<command-args>round VAT up</command-args>"),
        s.user("This session is being slow."),
        s.user("<task-notification>NOISE</task-notification>\nFull transcript at: /tmp/NOISE"),
    )
    load(s.path)
    assert [text for _, text in turns(memory)] == [
        "We only use pnpm.",
        "Which linter? Biome",
        "round VAT up",
        "This session is being slow.",
    ]


@pytest.mark.parametrize(
    "dialects", ["responses messages", "items responses items", "both responses"]
)
def test_codex_turns_without_an_event_are_kept_beside_those_with_one(memory, load, api, dialects):
    expected = []
    for number, dialect in enumerate(dialects.split()):
        expected += [("user", f"Question {number}?"), ("assistant", f"Answer {number}.")]
        path = CodexThread(api, dialect).add(f"t{number}", expected[-2][1], expected[-1][1])
    load(path)
    assert turns(memory) == expected


def test_records_with_a_type_are_not_taken_for_a_transcript(load):
    lines = [{"type": "session", "id": "s1"}, {"type": "fact", "text": "Use tabs"}]
    result = load(write("typed.jsonl", as_lines(lines)))
    assert (result["imported"], [error["line"] for error in result["errors"]]) == (1, [1])


def test_of_hermes_only_what_a_person_typed_and_kept_is_theirs(memory, load, api):
    session = HermesSession(api)
    session.add(("user", "NOISE"), ("assistant", "NOISE"))
    session.execute("UPDATE messages SET active = 0")
    skill = '[IMPORTANT: The user has invoked the "ship" skill.]\n\nNOISE\n\n'
    instruction = "The user has provided the following instruction alongside the skill invocation: "
    session.add(
        ("user", skill),
        ("user", f"{skill}{instruction}{ASKED[1]}"),
        ("user", "[IMPORTANT: Background process p1 completed (exit code 0).\nNOISE]"),
        ("user", "[ASYNC DELEGATION COMPLETE — d1]\nNOISE"),
        ANSWERED,
        ("user", "[Note: model was just switched from a to b.]\n\nThanks."),
    )
    HermesSession(api, "nightly", "cron").add(("user", "NOISE"), ("assistant", "NOISE"))
    load(session.path)
    assert turns(memory) == [ASKED, ANSWERED, ("user", "Thanks.")]


def test_every_hermes_profile_is_discovered(memory, load, api):
    session = HermesSession(api)
    session.path = write(Path.home() / ".hermes/profiles/work/state.db", b"")
    session.add(ASKED)
    load("--discover")
    assert turns(memory) == [ASKED]


def test_gemini_drops_what_was_rewound_and_keeps_what_was_compressed(memory, load, api):
    g = histories.Gemini(api)
    first = [g.message("user", ASKED[1]), g.message("gemini", ANSWERED[1])]
    undone = g.message("user", "NOISE")
    snapshot = "<state_snapshot>NOISE</state_snapshot>"
    g.lines(*first, undone, g.message("gemini", "NOISE"), {"$rewindTo": undone["id"]})
    g.lines(
        g.message("user", snapshot),
        g.message("gemini", "Got it. Thanks for the additional context!"),
        g.message("gemini", ANSWERED[1]),
        {"$patch": {"removeIds": [message["id"] for message in first]}},
        g.message("user", "/compress"),
        g.message("user", "NOISE, expanded", displayContent=[{"text": "/usr/bin is full."}]),
    )
    kept = [g.message("user", snapshot), g.message("user", "/usr/bin is full.")]
    load(g.lines({"$set": {"messages": kept}}, g.message("gemini", "Cleared.")))
    assert turns(memory) == [
        ASKED,
        ANSWERED,
        ("user", "/usr/bin is full."),
        ("assistant", "Cleared."),
    ]


def test_geminis_older_file_and_its_list_of_prompts_repeat_nothing(memory, load, api):
    g = histories.Gemini(api)
    messages = [g.message("user", ASKED[1]), g.message("gemini", ANSWERED[1])]
    g.lines(*messages)
    write(g.path.with_suffix(".json"), json.dumps(g.header | {"messages": messages}, indent=2))
    prompts = [
        {"sessionId": id, "messageId": 0, "type": "user", "message": text, "timestamp": WHEN}
        for id, text in ((g.id, ASKED[1]), ("gone", "An old prompt."), ("idle", "/quit"))
    ]
    write(g.path.parents[1] / "logs.json", json.dumps(prompts, indent=2))
    helper = [g.header | {"sessionId": "sub", "kind": "subagent"}, g.message("user", "NOISE")]
    append(g.path.parent / g.id / "sub.jsonl", helper)
    assert load(g.path.parents[1])["errors"] == []
    assert turns(memory) == [ASKED, ANSWERED, ("user", "An old prompt.")]
    assert len(memory.list(project="api")) == 3


def test_geminis_folder_may_be_named_only_in_its_list_of_projects(memory, load, api):
    path = histories.Gemini(api).add(ASKED[1], ANSWERED[1])
    (path.parents[1] / ".project_root").unlink()
    write(path.parents[3] / "projects.json", json.dumps({"projects": {str(api): "api"}}))
    load("--discover")
    assert len(memory.list(project="api")) == 2


def test_a_pi_session_that_was_read_as_openclaws_is_the_same_conversation(memory, load, api):
    path = histories.Pi(api).add(ASKED[1], ANSWERED[1])
    load(write("unnamed.jsonl", path.read_text()))
    load(path)
    assert turns(memory) == [ASKED, ANSWERED]
    assert {turn.source for turn in memory.list(project="api")} == {"pi"}


def test_opencode_leaves_out_subagents_undone_turns_and_a_reply_in_the_making(memory, load, api):
    child, session = histories.OpenCode(api, "child"), histories.OpenCode(api)
    child.parent = session.id
    child.add("NOISE here", "NOISE")
    session.message("user", ASKED[1])
    session.message("assistant", "To the", time={"created": time.time() * 1000})
    load(session.path)
    assert turns(memory) == [ASKED]
    execute(session.path, "DELETE FROM message WHERE id = 'm002-01'")
    session.message("assistant", ANSWERED[1])
    undone = json.dumps({"messageID": session.message("user", "NOISE")})
    execute(session.path, "UPDATE session SET revert = ?", (undone,))
    load(session.path)
    assert turns(memory) == [ASKED, ANSWERED]


def test_opencodes_newer_table(memory, load, api):
    path = histories.OpenCode(api).path
    content = [{"type": "reasoning", "text": "NOISE"}, {"type": "text", "text": ANSWERED[1]}]
    rows = [
        ("user", {"text": ASKED[1]}),
        ("synthetic", {"text": "NOISE"}),
        ("assistant", {"content": content}),
    ]
    execute(
        path,
        "CREATE TABLE session (id, directory); INSERT INTO session VALUES ('s', ?)",
        (str(api),),
    )
    execute(path, "CREATE TABLE session_message (id, session_id, type, time_created, data)")
    values = [
        (f"m{n}", kind, MILLISECONDS + n, json.dumps(data)) for n, (kind, data) in enumerate(rows)
    ]
    execute(path, "INSERT INTO session_message VALUES (?, 's', ?, ?, ?)", *values)
    load(path)
    assert turns(memory) == [ASKED, ANSWERED]


def test_opencodes_export_and_older_folder_are_one_conversation(memory, load, api):
    info = {"id": "ses_1", "directory": str(api), "time": {"created": MILLISECONDS}}
    write("storage/session/p/ses_1.json", json.dumps(info, indent=1))
    messages = []
    for number, (role, text) in enumerate((ASKED, ANSWERED)):
        ids = {"sessionID": "ses_1", "messageID": f"msg_{number}"}
        parts = [
            ids | {"type": kind, "text": t} for kind, t in (("reasoning", "NOISE"), ("text", text))
        ]
        message = {"id": ids["messageID"], "sessionID": "ses_1", "role": role, "time": info["time"]}
        messages.append({"info": message, "parts": parts})
        write(f"storage/message/ses_1/msg_{number}.json", json.dumps(message, indent=1))
        for n, part in enumerate(parts):
            piece = write(f"storage/part/msg_{number}/prt_{n}.json", json.dumps(part, indent=1))
    assert "storage folder" in load(piece)["notices"][0]
    assert load("storage")["imported"] == 2
    export = write("export.json", json.dumps({"info": info, "messages": messages}, indent=2))
    assert load(export)["imported"] == 0
    assert turns(memory) == [ASKED, ANSWERED]


def test_a_cursor_chat_in_both_places_is_stored_once(memory, load, api):
    load(histories.CursorEditor(api).add(ASKED[1], ANSWERED[1]))
    histories.Cursor(api).add(ASKED[1], ANSWERED[1])
    load("--discover")
    assert turns(memory) == [ASKED, ANSWERED]


@pytest.mark.parametrize(
    ("platform", "under"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_where_an_editor_keeps_its_data(platform, under):
    assert layouts.editor_data("Cursor", platform) == Path.home() / under / "Cursor"


def test_openclaws_profiles_and_archives_are_found_but_not_its_timers(
    memory, load, api, monkeypatch
):
    monkeypatch.setenv("OPENCLAW_HOME", str(Path.home() / "elsewhere"))
    person, timer, old = (histories.OpenClaw(api, id) for id in ("a", "timer", "b"))
    timer.key = "agent:main:cron:nightly"
    person.state = timer.state = "elsewhere/.openclaw-work"
    timer.add("NOISE", "NOISE")
    person.add(ASKED[1], ANSWERED[1])
    archived = zstandard.compress(as_lines([old.header, old.message("user", "Old.")]).encode())
    execute(
        person.path,
        """CREATE TABLE session_transcript_archives (session_id, reason, encoding, archive_blob, created_at);
        INSERT INTO session_transcript_archives
        VALUES ('b', 'reset', 'zstd', ?1, 1), ('c', 'deleted', 'zstd', ?1, 1)""",
        (archived,),
    )
    assert load("--discover")["errors"] == []
    assert turns(memory) == [ASKED, ANSWERED, ("user", "Old.")]


@pytest.mark.parametrize("is_a_repository", [False, True])
def test_an_openclaw_workspace_is_a_project_of_its_own(memory, load, api, is_a_repository):
    workspace = Path.home() / ".openclaw/workspace"
    if is_a_repository:
        make_repository(workspace)
    write(workspace / "memory/2026-02-10.md", "Booked the dentist.")
    assert load("--discover", "--dry-run")["projects"][0]["project"] == "openclaw-workspace"
    assert memory.projects() == []
    history = histories.OpenClaw(workspace)
    for items in steps(memory, to_job("openclaw", TURN_END, history.stop(ASKED[1], ANSWERED[1]))):
        memory.import_records(items, embed=False)
    history.add(ASKED[1], ANSWERED[1])
    load("--discover")
    assert [each.project for each in memory.at(workspace).list()] == ["openclaw-workspace"] * 3
    assert list(memory.at(api).list(with_global=True)) == []


def test_openclaws_settings_are_json5_and_may_be_anywhere(load, tmp_path, monkeypatch):
    write(tmp_path / "claw/MEMORY.md", "Ana runs billing.")
    settings = f"// mine\n{{ agents: {{ list: [{{ workspace: '{tmp_path}/claw', }}] }} }}"
    monkeypatch.setenv("OPENCLAW_CONFIG_PATH", str(write(tmp_path / "own.json", settings)))
    assert load("--discover")["projects"] == [{"project": "openclaw-claw", "memories": 1}]
    write(tmp_path / "own.json", "{ agents")
    assert any("own.json" in notice for notice in load("--discover")["notices"])
