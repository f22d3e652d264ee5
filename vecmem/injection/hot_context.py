"""`hot-context`: the one source of every injection. It is not a use, and never opens the archive."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vecmem.core import clock, fields
from vecmem.core.errors import VecmemError
from vecmem.core.records import CURRENT, MAX_TEXT_BYTES
from vecmem.injection.block import Entry, render
from vecmem.memories.memory import Memory, load
from vecmem.store import memories, sessions
from vecmem.store.database import Sql
from vecmem.store.scope import Scope
from vecmem.store.sessions import Session
from vecmem.text.fence import neutralise
from vecmem.workspace import projects
from vecmem.workspace.visibility import visible
from vecmem.workspace.workspace import Workspace

MAX_BYTES = 10_000  # what every host passes on whole
MAX_TURNS = 2  # of one block: notes were written to be read again, and chatter was not
CATCH_UP = 32  # waiting chunks that a prompt may stop to embed


class HotContext(NamedTuple):
    """A block for an agent's prompt, empty when there is nothing to say, and the ids in it."""

    context: str
    ids: list[str]
    notices: list[str]


class _Pick(NamedTuple):
    key: int
    span: tuple[int, int] | None = None  # the passage that a prompt matched
    handoff: bool = False


def _at_start(sql: Sql, workspace: Workspace, scope: Scope, now: float) -> Iterator[_Pick]:
    yield from map(_Pick, memories.keys_in(sql, scope._replace(pinned=True), "importance", 200))
    recent = scope._replace(used_after=now - workspace.config.hot_days * clock.DAY)
    yield from map(_Pick, memories.keys_in(sql, recent._replace(turns=False), "uses", 200))
    yield from map(_Pick, memories.keys_in(sql, recent._replace(turns=True), "uses", MAX_TURNS))


def _for_prompt(
    sql: Sql,
    workspace: Workspace,
    prompt: str,
    scope: Scope,
    session: str | None,
    state: Session,
    now: float,
    notices: list[str],
) -> list[_Pick]:
    from vecmem.recall import ordering, ranking
    from vecmem.recall.gather import Effort
    from vecmem.recall.relevance import is_worth_injecting

    model = ranking.ready_model(workspace, notices, 0, download=False)
    effort = Effort(blended=12, by_keyword=3, in_context=0, pool=5, cold=False)
    order = ranking.rank(sql, workspace, model, prompt, scope, effort, now, notices).order
    worth = [scored for scored in order if scored.relevant and is_worth_injecting(scored.match)]
    notes, turns = [], []
    for found in (
        scored.match.found for scored in ordering.newer_first(sql, worth, order, scope, cold=False)
    ):
        pick = _Pick(found.memory, (found.start, found.stop))
        if found.thread is None:
            notes.append(pick)
        elif not (
            session and found.thread.endswith(session) and found.created_at >= state.compacted_at
        ):
            turns.append(pick)  # but not the conversation's own, which it still holds
    return notes + turns[:MAX_TURNS]


def _version(memory: Memory) -> str:
    return f"{memory.edited_at} {len(memory.conflicts)} {memory.file_state}"


def _entry(sql: Sql, workspace: Workspace, pick: _Pick, memory: Memory, scope: Scope) -> Entry:
    facts = [f"{memory.edited_at or memory.created_at:%Y-%m-%d}"]
    facts += [f"handoff from the last conversation, in {memory.source}"] * pick.handoff
    facts += ["pinned"] * memory.pinned
    facts += [f"CONFLICTS with {', '.join(memory.conflicts[:3])}"] * bool(memory.conflicts)
    facts += [f"its file {memory.file} is {memory.file_state}"] * (
        memory.file_state in ("changed", "missing")
    )
    text = memory.text[slice(*pick.span)] if pick.span else memory.text
    if memory.thread is None:
        return Entry(memory.id, facts, text)
    from vecmem.recall.exchange import partners

    said = [f"{memory.speaker or 'said'}: {text}"]
    if other := partners(sql, workspace, memories.by_keys(sql, [pick.key]), scope).get(pick.key):
        said.insert(other.role == "answer", f"{other.speaker or 'said'}: {other.text}")
        said[0] = said[0] if len(said[0]) < 200 else f"{said[0][:200]}…"
    return Entry(memory.id, [*facts, "from a conversation"], " → ".join(said))


