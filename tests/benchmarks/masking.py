"""Masking both ways: made-up secrets that are found, and real text that is harmed."""

import random
import re
import string
import time
import zlib
from statistics import median

from tests.benchmarks.datasets import OWN_DATA, read_lines
from tests.benchmarks.harness import percent, table
from vecmem.core.records import MASK
from vecmem.text.masking.first import first_masked
from vecmem.text.secrets import mask_secrets

MASKERS = {"0.1.0": first_masked, "now": lambda text: mask_secrets(text)[0]}
LETTERS_AND_DIGITS = string.ascii_letters + string.digits
WORDS = ("Summer", "falcon", "Harbor", "tiger", "Maple", "rocket", "Cactus", "coffee")


def drawn(rng, alphabet, length):
    return "".join(rng.choices(alphabet, k=length))


def _punctuated(rng):
    first, second = rng.choices("!#$%&*+-=?^_~", k=2)
    start, middle, end = (drawn(rng, LETTERS_AND_DIGITS, rng.randint(3, 6)) for _ in range(3))
    return f"{start}{first}{middle}{second}{end}"


VALUES = {
    "password": (
        lambda rng: drawn(rng, LETTERS_AND_DIGITS, 16),
        _punctuated,
        lambda rng: f"{rng.choice(WORDS)}{rng.randint(10, 2030)}{rng.choice(['', '!', '#'])}",
    ),
    "key": (
        lambda rng: drawn(rng, LETTERS_AND_DIGITS, 16),
        lambda rng: drawn(rng, "0123456789abcdef", 32),
        lambda rng: drawn(rng, LETTERS_AND_DIGITS + "-_", 43),
    ),
}


def syntaxes(name):
    lines = (OWN_DATA / "masking" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line.replace("⏎", "\n") for line in lines if not line.startswith("# ")]


def made_up(syntax, rounds, seed=0):
    """Texts in one syntax, each with its secret: `rounds` for each sort of value."""
    rng, sort = random.Random(f"{seed} {syntax}"), re.search("«(password|key)»", syntax)[1]
    values = [make(rng) for make in VALUES[sort] for _ in range(rounds)]
    return [(syntax.replace(f"«{sort}»", value), value) for value in values]


def is_hidden(value, masked):
    """No five characters of it are left in a row."""
    return not any(value[at : at + 5] in masked for at in range(len(value) - 4))


def real_texts(data):
    """Each text with its repository, by which they are split."""
    notes, bench = data / "real-notes", data / "swe-contextbench"
    for part, key in (("memories", "text"), ("prompts", "prompt")):
        yield from ((row["project"], row[key]) for row in read_lines(notes / f"{part}.jsonl"))
    for row in read_lines(bench / "sessions.jsonl"):
        yield from ((row["repo"], turn["text"]) for turn in row["turns"])
    for part in ("queries", "unrelated"):
        yield from ((row["repo"], row["text"]) for row in read_lines(bench / f"{part}.jsonl"))


def halves(data):
    split = {"tuning": [], "held out": []}
    for repository, text in real_texts(data):
        split["held out" if zlib.crc32(repository.encode()) % 2 else "tuning"].append(text)
    return split


def _microseconds(texts, rounds=5):
    """Each masker's time for a text. They take turns, so drift hits both alike."""
    times = {name: [] for name in MASKERS}
    for _ in range(rounds):
        for name, mask in MASKERS.items():
            started = time.process_time()
            for text in texts:
                mask(text)
            times[name].append(1e6 * (time.process_time() - started) / len(texts))
    return [median(taken) for taken in times.values()]


def run(options):
    rows = []
    for name in ("tuning", "held-out"):
        cases = [case for syntax in syntaxes(name) for case in made_up(syntax, 10)]
        found = [percent(is_hidden(v, mask(t)) for t, v in cases) for mask in MASKERS.values()]
        rows.append([name, len(syntaxes(name)), len(cases), *found])
    table("Made-up secrets that are masked, %", ("set", "syntaxes", "texts", *MASKERS), rows)
    if not (options.has("real-notes") and options.has("swe-contextbench")):
        return
    rows, split = [], halves(options.data)
    for name, texts in split.items():
        counts = [sum(len(re.findall(MASK, mask(t))) for t in texts) for mask in MASKERS.values()]
        rows.append([name, len(texts), *(f"{1000 * n / len(texts):.1f} ({n})" for n in counts)])
    table("Masks per thousand real texts (and in all)", ("half", "texts", *MASKERS), rows)
    every = [text for texts in split.values() for text in texts]
    table("Microseconds for a real text", tuple(MASKERS), [_microseconds(every)])
