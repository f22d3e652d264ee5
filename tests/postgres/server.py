"""A real PostgreSQL with pgvector, for tests and benchmarks.

`python -m tests.postgres.server COMMAND` runs a command with VECMEM_TEST_POSTGRES naming one.
"""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

# It is read on import, since each test runs under a scratch HOME and without vecmem's variables.
_ENVIRONMENT = dict(os.environ)
NAMED = _ENVIRONMENT.get("VECMEM_TEST_POSTGRES")  # a superuser's URL
_INSTALLERS = ("micromamba", "mamba", "conda")
_HOW_TO_GET_ONE = """\
These tests need PostgreSQL with pgvector 0.8 or later. Do one of these:
- install both (Debian and Ubuntu: postgresql and postgresql-NN-pgvector; Homebrew: postgresql
  and pgvector), with pg_config on the PATH;
- install micromamba, mamba or conda, which then fetches both into a temporary folder;
- set VECMEM_TEST_POSTGRES to a superuser's URL on a server that is meant for tests."""


def _output(*words):
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout.strip()


def _installed():
    """The folder of an installed server's programs, if it has a recent pgvector."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_config"), reverse=True)
    for pg_config in filter(None, [shutil.which("pg_config"), *debian]):
        programs, shared = (Path(_output(pg_config, flag)) for flag in ("--bindir", "--sharedir"))
        if (programs / "initdb").exists() and any(shared.glob("extension/vector--*0.8.0.sql")):
            return programs
    return None


def _install(folder):
    installer = next(filter(None, map(shutil.which, _INSTALLERS)), None)
    if installer is None:
        raise SystemExit(_HOW_TO_GET_ONE)
    packages = ("postgresql", "pgvector>=0.8")
    print(f"Installing PostgreSQL and pgvector with {installer}", file=sys.stderr)
    create = [installer, "create", "-q", "-y", "-p", folder, "-c", "conda-forge", *packages]
    subprocess.run(create, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)
    return folder / "bin"


def free_port():
    """A loopback port that was just bound and closed."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        return bound.getsockname()[1]


class Cluster:
    """A data folder and its server. PostgreSQL refuses to run as root, so root uses `nobody`."""

    def __init__(self, programs, folder):
        self.programs, self.folder, self.data = programs, folder, folder / "data"
        self._user = {}
        if os.geteuid() == 0:
            import pwd

            nobody = pwd.getpwnam("nobody")
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)

    def _run(self, program, *words):
        done = subprocess.run(
            [self.programs / program, "-D", self.data, *words],
            cwd=self.folder,
            env={"PATH": os.defpath, "LC_ALL": "C"},
            capture_output=True,
            text=True,
            **self._user,
        )
        log = self.folder / "log"
        assert done.returncode == 0, done.stderr + (log.read_text() if log.exists() else "")

    def start(self, settings):
        """Gives the superuser's URL. Every role needs its password, as on a real server."""
        password, port = self.folder / "password", free_port()
        if not self.data.exists():
            password.write_text(secrets.token_hex(12))
            login = ("-U", "postgres", "-A", "scram-sha-256", f"--pwfile={password}")
            self._run("initdb", *login, "-E", "UTF8", "--no-sync")
        place = {"listen_addresses": "127.0.0.1", "port": port, "unix_socket_directories": ""}
        options = " ".join(f"-c {name}={value}" for name, value in (settings | place).items())
        self._run("pg_ctl", "start", "-w", "-l", self.folder / "log", "-o", options)
        return f"postgresql://postgres:{password.read_text()}@127.0.0.1:{port}/postgres"

    def stop(self):
        if (self.data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "-w", "-m", "immediate")


def serve(settings):
    """Prints a new server's URL, and stops and deletes the server when standard input ends."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    os.umask(0o022)  # `nobody` has to read what root installs
    # Not in the project's folder, which `nobody` may be unable to enter.
    with tempfile.TemporaryDirectory(prefix="vecmem-postgres-") as temporary:
        folder = Path(temporary)
        cluster = Cluster(_installed() or _install(folder / "programs"), folder)
        try:
            print(cluster.start({"fsync": "off"} | settings), flush=True)
            sys.stdin.read()
        finally:
            cluster.stop()


@contextmanager
def started(**settings):
    """A superuser's URL, on a server that lives as long as this block.

    Its keeper waits on a pipe from this process, in a session of its own. So the server is stopped
    even if this process, or its whole group, is killed.
    """
    code = f"from tests.postgres.server import serve; serve({settings!r})"
    with subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[2],
        env=_ENVIRONMENT,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as keeper:
        if not (url := keeper.stdout.readline().strip()):
            raise SystemExit("PostgreSQL could not be started.")
        yield url


def running(**settings):
    """The named server, or else a new one."""
    return nullcontext(NAMED) if NAMED else started(**settings)


if __name__ == "__main__":
    with running() as superuser:
        sys.exit(
            subprocess.call(sys.argv[1:], env=os.environ | {"VECMEM_TEST_POSTGRES": superuser})
        )
