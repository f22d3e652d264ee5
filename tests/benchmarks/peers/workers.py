"""Start a system in a scratch home, with an emptied environment and no network."""

import json
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from tests.benchmarks.peers.installing import MODEL, program

WORKER = Path(__file__).with_name("drivers") / "worker.py"
_OFFLINE = ("HF_HUB_OFFLINE=1", "HF_HUB_DISABLE_TELEMETRY=1", "DO_NOT_TRACK=1")


@cache
def no_network():
    """The words that take the network away, where Linux lets a user do that."""
    words = ["unshare", "--map-root-user", "--net"]
    allowed = (
        shutil.which(words[0])
        and subprocess.run([*words, "true"], capture_output=True).returncode == 0
    )
    return words if allowed else []


def make_home(system, scratch):
    home = Path(tempfile.mkdtemp(dir=scratch))
    (home / "tmp").mkdir()
    for link, folder in system.links:
        (home / link).parent.mkdir(parents=True, exist_ok=True)
        (home / link).symlink_to(MODEL / folder)
    return home


def copy_home(home):
    """Some systems learn from a search, so each mode starts from the store as it was built."""
    return shutil.copytree(home, tempfile.mkdtemp(dir=home.parent), True, dirs_exist_ok=True)


def sealed(system, mode, home, *words):
    """A command line that runs `words` as that system."""
    places = (f"HOME={home}", f"TMPDIR={home}/tmp", f"HF_HUB_CACHE={MODEL / 'hub'}")
    settings = ("LANG=C.UTF-8", *places, *_OFFLINE, *system.settings, *mode.settings)
    return [*no_network(), "env", "-i", f"--chdir={home}", *settings, *map(str, words)]


def driven(system, mode, home, *query):
    driver = system.driver or system.venv
    return sealed(system, mode, home, program(system), WORKER, driver, mode.argument, *query)


class Worker:
    """Calls a driver's methods. `seconds` is the last call's time, measured on the other side."""

    def __init__(self, name, process, log):
        self._name, self._process, self._log = name, process, log
        self.seconds = self.peak_mb = 0.0

    def __call__(self, *request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            self._log.seek(0)
            said = self._log.read().decode(errors="replace")[-3000:]
            raise SystemExit(f"{self._name} failed in {request[0]}:\n{said}")
        result, self.seconds, self.peak_mb = json.loads(answer)
        return result


@contextmanager
def worker(system, mode, home):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(driven(system, mode, home), stderr=log, **pipes) as process,
    ):
        call = Worker(system.name, process, log)
        yield call
        call("verify")
