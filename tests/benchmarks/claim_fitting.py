"""Fit the weights of the contradiction judge, and write vecmem/judge/weights.json.

    python -m tests.benchmarks.claim_fitting DATA

Labels say which two notes contradict, but not in which words. So a case is scored by its likeliest
suspect, as the judge scores it, and the weights descend the logistic loss of that score. Each weight
is a part that all families share plus a part of its family's own, and keeps the sign that common
sense gives it. Without the nli model on disk, its weights are left as they are.
"""

import json
import sys
import zlib
from functools import cache
from pathlib import Path

import numpy as np

from tests.benchmarks import claim_cases
from tests.benchmarks.claim_cases import OWN_SETS, PLAIN, SCAN, UPDATES
from tests.benchmarks.harness import kept_vectors
from vecmem.judge import judge
from vecmem.judge.differences import Kind
from vecmem.judge.lexicon import load_lexicon
from vecmem.judge.repeats import repeat_signs
from vecmem_models.errors import ModelError
from vecmem_models.locate import locate
from vecmem_models.pairs import PairScorer

FOLDS = 8
STEPS, RATE, SHRINKAGE = 250, 0.15, 1.0
SOFTNESS = 0.3  # of the maximum, so that a case's second suspect learns a little too
OWN_PART = 0.7  # under 1, so that a family departs from the others only on evidence
SHARES = {
    UPDATES: 3,
    "agent-notes": 1.5,
    PLAIN: 1.5,
    SCAN: 0.5,
    "an item against a section": 0.5,
    "a section against its copy": 0.4,
    "two paragraphs": 0.3,
    "two sections": 0.4,
}
FOR = {
    "announces a change", "closeness", "denied words affirmed", "holds a role", "is the answer",
    "many words in order", "nearest", "nearly all in order", "new clause shared", "new subject shared",
    "new words shared", "nothing else differs", "old clause shared", "old subject shared",
    "one word for another", "same neighbours", "same opening", "words in order", "first judge",
    "contradiction", "contradiction backwards", "in the same place", "fills a slot", "spelt alike",
}  # fmt: skip
EITHER_WAY = {"bias", "focus", "among other claims", "old words shared", "is code", *Kind}
REWORDED = ("restatement", "reworded")
SAYS_MORE = ("detail", "sibling", "same-topic", "extended")


def _descend(bags, labels, shares, directions, shrinkage=SHRINKAGE):
    """Each bag is a matrix with a row for each suspect. Its first column is the bias."""
    x = np.vstack(bags).astype(np.float32)
    sizes = [len(bag) for bag in bags]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(bags)), sizes)
    centre = x.mean(axis=0) * (np.arange(x.shape[1]) > 0)
    x -= centre.astype(np.float32)
    w, speed, spread = (np.zeros(x.shape[1], np.float32) for _ in range(3))
    w[0] = -2
    for step in range(STEPS):
        odds = x @ w
        best = np.maximum.reduceat(odds, starts)
        parts = np.exp((odds - best[owner]) / SOFTNESS)
        errors = shares * (1 / (1 + np.exp(-best)) - labels) / np.add.reduceat(parts, starts)
        slope = (errors[owner] * parts).astype(np.float32) @ x
        slope[1:] += shrinkage * w[1:]
        speed, spread = 0.9 * speed + 0.1 * slope, 0.98 * spread + 0.02 * slope**2  # Adam
        w -= RATE * (1 - step / STEPS) * speed / (np.sqrt(spread) + 1e-6)
        w[directions * w < 0] = 0
    w[0] -= w @ centre
    return w


def _table(names, weights):
    rounded = {name: round(float(w), 2) for name, w in zip(names, weights, strict=True)}
    return {name: w for name, w in rounded.items() if w or name == "bias"}


def _fit_plainly(rows, directions=None):
    """Each row is a case with the signs of its suspects, and its label."""
    names = ["bias", *sorted({name for _, found, _ in rows for signs in found for name in signs})]
    bags = [[[1, *(s.get(name, 0) for name in names[1:])] for s in found] for _, found, _ in rows]
    labels, shares = np.array([(label, SHARES.get(case.name, 1)) for case, _, label in rows]).T
    signs = np.array([(directions or {}).get(name, 0) for name in names])
    return _table(names, _descend(bags, labels, shares, signs, shrinkage=0.2))


