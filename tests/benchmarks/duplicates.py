"""How `duplicates` grows from 10,000 notes to 100,000, and whether it still finds the repeats.

A note is two lines of real-notes, with a perturbed blend of their vectors: embedding them all would
take many minutes. One in a hundred repeats a random earlier note, with its lines the other way round.
"""

import json
import math
import random
import time

import numpy as np

from tests.benchmarks.harness import scratch_store, table, vectors_of

SIZES = (10_000, 30_000, 100_000)
LINES, EVERY, NOISE = 3_000, 100, 0.2


def lines_of(data):
    with (data / "real-notes/memories.jsonl").open(encoding="utf-8") as file:
        texts = [json.loads(line)["text"] for line in file]
    lines = {line.strip("-* ") for text in texts for line in text.splitlines()[1:]}
    fit = sorted(line for line in lines if 40 < len(line) < 130 and line[0].isalpha())
    return random.Random(0).sample(fit, min(LINES, len(fit)))


def records(lines, planted):
    """Endlessly. `planted` gets the ids of each repeat and of its original."""
    (model, matrices), rng, noise = vectors_of(lines), random.Random(0), np.random.default_rng(0)
    made = []
    while True:
        pair = rng.sample(range(len(lines)), 2)
        if len(made) % EVERY == EVERY - 1:
            original = rng.randrange(len(made))
            planted.append((f"m{len(made)}", f"m{original}"))
            pair = made[original][::-1]
        vector = sum(matrices[n][0] for n in pair)
        vector = vector / np.linalg.norm(vector)
        vector = vector + noise.normal(0, NOISE / len(vector) ** 0.5, len(vector))
        text = "\n".join(lines[n] for n in pair)
        yield {"id": f"m{len(made)}", "text": text, "model": model, "vectors": [vector.tolist()]}
        made.append(pair)


def run(options):
    if not options.has("real-notes"):
        return
    planted, rows, stored = [], [], 0
    notes = records(lines_of(options.data), planted)
    with scratch_store() as memory:
        for size in SIZES:
            assert memory.import_records(next(notes) for _ in range(size - stored)).ok
            stored, started = size, time.process_time()
            groups = memory.duplicates().groups
            seconds = time.process_time() - started
            group_of = {id: number for number, group in enumerate(groups) for id in group.ids}
            found = sum(group_of.get(one, -1) == group_of.get(other) for one, other in planted)
            growth = seconds / (rows[0][1] if rows else seconds)
            allowed = size * math.log(size) / (SIZES[0] * math.log(SIZES[0]))
            rows.append([size, seconds, growth, allowed, 100 * found / len(planted)])
    table("duplicates", ("notes", "CPU seconds", "growth", "n log n", "repeats found, %"), rows)
