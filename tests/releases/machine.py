"""A scratch machine with an emptied environment, on which vecmem is reached as users reach it."""

import json
import os
import subprocess
import sys
from pathlib import Path

EXECUTABLE = Path(sys.executable).with_name("vecmem")
FACT, QUESTION = "Staging listens on port 8080.", "which port does staging listen on?"

# The installed command's entry point, called once for each line: a process each would be slow.
_COMMANDS = """
import contextlib, importlib.metadata, io, json, os, sys
main = importlib.metadata.entry_points(group="console_scripts")["vecmem"].load()
os._exit, lines, sys.stdin = sys.exit, sys.stdin, io.TextIOWrapper(io.BytesIO())
for line in lines:
    sys.argv[1:], os.environ["VECMEM_NOW"] = json.loads(line)
    with contextlib.redirect_stdout(io.StringIO()) as out:
        try:
            code = main()
        except SystemExit as done:
            code = done.code
    print(json.dumps([code or 0, out.getvalue()]), flush=True)
"""

# What Hermes does with a plugin, which is a file, a module, or by default the entry point.
_HERMES = """
import importlib, importlib.metadata, importlib.util, json, pathlib, sys, types
where, question = sys.argv[1:]
if where.endswith(".py"):
    spec = importlib.util.spec_from_file_location("hermes_plugins.vecmem", where)
    plugin = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(plugin)
elif where:
    plugin = importlib.import_module(where)
else:
    plugin = importlib.metadata.entry_points(group="hermes_agent.plugins")["vecmem"].load()
hooks, skills, tools = {}, {}, {}
plugin.register(types.SimpleNamespace(
    register_hook=hooks.__setitem__,
    register_skill=lambda name, path, *_: skills.update({name: pathlib.Path(path).is_file()}),
    register_tool=lambda name, **tool: tools.update({name: tool}),
))
turn = {"session_id": "hermes " + where, "user_message": question}
print(json.dumps({
    "hooks": list(hooks),
    "skills": [name for name in skills if skills[name]],
    "tools": {name: tool["schema"]["parameters"] for name, tool in tools.items()},
    "injected": hooks["pre_llm_call"](**turn),
    "captured": hooks["post_llm_call"](**turn, assistant_response="That one."),
    "recalled": tools["vecmem_recall"]["handler"]({"query": question}),
}))
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


class Machine:
    """`model` is the default model's snapshot folder; only its cache is shared with this machine."""

    def __init__(self, root, model):
        self.root, self.model = root.resolve(), model
        self.user, self.work = self.root / "user", self.root / "work"
        self.home = self.user / ".vecmem"
        self.user.mkdir(parents=True)
        self.env = {
            "HOME": str(self.user),
            "PATH": os.defpath,
            "COLUMNS": "400",
            "PYTHONUTF8": "1",
            "HF_HUB_CACHE": str(model.parents[2]),
            "HF_HUB_OFFLINE": "1",
            "ORT_DISABLE_TELEMETRY": "1",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "VECMEM_KEY": "the key of the release fixtures",
            "VECMEM_NOW": "2026-03-02T12:00:00+00:00",
        }
        subprocess.run(["git", "init", "-q", self.work], env=self.env, check=True)
        self._commands = None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self._commands:
            self._commands.communicate(timeout=60)

    def start(self, *command, **streams):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE} | streams
        return subprocess.Popen(command, cwd=self.work, env=self.env, encoding="utf-8", **streams)

    def run(self, *command, stdin=""):
        """The output of a process that must succeed."""
        done = subprocess.run(
            command,
            input=stdin,
            cwd=self.work,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert done.returncode == 0, f"exit {done.returncode}: {done.stderr}"
        return done.stdout

    def vecmem(self, *words):
        """A command line's exit code and output."""
        self._commands = self._commands or self.start(sys.executable, "-P", "-c", _COMMANDS)
        line = json.dumps([[str(word) for word in words], self.env["VECMEM_NOW"]])
        print(line, file=self._commands.stdin, flush=True)
        answer = self._commands.stdout.readline()
        assert answer, f"vecmem died of {words}"
        return json.loads(answer)

    def json(self, *words):
        return json.loads(self.vecmem(*words, "--json")[1])

    def mcp(self, command, *requests):
        """The answers to `initialize`, and then to each (method, params)."""
        client = {"name": "test", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        answers = []
        with self.start(*command) as server:
            for id, (method, params) in enumerate([("initialize", hello), *requests]):
                request = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
                print(json.dumps(request), file=server.stdin, flush=True)
                line = server.stdout.readline()
                assert line, f"{command} gave no answer to {method}"
                answer = json.loads(line)
                answers.append(answer.get("result", answer))
        return answers

    def hermes(self, plugin="", *python_options):
        """What a plugin registers, and how it answers a turn."""
        config = self.home / "config.toml"  # a busy machine would miss the usual deadline
        config.write_text(
            config.read_text().replace("deadline_seconds = 4", "deadline_seconds = 25")
        )
        python = sys.executable, "-P", *python_options
        return json.loads(self.run(*python, "-c", _HERMES, plugin, QUESTION))

    def event(self, name, session, **more):
        return {"hook_event_name": name, "session_id": session, "cwd": str(self.work)} | more

    def bloating_write(self):
        """The arguments of a write that the guard denies."""
        index = self.user / ".claude/projects/-any/memory/MEMORY.md"
        return {"file_path": str(index), "content": "- an entry\n" * 5000}
