"""Each passage's nearest earlier ones among many, in time that grows as n log n."""

from __future__ import annotations

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vecmem.judge.claims import Passage
from vecmem.judge.judge import Candidate
from vecmem.store.projects import GLOBAL
from vecmem.text.terms import index_terms
from vecmem.workspace.model import ModelInfo

BY_MEANING, BY_WORDS = 4, 3  # neighbours of each passage
_LEAF = 1_024  # so many passages are all compared with each other
_TREES = 4
_RAREST = 12  # terms of a passage, by which others are found
_HOLDERS = 24  # the latest passages that are remembered for a term

Matrix = NDArray[np.float32]
Places = NDArray[np.intp]


@dataclass(frozen=True)
class Entry:
    """Two entries are compared if their owners differ, and they share a project or one is global."""

    passage: Passage
    vector: bytes | None
    owner: int
    project: int = GLOBAL


def _leaves(matrix: Matrix, places: Places, random: np.random.Generator) -> Iterator[Places]:
    """Halve the passages, again and again, across a direction in which they are widely spread."""
    if len(places) <= _LEAF:
        yield np.sort(places)
        return
    sample = matrix[random.choice(places, 128, replace=False)]
    sample = sample - sample.mean(axis=0)
    direction = sample.T @ (sample @ sample[0])
    order = places[np.argsort(matrix[places] @ direction, kind="stable")]
    for half in np.array_split(order, 2):
        yield from _leaves(matrix, half, random)


class Neighbours:
    """The entries are given oldest first."""

    def __init__(self, entries: Sequence[Entry], model: ModelInfo | None) -> None:
        self._entries, self._model = entries, model
        blank = bytes(4 * model.dimensions if model else 4)
        vectors = b"".join(entry.vector or blank for entry in entries)
        self._matrix = np.frombuffer(vectors, np.float32).reshape(len(entries), len(blank) // 4)

    def _by_meaning(self) -> list[dict[int, float]]:
        entries, random = self._entries, np.random.default_rng(0)
        found: list[dict[int, float]] = [{} for _ in entries]
        owners, projects = np.array([(e.owner, e.project) for e in entries]).reshape(-1, 2).T
        embedded = np.flatnonzero([entry.vector is not None for entry in entries])
        for _ in range(_TREES if len(embedded) > _LEAF else 1):
            for leaf in _leaves(self._matrix, embedded, random):
                owner, project = owners[leaf], projects[leaf]
                is_global = project == GLOBAL
                together = (project[:, None] == project) | is_global[:, None] | is_global
                comparable = np.tril(together & (owner[:, None] != owner), -1)
                cosines = np.where(comparable, self._matrix[leaf] @ self._matrix[leaf].T, -np.inf)
                rows = np.arange(len(leaf))
                for _ in range(min(BY_MEANING, len(leaf))):
                    best = cosines.argmax(axis=1)
                    nearest = zip(
                        leaf.tolist(),
                        leaf[best].tolist(),
                        cosines[rows, best].tolist(),
                        strict=True,
                    )
                    for at, other, cosine in nearest:
                        if cosine > -math.inf:
                            found[at][other] = cosine
                    cosines[rows, best] = -np.inf
        return found

    def _by_words(self) -> Iterator[Counter[int]]:
        """For each entry, how much of its rarest terms each earlier one has."""
        entries = self._entries
        terms = [sorted({*index_terms(entry.passage.text).split()}) for entry in entries]
        counts = Counter(term for own in terms for term in own)
        holders: dict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_HOLDERS))
        for at, entry in enumerate(entries):
            shared = sorted(
                (term for term in terms[at] if counts[term] > 1), key=counts.__getitem__
            )
            found = Counter(other for term in shared[:_RAREST] for other in holders[term])
            yield Counter(
                {
                    other: count
                    for other, count in found.items()
                    if (count > 1 or len(shared) < 3) and self._comparable(entry, entries[other])
                }
            )
            for term in shared:
                holders[term].append(at)

    @staticmethod
    def _comparable(one: Entry, other: Entry) -> bool:
        together = one.project == other.project or GLOBAL in (one.project, other.project)
        return together and one.owner != other.owner

    def _candidate(self, at: int, other: int) -> Candidate:
        similarity = None
        if self._model and self._entries[at].vector and self._entries[other].vector:
            similarity = self._model.similarity(float(self._matrix[at] @ self._matrix[other]))
        return Candidate(self._entries[other].passage, similarity)

    def __iter__(self) -> Iterator[tuple[int, list[int], list[Candidate]]]:
        """Each entry's place, and its neighbours: their places, and the same for the judge."""
        for at, (cosines, words) in enumerate(
            zip(self._by_meaning(), self._by_words(), strict=True)
        ):
            near = sorted(cosines, key=cosines.__getitem__, reverse=True)[:BY_MEANING]
            near += [other for other, _ in words.most_common(BY_WORDS) if other not in near]
            yield at, near, [self._candidate(at, other) for other in near]
