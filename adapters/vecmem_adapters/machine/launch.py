"""How another program starts this installation of vecmem, whatever its PATH."""

from __future__ import annotations

import os
import shlex
import sys
import sysconfig
from pathlib import Path


def executable() -> list[str]:
    script = Path(sysconfig.get_path("scripts"), "vecmem.exe" if os.name == "nt" else "vecmem")
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "vecmem_cli"]


def cron_line(home: Path, hours: float) -> str:
    every = max(1, round(hours))
    command = shlex.join([*executable(), "prune", "--home", str(home)]).replace("%", r"\%")
    return f"0 {f'*/{every}' if every < 24 else '12'} * * * {command} >/dev/null"


def command(home: Path, *words: str) -> list[str]:
    """The home is spelt out, since hosts do not all pass VECMEM_HOME on."""
    return [*executable(), *words, "--home", str(home)]
