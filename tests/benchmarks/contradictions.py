"""Contradictions found, false alarms and repeats: through the product, and cross-validated."""

import math
import time
from collections import defaultdict

from tests.benchmarks import claim_cases, datasets, duplicates
from tests.benchmarks.claim_cases import OWN_SETS, SCAN, UPDATES
from tests.benchmarks.claim_fitting import FOLDS, REWORDED, SAYS_MORE, Fitter, installed_nli
from tests.benchmarks.harness import holding, kept_vectors, percent, scratch_store, table
from vecmem.judge import judge, repeats
from vecmem.judge.claims import Passage
from vecmem.judge.lexicon import load_lexicon
from vecmem_models.embedder import Embedder
from vecmem_models.locate import locate

SIZES = (1_000, 10_000)
HEADER = ("pairs", "found %", "false alarms %")


def rates(outcomes):
    """Each outcome is a label, and whether there was a warning."""
    sides = [[warned for label, warned in outcomes if label is side] for side in (True, False)]
    return [f"{percent(hits):.1f} ({sum(hits)}/{len(hits)})" if hits else "" for hits in sides]


def _dry_run(memory, pair):
    warned = [w.text for w in memory.store(pair["b"], dry_run=True).contradiction_warnings]
    return pair["contradiction"], pair["a"] in warned if pair["contradiction"] else bool(warned)


def stored_pairs(name):
    with claim_cases.notes_store(name) as memory:
        return [_dry_run(memory, pair) for pair in datasets.agent_notes("pairs", name)]


def stored_updates(data):
    """Each `a` is alone in a project of its own."""
    pairs = datasets.read_lines(data / UPDATES / "pairs.jsonl")
    with holding([{"text": p["a"], "project": f"p{n}"} for n, p in enumerate(pairs)]) as memory:
        replies = [memory.store(p["b"], project=f"p{n}", dry_run=True) for n, p in enumerate(pairs)]
    return [
        (pair["contradiction"], bool(reply.contradiction_warnings))
        for pair, reply in zip(pairs, replies, strict=True)
    ]


def scanned(data):
    """Each finding of a scan of each repository's notes, and the number of notes."""
    found, repositories = [], datasets.real_notes(data)
    for repository in repositories:
        with holding(repository.notes) as memory:
            memory.scan_conflicts()
            found += [
                [repository.name, c.score, c.reason, *map(_cell, (c.older_claim, c.newer_claim))]
                for c in memory.conflicts()
            ]
    return found, sum(len(repository.notes) for repository in repositories)


def _cell(claim):
    return " ".join(claim.split()).replace("|", "¦")


def cross_validated(fitter, with_nli=False):
    """Each case is judged by weights that saw nothing of its repository, or of its stored note."""
    outcomes, suggested = defaultdict(list), set()
    for at, case in enumerate(fitter.cases):
        weights = fitter.without_fold(fitter.folds[at])
        found = fitter.suspects(at, weights, with_nli)
        if case.name == SCAN:
            for verdict in judge.verdicts(found, weights, judge.SCAN_THRESHOLD):
                suggested.add((case.candidates[verdict.index].passage.note, case.new.note))
            continue
        warned = bool(judge.verdicts(found, weights, judge.THRESHOLD))
        outcomes[case.name].append((case.rival is not None, warned))
    return outcomes, len(suggested)


def cross_validated_repeats(fitter):
    """A text that adds something, or that contradicts, must not be called a repeat."""
    outcomes = defaultdict(list)
    for at, case in enumerate(fitter.cases):
        is_labelled = case.kind in (*REWORDED, *SAYS_MORE) or case.rival is not None
        if case.name in (*OWN_SETS, UPDATES) and is_labelled:
            weights, signs = fitter.without_fold(fitter.folds[at]), fitter.repeats[at]
            is_alike = bool(signs) and judge.probability(signs, weights["repeat"]) >= repeats.LIKELY
            disputed = judge.verdicts(fitter.suspects(at, weights), weights, judge.THRESHOLD)
            outcomes[case.name].append((case.kind in REWORDED, is_alike and not disputed))
    return outcomes


def public_pairs(name, data):
    """Sentences, not notes: each `a` is its `b`'s only candidate."""
    pairs, lexicon = datasets.read_lines(data / name / "pairs.jsonl"), load_lexicon(None)
    cosines = [None] * len(pairs)
    if name != "klue-nli":  # the default model's cosine is not used on Korean
        embedder = Embedder(locate("default", download=True))
        a, b = (embedder.embed([pair[side] for pair in pairs]) for side in "ab")
        cosines = (a * b).sum(axis=1).tolist()
    for pair, cosine in zip(pairs, cosines, strict=True):
        old = judge.Candidate(Passage(pair["a"]), cosine)
        yield pair["contradiction"], bool(judge.judge(Passage(pair["b"]), [old], lexicon))


def report_growth(data):
    notes, rows, stored = duplicates.records(duplicates.lines_of(data), []), [], 0
    with scratch_store() as memory:
        for size in SIZES:
            assert memory.import_records(next(notes) for _ in range(size - stored)).ok
            stored, started = size, time.process_time()
            memory.scan_conflicts()
            seconds = time.process_time() - started
            allowed = size * math.log(size) / (SIZES[0] * math.log(SIZES[0]))
            rows.append([size, seconds, seconds / (rows[0][1] if rows else seconds), allowed])
    table("The cost of a scan", ("notes", "CPU seconds", "growth", "n log n"), rows)


def _rows(outcomes):
    return [[name, *rates(found)] for name, found in outcomes.items()]


def report_folds(fitter, notes):
    for with_nli in (False, True)[: 1 + bool(fitter.nli)]:
        outcomes, suggested = cross_validated(fitter, with_nli)
        title = f"Cross-validated in {FOLDS} folds" + (", with nli" if with_nli else "")
        table(title, HEADER, _rows(outcomes))
        print(f"\n{SCAN}: {100 * suggested / notes:.2f} for each 100 notes ({suggested}/{notes})")
    table("Repeats, cross-validated", HEADER, _rows(cross_validated_repeats(fitter)))


def run(options):
    with kept_vectors():
        outcomes = {name: stored_pairs(name) for name in OWN_SETS}
        if has_both := options.has(UPDATES) and options.has("real-notes"):
            outcomes[UPDATES] = stored_updates(options.data)
        table("Through `store`, with the weights as fitted on these", HEADER, _rows(outcomes))
        if has_both:
            found, notes = scanned(options.data)
            header = ("repository", "score", "reason", "older", "newer")
            table(f"A scan of real-notes: {len(found)} findings in {notes} notes", header, found)
            report_folds(Fitter(claim_cases.all_cases(options.data), installed_nli()), notes)
            report_growth(options.data)
        for name in filter(options.has, ("negation-nli", "klue-nli")):
            table("Not fitted on", HEADER, _rows({name: list(public_pairs(name, options.data))}))
