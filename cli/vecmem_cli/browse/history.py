"""Two views of the past: conversations, and what agents were told."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textual import work
from textual.binding import Binding, BindingType

from vecmem.text.safe import one_line
from vecmem_cli.browse import pages
from vecmem_cli.browse.jobs import PAGE
from vecmem_cli.browse.view import Found, View, own_heading_first
from vecmem_cli.browse.widgets import Drawing
from vecmem_cli.screen import Part
from vecmem_cli.views.conversations import OUTCOME_STYLES, occasion
from vecmem_cli.views.words import age, counted, dotted

if TYPE_CHECKING:
    from vecmem import Injected, Injection, Thread

_TURNS_AT_A_GLANCE = 20


class Conversations(View["Thread"]):
    TITLE = "Conversations"
    NOTHING = "No conversations here. `vecmem import --discover` brings in those of your agents."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("d,delete", "forget", "forget all its turns", key_display="d", tooltip="forget"),
    ]

    def fetching(self) -> Callable[[], Found[Thread]]:
        given, limit = self.browser.where | self.private, PAGE * self.pages

        def fetch() -> Found[Thread]:
            found = self.memory.threads(limit=limit, **given)
            summary = counted(found.total, "conversation")
            return Found(found, summary, found.total > len(found), found.notices)

        return fetch

    def key(self, item: Thread) -> Hashable:
        return item.project, item.id

    def lines(self, item: Thread) -> tuple[Sequence[Part], Sequence[Part]]:
        when = age(item.ended_at).removesuffix(" ago")
        facts = [when, counted(item.turns, "turn"), *self.elsewhere(item.project), item.source]
        return [one_line(item.title)], dotted([(one_line(f), "dim") for f in facts if f])

    def drawing(self, item: Thread) -> Drawing:
        read = partial(self.memory.thread, item.id, project=item.project, **self.private)
        most = None if self.has_class("zoomed") else _TURNS_AT_A_GLANCE
        return lambda width: pages.conversation_page(read(), most)

    @work
    async def action_forget(self) -> None:
        if (thread := self.rows.current) is None:
            return
        turns = f"a conversation of {counted(thread.turns, 'turn')}"
        if await self.browser.confirm(f"Forget {turns}?", [thread.title]):
            forget = partial(self.memory.forget_many, thread=thread.id, project=thread.project)
            await self.browser.change(f"Forgot {turns}", partial(forget, **self.private))


class Told(NamedTuple):
    block: Injection
    entry: Injected


class Injections(View[Told]):
    TITLE = "Injections"
    NOTHING = "Nothing was injected here in the last 30 days. `vecmem init` sets your agents up."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("x", "judge(True)", "unhelpful for that prompt", tooltip="unhelpful"),
        Binding("h", "judge(False)", "it helped: credit a use", tooltip="helped"),
    ]

    def fetching(self) -> Callable[[], Found[Told]]:
        given, limit = self.browser.where | self.private, PAGE * self.pages

        def fetch() -> Found[Told]:
            found = self.memory.injections(limit=limit, **given)
            told = [Told(block, entry) for block in found for entry in block.memories]
            summary = counted(found.total, "injection")
            return Found(told, summary, found.total > len(found), found.notices)

        return fetch

    def key(self, item: Told) -> Hashable:
        return item.block.number, item.entry.project, item.entry.id

    def lines(self, item: Told) -> tuple[Sequence[Part], Sequence[Part]]:
        block, entry = item
        facts: list[Part] = [("shown", "green") if entry.shown else ("offered", "yellow")]
        if entry.outcome:
            facts.append((entry.outcome, OUTCOME_STYLES[entry.outcome]))
        facts += [(age(block.at).removesuffix(" ago"), "dim"), (occasion(block), "dim")]
        return own_heading_first(entry.title), dotted(facts)

    def drawing(self, item: Told) -> Drawing:
        id, project = item.entry.id, item.entry.project
        read = partial(self.memory.show, id, project=project, opened=False, **self.private)
        return lambda width: pages.injection_page(*item, read())

    @work
    async def action_judge(self, unhelpful: bool) -> None:
        if (told := self.rows.current) is None:
            return
        id, project, number = told.entry.id, told.entry.project, told.block.number
        judge = partial(
            self.memory.used, id, project=project, unhelpful=unhelpful, injection=number
        )
        did = f"Noted {one_line(id)} as {'unhelpful' if unhelpful else 'helpful'}"
        await self.browser.settle(did, judge, undo=None)
