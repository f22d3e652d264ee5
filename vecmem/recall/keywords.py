"""Look a query's terms up in the keyword indexes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecmem.store import search
from vecmem.store.database import Sql

Keys = NDArray[np.int64]
Floats = NDArray[np.float32]
Spellings = tuple[str, ...]  # a term, and the roots under which its other forms are indexed

# A word in more chunks than this is too common to pick candidates by; it still counts in
# the score of those that other words, or meaning, pick.
COMMON = 10_000
_NONE = np.empty(0, np.int64)
_STEPS = 30_000  # shares are kept as 16-bit numbers, which numpy sorts in linear time


class Shares(NamedTuple):
    """How much of a query each chunk holds, by its key. The last entry stands for all later keys."""

    steps: NDArray[np.uint16]

    def of(self, keys: Keys) -> Floats:
        return np.asarray(self.steps.take(keys, mode="clip") / np.float32(_STEPS), np.float32)

    def ranked(self, among: Keys | None = None) -> Keys:
        """The chunks that hold any of it, best first; the newest first among equals."""
        keys = np.flatnonzero(self.steps != 0)
        keys = keys if among is None else keys[np.isin(keys, among)]
        return keys[np.argsort(self.steps[keys], kind="stable")[::-1]]


class WordIndexes:
    """The keyword indexes that take part in a request, which hold `size` chunks."""

    def __init__(self, sql: Sql, tables: Sequence[str], size: int) -> None:
        self.tables, self.size, self._sql = tables, size, sql
        self._read: dict[str, dict[Spellings, Keys]] = {table: {} for table in tables}

    def holders(self, table: str, terms: Collection[Spellings]) -> Mapping[Spellings, Keys]:
        """The newest first. A long query and the requests within it read each term once."""
        read = self._read[table]
        due = [term for term in terms if term not in read]
        for term, listed in zip(due, search.postings(self._sql, table, due, COMMON), strict=True):
            read[term] = np.fromstring(listed, np.int64, sep=",") if listed else _NONE
        return read


class Postings:
    """For each term, how many chunks hold it and which. `sealed` are those in no index on disk."""

    def __init__(
        self,
        words: WordIndexes,
        terms: Iterable[str],
        roots: Mapping[str, str],
        sealed: Mapping[str, Keys],
    ) -> None:
        self.holders: dict[str, float] = {}
        self.common: set[str] = set()
        self._keys: dict[str, list[Keys]] = {}  # in each, the newest first
        self._by_table: dict[str, dict[str, Keys]] = {table: {} for table in words.tables}
        forms: dict[str, Spellings] = {term: (term,) for term in terms}
        for root, term in roots.items():
            forms[term] += (root,)
        found = {table: words.holders(table, forms.values()) for table in words.tables}
        for term, spellings in forms.items():
            hidden = [sealed[each] for each in spellings if each in sealed]
            self._keys[term] = [np.unique(np.concatenate(hidden))[::-1]] if hidden else []
            self.holders[term] = sum(map(len, self._keys[term]))
            for table, holders in found.items():
                if len(keys := holders[spellings]):
                    self._add(term, keys, table)

    def _add(self, term: str, keys: Keys, table: str) -> None:
        self._keys[term].append(keys)
        self._by_table[table][term] = keys
        if len(keys) < COMMON:
            self.holders[term] += len(keys)
        else:  # only the newest were read; the older chunks are taken to be like them
            self.common.add(term)
            self.holders[term] += len(keys) * float(keys[0] / (keys[0] - keys[-1] + 1))

    def of(self, term: str, table: str | None = None) -> Keys:
        """The chunks that hold a term; in one index, the newest first."""
        if table is not None:
            return self._by_table.get(table, {}).get(term, _NONE)
        lists = self._keys[term]
        return lists[0] if len(lists) == 1 else np.concatenate([_NONE, *lists])

    def in_table(self, table: str) -> Keys:
        """The chunks of one index that hold any term, some of them more than once."""
        return np.concatenate([_NONE, *self._by_table.get(table, {}).values()])

    def shares(self, of_terms: Mapping[str, float]) -> Shares:
        lists = [(keys, share) for term, share in of_terms.items() for keys in self._keys[term]]
        steps = np.zeros(max((keys[0] for keys, _ in lists), default=0) + 2, np.uint16)
        for keys, share in lists:
            steps[keys] += max(1, round(share * _STEPS))
        return Shares(steps)
