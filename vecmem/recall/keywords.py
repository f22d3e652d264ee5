"""Look a query's terms up in the keyword indexes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from vecmem.store import search
from vecmem.store.database import Sql

Keys = NDArray[np.int64]

# A word in more chunks than this is too common to pick candidates by; it still counts in
# the score of those that other words, or meaning, pick.
COMMON = 2_000


class Postings:
    """For each term, how many chunks hold it and which."""

    def __init__(self, sql: Sql, tables: Sequence[str], terms: Iterable[str]) -> None:
        self.holders: dict[str, float] = {}
        self.common: set[str] = set()
        self._keys: dict[str, list[Keys]] = {}
        for term in terms:
            self.holders[term], self._keys[term] = 0, []
            for table in tables:
                if listed := search.postings(sql, table, term, COMMON):
                    self._add(term, np.fromstring(listed, np.int64, sep=","))

    def include(self, holders: Mapping[str, Keys]) -> None:
        """Add chunks that no index on disk has."""
        for term in self._keys.keys() & holders.keys():
            self._keys[term].append(holders[term])
            self.holders[term] += len(holders[term])

    def _add(self, term: str, keys: Keys) -> None:
        self._keys[term].append(keys)
        if len(keys) < COMMON:
            self.holders[term] += len(keys)
        else:  # only the newest were read; the older chunks are taken to be like them
            self.common.add(term)
            self.holders[term] += len(keys) * float(keys[0] / (keys[0] - keys[-1] + 1))

    def ranked(self, shares: Mapping[str, float]) -> Keys:
        """Chunks by the share of the query that they hold; the newest first among equals."""
        lists = [(keys, share) for term, share in shares.items() for keys in self._keys[term]]
        if not lists:
            return np.empty(0, np.int64)
        keys, where = np.unique(np.concatenate([keys for keys, _ in lists]), return_inverse=True)
        weights = np.repeat([share for _, share in lists], [len(keys) for keys, _ in lists])
        return keys[np.argsort(np.bincount(where, weights), kind="stable")[::-1]]
