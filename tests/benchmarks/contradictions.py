"""Contradictions found and false alarms, with the rules alone and with the nli model.

`python -m tests.benchmarks.contradictions` fits the judge's weights again and rewrites them.
"""

import time
import zlib
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from tests.benchmarks import datasets
from tests.benchmarks.harness import percent, store_of, table
from vecmem.judge import weights
from vecmem.judge.judge import Candidate, judge, suspects
from vecmem.judge.lexicon import load_lexicon
from vecmem.judge.reading import read
from vecmem_models.embedder import Embedder
from vecmem_models.locate import locate

SETS = ("agent-notes", "studio-notes")
BYSTANDERS = "each note against the rest of its set"
FOLDS = 10
SHRINKAGE = 0.3
# Each weight keeps the sign that common sense gives it, whatever a few hundred pairs suggest.
AGAINST = {
    "both deny",
    "nothing shared",
    "other qualifier",
    "other qualifier of the subject",
    "other first word",
    "observes a value",
    "several values differ",
    "same value",
    "look-alike",
    "both negative",
    "negative nearby",
    "weak clash",
    "other subject in place",
    "other words in place",
}


class Case(NamedTuple):
    name: str
    held_out: bool
    pair: dict
    candidates: list


class Outcome(NamedTuple):
    case: Case
    warned: list  # the texts of the notes that were warned about

    @property
    def hit(self):
        """For a contradiction, that it was found; for any other pair, a false alarm."""
        pair = self.case.pair
        return pair["a"] in self.warned if pair["contradiction"] else bool(self.warned)


@contextmanager
def notes_store(name):
    records = datasets.agent_notes("memories", name)
    others = {pair["a"] for pair in datasets.agent_notes("pairs", name)}
    others = sorted(others - {record["text"] for record in records})
    with store_of(records + [{"id": f"a{n}", "text": t} for n, t in enumerate(others)]) as memory:
        yield memory


def cases_of(name, memory):
    for number, pair in enumerate(datasets.agent_notes("pairs", name)):
        hits = memory.recall(pair["b"], 8, reinforce=False)
        candidates = [Candidate(hit.text, hit.explanation.cosine) for hit in hits]
        yield Case(name, name == "agent-notes" and number % 2 == 1, pair, candidates)


def bystanders(name, memory):
    """Each note against the rest of its set, none of which it contradicts: the usual `store`."""
    for record in datasets.agent_notes("memories", name):
        text = record["text"]
        hits = [hit for hit in memory.recall(text, 9, reinforce=False) if hit.text != text]
        pair = {"a": text, "b": text, "contradiction": False, "group": BYSTANDERS}
        yield Case(BYSTANDERS, False, pair, [Candidate(h.text, h.explanation.cosine) for h in hits])


def installed_nli():
    from vecmem_models.errors import ModelError
    from vecmem_models.pairs import PairScorer

    try:
        scorer = PairScorer(locate("nli"))
    except ModelError:
        print("\nSkipped: the nli model is not on disk (vecmem model add nli).")
        return None
    infer = cache(lambda pairs: scorer.inference(pairs))
    return lambda pairs: infer(tuple(pairs))


def examined(cases, nli):
    return [(c, suspects(c.pair["b"], c.candidates, load_lexicon(None), nli)) for c in cases]


def fit(rows, modelled):
    """Logistic regression by Newton's method, dropping any sign whose weight points wrongly."""
    examples = [
        (suspect.signs, case.pair["contradiction"] and is_a)
        for case, found in rows
        for suspect in found
        if not case.held_out and suspect.modelled == modelled
        # A contradicting note may well contradict others than its own `a`: those have no label.
        if (is_a := case.candidates[suspect.index].text == case.pair["a"])
        or not case.pair["contradiction"]
    ]
    names = ["bias", *sorted({name for signs, _ in examples for name in signs})]
    truth = np.array([label for _, label in examples], float)
    while True:
        x = np.array([[1.0, *(s.get(name, 0.0) for name in names[1:])] for s, _ in examples])
        penalty = np.diag([1e-6] + [SHRINKAGE] * (len(names) - 1))
        w = np.zeros(len(names))
        for _ in range(15):
            p = 1 / (1 + np.exp(-x @ w))
            w -= np.linalg.solve((x.T * p * (1 - p)) @ x + penalty, x.T @ (p - truth) + penalty @ w)
        fitted = {name: round(float(weight), 2) for name, weight in zip(names, w, strict=True)}
        worst, name = min((fitted[n] * (-1 if n in AGAINST else 1), n) for n in names[1:])
        if worst >= 0:
            return fitted
        names.remove(name)


def weighed(rows, rules, with_model):
    return [
        Outcome(
            case,
            [case.candidates[s.index].text for s in found if s.verdict(rules, with_model)],
        )
        for case, found in rows
    ]


def cross_validated(plain, modelled=None):
    """Each pair is judged by weights that saw no pair about its `a`, and no held-out pair."""

    def part(rows, fold, inside):
        return [r for r in rows if (zlib.crc32(r[0].pair["a"].encode()) % FOLDS == fold) == inside]

    outcomes = []
    for fold in range(FOLDS):
        rules = fit(part(plain, fold, False), False)
        with_model = fit(part(modelled, fold, False), True) if modelled else None
        outcomes += weighed(part(modelled or plain, fold, True), rules, with_model)
    return outcomes


