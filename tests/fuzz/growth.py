"""Whether cost is linear: `python -m tests.fuzz.growth TARGET SECONDS`, in a scratch folder.

The fuzzer's inputs are too small to tell. So one or two pieces of each are repeated, and the CPU
time and the memory are compared at two sizes.
"""

import random
import re
import sys
import time
import tracemalloc

from tests.fuzz import findings
from tests.fuzz.targets import TARGETS

_SMALL, _STEP = 6_000, 4  # bytes, and the factor from one size to the next
_TOO_STEEP = 9  # over one step; linear is 4, and quadratic 16
_CPU_SECONDS = 3
_FILLERS = [bytes([mark]) for mark in b"     \n\n\t-#*`~\"'([{<>\\/.:=a1"]


def pieces(rng, data):
    """One or two spans that do not overlap: of a few bytes, of words or of lines."""
    pattern = rng.choice([rb"(?s).", rb"(?s)\w+|.", rb"[^\n]+\n?|\n"])
    edges = [0, *(found.end() for found in re.finditer(pattern, data))]
    spans = []
    for at in sorted(rng.choices(range(len(edges) - 1), k=rng.choice([1, 1, 2]))):
        if not spans or edges[at] >= spans[-1][1]:
            spans.append((edges[at], edges[min(at + rng.choice([1, 1, 2, 3]), len(edges) - 1)]))
    return spans


def _with_a_filler(rng, data):
    """An input with a mark put in that patterns often repeat over, and the mark's span."""
    at = rng.choice([found.end() for found in re.finditer(rb"(?s)\w+|.", data)])
    filler = rng.choice(_FILLERS)
    return data[:at] + filler + data[at:], [(at, at + len(filler))]


def grown(data, spans, size):
    for start, stop in reversed(spans):
        times = size // len(spans) // (stop - start) + 1
        data = data[:start] + data[start:stop] * times + data[stop:]
    return data


def _seconds(target, data):
    start = time.process_time()
    with findings.cpu_limit(_CPU_SECONDS):
        target.run(data)
    return time.process_time() - start


def _peak_bytes(target, data):
    tracemalloc.start()
    try:
        target.run(data)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _is_steep(cost, target, data, spans, negligible):
    """It has to be so over two steps in a row, since one may be noise, or a change of path."""
    before = cost(target, grown(data, spans, _SMALL))
    if before < negligible:
        return False
    for size in (_SMALL * _STEP, _SMALL * _STEP**2):
        after = cost(target, grown(data, spans, size))
        if after < before * _TOO_STEEP:
            return False
        before = after
    return True


def _check(name, data, spans):
    target, large = TARGETS[name], grown(data, spans, _SMALL * _STEP**2)
    repeated = [data[start:stop] for start, stop in spans]
    try:
        target.run(data)  # imports and patterns are paid for here
        if _is_steep(_seconds, target, data, spans, 0.002):
            # Stopped half-way, it is most likely at the line to blame.
            with findings.cpu_limit(_seconds(target, large) / 2):
                target.run(large)
            findings.record(name, "time", large, f"Steep in {repeated}")
        elif len(spans) > 1 and _is_steep(_peak_bytes, target, data, spans, 500_000):
            findings.record(name, "memory", large, f"Steep in {repeated}")
    except (Exception, findings.TooSlow) as error:
        error.add_note(f"With {repeated} repeated in {data[:600]!r}")
        findings.record_error(name, large, error)


def main(name, seconds):
    seeds = TARGETS[name].seeds()
    corpus = [path.read_bytes() for path in findings.folder(name, "corpus").iterdir()]
    rng, end, tried = random.Random(), time.monotonic() + int(seconds), 0
    while time.monotonic() < end:
        if data := rng.choice(rng.choice([seeds, corpus or seeds])):
            if rng.random() < 0.4:
                _check(name, *_with_a_filler(rng, data))
            else:
                _check(name, data, pieces(rng, data))
            tried += 1
    print(f"number_of_executed_units: {tried}")


if __name__ == "__main__":
    main(*sys.argv[1:])
