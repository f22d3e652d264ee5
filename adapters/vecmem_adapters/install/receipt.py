"""What init did to a host, so that uninstall can give back the very bytes that were there.

It lies in the host's folder, not in vecmem's home, which a sandboxed agent may write to.
"""

from __future__ import annotations

import json
import re
from difflib import SequenceMatcher
from hashlib import sha256
from pathlib import Path
from typing import Any

from vecmem.core.home import write_text

NAME = ".vecmem-receipt.json"


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _lines(text: str) -> list[str]:
    """Each starts with its line break, so that appending leaves the last one equal."""
    return re.split(r"(?=[\r\n])", text)


class Receipt:
    def __init__(self, folder: Path) -> None:
        self._path = folder / NAME
        try:
            saved = json.loads(self._path.read_bytes())
            self._files: dict[str, Any] = dict(saved["files"])
            self.folders = {Path(made) for made in saved["folders"]}
            self.home: Path | None = Path(saved["home"])
            self.program = str(saved.get("program") or "")  # not in those of 0.1.0
        except (OSError, ValueError, KeyError, TypeError):
            # Without one, uninstall still finds vecmem's entries by their names.
            self._files, self.folders, self.home, self.program = {}, set(), None, ""

    def note(self, path: Path, original: str | None, written: str) -> None:
        """Only the lines that differ are kept, so the user's keys are not copied about."""
        new, old = _lines(written), _lines(original or "")
        undo = [
            [start, stop, old[first:last]]
            for tag, start, stop, first, last in SequenceMatcher(None, new, old).get_opcodes()
            if tag != "equal"
        ]
        entry = {"sha256": _digest(written), "existed": original is not None, "undo": undo}
        self._files[str(path)] = entry

    def existed(self, path: Path) -> bool:
        return bool(self._files.get(str(path), {}).get("existed"))

    def original(self, path: Path, present: str) -> str | None:
        """The text before init, or None if the file has been changed since."""
        entry = self._files.get(str(path))
        if not entry or entry["sha256"] != _digest(present):
            return None
        lines = _lines(present)
        for start, stop, old in reversed(entry["undo"]):
            lines[start:stop] = old
        return "".join(lines)

    def save(self, home: Path, program: str) -> None:
        folders = sorted(map(str, self.folders))
        saved = {"home": str(home), "program": program, "files": self._files, "folders": folders}
        write_text(self._path, json.dumps(saved, indent=1) + "\n")

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)