def rates(outcomes):
    sides = [[o.hit for o in outcomes if o.case.pair["contradiction"] is s] for s in (True, False)]
    return [f"{percent(hits):.1f} ({sum(hits)}/{len(hits)})" if hits else "" for hits in sides]


def through_store(memory, cases):
    def warned(case):
        return [w.text for w in memory.store(case.pair["b"], dry_run=True).contradiction_warnings]

    return [Outcome(case, warned(case)) for case in cases]


def summary(label, product, folded):
    notes, crossed = ([o for o in side if o.case.name == SETS[0]] for side in (product, folded))
    parts = {
        "agent-notes": notes,
        "agent-notes, half used in development": [o for o in notes if not o.case.held_out],
        "agent-notes, held-out half": [o for o in notes if o.case.held_out],
        "agent-notes, cross-validated": crossed,
        "studio-notes (used in development)": [o for o in product if o.case.name == SETS[1]],
        "studio-notes, cross-validated": [o for o in folded if o.case.name == SETS[1]],
        f"{BYSTANDERS}, cross-validated": [o for o in folded if o.case.name == BYSTANDERS],
    }
    return [[label, name, *rates(outcomes)] for name, outcomes in parts.items()]


def breakdown(products):
    def kinds(pair):
        return pair["group"], "English" if read(pair["b"], load_lexicon(None)).english else "other"

    rows = {}
    for label, outcomes in products.items():
        for outcome in (o for o in outcomes if o.case.name == SETS[0]):
            pair = outcome.case.pair
            for kind in kinds(pair):
                key = (kind, "found" if pair["contradiction"] else "false alarms")
                rows.setdefault(key, {}).setdefault(label, []).append(outcome.hit)
    table(
        "agent-notes by kind of pair, and by language",
        ("pairs", "counted", *products),
        [[*key, *(f"{sum(h)}/{len(h)}" for h in row.values())] for key, row in rows.items()],
    )


def public_rows(name, data, judges):
    """Pairs of sentences, not notes: each `a` is its `b`'s only candidate."""
    pairs = datasets.read_lines(data / name / "pairs.jsonl")
    cosines = [None] * len(pairs)
    if name != "klue-nli":  # the default model's cosine is not used on Korean
        embedder = Embedder(locate("default", download=True))
        a, b = (embedder.embed([pair[side] for pair in pairs]) for side in "ab")
        cosines = (a * b).sum(axis=1).tolist()
    cases = [
        Case(name, True, p, [Candidate(p["a"], c)]) for p, c in zip(pairs, cosines, strict=True)
    ]
    for label, nli in judges.items():
        yield [
            label,
            name,
            *rates(weighed(examined(cases, nli), weights.RULES, weights.WITH_MODEL)),
        ]


def speed(cases):
    def milliseconds(case):
        started = time.process_time()
        judge(case.pair["b"], case.candidates, load_lexicon(None))
        return 1000 * (time.process_time() - started) / len(case.candidates)

    def unread(case):
        read.cache_clear()
        return milliseconds(case)

    first = median(map(unread, cases))
    examined(cases, None)
    rows = [["texts not seen before", first], ["texts seen", median(map(milliseconds, cases))]]
    table("The rules' processor time", ("", "ms a pair"), rows)


def run(options):
    nli = installed_nli()
    judges = {"rules": None} | ({"with nli": nli} if nli else {})
    cases, products = [], {label: [] for label in judges}
    for name in SETS:
        with notes_store(name) as memory:
            own = list(cases_of(name, memory))
            cases += [*own, *bystanders(name, memory)]
            products["rules"] += through_store(memory, own)
            if nli:
                memory.add_model("nli")
                products["with nli"] += through_store(memory, own)
    plain, rows = examined(cases, None), []
    for label, model in judges.items():
        folded = cross_validated(plain, examined(cases, model) if model else None)
        rows += summary(label, products[label], folded)
    header = ("judge", "pairs", "found %", "false alarms %")
    table("Contradictions", header, rows)
    breakdown(products)
    speed(cases)
    for name in filter(options.has, ("negation-nli", "klue-nli")):
        table(f"{name}, untuned", header, list(public_rows(name, options.data, judges)))


def write_weights(cases, nli):
    fitted = {
        "RULES": fit(examined(cases, None), False),
        "WITH_MODEL": fit(examined(cases, nli), True),
    }
    text = '"""What each sign adds to the log-odds. `python -m tests.benchmarks.contradictions` fits them."""\n'
    for name, found in fitted.items():
        lines = (f'    "{sign}": {found[sign]},\n' for sign in sorted(found, key=found.get)[::-1])
        text += f"\n{name} = {{\n{''.join(lines)}}}\n"
    Path(weights.__file__).write_text(text, encoding="utf-8")


def refit():
    if nli := installed_nli():
        cases = []
        for name in SETS:
            with notes_store(name) as memory:
                cases += [case for case in cases_of(name, memory) if not case.held_out]
                cases += bystanders(name, memory)
        write_weights(cases, nli)


if __name__ == "__main__":
    refit()
