"""How another program starts this installation of vecmem, whatever its PATH."""

from __future__ import annotations

import re
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

WINDOWS = sys.platform == "win32"
_PLAIN_ON_WINDOWS = r"[\w./:\\-]+"


def executable() -> list[str]:
    script = Path(sysconfig.get_path("scripts"), "vecmem.exe" if WINDOWS else "vecmem")
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "vecmem_cli"]


def cron_line(home: Path, hours: float) -> str:
    every = max(1, round(hours))
    command = shlex.join([*executable(), "prune", "--home", str(home)]).replace("%", r"\%")
    return f"0 {f'*/{every}' if every < 24 else '12'} * * * {command} >/dev/null"


def command(home: Path, *words: str) -> list[str]:
    """The home is spelt out, since hosts do not all pass VECMEM_HOME on."""
    return [*executable(), *words, "--home", str(home)]


def _quoted_for_windows(words: Sequence[str]) -> list[str]:
    """cmd, PowerShell and Git Bash all take forward slashes and double quotes."""
    slashed = (word.replace("\\", "/") for word in words)
    return [word if re.fullmatch(_PLAIN_ON_WINDOWS, word) else f'"{word}"' for word in slashed]


def to_type(words: Sequence[str]) -> str:
    """The command as a person or an agent would type it."""
    return " ".join(_quoted_for_windows(words)) if WINDOWS else shlex.join(words)


def for_shell(words: Sequence[str]) -> str:
    """The command for sh, or on Windows for a host that may use either cmd or PowerShell."""
    line = to_type(words)
    # PowerShell takes a line that opens with a quote for a string, and cmd strips that quote.
    return f"cmd /d /c call {line}" if line.startswith('"') else line


def through_shell(line: str) -> list[str]:
    """How a host runs such a line."""
    return ["powershell", "-NoProfile", "-Command", line] if WINDOWS else ["/bin/sh", "-c", line]
