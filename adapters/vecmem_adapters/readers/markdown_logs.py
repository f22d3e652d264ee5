"""Write conversations as Markdown logs: a folder for each project, a file for each day of a thread."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from vecmem.core.errors import invalid
from vecmem.core.home import make_folder, write_text
from vecmem.text.safe import one_line, printable

GENERATOR = "vecmem"
_OPENING = f"---\ngenerator: {GENERATOR}\n"
_GLOBAL_FOLDER = "global"
_NAME_BYTES = 80
_LIKE_A_HEADING = r"\\*#{1,6}[ \t]*\[\d"
_RESERVED = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)  # by Windows


class _Log(NamedTuple):
    project: str | None
    day: str
    thread: str


class _Turn(NamedTuple):
    position: int
    at: datetime
    speaker: str
    text: str


def escaped(text: str) -> str:
    """A backslash before any line that could pass for a turn's heading."""
    return re.sub(rf"(?m)^([ \t>]*)({_LIKE_A_HEADING})", r"\1\\\2", text)


def unescaped(text: str) -> str:
    return re.sub(rf"(?m)^([ \t>]*)\\({_LIKE_A_HEADING})", r"\1\2", text)


def _file_name(name: str) -> str:
    safe = re.sub(r"[^\w-]+", "-", name).encode()[:_NAME_BYTES].decode(errors="ignore").strip("-")
    return f"{safe}_" if not safe or _RESERVED.fullmatch(safe) else safe


def _body(text: str) -> str:
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\t")
    return escaped("\t".join(map(printable, lines))).strip("\n")


def _render(log: _Log, turns: list[_Turn]) -> str:
    named = {"project": log.project, "thread": log.thread}
    header = "".join(
        f"{key}: {json.dumps(one_line(value), ensure_ascii=False)}\n"
        for key, value in named.items()
        if value is not None
    )
    pieces = [f"{_OPENING}date: {log.day}\n{header}---\n\n# {log.day}\n"]
    for turn in sorted(turns, key=lambda turn: (turn.position, turn.at)):
        speaker = turn.speaker.title() if turn.speaker in ("user", "assistant") else turn.speaker
        pieces.append(f"## [{turn.at:%H:%M:%S}] {one_line(speaker)}\n\n{_body(turn.text)}\n")
    return "\n".join(pieces)


def _may_replace(path: Path) -> bool:
    """Only an earlier export is overwritten, and never through a link."""
    if path.is_symlink() or not path.is_file():
        return not (path.is_symlink() or path.exists())
    with path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING.encode()


def _free_path(folder: Path, log: _Log, taken: set[str]) -> Path:
    inner = folder / (_GLOBAL_FOLDER if log.project is None else _file_name(log.project))
    if inner.is_symlink():
        raise invalid(f"{inner} is a link, which may lead out of {folder}", "choose another folder")
    stem, number = f"{log.day}-{_file_name(log.thread)}", 1
    path = make_folder(inner) / f"{stem}.md"
    while str(path).casefold() in taken or not _may_replace(path):
        number += 1
        path = inner / f"{stem}-{number}.md"
    taken.add(str(path).casefold())
    return path


def write_logs(records: Iterable[dict[str, Any]], folder: Path) -> list[Path]:
    """Write the turns among exported records, in UTC, and give the files' paths."""
    logs: dict[_Log, list[_Turn]] = {}
    for record in records:
        if record.get("thread") is None or not record.get("text") or record.get("forgotten"):
            continue
        at = datetime.fromisoformat(record["created_at"]).astimezone(UTC)
        speaker = record.get("speaker") or "Unknown"
        logs.setdefault(_Log(record.get("project"), f"{at:%Y-%m-%d}", record["thread"]), []).append(
            _Turn(record.get("position") or 0, at, speaker, record["text"])
        )
    make_folder(folder)
    written, taken = [], set[str]()
    for log, turns in logs.items():
        written.append(_free_path(folder, log, taken))
        write_text(written[-1], _render(log, turns))
    return sorted(written)
