"""A scratch user's machine: an empty environment, a repository, a store and one host."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

from tests.conftest import EXECUTABLE, make_repository
from tests.hosts import pinned

PROMPT = "Which port does the staging database listen on?"
RELEVANT = "The staging database listens on port 5544."
UNRELATED = "The office plants are watered every Tuesday."
PINNED = "Commit messages are written in the imperative mood."
LEARNT = "Invoices are rounded half to even."
ON_FILE = "Never edit `billing.py` without regenerating the invoices."
ON_COMMAND = "Always stop the worker before `./deploy.sh`."
ON_FAILURE = "`ledger lock is held by another process` means that cron is still at it."
ON_ACTIONS = ON_FILE, ON_COMMAND, ON_FAILURE
MARKER = "This text is from "
INSTRUCTION_FILES = {
    "AGENTS.md": "",
    "CLAUDE.md": "",
    "GEMINI.md": "",
    "user/.claude/CLAUDE.md": "See @~/style.md",
    "user/.claude/rules/mine.md": "",
    "user/.codex/AGENTS.md": "",
    "user/.config/opencode/AGENTS.md": "",
    "user/.hermes/memories/USER.md": "",
    "user/.hermes/SOUL.md": "",
    "user/.gemini/GEMINI.md": "",
    "user/.copilot/copilot-instructions.md": "",
    "user/.pi/agent/AGENTS.md": "",
    "user/style.md": "",
    "shop/GEMINI.md": "",
    "shop/SOUL.md": "",
    "shop/USER.md": "",
    "shop/MEMORY.md": "",
    "shop/.github/copilot-instructions.md": "",
    "shop/web/GEMINI.md": "",
    "shop/AGENTS.md": "",
    "shop/AGENTS.override.md": "",
    "shop/CLAUDE.md": "@outside.md",
    "shop/outside.md": "",
    "shop/.claude/CLAUDE.md": "",
    "shop/.claude/rules/deep/always.md": "---\ndescription: all\n---",
    "shop/.claude/rules/some.md": "---\npaths:\n  - '*.sql'\n---",
    "shop/web/AGENTS.md": "",
    "shop/web/CLAUDE.local.md": "",
    "shop/web/CLAUDE.md": "Read @docs/1.md#top and not `@docs/quoted.md` or me@docs/quoted.md",
    "shop/web/docs/quoted.md": "",
    "shop/web/docs/CLAUDE.md": "",
    **{f"shop/web/docs/{hop}.md": f"@{hop + 1}.md" for hop in range(1, 7)},
}


def times(request, *notes):
    return [request.count(note) for note in notes]


def index_of(lines):
    return "".join(f"- note {number}\n" for number in range(lines))


class Machine:
    def __init__(self, folder, model):
        self.model = model
        self.root, self.user = folder, folder / "user"
        self.project = make_repository(folder / "shop")
        self.program = EXECUTABLE
        for name in ("path", "tmp"):
            (folder / name).mkdir()
        (folder / "path/git").symlink_to(shutil.which("git"))
        (folder / "path/node").symlink_to(pinned.node_folder() / "node")
        self.environment = {
            "PATH": f"{folder / 'path'}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "HOME": str(self.user),
            "HF_HUB_CACHE": os.environ["HF_HUB_CACHE"],
            "TMPDIR": str(folder / "tmp"),
            # Whatever a host would fetch from elsewhere is refused by the scripted server.
            "HTTP_PROXY": model.url,
            "HTTPS_PROXY": model.url,
            "NO_PROXY": "127.0.0.1",
        }

    def write(self, name, text):
        path = Path(self.user, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(self, *command):
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,  # OpenClaw starts slowly, and on a busy machine takes minutes
        )
        print(done.stdout[-3000:], done.stderr[-3000:])
        assert done.returncode == 0
        return done.stdout

    def vecmem(self, *words):
        return json.loads(self.run(self.program, *words, "--json"))

    def set_up(self, *init):
        self.vecmem("store", RELEVANT)
        self.vecmem("store", UNRELATED)
        self.vecmem("store", PINNED, "--pinned")
        # A loaded test machine must not be taken for a hung hook.
        self.write(".vecmem/config.toml", "hook_deadline_seconds = 25\n")
        return self.vecmem("init", *init)

    def turn(self, *command, calls=()):
        """Run the host, and give the requests that reached the model."""
        self.model.script[:], self.model.requests[:] = calls, []
        self.run(*command)
        assert not self.model.script
        return list(self.model.requests)

    def texts(self, *filters):
        return [each["text"] for each in self.vecmem("list", *filters)["memories"]]

    def set_up_for_actions(self, host):
        """Gives a file that has a note, and a script that has one and fails with an error that has one."""
        for note in ON_ACTIONS:
            self.vecmem("store", note)
        self.set_up(f"--agents={host}")
        error = "Error: ledger lock is held by another process"
        script = self.write(self.project / "deploy.sh", f"#!/bin/sh\necho {error} >&2; exit $1")
        script.chmod(0o755)
        return str(self.write(self.project / "billing.py", "RATE = 1\n"))

    def instruction_files(self):
        return [path for path in self.root.rglob("*.md") if MARKER in path.read_text()]

    def lay_out_instructions(self, *left_out):
        """Start in a subfolder, with instruction files of every host all around."""
        for name, text in INSTRUCTION_FILES.items():
            path = self.root / name
            if path.name not in left_out:
                self.write(path, f"{text}\n\n{MARKER}{path};\n")
        for path in map(self.claudes_index().with_name, ("MEMORY.md", "topic.md")):
            self.write(path, f"{MARKER}{path};\n")
        self.project /= "web"

    def captured(self, count):
        """The turns in the store, once that many have come or a minute has passed."""
        until = time.monotonic() + 60
        while len(turns := self.texts("--kind", "episodic")) < count and time.monotonic() < until:
            time.sleep(0.5)
        return sorted(turns)

    def claudes_index(self):
        slug = re.sub(r"[^A-Za-z0-9]", "-", str(self.project))
        return self.user / ".claude/projects" / slug / "memory/MEMORY.md"
