"""Check one new memory against its nearest neighbours."""

from __future__ import annotations

from dataclasses import dataclass, field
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

    from vecmem.judge.claims import Passage
    from vecmem.judge.judge import Candidate, Verdict

    Judge = Callable[[Passage, Sequence[Candidate]], list[Verdict]]

CANDIDATES = 8  # chosen by rank, since the old fact is usually nearest even when its cosine is low
CHUNKS_CHECKED = 6  # of a long text, from both ends; `conflicts --scan` checks them all
REPEATS_CHECKED = 3
WORDS = "words"  # the folder of a home that extends the word lists


class _Contradiction(NamedTuple):
    id: str
    text: str
    reason: str
    project: str | None
    command: str


class Contradiction(_Contradiction):
    """A stored memory that a new one disagrees with.

    `text` is its passage, `claim` the words in it that are disputed, and `new_claim` those that
    dispute them.
    """

    claim: str = ""
    new_claim: str = ""
    DERIVED = ("claim", "new_claim")  # given with the fields as JSON


@dataclass(frozen=True)
class Repeat:
    """A stored memory that a new one only rewords. `command` keeps the new one in its place."""

    id: str
    text: str
    project: str | None
    command: str
    author: str | None = None


@dataclass(frozen=True)
class Warnings:
    contradictions: list[Contradiction] = field(default_factory=list)
    repeats: list[Repeat] = field(default_factory=list)


class Newcomer(NamedTuple):
    text: str
    row: Row | None  # None in a dry run
    project: int | None
    project_name: str | None
    replaces: Row | None
    title: str


def make_judge(workspace: Workspace, notices: list[str], *, unasked: bool = False) -> Judge:
    """`unasked` is for notes that already stand together, of which far fewer disagree."""
    from vecmem.judge.judge import SCAN_THRESHOLD, THRESHOLD, judge
    from vecmem.judge.lexicon import load_lexicon

    lexicon = load_lexicon(workspace.home / WORDS)
    threshold = SCAN_THRESHOLD if unasked else THRESHOLD

    def second_judge(pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float, float]]:
        with model_errors():
            return workspace.models.scorer("nli").inference(pairs)

    def with_or_without(new: Passage, candidates: Sequence[Candidate]) -> list[Verdict]:
        nli = second_judge if workspace.config.use_nli else None
        try:
            return judge(new, candidates, lexicon, nli, threshold)
        except VecmemError as error:
            notice = f"contradictions were judged without nli: {error.message}"
            if notice not in notices:
                notices.append(notice)
            return judge(new, candidates, lexicon, None, threshold)

    return with_or_without


def record_clash(
    sql: Sql, one: Row, other: Row, verdict: Verdict, now: float, *, confirmed: bool
) -> None:
    """`one` has the verdict's old claim. A reason quotes both, so none is kept for a sealed text."""

    def when(row: Row) -> tuple[bool, float, bool]:
        # What was written before the clock was set back is the older, whatever its date.
        before_the_reset = clock.is_ahead(min(row.stated_at, row.touched_at), now)
        return not before_the_reset, row.stated_at, row is other

    older, newer = sorted((one, other), key=when)
    is_sealed = one.privacy in SEALED or other.privacy in SEALED
    spans = verdict.old.span, verdict.new.span
    clash = links.Clash(
        older.key,
        newer.key,
        now,
        links.HIDDEN_REASON if is_sealed else verdict.reason,
        dismissed=False,
        confirmed=confirmed,
        score=round(verdict.confidence, 3),
        claims=spans if older is one else (spans[1], spans[0]),
    )
    links.add_clash(sql, clash)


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