class Fitter:
    def __init__(self, cases, nli=None):
        self.cases, self.nli, lexicon = cases, nli, load_lexicon(None)
        self.without_fold = cache(self.fit)
        # A contradicting note may well contradict others than its own: those have no label.
        self._suspects = [
            [
                suspect
                for suspect in judge.suspects(case.new, case.candidates, lexicon, unseen=bool(nli))
                if case.rival in (None, suspect.index)
            ]
            for case in cases
        ]
        seen = [
            [s for s in found if s.difference.kind is not Kind.UNSEEN] for found in self._suspects
        ]
        self._names = ["bias", *sorted({name for found in seen for s in found for name in s.signs})]
        self._bags = [np.array([self._row(s) for s in found], np.float32) for found in seen]
        self.repeats = [self._repeat_signs(case, lexicon) for case in cases]
        repositories = sorted({case.group for case in cases if case.name in (UPDATES, SCAN)})
        places = {name: at for at, name in enumerate(repositories)}
        self.folds = [places.get(c.group, zlib.crc32(c.group.encode())) % FOLDS for c in cases]

    def _row(self, suspect):
        row = np.array([1, *(suspect.signs.get(name, 0) for name in self._names[1:])])
        return np.concatenate(
            [row, *(row * OWN_PART * (suspect.family is f) for f in judge.Family)]
        )

    @staticmethod
    def _repeat_signs(case, lexicon):
        """Of the pair itself, where its label says whether it is a repeat."""
        is_labelled = case.kind in (*REWORDED, *SAYS_MORE) or case.rival is not None
        if case.name not in (*OWN_SETS, UPDATES, PLAIN) or not is_labelled:
            return None
        own = (c for c in case.candidates if case.name == UPDATES or c.passage.note == case.group)
        near = next(own, None)
        return near and repeat_signs(near.passage.text, case.new.text, near.similarity, lexicon)

    def suspects(self, at, weights, with_nli=False):
        found = self._suspects[at]
        return judge.with_inferences(found, self.nli, weights) if with_nli else found

    def _fit_nli(self, chosen, weights):
        rows = []
        for at in chosen:
            case = self.cases[at]
            if case.name in (*OWN_SETS, UPDATES, PLAIN):
                read = [s for s in self.suspects(at, weights, with_nli=True) if s.inferred]
                rows.append((case, [s.second_signs(weights) for s in read], case.rival is not None))
        return _fit_plainly([row for row in rows if row[1]], dict.fromkeys(FOR, 1))

    def fit(self, left_out=None):
        chosen = [at for at, fold in enumerate(self.folds) if fold != left_out]
        cases = [(at, self.cases[at]) for at in chosen if len(self._bags[at])]
        labels, shares = np.array(
            [(c.rival is not None, SHARES.get(c.name, 1)) for _, c in cases]
        ).T
        directions = [0 if n in EITHER_WAY else 1 if n in FOR else -1 for n in self._names]
        shared, *own = _descend(
            [self._bags[at] for at, _ in cases], labels, shares, np.tile(directions, 5)
        ).reshape(5, -1)
        weights = dict(judge.fitted())
        for family, part in zip(judge.Family, own, strict=True):
            had = {
                n for found in self._suspects for s in found if s.family is family for n in s.signs
            }
            used = [name == "bias" or name in had for name in self._names]
            weights[family] = _table(self._names, (shared + OWN_PART * part) * used)
        weights["repeat"] = _fit_plainly(
            [
                (self.cases[at], [self.repeats[at]], self.cases[at].kind in REWORDED)
                for at in chosen
                if self.repeats[at]
            ]
        )
        if self.nli:
            weights["nli"] = self._fit_nli(chosen, weights)
        return weights


def installed_nli():
    try:
        scorer = PairScorer(locate("nli"))
    except ModelError:
        print("\nSkipped: the nli model is not on disk (vecmem model add nli).")
        return None
    infer = cache(lambda pair: scorer.inference([pair])[0])
    return lambda pairs: [infer(pair) for pair in pairs]


def save(weights):
    judge.WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")
    judge.fitted.cache_clear()


if __name__ == "__main__":
    with kept_vectors():
        save(Fitter(claim_cases.all_cases(Path(sys.argv[1])), installed_nli()).fit())
