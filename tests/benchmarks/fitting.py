"""Fit the judge of relevance: what common words are worth, and the weight of each signal.

`make fit DATA=folder` rewrites vecmem/recall/weights.json. Run it after any change to the signals or to the candidates.
"""

import hashlib
import json
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from tests.benchmarks import datasets, examples
from tests.benchmarks.harness import CACHE, kept_vectors
from vecmem.recall import relevance
from vecmem.text.terms import index_terms

WEIGHTS = Path(relevance.__file__).with_name("weights.json")
RIDGE = 2.0
# A word gets a worth of its own if people typed it in this many repositories. It starts from how
# common it is, and moves by how often the notes that shared it were on the subject.
REPOSITORIES, HALF_WORTH_AT, USUAL_LIFT, PRIOR_PROMPTS, WORTH = 3, 0.01, 0.15, 8, (0.1, 1.5)
# What a case counts for, beside 1 for a real prompt in its own repository.
SHARES = {
    "real": 1.0,
    "real, a dozen": 0.5,
    "real, cues": 0.5,
    "real, both": 0.5,
    "made up": 1.0,
    "made up, as turns": 4.0,
    "made up, five": 0.5,
    "senses": 1.0,
    "issue's text": 1.5,
    "issue's title": 1.5,
    "elsewhere": 0.2,  # some of these are on the subject after all, such as a rule on commits
}
# Sets of conversations name the answer, but not the other turns that are on its subject.
UNLABELLED_TURN = 0.15
OTHER_SENSE = 3.0  # a word shared by chance is commoner in use than in those pairs
# These may only count against a memory, and the others only for it. One that will not is dropped.
AGAINST = {"store_size", "long_query", "lone_word", "has_cues"}
OF_CUES = ("cue_", "learnt_")


class Fitter:
    def __init__(self, data, cases):
        self._repositories = datasets.real_notes(data)
        self._cases = defaultdict(list)
        for case in cases:
            self._cases[case.group].append(case)
        self._lifts = {each.name: self._lifts_in(each) for each in self._repositories}
        self.word_worths = cache(self._word_worths)

    @staticmethod
    def _lifts_in(repository):
        """For each use of a word: how much likelier the notes with it were to be on the subject."""
        notes = {note["id"]: set(index_terms(note["text"]).split()) for note in repository.notes}
        lifts = defaultdict(list)
        for prompt in repository.prompts:
            good = {*prompt["useful"], *prompt["related"]}
            for term in set(index_terms(prompt["prompt"]).split()):
                holders = {id for id, terms in notes.items() if term in terms}
                lift = (
                    len(holders & good) / len(holders) - len(good) / len(notes) if holders else None
                )
                lifts[term].append(lift)
        return lifts

    def _word_worths(self, left_out):
        kept = [each for each in self._repositories if each.name not in left_out]
        prompts = sum(len(each.prompts) for each in kept)
        worths = {}
        for term, count in Counter(t for each in kept for t in self._lifts[each.name]).items():
            if count >= REPOSITORIES and term.isascii():
                uses = [lift for each in kept for lift in self._lifts[each.name].get(term, ())]
                known = [lift / USUAL_LIFT for lift in uses if lift is not None]
                prior = 1 / (1 + len(uses) / prompts / HALF_WORTH_AT)
                worth = (sum(known) + PRIOR_PROMPTS * prior) / (len(known) + PRIOR_PROMPTS)
                worths[term] = round(float(np.clip(worth, *WORTH)), 2)
        return dict(sorted(worths.items()))

    def rows(self, group, left_out):
        """A group's words are valued without that group, as they will be in a user's repository."""
        worths = self.word_worths(left_out | {group})
        for case in self._cases[group]:
            words = {}
            for id, evidence, label in case.candidates:
                if evidence.is_turn not in words:
                    words[evidence.is_turn] = relevance.Words(evidence.background, worths)
                for each in _with_and_without_meaning(evidence):
                    signals = relevance.signals(each, words[evidence.is_turn])
                    yield case, id, each.kind, signals, float(label)

    def fit(self, *left_out):
        left_out = frozenset(left_out)
        rows = [
            row for group in self._cases.keys() - left_out for row in self.rows(group, left_out)
        ]
        return relevance.Weights(of_signals(rows), self.word_worths(left_out))


