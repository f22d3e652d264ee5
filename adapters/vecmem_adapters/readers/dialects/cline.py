"""Cline's sessions: `ID.messages.json`, and the `ui_messages.json` of its editor extension."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from glob import escape
from pathlib import Path

from vecmem_adapters.machine import homes
from vecmem_adapters.readers import layouts
from vecmem_adapters.readers.dialects.base import (
    Dialect,
    Json,
    object_in,
    objects_in,
    parsed,
    word_in,
)
from vecmem_adapters.readers.speech import ASSISTANT, USER
from vecmem_adapters.readers.turns import Turn

_SAYS = {"task": USER, "user_feedback": USER, "text": ASSISTANT, "completion_result": ASSISTANT}
_ASKS = {"followup": "question", "plan_mode_respond": "response"}  # and the key of their words
_INPUT = r"</?user_input\b[^<>]{0,200}>"


def session_files(thread: str = "") -> list[Path]:
    name, data = escape(thread) or "*", homes.cline() / "data"
    extension = "User/globalStorage/saoudrizwan.claude-dev"
    stores = [data, *(layouts.editor_data(editor) / extension for editor in ("Code", "Cursor"))]
    return [
        *sorted(data.glob(f"sessions/{name}/*.messages.json")),
        *(
            path
            for store in stores
            for path in sorted(store.glob(f"tasks/{name}/ui_messages.json"))
        ),
    ]


class Cline(Dialect):
    host = "cline"
    appends = False

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        return line.keys() >= {"version", "agent", "sessionId", "messages"}

    def read(self, line: Json) -> Iterator[Turn | None]:
        context, path = self.context, self.source.path
        context.thread = word_in(line.get("sessionId"))
        context.subagent = line.get("agent") != "lead"
        manifest = object_in(
            homes.peek(path.parent / f"{path.name.partition('.')[0]}.json", parsed)
        )
        context.folder = word_in(manifest.get("cwd"))
        messages = objects_in(line.get("messages"))
        # Only replies are sure to have a time.
        times, at = [], line.get("updated_at")
        for message in reversed(messages):
            times.append(at := message.get("ts") or at)
        for message, at in zip(messages, reversed(times), strict=True):
            if (speaker := message.get("role")) in (USER, ASSISTANT):
                blocks = objects_in(message.get("content"))
                texts = [word_in(b.get("text")) for b in blocks if b.get("type") == "text"]
                content = [re.sub(_INPUT, "", text) for text in texts]
                yield self._turn(speaker, content, at, message.get("id"))


class ClineTask(Dialect):
    host = "cline"
    has_text = True
    appends = False

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        kind = line.get("type")
        return kind in ("say", "ask") and kind in line and "ts" in line

    def _begin(self) -> None:
        task = self.source.path.parent
        if task.parent.name == "tasks":
            self.context.thread = task.name
            listed = homes.peek(task.parent.parent / "state/taskHistory.json", json.loads)
            entry = next((each for each in objects_in(listed) if each.get("id") == task.name), {})
            self.context.folder = word_in(entry.get("cwdOnTaskInitialization"))
        self.context.thread = self.context.thread or f"cline-{self.context.started}"

    def read(self, line: Json) -> Iterator[Turn | None]:
        at, text = line.get("ts"), word_in(line.get("text"))
        speaker = _SAYS.get(word_in(line.get("say")))
        if not self.context.thread:
            self.context.started = str(at)
            self._begin()
            speaker = speaker and USER  # older releases record the task itself as plain text
        if key := _ASKS.get(word_in(line.get("ask"))):
            speaker, text = ASSISTANT, word_in(parsed(text).get(key, text))
        if speaker and not line.get("partial"):
            yield self._turn(speaker, text, at)
