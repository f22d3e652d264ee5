"""The model's download, from a hub and through a proxy on loopback."""

import json
import select
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

from tests.models.test_telemetry import COMMIT, Hub, bare_environment

FETCH = f"""
import json
from vecmem_models import hub
from vecmem_models.errors import ModelError
hub._PAUSES = (0, 0)
try:
    print(json.dumps((hub.download("a/b", "{COMMIT}", ["config.json"]) / "config.json").read_text()))
except ModelError as error:
    print(json.dumps(f"{{error.message}}; {{error.hint}}"))
"""


class Unsteady(Hub):
    def _fails(self):
        if self.server.failures[:1] == [self.command]:
            self.server.failures.pop(0)
            self.send_error(self.server.status)
            return True
        return False

    def do_HEAD(self):
        return None if self.command == "HEAD" and self._fails() else super().do_HEAD()

    def do_GET(self):
        if not self._fails():
            super().do_GET()

    def log_message(self, *given):
        pass


class Socks(StreamRequestHandler):
    """SOCKS5 with no password, which leads to the test's hub whatever it is asked for."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        self.server.asked.append(self.rfile.read(10))
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        with socket.create_connection(self.server.hub) as hub:
            other = {hub: self.request, self.request: hub}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@contextmanager
def serving(kind, handler, **state):
    with kind(("127.0.0.1", 0), handler) as server:
        vars(server).update(state)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def hub(*failures, status=503):
    return serving(ThreadingHTTPServer, Unsteady, requests=[], failures=[*failures], status=status)


def fetch(server, **variables):
    environment = bare_environment(
        HF_ENDPOINT=f"http://127.0.0.1:{server.server_port}", **variables
    )
    return json.loads(
        subprocess.check_output([sys.executable, "-c", FETCH], env=environment, timeout=120)
    )


def test_a_passing_failure_is_tried_again():
    with hub("HEAD", "GET") as server:
        assert fetch(server) == "{}"
    assert server.failures == []


@pytest.mark.slow
@pytest.mark.parametrize(("status", "left"), [(503, 2), (404, 4)])
def test_a_lasting_failure_is_named_and_a_refusal_is_not_tried_again(status, left):
    with hub(*["HEAD"] * 5, status=status) as server:
        assert str(status) in fetch(server)
    assert len(server.failures) == left


def test_a_socks_proxy_is_used():
    with (
        hub() as server,
        serving(ThreadingTCPServer, Socks, asked=[], hub=server.server_address) as proxy,
    ):
        assert fetch(server, ALL_PROXY=f"socks5://127.0.0.1:{proxy.server_address[1]}") == "{}"
    assert proxy.asked


@pytest.mark.slow
def test_a_proxy_that_cannot_be_used_is_named_without_its_password():
    with hub() as server:
        problem = fetch(server, all_proxy=f"socks://ana:hunter2@127.0.0.1:{server.server_port}")
    assert "all_proxy must begin socks5://" in problem
    assert "hunter2" not in problem
