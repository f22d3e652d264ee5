"""Labelled cases for the judge: a new passage, its neighbours, and which of them it contradicts."""

import random
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from tests.benchmarks import datasets, plain_pairs
from tests.benchmarks.harness import holding
from vecmem.conflicts import detection
from vecmem.conflicts.neighbours import Entry, Neighbours
from vecmem.core import clock
from vecmem.judge.claims import Passage
from vecmem.judge.judge import Candidate
from vecmem.store.projects import GLOBAL
from vecmem.text.outline import Outline

OWN_SETS = ("agent-notes", "studio-notes")
UPDATES, SCAN, PLAIN = "note-updates", "a scan of real-notes", "plain pairs"


@dataclass(frozen=True)
class Case:
    """Cases of one `group` are never on both sides of a split."""

    name: str
    group: str
    kind: str
    new: Passage
    candidates: list
    rival: int | None = None  # the place of the candidate that is contradicted; -1 if it is missing


def _nearest(memory, text):
    new = detection.Newcomer(text, None, GLOBAL, None, None)
    return detection.neighbourhoods(memory._workspace, new, clock.now(), [], False)


def notes_store(name):
    records = datasets.agent_notes("memories", name)
    others = {pair["a"] for pair in datasets.agent_notes("pairs", name)}
    others = sorted(others - {record["text"] for record in records})
    return holding(records + [{"id": f"a{n}", "text": t} for n, t in enumerate(others)])


def _own(name):
    """Each pair's `b` against the whole store, and each note against the rest."""
    with notes_store(name) as memory:
        for pair in datasets.agent_notes("pairs", name):
            new, rows, candidates = _nearest(memory, pair["b"])[0]
            texts = [row.text for row in rows]
            rival = texts.index(pair["a"]) if pair["a"] in texts else -1
            rival = rival if pair["contradiction"] else None
            yield Case(name, pair["a"], pair["group"], new, candidates, rival)
        for record in datasets.agent_notes("memories", name):
            new, _, candidates = _nearest(memory, record["text"])[0]
            others = [each for each in candidates if each.passage.note != record["text"]]
            yield Case("each note against the rest", record["text"], "", new, others)


def _passage(note, words):
    at = note.index(words)
    return next(Passage(note, *span) for span in Outline(note).passages() if at < span[1])


def _with_item(section, item, dice):
    lines = section.split("\n")
    at = dice.choice([n for n, line in enumerate(lines) if line.startswith("- ")])
    return "\n".join([*lines[:at], f"- {item}", *lines[at:]])


def _among(sentences, text, dice):
    around = dice.sample(sentences, 2)
    around.insert(dice.randrange(3), text)
    return " ".join(around)


def _alone(model, name, group, pair, old, new):
    """A pair in a store that holds nothing else."""
    old, new = _passage(old, pair["a"]), _passage(new, pair["b"])
    vectors = model.embedder.embed([old.text, new.text])
    candidate = Candidate(old, float(vectors[0] @ vectors[1]))
    kind = pair.get("kind") or pair["group"]
    return Case(name, group, kind, new, [candidate], 0 if pair["contradiction"] else None)


def _short(repository):
    return repository.rpartition("/")[2]


def _planted(model, updates, repositories):
    """The same pairs inside longer notes, since most claims stand among others."""
    dice = random.Random(0)
    sections = [n["text"] for r in repositories for n in r.notes]
    sections = [text for text in sections if text.count("\n- ") > 1 and "```" not in text]
    for pair in updates:
        group, section = _short(pair["repo"]), dice.choice(sections)
        old = _with_item(section, pair["a"], dice)
        yield _alone(model, "an item against a section", group, pair, old, pair["b"])
        new = old.replace(pair["a"], pair["b"])
        yield _alone(model, "a section against its copy", group, pair, old, new)
    for name, other in (OWN_SETS, OWN_SETS[::-1]):
        texts = [record["text"] for record in datasets.agent_notes("memories", other)]
        texts = [text for text in texts if text.isascii() and len(text) < 110]
        for pair in datasets.agent_notes("pairs", name):
            if not pair["b"].isascii():
                continue
            if dice.random() < 0.5:
                old, new = (_among(texts, pair[side], dice) for side in "ab")
                yield _alone(model, "two paragraphs", pair["a"], pair, old, new)
            else:
                old, new = (_with_item(dice.choice(sections), pair[s], dice) for s in "ab")
                yield _alone(model, "two sections", pair["a"], pair, old, new)


def _real(model, repository):
    """Notes that stood together: each passage against the earlier, and items as if newly stored."""
    with holding(repository.notes) as memory:
        records = list(memory.export_records(vectors=True))
        claims = [(n["text"], c) for n in repository.notes for c in Passage(n["text"]).claims]
        for note, claim in random.Random(0).sample(claims, min(len(claims), 100)):
            new, _, candidates = _nearest(memory, claim.text)[0]
            others = [each for each in candidates if each.passage.note != note]
            yield Case("a real claim against the rest", repository.name, "", new, others)
    entries = [
        Entry(Passage(record["text"], *span), np.array(vector, np.float32).tobytes(), owner)
        for owner, record in enumerate(records)
        for span, vector in zip(Outline(record["text"]).passages(), record["vectors"], strict=True)
    ]
    for at, _, candidates in Neighbours(entries, model.info):
        yield Case(SCAN, repository.name, "", entries[at].passage, candidates)


def _plain(model):
    """With a model, and without one."""
    labelled = {
        "value": plain_pairs.CONFLICTS,
        "sibling": plain_pairs.OTHER_SUBJECTS,
        "agreement": plain_pairs.AGREEMENTS,
        "restatement": [p for each in plain_pairs.WORDINGS for p in permutations(each[:4], 2)],
    }
    for kind, pairs in labelled.items():
        for a, b, *_ in pairs:
            pair = {"a": a, "b": b, "kind": kind, "contradiction": kind == "value"}
            yield (case := _alone(model, PLAIN, a, pair, a, b))
            yield replace(case, candidates=[Candidate(Passage(a), None)])


def all_cases(data):
    updates = datasets.read_lines(data / UPDATES / "pairs.jsonl")
    repositories = datasets.real_notes(data)
    with holding([{"text": "A note."}]) as memory:
        model = memory._workspace.model([])
    return [
        *(case for name in OWN_SETS for case in _own(name)),
        *(_alone(model, UPDATES, _short(p["repo"]), p, p["a"], p["b"]) for p in updates),
        *_plain(model),
        *_planted(model, updates, repositories),
        *(case for repository in repositories for case in _real(model, repository)),
    ]
