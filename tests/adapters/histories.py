"""One invented conversation, as each of the other hosts would keep it.

`add` writes an exchange, among lines that hold NOISE, and returns the file or database.
"""

import json
import re
from contextlib import closing
from pathlib import Path

import apsw
import zstandard

from tests.adapters.transcripts import EPOCH, WHEN, append, write
from vecmem.text.fence import fenced

BLOCK = fenced(["- [a] NOISE"])
MILLISECONDS = int(EPOCH * 1000)


def execute(path, statement, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(apsw.Connection(str(path))) as db:
        db.execute("PRAGMA synchronous = OFF")
        for row in rows or [()]:
            db.execute(statement, row).fetchall()


class History:
    agent = ""  # as `hook` names it

    def __init__(self, folder, id="0a1b2c3d-0000-4000-8000-000000000001"):
        self.folder, self.id, self.count = str(folder), id, 0

    def new_id(self):
        self.count += 1
        return f"m{self.count:03}-{self.id[-2:]}"

    def stop(self, prompt, reply):
        said = {"user_message": prompt, "last_assistant_message": reply}
        return {"session_id": self.id, "cwd": self.folder} | said


class Gemini(History):
    agent = "gemini"

    @property
    def path(self):
        return Path.home() / f".gemini/tmp/api/chats/session-2026-02-10T09-30-{self.id[:8]}.jsonl"

    @property
    def header(self):
        return {"sessionId": self.id, "projectHash": "ab", "startTime": WHEN, "kind": "main"}

    def message(self, type, content, **more):
        return {"id": self.new_id(), "timestamp": WHEN, "type": type, "content": content} | more

    def lines(self, *lines):
        write(self.path.parent.parent / ".project_root", self.folder)
        return append(self.path, lines if self.path.exists() else (self.header, *lines))

    def add(self, prompt, reply):
        hooked = {"text": "<hook_context>&lt;vecmem-memories&gt;NOISE</hook_context>"}
        files = ["\n--- Content from referenced files ---", "NOISE", "\n--- End of content ---"]
        return self.lines(
            self.message("user", [{"text": "<session_context>NOISE</session_context>"}]),
            self.message("user", [{"text": prompt}, *({"text": t} for t in files), hooked]),
            self.message("info", "NOISE"),
            self.message("user", [{"functionResponse": {"response": {"output": "NOISE"}}}]),
            growing := self.message("gemini", "NOISE", thoughts=[{"description": "NOISE"}]),
            {"$set": {"lastUpdated": WHEN}},
            growing | {"content": [{"text": "NOISE", "thought": True}, {"text": reply}]},
        )


class Copilot(History):
    agent = "copilot"

    def event(self, type, **data):
        return {"type": type, "data": data, "id": self.new_id(), "timestamp": WHEN}

    def add(self, prompt, reply):
        path = Path.home() / f".copilot/session-state/{self.id}/events.jsonl"
        start = self.event("session.start", sessionId=self.id, context={"cwd": self.folder})
        lines = [
            self.event("system.message", content="NOISE"),
            self.event("hook.end", output={"additionalContext": "NOISE"}),
            self.event("user.message", content=prompt, transformedContent="NOISE"),
            self.event("user.message", content="NOISE", source="skill-deploy"),
            self.event("assistant.message", content="", toolRequests=[{"name": "NOISE"}]),
            self.event("assistant.message", content="NOISE", parentToolCallId="call"),
            self.event("assistant.message", content=reply),
        ]
        return append(path, lines if path.exists() else [start, *lines])


class Pi(History):
    agent = "pi"
    parent = None

    @property
    def path(self):
        return Path.home() / f".pi/agent/sessions/--api--/2026-02-10T09-30-00-000Z_{self.id}.jsonl"

    @property
    def header(self):
        header = {"type": "session", "version": 3, "id": self.id, "cwd": self.folder}
        return header | ({"parentSession": self.parent} if self.parent else {})

    def message(self, role, text, **more):
        message = {"role": role, "content": [{"type": "text", "text": text}]} | more
        return {"type": "message", "id": self.new_id(), "timestamp": WHEN, "message": message}

    def lines(self, *lines):
        return append(self.path, lines if self.path.exists() else (self.header, *lines))

    def add(self, prompt, reply):
        return self.lines(
            self.message("user", f'<skill name="x" location="y">\nNOISE\n</skill>\n\n{prompt}'),
            {"type": "custom_message", "content": "NOISE"},
            self.message("toolResult", "NOISE"),
            self.message("assistant", reply),
        )


class OpenClaw(Pi):
    agent = "openclaw"
    key, state, seq = "agent:main:main", ".openclaw", 0

    @property
    def path(self):
        return Path.home() / self.state / "agents/main/agent/openclaw-agent.sqlite"

    def lines(self, *lines):
        execute(
            self.path,
            """CREATE TABLE IF NOT EXISTS session_windows (session_id PRIMARY KEY, session_key, spawned_by);
            CREATE TABLE IF NOT EXISTS transcript_events (session_id, seq, event_json, event_zstd, created_at);
            INSERT OR IGNORE INTO session_windows VALUES (?, ?, NULL)""",
            (self.id, self.key),
        )
        rows = []
        for line in map(json.dumps, lines if self.seq else (self.header, *lines)):
            self.seq += 1
            forms = (line, None) if self.seq % 2 else (None, zstandard.compress(line.encode()))
            rows.append((self.id, self.seq, *forms, MILLISECONDS))
        execute(self.path, "INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)", *rows)
        return self.path

    def add(self, prompt, reply):
        return self.lines(
            self.message("user", "[OpenClaw heartbeat poll]"),
            self.message("assistant", "NOISE"),
            self.message("user", "NOISE", provenance={"kind": "inter_session"}),
            self.message("assistant", "NO_REPLY"),
            self.message("user", f"[Tue 2026-02-10 09:30 UTC] {prompt}"),
            self.message("assistant", reply),
            self.message("assistant", reply, model="delivery-mirror"),
        )


class OpenCode(History):
    agent = "opencode"
    parent, began = None, MILLISECONDS

    @property
    def path(self):
        return Path.home() / ".local/share/opencode/opencode.db"

    def message(self, role, *parts, **more):
        execute(
            self.path,
            """CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, time_created,
                time_updated, revert);
            CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, time_updated, data);
            CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, time_updated, data);
            INSERT OR IGNORE INTO session VALUES (?, ?, ?, ?, ?, NULL)""",
            (self.id, self.parent, self.folder, self.began, self.began),
        )
        id = self.new_id()
        at = MILLISECONDS + self.count - 1
        info = json.dumps({"role": role, "time": {"created": at, "completed": at}} | more)
        execute(
            self.path, "INSERT INTO message VALUES (?, ?, ?, ?, ?)", (id, self.id, at, at, info)
        )
        parts = [{"type": "text", "text": p} if isinstance(p, str) else p for p in parts]
        rows = [(f"{id}{n}", id, self.id, at, json.dumps(p)) for n, p in enumerate(parts)]
        execute(self.path, "INSERT INTO part VALUES (?, ?, ?, ?, ?)", *rows)
        return id

    def add(self, prompt, reply):
        injected = {"type": "text", "text": "NOISE", "synthetic": True}
        self.message("user", f'"{prompt}"', injected, summary={"diffs": []})
        self.message("assistant", {"type": "reasoning", "text": "NOISE"}, reply)
        self.message("assistant", "NOISE", summary=True)
        return self.path

    def stop(self, prompt, reply):
        return super().stop(f'"{prompt}"', reply)


class Cursor(History):
    agent = "cursor"

    def add(self, prompt, reply):
        slug = re.sub("[^A-Za-z0-9]+", "-", self.folder).strip("-")
        path = Path.home() / f".cursor/projects/{slug}/agent-transcripts/{self.id}/{self.id}.jsonl"
        stamp = "<timestamp>Tuesday, Feb 10, 2026, 9:30 AM (UTC)</timestamp>"
        spoken = [
            (
                "user",
                f"<image_files>NOISE</image_files>{stamp}<user_query>\n{prompt}\n</user_query>",
            ),
            ("user", f"{stamp}<system_notification>NOISE</system_notification>"),
            ("assistant", f"{reply}\n\n[REDACTED]"),
        ]
        lines = [
            {"role": role, "message": {"content": [{"type": "text", "text": text}]}}
            for role, text in spoken
        ]
        return append(path, [*lines, {"type": "turn_ended", "status": "success"}])


class CursorEditor(History):
    agent = "cursor"
    headers = ()

    def add(self, prompt, reply):
        user = Path.home() / ".config/Cursor/User"
        path, workspace = user / "globalStorage/state.vscdb", user / "workspaceStorage/1f"
        values = {}
        for bubble in (
            {"type": 1, "text": prompt},
            {"type": 2, "text": ""},
            {"type": 2, "text": reply},
        ):
            self.headers += ({"bubbleId": (id := self.new_id()), "type": bubble["type"]},)
            values[f"bubbleId:{self.id}:{id}"] = bubble | {"thinking": {"text": "NOISE"}}
        chat = {"createdAt": MILLISECONDS, "fullConversationHeadersOnly": self.headers}
        values[f"composerData:{self.id}"] = chat | {"text": "NOISE, an unsent draft"}
        put = "CREATE TABLE IF NOT EXISTS {0} (key UNIQUE, value); REPLACE INTO {0} VALUES (?, ?)"
        rows = [(key, json.dumps(value).encode()) for key, value in values.items()]
        execute(path, put.format("cursorDiskKV"), *rows)
        listed = "composer.composerData", json.dumps({"allComposers": [{"composerId": self.id}]})
        execute(workspace / "state.vscdb", put.format("ItemTable"), listed)
        write(workspace / "workspace.json", json.dumps({"folder": Path(self.folder).as_uri()}))
        return path


class Qwen(History):
    agent = "qwen"

    @property
    def path(self):
        return Path.home() / f".qwen/projects/-api/chats/{self.id}.jsonl"

    def line(self, type, *parts, **more):
        common = {"uuid": self.new_id(), "sessionId": self.id, "cwd": self.folder}
        return common | {"type": type, "timestamp": WHEN, "message": {"parts": parts}} | more

    def add(self, prompt, reply):
        lines = [
            self.line("user", {"text": "NOISE"}, systemPayload={"displayText": prompt}),
            self.line("user", {"text": "NOISE"}, subtype="cron", provenance="system"),
            self.line("tool_result", {"text": "NOISE"}),
            self.line("assistant", {"text": "NOISE", "thought": True}, {"text": reply}),
        ]
        return append(self.path, lines)


class Cline(History):
    agent = "cline"
    messages = ()

    def add(self, prompt, reply):
        for role, block in (
            ("user", {"type": "text", "text": f'<user_input mode="act">{prompt}</user_input>'}),
            ("user", {"type": "tool_result", "content": "NOISE"}),
            ("assistant", {"type": "text", "text": reply}),
        ):
            time = {"ts": MILLISECONDS} if role == "assistant" else {}
            self.messages += ({"id": self.new_id(), "role": role, "content": [block]} | time,)
        folder = Path.home() / f".cline/data/sessions/{self.id}"
        write(folder / f"{self.id}.json", json.dumps({"cwd": self.folder}))
        whole = {"version": 1, "agent": "lead", "sessionId": self.id, "messages": self.messages}
        return write(folder / f"{self.id}.messages.json", json.dumps(whole, indent=2))


class ClineTask(History):
    agent = "cline"
    messages = ()

    def add(self, prompt, reply):
        asked = "user_feedback" if self.messages else "text"
        for say, text in (
            (asked, prompt),
            ("api_req_started", "NOISE"),
            ("completion_result", reply),
        ):
            self.messages += ({"ts": MILLISECONDS, "type": "say", "say": say, "text": text},)
        data = Path.home() / ".config/Code/User/globalStorage/saoudrizwan.claude-dev"
        listed = [{"id": self.id, "cwdOnTaskInitialization": self.folder}]
        write(data / "state/taskHistory.json", json.dumps(listed))
        return write(data / f"tasks/{self.id}/ui_messages.json", json.dumps(self.messages))


ALL = (Gemini, Copilot, Pi, OpenClaw, OpenCode, Cursor, CursorEditor, Qwen, Cline, ClineTask)
