# `vecmem init` manages this file; delete this line to keep your own edits.
"""vecmem for Hermes: its tools, injection and capture, all through one `vecmem mcp` child.

This is both the entry point and, copied, the directory plugin. It uses only the standard library,
since vecmem may live in another environment.
"""

from __future__ import annotations

import atexit
import importlib.util
import itertools
import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

Json = dict[str, Any]

# The child keeps hook_deadline_seconds itself; these are for a child that has stopped answering.
START_SECONDS, HOOK_SECONDS, TOOL_SECONDS = 15, 27, 120
_FENCE = "<vecmem-memories>"
_ACTION_TOOLS = ("read_file", "write_file", "patch", "terminal")
_log = logging.getLogger("vecmem")


class Unavailable(Exception):
    """The child gave no answer. The message holds none of the request."""


def _hermes_home() -> Path:
    """Hermes sets the variable itself for any profile but the default one."""
    default = Path("~/.hermes")
    if sys.platform == "win32":
        default = Path(os.environ.get("LOCALAPPDATA") or "~/AppData/Local", "hermes")
    return Path(os.environ.get("HERMES_HOME") or default).expanduser()


def _command() -> list[str]:
    for folder in (Path(__file__).parent, _hermes_home() / "plugins" / "vecmem"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            return list(json.loads((folder / "vecmem.json").read_bytes())["command"])
    if importlib.util.find_spec("vecmem_cli"):
        return [sys.executable, "-P", "-m", "vecmem_cli", "mcp"]
    return ["vecmem", "mcp"]


def _folder() -> str:
    """Hermes tells its hooks no working folder, and a gateway's sessions each have their own."""
    folder = os.environ.get("VECMEM_CWD")
    if not folder:
        with suppress(ImportError, AttributeError, OSError):  # it is not a public interface
            folder = str(importlib.import_module("agent.runtime_cwd").resolve_agent_cwd())
    return os.path.abspath(os.path.expanduser(folder or "."))


class _Child:
    """One server process, which ends when its input does."""

    def __init__(self) -> None:
        # These would point another environment's Python at Hermes's packages.
        hidden = () if importlib.util.find_spec("vecmem_cli") else ("PYTHONPATH", "PYTHONHOME")
        self.process = subprocess.Popen(
            _command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={name: value for name, value in os.environ.items() if name not in hidden},
            start_new_session=True,  # Ctrl-C interrupts a turn, not the server
        )
        self._numbers = itertools.count(1)
        self._waiting: dict[int, Future[Json]] = {}
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self.ended = False
        for work in (self._read, self._write):
            threading.Thread(target=work, name="vecmem", daemon=True).start()

    def _write(self) -> None:
        """On a thread, since a full pipe would otherwise block past every deadline."""
        assert self.process.stdin
        with suppress(OSError), self.process.stdin as pipe:
            while line := self._outbox.get():
                pipe.write(line)
                pipe.flush()

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as pipe:
            for line in pipe:
                with suppress(ValueError, KeyError, TypeError):
                    reply = json.loads(line)
                    self._waiting.pop(reply["id"]).set_result(reply)
        self.ended = True
        self._outbox.put(None)
        while self._waiting:
            self._waiting.popitem()[1].set_result({})
        self.process.wait()

    def request(self, method: str, params: Json, seconds: float) -> Json:
        number = next(self._numbers)
        answer = self._waiting[number] = Future()
        message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
        self._outbox.put(f"{json.dumps(message, default=str)}\n".encode())
        try:
            reply = {} if self.ended else answer.result(seconds)
        except TimeoutError:
            self.ended = True
            self.process.kill()
            raise Unavailable(f"`vecmem mcp` gave no answer within {seconds} s") from None
        if "result" not in reply:
            raise Unavailable(reply.get("error", {}).get("message", "`vecmem mcp` has stopped"))
        result: Json = reply["result"]
        return result

    def close(self) -> None:
        self._outbox.put(None)
        try:
            self.process.wait(2)
        except subprocess.TimeoutExpired:
            self.process.kill()


class Plugin:
    """Safe to call from any thread: Hermes may run each turn on a new one."""

    def __init__(self) -> None:
        self._child: _Child | None = None
        self._starting = threading.Lock()
        self._failure: str | None = None  # told to the next child, which logs it for `check`
        self._blocks: dict[str, int] = {}  # how many each conversation held at its last turn

    def request(self, method: str, params: Json, seconds: float) -> Json:
        try:
            with self._starting:
                if self._child is None or self._child.ended:
                    self._child = _Child()
                child = self._child
            return child.request(method, params, seconds)
        except (Unavailable, OSError) as error:
            self._failure = str(error)
            _log.warning("vecmem is unavailable: %s", error)
            raise Unavailable(str(error)) from None

    def close(self) -> None:
        if self._child:
            self._child.close()

    def tool(self, name: str) -> Callable[..., str]:
        def handle(arguments: Json, **_: Any) -> str:
            try:
                call = {"name": name, "arguments": arguments, "_meta": {"vecmem/cwd": _folder()}}
                return str(self.request("tools/call", call, TOOL_SECONDS)["content"][0]["text"])
            except (Unavailable, OSError) as error:
                failure = {"ok": False, "error": "unavailable", "message": str(error)}
                return json.dumps(failure | {"hint": "`vecmem check` may say why"})

        return handle

    def _hook(self, event: str, payload: Json) -> str:
        failure, self._failure = self._failure, None
        try:
            payload = payload | {"hook_event_name": event, "cwd": _folder()}
            params = {"host": "hermes", "payload": payload, "failure": failure}
            return str(self.request("vecmem/hook", params, HOOK_SECONDS)["content"][0]["text"])
        except (Unavailable, OSError):
            return ""

    def before_turn(self, **turn: Any) -> Json | None:
        prompt, session = turn.get("user_message"), str(turn.get("session_id") or "")
        # With an image the message is a list, and Hermes would drop the context unseen.
        if not isinstance(prompt, str) or _is_review():
            return None
        held = _blocks_in(turn, "user")
        # In a tool's result, a block stands inside JSON.
        blocks = held + [text.replace("\\n", "\n") for text in _blocks_in(turn, "tool")]
        # There is no compaction event, but a compaction leaves fewer blocks in the history.
        start = len(held) < self._blocks.get(session, 1)
        answer = self._hook(
            "UserPromptSubmit",
            {"session_id": session, "prompt": prompt, "start": start, "held": "\n".join(blocks)},
        )
        context = _announced(answer)
        self._blocks[session] = len(held) + (_FENCE in context)
        return {"context": context} if context else None

    def after_tool(self, **call: Any) -> str | None:
        """The result with the notes under a key of their own, since Hermes goes on to parse it."""
        if call.get("tool_name") not in _ACTION_TOOLS or _is_review():
            return None
        try:
            result = json.loads(call["result"])
            output, failed = result.get("output"), result.get("exit_code")
        except (KeyError, TypeError, ValueError, AttributeError):
            return None
        payload = {
            "session_id": call.get("session_id"),
            "tool_name": call["tool_name"],
            "tool_input": call.get("args"),
            "error" if failed else "tool_response": output,
        }
        context = _announced(self._hook("PostToolUseFailure" if failed else "PostToolUse", payload))
        return json.dumps(result | {"vecmem": context}, ensure_ascii=False) if context else None

    def after_turn(self, **turn: Any) -> None:
        if turn.get("platform") != "subagent" and not _is_review():
            turn.pop("conversation_history", None)
            if isinstance(parts := turn.get("user_message"), list):  # leave the images behind
                turn["user_message"] = "\n".join(
                    part["text"] for part in parts if isinstance(part, dict) and part.get("text")
                )
            self._hook("Stop", turn)


def _blocks_in(turn: Json, role: str) -> list[str]:
    sent = (
        message.get("api_content") or message.get("content")
        for message in turn.get("conversation_history") or ()
        if isinstance(message, dict) and message.get("role") == role
    )
    return [text[text.find(_FENCE) :] for text in sent if isinstance(text, str) and _FENCE in text]


def _announced(answer: str) -> str:
    """The text for the model in a hook's answer, once its line for the person is printed."""
    if not answer:
        return ""
    output = json.loads(answer)
    if "systemMessage" in output:
        with suppress(OSError, ValueError):  # a gateway's stderr may be closed
            print(output["systemMessage"], file=sys.stderr)  # stdout would mix with the answer
    return str(output["hookSpecificOutput"]["additionalContext"])


def _is_review() -> bool:
    """Hermes reviews a conversation by itself under the same session id, on this thread."""
    return threading.current_thread().name == "bg-review"


def register(ctx: Any) -> None:
    plugin = Plugin()
    atexit.register(plugin.close)
    ctx.register_hook("pre_llm_call", plugin.before_turn)
    ctx.register_hook("post_llm_call", plugin.after_turn)
    ctx.register_hook("transform_tool_result", plugin.after_tool)
    here = Path(__file__).parent
    for skill in (here / "skills/vecmem/SKILL.md", here.parent / "skill/SKILL.md"):
        if skill.is_file():
            ctx.register_skill("vecmem", skill, "When to store, recall and credit memories.")
            break
    # The child lists its own tools, so a copy of this file still fits a newer vecmem.
    with suppress(Unavailable):
        for tool in plugin.request("tools/list", {}, START_SECONDS)["tools"]:
            name, description = f"vecmem_{tool['name']}", tool["description"]
            ctx.register_tool(
                name=name,
                toolset="vecmem",
                schema={
                    "name": name,
                    "description": description,
                    "parameters": tool["inputSchema"],
                },
                handler=plugin.tool(tool["name"]),
                description=description,
            )
