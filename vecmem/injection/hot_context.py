"""`hot-context`: the one source of every injection. It is not a use, and opens no Parquet file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from vecmem.core import clock, fields
from vecmem.core.notices import NoticeCode, coded
from vecmem.core.records import Occasion
from vecmem.injection.delivery import Conversation, Pick
from vecmem.store import memories, sessions
from vecmem.store.database import Sql
from vecmem.text.secrets import refuse_secret_name
from vecmem.workspace import projects
from vecmem.workspace.visibility import for_injection
from vecmem.workspace.workspace import Workspace

if TYPE_CHECKING:
    from vecmem.injection.actions import Action
    from vecmem.injection.prompts import Weighed
    from vecmem.injection.reasons import Reason

MAX_BYTES = 10_000  # what every host passes on whole
CATCH_UP = 32  # waiting chunks that a prompt may stop to embed
_PROMPT_END = 65_536  # characters kept from each end of a huge prompt, which is never refused
_TURNS_AT_START = 2
_TURNED_OFF = "injection is off for this project: `vecmem project set --inject on` turns it on"


class _Block(NamedTuple):
    context: str
    ids: list[str]
    notices: list[str]


class HotContext(_Block):
    """A block for an agent, empty when there is nothing to say, and the `ids` that it shows.

    It unpacks as those and its `notices`. `offered` are the ids that it only names, `titles` has
    the title of each of both, and `reasons` is filled by `explain`.
    """

    offered: Sequence[str] = ()
    titles: Mapping[str, str] = MappingProxyType({})
    reasons: Sequence[Reason] = ()
    DERIVED = ("offered",)  # given with the fields as JSON


def _typed(prompt: str) -> str:
    from vecmem.text.speech import typed_words

    if len(prompt) > 2 * _PROMPT_END:
        prompt = f"{prompt[:_PROMPT_END]}\n{prompt[-_PROMPT_END:]}"
    return typed_words(prompt.encode(errors="replace").decode())


def _with_start(
    sql: Sql, workspace: Workspace, conversation: Conversation, asked: list[Pick]
) -> list[Pick]:
    """A handoff and what is pinned come before what is only offered, and what was used lately after."""
    scope, state = conversation.scope, conversation.state
    waiting = sessions.handoff_for(
        sql, conversation.project, conversation.session, state.started_at
    )
    handoff = memories.among(sql, scope, [waiting]) if waiting else []
    pinned = memories.keys_in(sql, scope._replace(pinned=True), "importance", 200)
    lately = scope._replace(used_after=conversation.now - workspace.config.hot_days * clock.DAY)
    used = memories.keys_in(sql, lately._replace(turns=False), "uses", 200)
    used += memories.keys_in(sql, lately._replace(turns=True), "uses", _TURNS_AT_START)
    return [
        *(Pick(key, handoff=True) for key in handoff),
        *(pick for pick in asked if pick.shown),
        *map(Pick, pinned),
        *(pick for pick in asked if pick.key not in used),
        *map(Pick, used),
    ]


def hot_context(
    workspace: Workspace,
    prompt: str | None,
    *,
    action: Action | None,
    session: str | None,
    start: bool,
    holding: Iterable[str] | None,
    lasting: bool,
    loaded: Iterable[str | os.PathLike[str]],
    limit: int | None,
    max_bytes: int | None,
    explain: bool,
    deliver: Callable[[HotContext], bool] | None,
) -> HotContext:
    config, notices = workspace.config, list[str]()
    limit = config.inject_max_memories if limit is None else fields.whole("limit", limit, 0, 100)
    max_bytes = config.inject_max_bytes if max_bytes is None else max_bytes
    max_bytes = fields.whole("max_bytes", max_bytes, 200, MAX_BYTES)
    session = fields.name("session", session) if session else None
    refuse_secret_name("session", session)
    if not projects.injects(workspace):
        return HotContext("", [], [coded(NoticeCode.INJECTION_OFF, _TURNED_OFF)])
    workspace, prompt = for_injection(workspace), _typed(prompt) if prompt else ""
    if prompt:
        workspace.warm_up()
        from vecmem.injection.prompts import weigh
        from vecmem.recall.ranking import ready_model

        ready_model(workspace, [], CATCH_UP, download=False)
    if action:
        from vecmem.injection import action_notes

        action_notes.catch_up(workspace)

    with workspace.db.read() as sql:
        conversation = Conversation(
            sql,
            workspace,
            session,
            clock.now(),
            notices,
            holding=holding,
            lasting=lasting,
            loaded=loaded,
        )
        weighed: list[Weighed] = (
            weigh(sql, workspace, prompt, conversation, notices) if prompt else []
        )
        picks = [each.pick for each in weighed if each.pick]
        if action and config.inject_for_actions:
            picks = action_notes.choose(sql, action, conversation) + picks
        if start:
            picks = _with_start(sql, workspace, conversation, picks)
        block, delivered = conversation.block(sql, picks, limit, max_bytes)

    found = HotContext(block, [each.memory.id for each in delivered if each.pick.shown], notices)
    found.offered = [each.memory.id for each in delivered if not each.pick.shown]
    found.titles = {each.memory.id: each.memory.title for each in delivered}
    if explain:
        from vecmem.injection.reasons import reasons

        found.reasons = reasons(weighed, delivered)
    if deliver and not deliver(found):
        block, delivered = "", []
    occasion = Occasion.PROMPT if prompt else Occasion.ACTION if action else Occasion.START
    conversation.save(occasion, block, delivered, prompt)
    return found
