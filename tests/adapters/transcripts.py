"""Invented conversations, in the shapes in which each host writes them."""

import json
import uuid
from contextlib import closing
from pathlib import Path

import apsw

WHEN = "2026-02-10T09:30:00.000Z"
EPOCH = 1_770_715_800.0  # the same moment


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def as_lines(lines):
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)


def append(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(as_lines(lines))
    return path


def turns(memory):
    found = memory.list(all_projects=True, kind="episodic")
    return [(t.speaker, t.text) for t in sorted(found, key=lambda t: (t.thread, t.position))]


class ClaudeSession:
    def __init__(self, folder, id="session-1"):
        self.folder, self.id = str(folder), id
        self.path = Path.home() / ".claude/projects/-slug" / f"{id}.jsonl"

    def line(self, type, **more):
        common = {"sessionId": self.id, "cwd": self.folder, "timestamp": WHEN}
        return {"type": type, "uuid": str(uuid.uuid4()), "isSidechain": False} | common | more

    def user(self, content, prompt="p1", **more):
        message = {"role": "user", "content": content}
        return self.line("user", message=message, promptId=prompt, **more)

    def agent(self, *blocks, **more):
        content = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
        return self.line("assistant", message={"role": "assistant", "content": content}, **more)

    def tool_result(self, output, prompt="p1"):
        return self.user([{"type": "tool_result", "tool_use_id": "t", "content": output}], prompt)

    def queued(self, text, kind="human"):
        command = {"type": "queued_command", "prompt": text, "origin": {"kind": kind}}
        return self.line("attachment", attachment=command)

    def add(self, *lines):
        return append(self.path, lines)

    def stop(self, reply, prompt="p1"):
        return {
            "hook_event_name": "Stop",
            "session_id": self.id,
            "transcript_path": str(self.path),
            "cwd": self.folder,
            "prompt_id": prompt,
            "last_assistant_message": reply,
        }


def _envelope(type, payload):
    return {"timestamp": WHEN, "type": type, "payload": payload}


def _response(role, text):
    block = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
    return {"type": "message", "role": role, "content": [block]}


def _events(dialect, role, text):
    if dialect in ("messages", "both"):
        yield {"type": "user_message" if role == "user" else "agent_message", "message": text}
    if dialect in ("items", "both"):
        item, block = ("UserMessage", "text") if role == "user" else ("AgentMessage", "Text")
        content = [{"type": block, "text": text}]
        yield {"type": "item_completed", "item": {"type": item, "content": content}}


class CodexThread:
    """`dialect` is items, messages, both, responses (no events) or bare (no envelope)."""

    def __init__(self, folder, dialect="items", id="thread-1"):
        self.folder, self.dialect, self.id, self.prompts = str(folder), dialect, id, []
        self.path = Path.home() / f".codex/sessions/2026/02/10/rollout-2026-02-10T09-30-{id}.jsonl"

    def _opening(self):
        boilerplate = [
            _response("developer", "NOISE from a hook"),
            _response("user", "# AGENTS.md instructions for here\n\nNOISE"),
            _response(
                "user", f"<environment_context><cwd>{self.folder}</cwd></environment_context>"
            ),
        ]
        if self.dialect == "bare":
            header = {"id": self.id, "timestamp": WHEN, "instructions": "NOISE"}
            return [header, {"record_type": "state"}, *boilerplate]
        meta = _envelope("session_meta", {"id": self.id, "cwd": self.folder})
        return [meta, *(_envelope("response_item", item) for item in boilerplate)]

    def add(self, turn, prompt, reply):
        lines = [] if self.path.exists() else self._opening()
        output = {"type": "function_call_output", "output": "NOISE from a tool"}
        if self.dialect == "bare":
            exchange = [_response("user", prompt), output, _response("assistant", reply)]
            return append(self.path, lines + exchange)
        lines.append(_envelope("event_msg", {"type": "task_started", "turn_id": turn}))
        for role, text in (("user", prompt), ("assistant", reply)):
            lines.append(_envelope("response_item", _response(role, text)))
            lines += [_envelope("event_msg", e) for e in _events(self.dialect, role, text)]
            lines.append(_envelope("response_item", output))
        lines.append(_envelope("event_msg", {"type": "task_complete", "last_agent_message": reply}))
        lines.append(_envelope("compacted", {"replacement_history": [_response("user", prompt)]}))
        return append(self.path, lines)

    def notify(self, turn, prompt, reply):
        self.prompts.append(prompt)
        return {
            "type": "agent-turn-complete",
            "thread-id": self.id,
            "turn-id": turn,
            "cwd": self.folder,
            "input-messages": list(self.prompts),
            "last-assistant-message": reply,
        }

    def stop(self, turn, reply):
        return {
            "hook_event_name": "Stop",
            "session_id": self.id,
            "turn_id": turn,
            "cwd": self.folder,
            "transcript_path": str(self.path),
            "last_assistant_message": reply,
        }


class HermesSession:
    def __init__(self, folder, id="20260210_093000_a1", source="cli"):
        self.folder, self.id, self.source = str(folder), id, source
        self.path = Path.home() / ".hermes/state.db"

    def execute(self, statement, values=()):
        self.path.parent.mkdir(exist_ok=True)
        with closing(apsw.Connection(str(self.path))) as db:
            db.execute(
                """PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
                CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, source, cwd, model_config);
                CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY AUTOINCREMENT,
                    session_id, role, content, api_content, timestamp, compacted DEFAULT 0,
                    active DEFAULT 1)"""
            ).fetchall()
            session = self.id, self.source, self.folder
            db.execute("INSERT OR IGNORE INTO sessions VALUES (?, ?, ?, NULL)", session)
            db.execute(statement, values)

    def add(self, *messages, at=EPOCH):
        for role, content in messages:
            self.execute(
                "INSERT INTO messages VALUES (NULL, ?, ?, ?, 'NOISE as injected', ?, 0, 1)",
                (self.id, role, content, at),
            )
        return self.path

    def finished(self, turn, prompt, reply):
        return {
            "session_id": self.id,
            "turn_id": f"{self.id}:{turn}",
            "cwd": self.folder,
            "platform": self.source,
            "user_message": prompt,
            "assistant_response": reply,
        }
