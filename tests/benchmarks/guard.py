"""The whole `vecmem hook claude` process judging a write, beside a bare Python start."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from tests.benchmarks.harness import COMMAND
from tests.benchmarks.startup import compared
from vecmem.core.config import write_default_config

HOOK = [COMMAND, "hook", "claude"]
ENTRY = "- [A topic](topic.md) — " + "a few words about it " * 4 + "\n"


def run(options):
    python = Path(COMMAND).with_name("python")  # VECMEM_COMMAND may be in another environment
    bare = [python if python.exists() else sys.executable, "-c", "pass"]
    with tempfile.TemporaryDirectory() as scratch:
        index = Path(scratch, "claude/projects/-api/memory/MEMORY.md")
        index.parent.mkdir(parents=True)
        index.write_text(ENTRY * 190, encoding="utf-8")
        write_default_config(Path(scratch))
        places = {"HOME": scratch, "VECMEM_HOME": scratch, "CLAUDE_CONFIG_DIR": f"{scratch}/claude"}
        for title, path in (("denying a write", index), ("passing another file", "app.py")):
            payload = {
                "hook_event_name": "PreToolUse",
                "session_id": "benchmark",
                "cwd": scratch,
                "tool_name": "Write",
                "tool_input": {"file_path": str(path), "content": ENTRY * 191},
            }
            stdin = json.dumps(payload).encode()
            with patch.dict(os.environ, places):
                assert (b'"deny"' in subprocess.check_output(HOOK, input=stdin)) == (path == index)
                commands = {"python -c pass": bare, "vecmem hook claude": HOOK}
                compared(f"The guard, {title}", commands, rounds=41, stdin=stdin, cwd=scratch)
