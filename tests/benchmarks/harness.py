"""What every benchmark needs: scratch stores, the installed command, and tables."""

import hashlib
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple
from unittest import mock

import numpy as np

from vecmem import Vecmem
from vecmem_models.embedder import Embedder

CACHE = Path(__file__).parents[2] / ".bench"
COMMAND = os.environ.get("VECMEM_COMMAND") or str(Path(sys.executable).with_name("vecmem"))


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


@contextmanager
def scratch_store(model=None):
    with (
        tempfile.TemporaryDirectory() as folder,
        Vecmem(Path(folder, "home"), cwd=folder, model=model) as memory,
    ):
        yield memory


def vectors_of(texts):
    """The default model's fingerprint, and each text's vectors. They are kept between runs."""
    cached = CACHE / f"{hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]}.npz"
    if not cached.exists():
        with scratch_store() as memory:
            assert memory.import_records(
                {"id": n, "text": text} for n, text in enumerate(texts)
            ).imported == len(texts)
            found = [
                (r["model"], np.array(r["vectors"], np.float32))
                for r in memory.export_records(vectors=True)
            ]
        CACHE.mkdir(exist_ok=True)
        matrices = [matrix for _, matrix in found]
        np.savez(
            cached,
            model=found[0][0],
            rows=np.vstack(matrices),
            ends=np.cumsum([len(m) for m in matrices]),
        )
    with np.load(cached) as saved:
        return str(saved["model"]), np.split(saved["rows"], saved["ends"][:-1])


@contextmanager
def kept_vectors():
    """Embed no text twice, in this run or the next: for benchmarks that time nothing."""
    path, embed = CACHE / "vectors.pickle", Embedder.embed
    kept = pickle.loads(path.read_bytes()) if path.exists() else {}
    size = len(kept)

    def remembering(embedder, texts, *, query=False):
        folder = embedder.folder
        model = folder.fingerprint, folder.query_prefix if query else folder.document_prefix
        if new := [text for text in dict.fromkeys(texts) if (model, text) not in kept]:
            vectors = embed(embedder, new, query=query)
            kept.update({(model, text): v for text, v in zip(new, vectors, strict=True)})
        return np.array([kept[model, text] for text in texts])

    with mock.patch.object(Embedder, "embed", remembering):
        yield
    if len(kept) > size:
        CACHE.mkdir(exist_ok=True)
        path.write_bytes(pickle.dumps(kept))


@contextmanager
def holding(records, model=None):
    """A store that has embedded these records itself."""
    with scratch_store(model) as memory:
        assert memory.import_records(records).ok
        yield memory


def with_vectors(records):
    model, matrices = vectors_of([record["text"] for record in records])
    return [
        record | {"model": model, "vectors": m.tolist()}
        for record, m in zip(records, matrices, strict=True)
    ]


@contextmanager
def store_of(records):
    with scratch_store() as memory:
        assert memory.import_records(with_vectors(records)).ok
        yield memory


def command(memory, *words):
    done = subprocess.run(
        [COMMAND, *map(str, words[:1]), "--json", "--home", memory.home, *map(str, words[1:])],
        cwd=memory.cwd,
        capture_output=True,
        check=True,
    )
    return json.loads(done.stdout)


def percent(values):
    return 100.0 * mean(values)


def table(title, header, rows):
    def cell(value):
        if isinstance(value, float):
            return f"{value:,.2f}" if abs(value) < 10 else f"{value:,.1f}"
        return f"{value:,}" if isinstance(value, int) else value

    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)


class Cost(NamedTuple):
    ms: float
    mb: float


def _once(words, stdin, cwd):
    started = time.perf_counter()
    with subprocess.Popen(
        words, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, cwd=cwd
    ) as child:
        child.stdin.write(stdin)
        child.stdin.close()
        assert child.wait() == 0, words
    return 1000 * (time.perf_counter() - started)


def peak_mb(words, stdin=b"", cwd=None):
    """Through a small go-between: a child's peak starts from that of the process that made it."""
    code = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True);"
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", code, *words], input=stdin, cwd=cwd))
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def process_costs(commands, rounds=21, stdin=b"", cwd=None):
    """Each command's median time and its peak memory. They take turns, so drift hits all alike."""
    times = {name: [] for name in commands}
    for _ in range(rounds):
        for name, words in commands.items():
            times[name].append(_once(words, stdin, cwd))
    return {
        name: Cost(median(times[name]), peak_mb(words, stdin, cwd))
        for name, words in commands.items()
    }


def warm_ms(calls, queries, rounds=3):
    """Each call's median time over the queries. They take turns, so drift hits all alike."""
    times = {name: [] for name in calls}
    for number in range(rounds + 1):
        for name, call in calls.items():
            for query in queries:
                started = time.perf_counter()
                call(query)
                if number:  # the first round only warms the caches
                    times[name].append(1000 * (time.perf_counter() - started))
    return {name: median(taken) for name, taken in times.items()}
