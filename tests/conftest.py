import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import pytest
from huggingface_hub import constants as hub_settings
from hypothesis import HealthCheck, settings

from tests.benchmarks.datasets import agent_notes
from vecmem import Vecmem
from vecmem_cli.main import run
from vecmem_models.locate import locate

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

EXECUTABLE = str(Path(sys.executable).with_name("vecmem"))
START = datetime(2026, 3, 2, 12, tzinfo=UTC)
_HOST_SETTINGS = (
    "VECMEM_",
    "CLAUDE",
    "CODEX",
    "HERMES",
    "OPENCODE",
    "OPENCLAW",
    "GEMINI",
    "COPILOT",
    "PI_",
    "CURSOR",
    "QWEN",
    "CLINE",
    "GROK",
    "FORGETFORGE",
    "MEM0_",
    "BASIC_MEMORY_",
    "XDG_",
)


@pytest.fixture(scope="session")
def model_folder():
    return locate("default", download=True).path


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch, model_folder):
    """A scratch HOME and working folder. Only the model cache is shared with the machine."""
    monkeypatch.setenv("HF_HUB_CACHE", hub_settings.HF_HUB_CACHE)
    for name in [name for name in os.environ if name.startswith(_HOST_SETTINGS)]:
        monkeypatch.delenv(name)
    for name in (
        "NO_COLOR",
        "FORCE_COLOR",
        "HF_HOME",
        "HF_ASSETS_CACHE",
        "DBUS_SESSION_BUS_ADDRESS",
    ):
        monkeypatch.delenv(name, raising=False)
    for folder in ("user", "work"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    # The hub reads its variables once, on import.
    assets = tmp_path / "user/.cache/huggingface/assets"
    monkeypatch.setattr(hub_settings, "HF_ASSETS_CACHE", str(assets))
    monkeypatch.setenv("VECMEM_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("VECMEM_DEBUG", "1")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def memory(home):
    with Vecmem(home) as opened:
        yield opened


@pytest.fixture
def notes(memory):
    """The store, holding the 120 agent notes."""
    assert memory.import_records(agent_notes("memories")).imported == 120
    return memory


@pytest.fixture
def no_model(monkeypatch, tmp_path):
    """Call it to be offline with an empty model cache; what it returns undoes that."""

    def use_cache(folder):
        monkeypatch.setenv("HF_HUB_CACHE", folder)
        monkeypatch.setattr(hub_settings, "HF_HUB_CACHE", folder)

    def go_offline():
        cache = os.environ["HF_HUB_CACHE"]
        use_cache(str(tmp_path / "empty-cache"))
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
        monkeypatch.setattr(hub_settings, "HF_HUB_OFFLINE", True)
        return lambda: use_cache(cache)

    return go_offline


class Clock:
    def __init__(self, monkeypatch):
        self._monkeypatch = monkeypatch
        self.now = START
        self.advance(0)

    def advance(self, days):
        self.now += timedelta(days=days)
        self._monkeypatch.setenv("VECMEM_NOW", self.now.isoformat())


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch):
    """Run a command line in this process."""

    def call(*words, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            code = run([str(word) for word in words])
        return Ran(code, out.getvalue(), err.getvalue())

    return call


def spawn(*words, stdin="", **options):
    """Run the installed command in a process of its own."""
    done = subprocess.run(
        [EXECUTABLE, *map(str, words)],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=120,
        **options,
    )
    return Ran(done.returncode, done.stdout, done.stderr)


def model_variant(model_folder, parent, *modes):
    """Another model: MiniLM with other pooling, so of the same size or of twice it."""
    folder = shutil.copytree(model_folder, parent / "-".join(modes))
    with (folder / "onnx/model_quantized.onnx").open("ab") as file:
        file.write(b"\x32\x01x")  # a doc string, which makes it other weights to vecmem
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(
        json.dumps({f"pooling_mode_{mode}": True for mode in modes})
    )
    return folder


def make_repository(path):
    path.mkdir(parents=True)
    git(path, "init", "-q")
    return path


def git(path, *words):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    subprocess.run(["git", *identity, *map(str, words)], cwd=path, check=True, capture_output=True)


def ids(found):
    return [each.id for each in found]


def relevant(hits):
    return [hit.id for hit in hits if hit.relevant]


def bytes_under(home):
    """Every byte under a home, with Parquet and zip files decoded as well."""
    import zipfile

    import pyarrow.parquet as pq

    def decoded(name, raw):
        yield raw
        if name.endswith(".parquet"):
            yield repr(
                pq.read_table(io.BytesIO(raw), use_threads=False).drop(["vector"]).to_pylist()
            ).encode()
        elif name.endswith(".zip"):
            with zipfile.ZipFile(io.BytesIO(raw)) as bundle:
                for inner in bundle.namelist():
                    yield from decoded(inner, bundle.read(inner))

    def read(path):
        # Through another process: closing the database file here would drop this one's locks.
        return subprocess.run(["cat", path], capture_output=True, check=True).stdout

    files = [path for path in home.rglob("*") if path.is_file()]
    return b"\n".join(part for path in files for part in decoded(path.name, read(path)))
