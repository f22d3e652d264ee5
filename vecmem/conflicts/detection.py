"""Check one new memory against its nearest neighbours."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from vecmem.archive.unpacking import read_vectors
from vecmem.conflicts.settling import settle_command
from vecmem.core import clock
from vecmem.core.errors import VecmemError
from vecmem.core.records import SEALED, Place, Role
from vecmem.store import chunks, links, memories
from vecmem.store import projects as project_table
from vecmem.store.chunks import Chunk
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.projects import GLOBAL
from vecmem.store.scope import Scope
from vecmem.text.outline import Outline
from vecmem.workspace import projects
from vecmem.workspace.model import model_errors
from vecmem.workspace.visibility import visible
from vecmem.workspace.workspace import Workspace

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vecmem.judge.judge import Candidate, Verdict

    Judge = Callable[[str, Sequence[Candidate]], list[Verdict]]

CANDIDATES = 8  # chosen by rank, since the old fact is usually nearest even when its cosine is low
CHUNKS_CHECKED = 6  # of a long text, from both ends; `conflicts --scan` checks them all
WORDS = "words"  # the folder of a home that extends the word lists


class Contradiction(NamedTuple):
    """A stored memory that a new one disagrees with."""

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
            notice = f"contradictions were judged without nli: {error.message}"
            if notice not in notices:
                notices.append(notice)
            return judge(text, candidates, lexicon, None)

    return with_or_without


def record_clash(
    sql: Sql, one: Row, other: Row, reason: str, now: float, *, confirmed: bool = True
) -> None:
    """A reason quotes both texts, so none is kept for a sealed one."""

    def when(row: Row) -> tuple[bool, float, bool]:
        # What was written before the clock was set back is the older, whatever its date.
        before_the_reset = clock.is_ahead(min(row.stated_at, row.touched_at), now)
        return not before_the_reset, row.stated_at, row is other

    older, newer = sorted((one, other), key=when)
    if one.privacy in SEALED or other.privacy in SEALED:
        reason = links.HIDDEN_REASON
    links.add_clash(sql, links.Clash(older.key, newer.key, now, reason, False, confirmed))


def stored_vectors(sql: Sql, workspace: Workspace, pieces: list[Chunk]) -> dict[int, bytes]:
    """The vectors that these chunks already have, whether hot, archived or sealed."""
    found = read_vectors(sql, workspace.home, pieces)
    if sealed := [chunk.key for chunk in pieces if chunk.place == Place.SEALED]:
        from vecmem.embedding.sealed import sealed_index

        if index := sealed_index(sql, workspace, private=True):
            found |= {k: index.matrix[index.rows[k]].tobytes() for k in sealed if k in index.rows}
    return found


def _own_vectors(sql: Sql, workspace: Workspace, key: int) -> dict[str, bytes]:
    """A memory's vectors by passage. It is read again, as another process may have edited it."""
    texts = {row.key: workspace.keys.open(sql, row).text for row in memories.by_keys(sql, [key])}
    pieces = [chunk for chunk in chunks.of_memories(sql, texts) if chunk.role == Role.PASSAGE]
    found = stored_vectors(sql, workspace, pieces)
    return {texts[key][c.start : c.stop]: found[c.key] for c in pieces if c.key in found}


def _scope(
    sql: Sql, workspace: Workspace, new: Newcomer, notices: list[str], private: bool
) -> Scope:
    own = projects.current(sql, workspace.folder) if new.project == GLOBAL else new.project
    notes = Scope(projects=(own, GLOBAL) if own else (GLOBAL,), turns=False)
    return visible(sql, workspace, notes, notices, private=private)


def _verdicts(
    workspace: Workspace, new: Newcomer, now: float, notices: list[str], private: bool
) -> dict[int, tuple[Row, str, str]]:
    """For each memory that is contradicted: its row, the passage, and the reason."""
    from vecmem.judge.judge import Candidate
    from vecmem.recall.gather import Effort
    from vecmem.recall.ranking import Archive, Statement, rank, ready_model

    model, judge = ready_model(workspace, notices, catch_up=0), make_judge(workspace, notices)
    spans, found = Outline(new.text).passages(), dict[int, tuple[Row, str, str]]()
    if len(spans) > CHUNKS_CHECKED:
        spans = spans[: CHUNKS_CHECKED // 2] + spans[-CHUNKS_CHECKED // 2 :]
    with workspace.db.read() as sql:
        scope = _scope(sql, workspace, new, notices, private)
        passed = {row.key for row in (new.row, new.replaces) if row}
        embedded = _own_vectors(sql, workspace, new.row.key) if new.row else {}
        if new.row and new.row.text == new.text:
            for clash in links.clashes(sql, [new.row.key], open_only=False, private=True):
                if clash.dismissed:
                    passed |= {clash.older, clash.newer}
        effort = Effort(blended=4 * CANDIDATES, by_keyword=CANDIDATES, cues=False)
        for text in (new.text[start:stop] for start, stop in spans):
            statement = Statement(text, embedded.get(text))
            ranking = rank(
                sql,
                workspace,
                model,
                statement,
                scope,
                effort,
                now,
                notices,
                archive=Archive.ALWAYS,
            )
            matches = (scored.match for scored in ranking.order)
            near = [match for match in matches if match.found.memory not in passed][:CANDIDATES]
            stored = memories.by_keys(sql, [match.found.memory for match in near])
            rows = [workspace.keys.open(sql, row) for row in stored]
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
        found = _verdicts(workspace, new, now, notices, private)
        with workspace.db.read() as sql:
            names = project_table.names(sql)
            for row, passage, reason in found.values():
                new_id = new.row.id if new.row else "NEW_ID"
                command = settle_command(sql, workspace, row, new_id, new.project_name)
                warnings.append(Contradiction(row.id, passage, reason, names[row.project], command))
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