def neighbourhoods(
    workspace: Workspace, new: Newcomer, now: float, notices: list[str], private: bool
) -> list[tuple[Passage, list[Row], list[Candidate]]]:
    """Each passage that is checked, with the nearest memories and their nearest passages."""
    from vecmem.judge.claims import Passage
    from vecmem.judge.judge import Candidate
    from vecmem.recall.gather import Effort
    from vecmem.recall.ranking import Archive, Statement, rank, ready_model

    model = ready_model(workspace, notices, catch_up=0)
    spans = Outline(new.text).passages()
    if len(spans) > CHUNKS_CHECKED:
        spans = spans[: CHUNKS_CHECKED // 2] + spans[-CHUNKS_CHECKED // 2 :]
    found = []
    with workspace.db.read() as sql:
        scope = _scope(sql, workspace, new, notices, private)
        passed = {row.key for row in (new.row, new.replaces) if row}
        embedded = _own_vectors(sql, workspace, new.row.key) if new.row else {}
        if new.row and new.row.text == new.text:
            for clash in links.clashes(sql, [new.row.key], open_only=False, private=True):
                if clash.dismissed:
                    passed |= {clash.older, clash.newer}
        wanted = CANDIDATES + len(passed)
        effort = Effort(blended=4 * CANDIDATES, by_keyword=CANDIDATES, memories=wanted, cues=False)
        for passage in (Passage(new.text, *span, new.title) for span in spans):
            statement = Statement(passage.text, embedded.get(passage.text))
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
                Candidate(
                    Passage(row.text, m.found.start, m.found.stop, row.title or ""), m.similarity
                )
                for row, m in zip(rows, near, strict=True)
            ]
            found.append((passage, rows, candidates))
    return found


def _findings(
    workspace: Workspace, new: Newcomer, now: float, notices: list[str], private: bool
) -> tuple[list[tuple[Row, str, Verdict]], list[tuple[Row, str]]]:
    """The memories that are contradicted, and those that are repeated, each with its passage."""
    from vecmem.judge.lexicon import load_lexicon
    from vecmem.judge.repeats import restates

    judge, lexicon = make_judge(workspace, notices), load_lexicon(workspace.home / WORDS)
    disputed: dict[int, tuple[Row, str, Verdict]] = {}
    repeated: dict[int, tuple[Row, str]] = {}
    for passage, rows, candidates in neighbourhoods(workspace, new, now, notices, private):
        for verdict in judge(passage, candidates):
            row = rows[verdict.index]
            disputed.setdefault(row.key, (row, candidates[verdict.index].passage.text, verdict))
        if passage.start > 0:
            continue  # a note that rewords another is near it from its first passage on
        for row, near in list(zip(rows, candidates, strict=True))[:REPEATS_CHECKED]:
            is_whole = passage.text == new.text
            old = near.passage.text if is_whole else row.text
            similarity = near.similarity if is_whole else None
            if row.key not in disputed and restates(old, new.text, similarity, lexicon):
                repeated[row.key] = row, near.passage.text
    return list(disputed.values()), [repeated[key] for key in repeated if key not in disputed]


def _save(
    workspace: Workspace, new: Row, disputed: list[tuple[Row, str, Verdict]], now: float
) -> None:
    with workspace.db.write() as sql:
        for old, _, verdict in disputed:
            # Either may have been edited, sealed or purged meanwhile.
            current = memories.by_keys(sql, [old.key, new.key])
            if [row.edited_at for row in current] == [old.edited_at, new.edited_at]:
                record_clash(sql, current[0], current[1], verdict, now, confirmed=True)


def check(
    workspace: Workspace,
    new: Newcomer,
    now: float,
    notices: list[str],
    *,
    private: bool,
    save: bool,
) -> Warnings:
    """The memory is stored already, so whatever goes wrong here is only a notice."""
    warnings = Warnings()
    try:
        disputed, repeated = _findings(workspace, new, now, notices, private)
        with workspace.db.read() as sql:
            names, new_id = project_table.names(sql), new.row.id if new.row else "NEW_ID"
            for row, passage, verdict in disputed:
                command = settle_command(sql, workspace, row, new_id, new.project_name)
                reason = f"{verdict.reason}; by {row.author}" if row.author else verdict.reason
                found = Contradiction(row.id, passage, reason, names[row.project], command)
                found.claim = row.text[slice(*verdict.old.span)]
                found.new_claim = new.text[slice(*verdict.new.span)]
                warnings.contradictions.append(found)
            for row, passage in repeated:
                command = settle_command(sql, workspace, row, new_id, new.project_name)
                warnings.repeats.append(
                    Repeat(row.id, passage, names[row.project], command, row.author)
                )
        if save and disputed and new.row:
            _save(workspace, new.row, disputed, now)
    except VecmemError as error:
        notices.append(f"the check for contradictions did not finish: {error.message}")
    return warnings
