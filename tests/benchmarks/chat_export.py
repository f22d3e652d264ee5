"""ChatGPT exports of three sizes, as zips, imported without embedding."""

import json
import os
import random
import subprocess
import tempfile
import uuid
import zipfile
from pathlib import Path

from tests.adapters.exports import Gpt
from tests.benchmarks import datasets
from tests.benchmarks.harness import COMMAND, table

SIZES = (50_000_000, 150_000_000, 500_000_000)
_DETAILS = {
    "finish_details": {"type": "stop", "stop_tokens": [200002]},
    "model_slug": "model",
    "citations": [],
    "content_references": [],
    "is_complete": True,
}


def _conversation(chance, notes):
    """Every third reply follows a search, whose results are the bulk of real exports."""

    def prose(least, most):
        return " ".join(chance.choices(notes, k=chance.randint(least, most)))

    chat = Gpt(str(uuid.UUID(int=chance.getrandbits(128))), title=prose(1, 1)[:40])
    for number in range(int(chance.lognormvariate(1.3, 0.9)) + 1):
        chat.say("user", prose(1, 3))
        if number % 3 == 0:
            chat.say("assistant", prose(1, 1), recipient="web")
            chat.say("tool", prose(40, 200))
        chat.say("assistant", "\n\n".join(prose(2, 6) for _ in range(3)), metadata=_DETAILS)
    return json.dumps(chat.json()).encode()


def write_export(path, size):
    chance, notes = random.Random(0), [note["text"] for note in datasets.agent_notes("memories")]
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle,
        bundle.open("conversations.json", "w") as file,
    ):
        written = file.write(b"[" + _conversation(chance, notes))
        while written < size:
            written += file.write(b", " + _conversation(chance, notes))
        file.write(b"]")
    return path


def imported(export, home, *options):
    """How many memories came in, the CPU seconds, and the peak memory in MB."""
    words = [COMMAND, "import", export, "--global", "--json", "--home", home, *options]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        result = json.load(process.stdout)
        _, _, usage = os.wait4(process.pid, 0)
    assert result["ok"], result
    return result["imported"], usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def run(options):
    rows = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            export, home = write_export(Path(folder, "export.zip"), size), Path(folder, "home")
            turns, seconds, peak = imported(export, home, "--no-embed")
            again = imported(export, home, "--no-embed") if size == SIZES[0] else None
        megabytes = size // 1_000_000
        per_mb = f"{seconds / megabytes:.2f}"
        rows.append([megabytes, f"{turns:,}", f"{seconds:.0f}", per_mb, f"{peak:.0f}"])
        if again:
            per_mb = f"{again[1] / megabytes:.2f}"
            rows.append(
                [f"{megabytes}, again", again[0], f"{again[1]:.0f}", per_mb, f"{again[2]:.0f}"]
            )
    header = ["JSON, MB", "New turns", "CPU s", "CPU s per MB", "Peak MB"]
    table("A ChatGPT export, imported with --no-embed", header, rows)
