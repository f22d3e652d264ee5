"""Check one new memory against its nearest neighbours."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from vecmem.conflicts.settling import settle_command
from vecmem.core.errors import VecmemError
from vecmem.core.records import SEALED
from vecmem.store import links, memories
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.projects import GLOBAL
from vecmem.store.scope import Scope
from vecmem.text.chunks import chunk_spans
from vecmem.workspace import projects
from vecmem.workspace.model import model_errors
from vecmem.workspace.visibility import visible
from vecmem.workspace.workspace import Workspace

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vecmem.judge.judge import Candidate, Verdict

    Judge = Callable[[str, Sequence[Candidate]], list[Verdict]]

CANDIDATES = 8  # by rank: the old fact is nearly always nearest, but at any cosine
CHUNKS_CHECKED = 6  # of a long text, from both ends; `conflicts --scan` checks them all
WORDS = "words"  # the folder of a home that extends the word lists


class Contradiction(NamedTuple):
    """A stored memory that a new one disagrees with. `text` is empty if it may not be shown."""

    id: str
    text: str
    reason: str
    project: str | None
    command: str


class Newcomer(NamedTuple):
    text: str
    row: Row | None  # None in a dry run
    project: int | None
    project_name: str | None
    replaces: Row | None


def make_judge(workspace: Workspace, notices: list[str]) -> Judge:
    from vecmem.judge.judge import judge
    from vecmem.judge.lexicon import load_lexicon

    lexicon = load_lexicon(workspace.home / WORDS)

    def second_judge(pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float, float]]:
        with model_errors():
            return workspace.models.scorer("nli").inference(pairs)

    def with_or_without(text: str, candidates: Sequence[Candidate]) -> list[Verdict]:
        try:
            return judge(
                text, candidates, lexicon, second_judge if workspace.config.use_nli else None
            )
        except VecmemError as error:
            if (
                notice := f"contradictions were judged without nli: {error.message}"
            ) not in notices:
                notices.append(notice)
            return judge(text, candidates, lexicon, None)

    return with_or_without


def record_clash(sql: Sql, one: Row, other: Row, reason: str, now: float) -> None:
    """A reason quotes both texts, so none is kept for a sealed one."""
    older, newer = sorted((one, other), key=lambda row: (row.stated_at, row is other))
    hidden = one.privacy in SEALED or other.privacy in SEALED
    links.add_clash(
        sql,
        links.Clash(older.key, newer.key, now, links.HIDDEN_REASON if hidden else reason, False),
    )


def _scope(sql: Sql, workspace: Workspace, new: Newcomer, notices: list[str]) -> Scope:
    own = projects.current(sql, workspace.folder) if new.project == GLOBAL else new.project
    return visible(
        sql,
        workspace,
        Scope((own, GLOBAL) if own else (GLOBAL,), turns=False),
        notices,
        private=True,
    )


def _verdicts(
    workspace: Workspace, new: Newcomer, now: float, notices: list[str]
) -> dict[int, tuple[Row, str, str]]:
    """For each memory that is contradicted: its row, the passage, and the reason."""
    from vecmem.judge.judge import Candidate
    from vecmem.recall.gather import Effort
    from vecmem.recall.ranking import rank, ready_model

    model, judge = ready_model(workspace, notices, 0), make_judge(workspace, notices)
    spans, found = chunk_spans(new.text), dict[int, tuple[Row, str, str]]()
    if len(spans) > CHUNKS_CHECKED:
        spans = spans[: CHUNKS_CHECKED // 2] + spans[-CHUNKS_CHECKED // 2 :]
    with workspace.db.read() as sql:
        scope, passed = (
            _scope(sql, workspace, new, notices),
            {row.key for row in (new.row, new.replaces) if row},
        )
        if new.row and new.row.text == new.text:
            dismissed = (
                c for c in links.clashes(sql, [new.row.key], open_only=False) if c.dismissed
            )
            passed |= {key for clash in dismissed for key in clash[:2]}
        for text in (new.text[start:stop] for start, stop in spans):
            effort = Effort(4 * CANDIDATES, CANDIDATES, 0)
            order = rank(
                sql, workspace, model, text, scope, effort, now, notices, deep=True, literal=True
            ).order
            near = [scored.match for scored in order if scored.match.found.memory not in passed][
                :CANDIDATES
            ]
            rows = [
                workspace.keys.open(sql, row)
                for row in memories.by_keys(sql, [m.found.memory for m in near])
            ]
            candidates = [
                Candidate(row.text[m.found.start : m.found.stop], m.similarity)
                for row, m in zip(rows, near, strict=True)
            ]
            for verdict in judge(text, candidates) if candidates else ():
                row = rows[verdict.index]
                found.setdefault(row.key, (row, candidates[verdict.index].text, verdict.reason))
    return found


def detect(
    workspace: Workspace,
    new: Newcomer,
    now: float,
    notices: list[str],
    *,
    private: bool,
    save: bool,
) -> list[Contradiction]:
    """The memory is stored already, so whatever goes wrong here is only a notice."""
    warnings: list[Contradiction] = []
    try:
        found = _verdicts(workspace, new, now, notices)
        with workspace.db.read() as sql:
            names = project_table.names(sql)
            for row, passage, reason in found.values():
                hidden = row.privacy == "P0" and not private
                new_id = new.row.id if new.row else "NEW_ID"
                command = settle_command(sql, workspace, row, new_id, new.project_name)
                quoted, why = ("", links.HIDDEN_REASON) if hidden else (passage, reason)
                warnings.append(Contradiction(row.id, quoted, why, names[row.project], command))
        if save and found and new.row:
            with workspace.db.write() as sql:
                # Either may have been edited, sealed or purged meanwhile.
                current = {row.key: row for row in memories.by_keys(sql, [new.row.key, *found])}
                for key, (row, _, reason) in found.items():
                    if all(
                        r.key in current and current[r.key].edited_at == r.edited_at
                        for r in (row, new.row)
                    ):
                        record_clash(sql, current[key], current[new.row.key], reason, now)
    except VecmemError as error:
        notices.append(f"the check for contradictions did not finish: {error.message}")
    return warnings