def _with_and_without_meaning(evidence):
    yield evidence
    blind = [
        [piece._replace(similarity=None) for piece in pieces]
        for pieces in (evidence.passages, evidence.cues)
    ]
    if blind[0] != evidence.passages and any(piece.shared for each in blind for piece in each):
        yield replace(evidence, passages=blind[0], cues=blind[1])


def _logistic(x, labels, shares):
    """Newton's method, with a ridge on each column at its own scale. The first is the constant."""
    ridge = np.diag(
        RIDGE * np.average(np.square(x - x.mean(axis=0)), axis=0, weights=shares) + 1e-6
    )
    weights = np.zeros(x.shape[1])
    for _ in range(15):
        p = 1 / (1 + np.exp(-np.clip(x @ weights, -30, 30)))
        curvature = (x * (shares * p * (1 - p))[:, None]).T @ x + ridge
        weights -= np.linalg.solve(curvature, x.T @ (shares * (p - labels)) + ridge @ weights)
    return weights


def share(case, kind, label):
    usual = SHARES.get(case.origin, 1.0)
    if label:
        return usual
    if kind.startswith("turn") and any(label for *_, label in case.candidates):
        return usual * UNLABELLED_TURN
    return usual * (OTHER_SENSE if case.origin == "senses" else 1)


def of_signals(rows):
    fitted = {}
    for kind in sorted({row[2] for row in rows}):
        own = [row for row in rows if row[2] == kind]
        names = {name for row in own for name, x in row[3].items() if x}
        names = ["base", *sorted(names - {"base", *relevance.SET_WEIGHTS})]
        x = np.array([[signals.get(name, 0.0) for name in names] for _, _, _, signals, _ in own])
        labels = np.array([label for *_, label in own])
        shares = np.array([share(case, kind, label) for case, *_, label in own])
        kept = list(range(len(names)))
        while True:
            weights = dict(zip(kept, _logistic(x[:, kept], labels, shares), strict=True))
            wrong = [at for at in kept[1:] if (weights[at] < 0) != (names[at] in AGAINST)]
            if not wrong:
                break
            kept.remove(max(wrong, key=lambda at: abs(weights[at]) * x[:, at].std()))
        fitted[kind] = {names[at]: round(float(weight), 3) for at, weight in weights.items()}
    # Only notes have cues in the data, so cues count on facts and turns as they do there.
    for kind in [kind for kind in fitted if not kind.startswith("note")]:
        of_notes = fitted["note" + kind[len("note") :]]
        fitted[kind] |= {name: w for name, w in of_notes.items() if name.startswith(OF_CUES)}
    return fitted


def fitter(data):
    return Fitter(data, examples.notes(data) + examples.turns(data))


def folds(data, known=None):
    """For each group, the weights fitted without it. They are kept until the shipped ones change."""
    path = CACHE / f"folds-{hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()[:16]}.json"
    if not path.exists():
        fit = (known or fitter(data)).fit
        groups = [each.name for each in datasets.real_notes(data)]
        fitted = {group: fit(group) for group in [*groups, "issues 0", "issues 1", "agent-notes"]}
        CACHE.mkdir(exist_ok=True)
        path.write_text(json.dumps({group: vars(weights) for group, weights in fitted.items()}))
    return {
        group: relevance.Weights(**each) for group, each in json.loads(path.read_text()).items()
    }


def save(weights):
    text = json.dumps({"of_signals": weights.of_signals}, indent=1).removesuffix("\n}")
    text += f',\n "of_words": {json.dumps(weights.of_words)}\n}}\n'
    WEIGHTS.write_text(text)


if __name__ == "__main__":
    with kept_vectors():
        known = fitter(Path(sys.argv[1]))
        save(known.fit())
        folds(Path(sys.argv[1]), known)
