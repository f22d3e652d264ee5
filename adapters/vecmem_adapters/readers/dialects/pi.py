"""pi's session files. OpenClaw is built on pi, and writes the same lines."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from glob import escape
from pathlib import Path

from vecmem_adapters.machine import homes
from vecmem_adapters.readers.dialects.base import (
    Dialect,
    Json,
    Origin,
    by_name,
    object_in,
    word_in,
)
from vecmem_adapters.readers.speech import ASSISTANT, USER
from vecmem_adapters.readers.turns import Turn

_TIME_IN_A_NAME = r"\d{4}-\d\d-\d\dT[\d-]+Z_"


def session_files(thread: str = "") -> list[Path]:
    folders = [
        homes.pi() / "sessions",
        homes.folder("PI_CODING_AGENT_SESSION_DIR", homes.pi() / "sessions"),
        homes.configured_folder(homes.pi() / "settings.json", "sessionDir"),
    ]
    name = f"*_{escape(thread) or '*'}.jsonl"
    return [
        path
        for folder in dict.fromkeys(filter(None, folders))
        for path in sorted((*folder.glob(name), *folder.glob(f"*/{name}")))
    ]


def is_session_line(line: Json) -> bool:
    return line.get("type") == "session" or (line.get("type") == "message" and "message" in line)


class Pi(Dialect):
    host = "pi"
    _parent_file = ""

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        """Only the file's name and place tell it from OpenClaw's."""
        if not is_session_line(line) or path.parent.parent.parent.name == "agents":
            return False
        return bool(re.match(_TIME_IN_A_NAME, path.name)) or path.is_relative_to(homes.pi())

    def read(self, line: Json) -> Iterator[Turn | None]:
        context, message = self.context, object_in(line.get("message"))
        if line.get("type") == "session" and not context.thread:
            context.thread, context.folder = word_in(line.get("id")), word_in(line.get("cwd"))
            self._parent_file = word_in(line.get("parentSession"))  # a path, or else an id
            stem = self._parent_name.removesuffix(".jsonl")
            context.parent = re.sub(f"^{_TIME_IN_A_NAME}", "", stem)
        if line.get("type") == "message" and message.get("role") in (USER, ASSISTANT):
            at = line.get("timestamp") or message.get("timestamp")
            yield self._turn(message["role"], message.get("content"), at, line.get("id"))

    @property
    def _parent_name(self) -> str:
        return re.split(r"[/\\]", self._parent_file)[-1]

    def _parents(self) -> Iterator[Path]:
        ending = f"*{escape(self.context.parent)}.jsonl*"
        yield from sorted(self.source.path.parent.glob(ending))
        if self._parent_file.endswith(".jsonl") and os.path.isfile(self._parent_file):
            yield Path(self._parent_file)

    def origin(self, first: Turn) -> Origin | None:
        return Origin(by_name, lambda: self.whole(self._parents())) if self.context.parent else None