def _unseen(
    sql: Sql,
    workspace: Workspace,
    picks: Iterable[_Pick],
    shown: dict[int, str],
    limit: int,
    now: float,
) -> list[tuple[_Pick, Memory]]:
    distinct: dict[int, _Pick] = {}
    for pick in picks:
        distinct.setdefault(pick.key, pick)
    keys = list(distinct)[: limit + len(shown.keys() & distinct.keys())]
    loaded = zip(keys, load(sql, workspace, keys, now), strict=True)
    return [
        (distinct[key], memory) for key, memory in loaded if shown.get(key) != _version(memory)
    ][:limit]


def _trimmed(prompt: str) -> str:
    """A prompt is never refused: the middle of a huge one is left out."""
    half = MAX_TEXT_BYTES // 16
    kept = prompt if len(prompt) <= 2 * half else f"{prompt[:half]}\n{prompt[-half:]}"
    return kept.encode(errors="replace").decode().strip()


def hot_context(
    workspace: Workspace,
    prompt: str | None,
    *,
    session: str | None,
    start: bool,
    holding: Iterable[str] | None,
    limit: int | None,
    max_bytes: int | None,
) -> HotContext:
    config, now, notices = workspace.config, clock.now(), list[str]()
    limit = config.inject_max_memories if limit is None else fields.whole("limit", limit, 0, 100)
    max_bytes = (
        config.inject_max_bytes
        if max_bytes is None
        else fields.whole("max_bytes", max_bytes, 200, MAX_BYTES)
    )
    session, prompt = fields.name("session", session) if session else None, _trimmed(prompt or "")
    if prompt:
        from vecmem.recall.ranking import ready_model

        ready_model(workspace, [], CATCH_UP, download=False)

    with workspace.db.read() as sql:
        here = projects.for_reading(sql, workspace.folder, CURRENT)
        scope = (
            visible(sql, workspace, Scope(here), notices)
            if config.inject_sensitive
            else Scope(here)
        )
        known = sessions.find(sql, session) if session else None
        state, seen = known or Session(now, 0.0), sessions.shown(sql, session) if session else []
        held = None if holding is None else set(map(neutralise, holding))
        dropped = {key for key, id, _ in seen if held is not None and neutralise(id) not in held}
        if known and (dropped or held == set()):
            state = state._replace(compacted_at=now)
        asked = (
            _for_prompt(sql, workspace, prompt, scope, session, state, now, notices)
            if prompt
            else []
        )
        picks = list(asked)
        if start:
            handoff = sessions.handoff_for(
                sql, projects.current(sql, workspace.folder) or 0, session, state.started_at
            )
            if handoff and memories.among(sql, scope, [handoff]):
                picks.insert(0, _Pick(handoff, handoff=True))
            picks += _at_start(sql, workspace, scope, now)
        shown = {key: version for key, _, version in seen if key not in dropped}
        chosen = _unseen(sql, workspace, picks, shown, limit, now)
        block, fitted = render([_entry(sql, workspace, *each, scope) for each in chosen], max_bytes)
        chosen = [chosen[at] for at in fitted]

    touched = {pick.key for pick, _ in chosen} & {pick.key for pick in asked}
    if touched or (session and (chosen or dropped or state != known)):
        try:
            with workspace.db.write(short_wait=True, durable=False) as sql:
                memories.touch(sql, touched, now)
                if session:
                    sessions.save(sql, session, state, now)
                    sessions.note_shown(
                        sql,
                        session,
                        {pick.key: _version(memory) for pick, memory in chosen},
                        dropped,
                    )
                    if chosen and chosen[0][0].handoff:
                        sessions.claim_handoff(sql, chosen[0][0].key, session)
        except VecmemError as error:
            notices.append(f"this block was not recorded, and may be repeated: {error.message}")
    return HotContext(block, [memory.id for _, memory in chosen], notices)
