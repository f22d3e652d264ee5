"""Compare many texts with each other: `conflicts --scan`, and notes outside any store."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecmem.conflicts.detection import WORDS, make_judge, record_clash, stored_vectors
from vecmem.core import clock
from vecmem.core.records import Progress, Role
from vecmem.embedding import pending
from vecmem.judge.judge import Candidate
from vecmem.judge.lexicon import load_lexicon
from vecmem.judge.repeats import is_repeat
from vecmem.memories.journal import record_scan
from vecmem.recall.scoring import KEYWORD, UNREADABLE_TRUST
from vecmem.store import chunks, links, memories
from vecmem.store.chunks import Chunk
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.projects import GLOBAL
from vecmem.store.scope import Scope
from vecmem.text.scripts import latin_share
from vecmem.text.terms import index_terms
from vecmem.workspace.model import ModelInfo, stored_model
from vecmem.workspace.visibility import visible
from vecmem.workspace.workspace import Workspace

NEIGHBOURS = 5
REPEATS = 0.8  # similarity, or share of terms where the model cannot read the script
_BLOCK = 256


class Comparison(NamedTuple):
    """Two texts, by their places in the list, where the second `repeats` or `contradicts` the first."""

    first: int
    second: int
    relation: str
    reason: str


class _Texts:
    """Passages, oldest first. Only those of different owners, in one project or global, are compared."""

    def __init__(
        self,
        texts: Sequence[str],
        embedded: Sequence[bytes | None],
        model: ModelInfo | None,
        owners: Sequence[int],
        projects: Sequence[int],
    ) -> None:
        self.texts, self._model = texts, model
        self._owners, self._projects = np.array(owners), np.array(projects)
        self._embedded = [vector is not None for vector in embedded]
        blank = bytes(4 * model.dimensions if model else 4)
        self._matrix = np.frombuffer(b"".join(v or blank for v in embedded), np.float32).reshape(
            len(texts), len(blank) // 4
        )
        self.terms = [frozenset(index_terms(text).split()) for text in texts]
        holders = defaultdict(list)
        for at, terms in enumerate(self.terms):
            for term in terms:
                holders[term].append(at)
        self._holders = {term: np.array(found) for term, found in holders.items()}

    def readable(self, at: int) -> bool:
        return bool(self._model and self._model.multilingual) or latin_share(self.texts[at]) >= 0.5

    def _nearest(self, at: int, cosines: NDArray[np.float32]) -> list[int]:
        trust = 1 if self.readable(at) else UNREADABLE_TRUST
        scores = cosines[:at] * trust * (self._model.stretch if self._model else 0)
        worth = {
            term: math.log(1 + (len(self.texts) + 20) / len(self._holders[term]))
            for term in self.terms[at]
        }
        total = sum(worth.values())
        for term, idf in worth.items():
            scores[self._holders[term][self._holders[term] < at]] += KEYWORD * idf / total
        project, others = self._projects[at], self._projects[:at]
        elsewhere = (others != project) & (others != GLOBAL) & (project != GLOBAL)
        apart = elsewhere | (self._owners[:at] == self._owners[at])
        scores[apart] = -np.inf
        best = np.argpartition(-scores, NEIGHBOURS)[:NEIGHBOURS] if at > NEIGHBOURS else range(at)
        return sorted((int(other) for other in best if not apart[other]), key=lambda o: -scores[o])

    def _similarity(self, one: int, other: int, cosine: float) -> float | None:
        measured = self._embedded[one] and self._embedded[other]
        return self._model.similarity(float(cosine)) if self._model and measured else None

    def neighbours(self) -> Iterator[tuple[int, list[int], list[Candidate]]]:
        """For each passage, the nearest earlier ones, by the same blend as recall."""
        for start in range(0, len(self.texts), _BLOCK):
            block = self._matrix[start : start + _BLOCK] @ self._matrix[: start + _BLOCK].T
            for at, cosines in enumerate(block, start):
                near = self._nearest(at, cosines)
                similarities = [self._similarity(at, other, cosines[other]) for other in near]
                yield at, near, list(map(Candidate, (self.texts[o] for o in near), similarities))


def compare(workspace: Workspace, texts: Sequence[str]) -> list[Comparison]:
    model, judge = workspace.models.unattached(), make_judge(workspace, [])
    everything = range(len(texts))
    compared = _Texts(
        texts, model.embed(texts) if texts else [], model.info, everything, [GLOBAL] * len(texts)
    )
    found = []
    for at, near, candidates in compared.neighbours():
        if not near:
            continue
        verdicts = {verdict.index: verdict.reason for verdict in judge(texts[at], candidates)}
        for index, reason in verdicts.items():
            found.append(Comparison(near[index], at, "contradicts", reason))
        if 0 not in verdicts:  # the nearest does not contradict it
            mine, theirs = compared.terms[at], compared.terms[near[0]]
            shared = len(mine & theirs) / max(len(mine | theirs), 1)
            if shared >= REPEATS or (
                compared.readable(at) and (candidates[0].similarity or 0) >= REPEATS
            ):
                found.append(Comparison(near[0], at, "repeats", "they say nearly the same"))
    return found


def _stored_texts(
    workspace: Workspace, scope: Scope, notices: list[str], private: bool
) -> tuple[dict[int, Row], list[Chunk], _Texts]:
    with workspace.db.read() as sql:
        notes = visible(sql, workspace, scope._replace(turns=False), notices, private=private)
        keys = memories.keys_in(sql, notes, "oldest")
        rows = {row.key: workspace.keys.open(sql, row) for row in memories.by_keys(sql, keys)}
        pieces = sorted(
            (chunk for chunk in chunks.of_memories(sql, keys) if chunk.role == Role.PASSAGE),
            key=lambda chunk: rows[chunk.memory].stated_at,
        )
        embedded, model = stored_vectors(sql, workspace, pieces), stored_model(sql)
    compared = _Texts(
        [rows[chunk.memory].text[chunk.start : chunk.stop] for chunk in pieces],
        [embedded.get(chunk.key) for chunk in pieces],
        model,
        [chunk.memory for chunk in pieces],
        [rows[chunk.memory].project for chunk in pieces],
    )
    return rows, pieces, compared


def repeated(
    workspace: Workspace,
    scope: Scope,
    notices: list[str],
    *,
    private: bool,
    progress: Progress | None = None,
) -> list[tuple[int, int]]:
    """The keys of each two notes in the scope that say the same, the older first. It saves nothing."""
    pending.embed_pending(workspace, notices, progress)
    rows, pieces, compared = _stored_texts(workspace, scope, notices, private)
    lexicon, found = load_lexicon(workspace.home / WORDS), dict[tuple[int, int], bool]()
    for at, near, candidates in compared.neighbours():
        for other, candidate in zip(near, candidates, strict=True):
            older, newer = pair = pieces[other].memory, pieces[at].memory
            if pair not in found:
                found[pair] = is_repeat(
                    rows[older].text, rows[newer].text, candidate.similarity, lexicon
                )
    return [pair for pair, repeats in found.items() if repeats]


def _recorded(sql: Sql) -> set[tuple[int, int]]:
    return {(c.older, c.newer) for c in links.clashes(sql, open_only=False, private=True)}


def scan(workspace: Workspace, progress: Progress | None, private: bool) -> list[str]:
    """Suggest conflicts among all notes, archived ones too. Dismissed ones stay dismissed."""
    notices: list[str] = []
    pending.embed_pending(workspace, notices, progress)
    judge = make_judge(workspace, notices)
    rows, pieces, compared = _stored_texts(workspace, Scope(), notices, private)
    found: dict[tuple[int, int], str] = {}
    for at, near, candidates in compared.neighbours():
        for verdict in judge(compared.texts[at], candidates) if near else ():
            found.setdefault(
                (pieces[near[verdict.index]].memory, pieces[at].memory), verdict.reason
            )
        if progress and at % 20 == 19:
            progress("Comparing", at + 1, len(pieces))
    with workspace.db.write() as sql:
        now, known = clock.now(), _recorded(sql)
        for pair, reason in found.items():
            current = memories.by_keys(sql, pair)
            if [row.edited_at for row in current] == [rows[key].edited_at for key in pair]:
                record_clash(sql, current[0], current[1], reason, now, confirmed=False)
        record_scan(sql, now, _recorded(sql) - known)
    return notices
