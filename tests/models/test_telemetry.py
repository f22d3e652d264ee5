"""Nothing is told to Microsoft or the hub, however vecmem is entered."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.conftest import EXECUTABLE, make_repository
from vecmem import Vecmem

# Every process notes the setting at the moment when it first imports the runtime.
WITNESS = """
import os, sys
def note(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        with open(os.environ["WITNESS"], "a") as file:
            print(os.environ.get("ORT_DISABLE_TELEMETRY"), file=file)
sys.addaudithook(note)
"""
PROMPT = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "When are backups?"}
CALL = {"name": "recall", "arguments": {"query": "backups"}}
TURN = {"session_id": "s", "user_message": "When are backups?", "assistant_response": "At two."}
ENTRANCES = {
    "command": ([EXECUTABLE, "recall", "backups"], None),
    "library": ([sys.executable, "-c", "import vecmem; vecmem.Vecmem().recall('backups')"], None),
    "hook": ([EXECUTABLE, "hook", "claude"], PROMPT),
    "server": (
        [EXECUTABLE, "mcp"],
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": CALL},
    ),
    "capture": (
        [sys.executable, "-m", "vecmem_adapters.capture", "../home", "hermes", "capture"],
        {"sent": 1, "payload": TURN},
    ),
    "export": ([sys.executable, "-c", "import vecmem_models.export"], None),
}


def bare_environment(**more):
    """Without ORT_DISABLE_TELEMETRY, or a variable such as CI that might stand in for it."""
    return {name: os.environ[name] for name in ("HOME", "PATH", "VECMEM_HOME")} | more


@pytest.mark.parametrize(
    "entrance",
    [pytest.param(e, marks=[pytest.mark.models] if e == "export" else []) for e in ENTRANCES],
)
def test_the_runtime_is_silenced_before_it_loads(entrance, tmp_path, home):
    repository = make_repository(tmp_path / "repository")
    with Vecmem(home, cwd=repository) as memory:
        memory.store("Backups run at two.")
    (tmp_path / "sitecustomize.py").write_text(WITNESS)
    environment = bare_environment(
        HF_HUB_CACHE=os.environ["HF_HUB_CACHE"],
        HF_HUB_OFFLINE="1",
        PYTHONPATH=str(tmp_path),
        WITNESS=str(tmp_path / "witness"),
    )
    command, message = ENTRANCES[entrance]
    if entrance == "capture":
        message = message | {"payload": TURN | {"cwd": str(repository)}}
    stdin = f"{json.dumps(message)}\n".encode()
    subprocess.run(command, input=stdin, env=environment, cwd=repository, check=True, timeout=120)
    assert set((tmp_path / "witness").read_text().split()) == {"1"}
    assert not (tmp_path / "user/.cache/Microsoft").exists()


COMMIT, CONTENT = "a" * 40, b"{}"


class Hub(BaseHTTPRequestHandler):
    """It serves any repository, and one named private only to its owner."""

    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers))
        refused = "private" in self.path and self.headers["Authorization"] != "Bearer hf_mine"
        listing = {"id": "a/b", "sha": COMMIT, "siblings": [{"rfilename": "config.json"}]}
        body = json.dumps(listing).encode() if self.path.startswith("/api/") else CONTENT
        self.send_response(401 if refused else 200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


def fetch(repo, first=""):
    """The requests that downloading makes, for a user who is logged in and inside an agent."""
    code = f"""{first}
from vecmem_models import hub
folder = hub.download({repo!r}, *hub.listing({repo!r}, None))
assert (folder / "config.json").read_bytes() == {CONTENT!r}
"""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        environment = bare_environment(HF_ENDPOINT=endpoint, HF_TOKEN="hf_mine", AI_AGENT="codex")
        try:
            subprocess.run([sys.executable, "-c", code], env=environment, check=True, timeout=120)
        finally:
            server.shutdown()
    return server.requests


@pytest.mark.parametrize("first", ["", "from huggingface_hub import hf_hub_download"])
def test_a_public_model_is_fetched_with_no_token_and_no_telemetry(first):
    for path, headers in fetch("someone/public", first):
        assert "someone/public" in path
        assert "Authorization" not in headers
        assert "agent/" not in headers["User-Agent"]


def test_a_private_model_gets_the_token_once_the_hub_has_refused():
    tokens = [headers["Authorization"] for _, headers in fetch("someone/private")]
    assert tokens[0] is None
    assert tokens[-1] == "Bearer hf_mine"
