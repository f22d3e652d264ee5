"""A virtual environment for each system, and the copy of the model that they all load."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from vecmem.text.stems import STOP_WORDS
from vecmem_models import catalogue
from vecmem_models.locate import locate

PROJECT = Path(__file__).parents[3]
ROOT = PROJECT / ".peers"
MODEL = ROOT / "model"
_SUITABLE = (
    "import sqlite3, sys; sqlite3.connect(':memory:').enable_load_extension(True);"
    "assert sys.version_info >= (3, 11); print(sys.executable)"
)


def base_python():
    """One Python for all. Two peers need it to load SQLite extensions, which many builds cannot."""
    named = os.environ.get("VECMEM_PEERS_PYTHON")
    found = [named] if named else [os.path.join(at, "python3") for at in os.get_exec_path()]
    for python in filter(shutil.which, found):
        tried = subprocess.run([python, "-c", _SUITABLE], capture_output=True, text=True)
        if tried.returncode == 0:
            return os.path.realpath(tried.stdout.strip())
    raise SystemExit(
        f"{named or 'each python3 on PATH'} is not a Python 3.11+ that loads SQLite extensions; "
        "name one with VECMEM_PEERS_PYTHON"
    )


def program(system, name="python"):
    return ROOT / system.venv / "bin" / name


def install(system, python):
    """A peer is installed once. vecmem is built from this checkout each time, as a user gets it."""
    venv = ROOT / system.venv
    stamp, wanted = venv / "installed.json", json.dumps([python, *system.requirements])
    if not stamp.exists() or stamp.read_text() != wanted:
        # With no pip inside, its size is only that of the system and its dependencies.
        subprocess.run([python, "-m", "venv", "--clear", "--without-pip", venv], check=True)
    elif system.requirements:
        return
    print(f"Installing {system.name}", file=sys.stderr)
    pip = [sys.executable, "-m", "pip", "--python", program(system), "install"]
    done = subprocess.run(
        [*pip, *(system.requirements or [PROJECT])], capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(f"cannot install {system.name}:\n{done.stderr[-2000:]}")
    stamp.write_text(wanted)


def installed_mb(system):
    files = (ROOT / system.venv / "lib").rglob("*")
    return sum(file.lstat().st_size for file in files if file.is_file()) / 1e6


def _snapshot(cache, repository, revision="0" * 40):
    """A folder in which the hub's client finds that repository while offline."""
    folder = cache / f"models--{repository.replace('/', '--')}"
    (folder / "refs").mkdir(parents=True)
    (folder / "refs" / "main").write_text(revision)
    return folder / "snapshots" / revision


def _bm25(folder, mem0):
    """mem0's keyword search is off without this "model", which is only lists of stop words."""
    from huggingface_hub import hf_hub_download

    folder.mkdir(parents=True)
    code = "from fastembed.sparse.bm25 import supported_languages as names; print(*names)"
    for language in subprocess.check_output([program(mem0), "-c", code], text=True).split():
        (folder / f"{language}.txt").touch()
    (folder / "config.json").write_text("{}")
    try:
        shutil.copyfile(hf_hub_download("Qdrant/bm25", "english.txt"), folder / "english.txt")
    except OSError:
        (folder / "english.txt").write_text("\n".join(sorted(STOP_WORDS)))
        return ["Qdrant/bm25 could not be fetched, so mem0 has vecmem's English stop words."]
    return []


def copy_model(mem0):
    """Lay vecmem's own weights out as each system expects them. Returns any caveats."""
    done = MODEL / "caveats.json"
    if done.exists():
        return json.loads(done.read_text())
    from huggingface_hub import hf_hub_download

    shutil.rmtree(MODEL, ignore_errors=True)
    entry, source = catalogue.DEFAULT, locate("default", download=True)
    shutil.copytree(source.path, _snapshot(MODEL / "hub", entry.repo, entry.revision))
    folder = MODEL / "minilm"
    folder.mkdir()
    shutil.copyfile(source.onnx, folder / "model.onnx")
    for name in ("config.json", "special_tokens_map.json", "tokenizer_config.json", "vocab.txt"):
        shutil.copyfile(hf_hub_download(entry.repo, name, revision=entry.revision), folder / name)
    # As published it pads and cuts every text to 128 tokens, which would slow them and lose words.
    tokenizer = json.loads((source.path / "tokenizer.json").read_bytes())
    tokenizer["padding"], tokenizer["truncation"]["max_length"] = None, source.max_tokens
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    shutil.copytree(folder, _snapshot(MODEL / "fastembed", "Qdrant/all-MiniLM-L6-v2-onnx"))
    caveats = _bm25(_snapshot(MODEL / "fastembed", "Qdrant/bm25"), mem0)
    done.write_text(json.dumps(caveats))
    return caveats
