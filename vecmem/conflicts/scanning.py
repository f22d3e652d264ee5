"""Compare every note of a store with its nearest: `conflicts --scan`, and the search for repeats."""

from __future__ import annotations

from collections.abc import Iterator

from vecmem.conflicts.detection import WORDS, make_judge, record_clash, stored_vectors
from vecmem.conflicts.neighbours import Entry, Neighbours
from vecmem.core import clock
from vecmem.core.records import Progress, Role
from vecmem.embedding import pending
from vecmem.judge.claims import Passage
from vecmem.judge.judge import Candidate, Verdict
from vecmem.judge.lexicon import load_lexicon
from vecmem.judge.repeats import is_repeat
from vecmem.memories.journal import record_scan
from vecmem.store import chunks, links, memories
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.scope import Scope
from vecmem.text.sameness import likeness, vocabulary
from vecmem.workspace.model import stored_model
from vecmem.workspace.visibility import visible
from vecmem.workspace.workspace import Workspace

_CLOSE, _ALIKE = 0.75, 0.6  # a cosine, and a share of words


class _Notes:
    """The notes of a scope as they were at one moment, archived ones too."""

    def __init__(
        self, workspace: Workspace, scope: Scope, notices: list[str], private: bool
    ) -> None:
        with workspace.db.read() as sql:
            scope = visible(sql, workspace, scope._replace(turns=False), notices, private=private)
            keys = memories.keys_in(sql, scope, "oldest")
            rows = (workspace.keys.open(sql, row) for row in memories.by_keys(sql, keys))
            self.rows = {row.key: row for row in rows}
            pieces = [c for c in chunks.of_memories(sql, keys) if c.role == Role.PASSAGE]
            pieces.sort(key=lambda chunk: (self.rows[chunk.memory].stated_at, chunk.memory))
            embedded, self._model = stored_vectors(sql, workspace, pieces), stored_model(sql)
        self._entries = [
            Entry(
                Passage(row.text, chunk.start, chunk.stop, row.title or ""),
                embedded.get(chunk.key),
                row.key,
                row.project,
            )
            for chunk in pieces
            for row in [self.rows[chunk.memory]]
        ]

    def compared(
        self, progress: Progress | None
    ) -> Iterator[tuple[Row, Passage, list[Row], list[Candidate]]]:
        """Each passage with its note, and the nearest earlier passages with theirs."""
        entries = self._entries
        for at, near, candidates in Neighbours(entries, self._model):
            others = [self.rows[entries[other].owner] for other in near]
            yield self.rows[entries[at].owner], entries[at].passage, others, candidates
            if progress and at % 20 == 19:
                progress("Comparing", at + 1, len(entries))


def _titled(row: Row) -> str:
    return f"{row.title}\n\n{row.text}" if row.title else row.text


def _may_repeat(old: Row, new: Row, similarity: float | None) -> bool:
    """Reading two notes costs far more than this, and most neighbours only share a subject."""
    if similarity is None or similarity >= _CLOSE:
        return True
    return likeness(vocabulary(old.text), vocabulary(new.text)) >= _ALIKE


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
    notes, lexicon = (
        _Notes(workspace, scope, notices, private),
        load_lexicon(workspace.home / WORDS),
    )
    found: dict[tuple[int, int], bool] = {}
    for new, _, others, candidates in notes.compared(progress):
        for old, near in zip(others, candidates, strict=True):
            if (old.key, new.key) not in found and _may_repeat(old, new, near.similarity):
                texts = (
                    map(_titled, (old, new)) if old.title and new.title else (old.text, new.text)
                )
                one, other = texts
                found[old.key, new.key] = is_repeat(one, other, near.similarity, lexicon)
    return [pair for pair, repeats in found.items() if repeats]


def _recorded(sql: Sql) -> dict[tuple[int, int], links.Clash]:
    return {(c.older, c.newer): c for c in links.clashes(sql, open_only=False, private=True)}


def _save(sql: Sql, rows: dict[int, Row], found: dict[tuple[int, int], Verdict]) -> None:
    """An earlier scan's suggestion that this one does not make again is withdrawn."""
    now, known = clock.now(), _recorded(sql)
    for pair, verdict in found.items():
        current = memories.by_keys(sql, pair)
        if [(r.uid, r.edited_at) for r in current] == [
            (rows[k].uid, rows[k].edited_at) for k in pair
        ]:
            record_clash(sql, current[0], current[1], verdict, now, confirmed=False)
    links.withdraw(
        sql,
        (
            clash
            for pair, clash in known.items()
            if pair not in found and pair[::-1] not in found and all(key in rows for key in pair)
        ),
    )
    record_scan(sql, now, _recorded(sql).keys() - known.keys())


def scan(workspace: Workspace, progress: Progress | None, private: bool) -> list[str]:
    """Suggest conflicts among all notes. Those confirmed or dismissed stay so."""
    notices: list[str] = []
    pending.embed_pending(workspace, notices, progress)
    judge = make_judge(workspace, notices, unasked=True)
    notes = _Notes(workspace, Scope(), notices, private)
    found: dict[tuple[int, int], Verdict] = {}
    for new, passage, others, candidates in notes.compared(progress):
        for verdict in judge(passage, candidates):
            pair = others[verdict.index].key, new.key
            if pair not in found or found[pair].confidence < verdict.confidence:
                found[pair] = verdict
    with workspace.db.write() as sql:
        _save(sql, notes.rows, found)
    return notices
