"""The first view: search and filter the memories, and change one or many."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input, Static

from vecmem.core.errors import VecmemError
from vecmem.core.records import Kind, Tier
from vecmem.text.safe import one_line
from vecmem_cli.browse.jobs import PAGE, Lane, attempt
from vecmem_cli.browse.view import Found, View, own_heading_first
from vecmem_cli.browse.widgets import Drawing
from vecmem_cli.screen import Part
from vecmem_cli.views.gists import title_of
from vecmem_cli.views.memories import marks
from vecmem_cli.views.words import TIER_STYLES, age, counted, dotted, place, short_paths

if TYPE_CHECKING:
    from concurrent.futures import Future

    from vecmem import Changed, Listing, Memory

HITS = 10  # that a search fetches at first
_HITS_FOR_A_TIER = 100  # recall knows no tiers, so more are fetched and the others dropped
_MOST_HITS = 1_000


def _named(chosen: Sequence[Memory]) -> str:
    return one_line(chosen[0].id) if len(chosen) == 1 else counted(len(chosen), "memory")


def _folders_of(sources: dict[str, int]) -> dict[str, int]:
    """The folders that have several files, each with the memories of all that is under it."""
    files = {source: size for source, size in sources.items() if os.path.isabs(source)}
    sizes = {
        folder: 0 for folder, count in Counter(map(os.path.dirname, files)).items() if count > 1
    }
    for path, size in files.items():
        while path != (path := os.path.dirname(path)):
            if path in sizes:
                sizes[path] += size
    return {os.path.join(folder, ""): size for folder, size in sizes.items()}


class Memories(View["Memory"]):
    TITLE = "Memories"
    NOTHING = "Nothing here. P chooses another project, and esc clears the search and the filters."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "search as you type", key_display="/", tooltip="search"),
        Binding("f", "filter", "filter; or directly:", tooltip="filter"),
        Binding("K", "filter('kind')", "  by kind"),
        Binding("T", "filter('tier')", "  by tier"),
        Binding("S", "filter('source')", "  by source"),
        Binding("F", "filter('forgotten')", "  the forgotten ones"),
        Binding("space", "mark", "mark, to change many", tooltip="mark"),
        Binding("a", "mark_all", "mark all that are loaded"),
        Binding("p", "pin", "pin, or unpin", tooltip="pin"),
        Binding("e", "edit", "edit in $EDITOR", tooltip="edit"),
        Binding("d,delete", "forget", "forget, or bring back", key_display="d", tooltip="forget"),
        Binding("m", "move", "move to a project", tooltip="move"),
        Binding("M", "merge", "merge the marked into one"),
        Binding("t", "conversation", "read a turn's conversation"),
        Binding("down", "to_list"),
    ]

    def __init__(self, words: str, filters: dict[str, Any], first: Future[Listing] | None) -> None:
        super().__init__()
        self._first, self._in_a_thread = first, False
        self.filters = {name: value for name, value in filters.items() if value}
        self.search = Input(words, "search by meaning and by keyword", compact=True)
        self._words = words.strip()

    def compose(self) -> ComposeResult:
        yield Horizontal(Static("/"), self.search, id="search")
        yield from super().compose()

    def fetching(self) -> Callable[[], Found[Memory]]:
        given, words, pages = (
            self.browser.where | self.private | self.filters,
            self._words,
            self.pages,
        )
        shown = [
            f"{name} {one_line(self._short(value))}" if value is not True else name
            for name, value in self.filters.items()
        ]

        first, self._first = self._first, None

        def listed() -> Found[Memory]:
            found = first.result() if first else self.memory.list(limit=PAGE * pages, **given)
            summary = " · ".join([counted(found.total, "memory"), *shown])
            notices = ["forgotten memories can be listed, and not searched"] if words else []
            return Found(found, summary, found.total > len(found), [*found.notices, *notices])

        def searched() -> Found[Memory]:
            tier = given.pop("tier", None)
            limit = min((_HITS_FOR_A_TIER if tier else HITS) * pages, _MOST_HITS)
            found = self.memory.recall(words, limit, reinforce=False, **given)
            hits = [hit for hit in found if tier in (None, hit.tier)]
            relevant = sum(hit.relevant for hit in hits)
            summary = " · ".join([f"{relevant or 'none'} relevant", *shown])
            return Found(hits, summary, len(found) == limit < _MOST_HITS, found.notices)

        return searched if words and "forgotten" not in given else listed

    def key(self, item: Memory) -> Hashable:
        return item.project, item.id

    def lines(self, item: Memory) -> tuple[Sequence[Part], Sequence[Part]]:
        relevant = getattr(item, "relevant", None)
        bullets: dict[bool | None, Part] = {None: "", True: ("● ", "green"), False: ("○ ", "dim")}
        bullet = bullets[relevant]
        facts: list[Part] = [
            *(
                (label.partition(" with ")[0], style)
                for label, style in marks(item)
                if label != "fading"
            ),
            (age(item.created_at).removesuffix(" ago"), "dim"),
            (item.tier.partition("_")[0], f"dim {TIER_STYLES[item.tier]}"),
            *((fact, "dim") for fact in self.elsewhere(item.project)),
            (one_line(item.id), "dim"),
        ]
        title = title_of(item)
        shown = [(title, "")] if item.thread else own_heading_first(title)
        if relevant is False:
            shown = [(words, "dim") for words, _ in shown]
        return [bullet, *shown], ["  " if bullet else "", *dotted(facts)]

    def drawing(self, item: Memory) -> Drawing:
        def draw(width: int) -> Any:
            from vecmem_cli.browse.pages import memory_page

            found = self.memory.show(item.id, project=item.project, opened=False, **self.private)
            return memory_page(found, width)

        return draw

    def may_keep_page(self, before: Memory | None, now: Memory | None) -> bool:
        """Only a conversation is long."""
        return bool(self._in_a_thread and before and now and self.key(before) == self.key(now))

    def turn_page(self) -> None:
        self._in_a_thread = False
        super().turn_page()

    # Searching and filtering

    def action_search(self) -> None:
        self.remove_class("zoomed")
        self.screen.set_focus(self.search)
        Lane(self).ask(self.memory.warm, lambda loaded: None)

    def on_input_changed(self, event: Input.Changed) -> None:
        if (words := event.value.strip()) != self._words:
            self._words = words
            self.reload(from_top=True)

    def on_input_submitted(self) -> None:
        self.screen.set_focus(self.rows)

    def action_to_list(self) -> None:
        self.screen.set_focus(self.rows)

    def action_back(self) -> None:
        """One step at a time: the page, the marks, the search, and then the filters."""
        if self.has_class("zoomed") or self.page.has_focus:
            pass
        elif self.rows.marked and not self.search.has_focus:
            self.rows.mark(list(self.rows.marked.values()))
            self.retitle()
        elif self.search.value or self.search.has_focus:
            self.search.clear()
        elif self.filters:
            self.filters = {}
            self.reload(from_top=True)
        super().action_back()

    def _sources(self) -> list[tuple[str, str]]:
        """Each with its size, among the folders that hold several of them, the largest first."""
        given = self.browser.where | {"forgotten": "forgotten" in self.filters}
        found = attempt(partial(self.memory.sources, **given))
        if isinstance(found, VecmemError):
            return []
        found |= _folders_of(found)
        ranked = sorted(found, key=lambda source: -found[source])
        return [(f"{self._short(source)} ({found[source]:,})", source) for source in ranked]

    def _short(self, source: str) -> str:
        return short_paths(source, self.memory.cwd) or "this folder"

    @work
    async def action_filter(self, name: str = "") -> None:
        if not name:
            names = ("project", "kind", "tier", "source", "forgotten")
            (name,) = await self.browser.choose("Filter by", [(n, n) for n in names]) or ("",)
        if name == "project":
            await self.run_action("app.project")
            return
        chosen: tuple[Any] | None = None
        if name == "forgotten":
            chosen = (name not in self.filters,)
        elif name:
            values: Iterable[str] = Kind if name == "kind" else Tier
            named = self._sources() if name == "source" else [(value, value) for value in values]
            options = [(f"any {name}", None), *named]
            typed = "a file, a folder or a label" if name == "source" else ""
            chosen = await self.browser.choose(f"Only this {name}", options, typed)
        if chosen:
            self.filters = {k: v for k, v in (self.filters | {name: chosen[0]}).items() if v}
            self.reload(from_top=True)

    def action_conversation(self) -> None:
        if (turn := self.rows.current) is None or turn.thread is None:
            self.browser.say("That is a note, in no conversation.")
            return

        def draw(width: int) -> Any:
            from vecmem_cli.browse.pages import conversation_page

            return conversation_page(
                self.memory.thread(turn.id, project=turn.project, **self.private)
            )

        self.add_class("zoomed")
        self.screen.set_focus(self.page)
        self.page.show(draw, turn.thread)
        self._in_a_thread = True

    # Changing

    def action_mark(self) -> None:
        if self.rows.current:
            self.rows.mark([self.rows.current])
            self.rows.action_step(1)
            self.retitle()

    def action_mark_all(self) -> None:
        self.rows.mark(self.rows.items)
        self.retitle()

    def _chosen(self) -> list[Memory]:
        return list(self.rows.marked.values()) or [*filter(None, [self.rows.current])]

    async def _change(
        self, chosen: list[Memory], do: str, did: str, method: Callable[..., Changed], to: str = ""
    ) -> None:
        question = f"{do} {_named(chosen)}{to}?"
        if len(chosen) > 1 and not await self.browser.confirm(question, [*map(title_of, chosen)]):
            return
        if await self.browser.change(
            f"{did} {_named(chosen)}{to}", partial(method, chosen, **self.private)
        ):
            self.rows.marked.clear()

    @work
    async def action_pin(self) -> None:
        if chosen := self._chosen():
            undo = all(each.pinned for each in chosen)
            verbs = ("Unpin", "Unpinned") if undo else ("Pin", "Pinned")
            await self._change(chosen, *verbs, partial(self.memory.keep_many, undo=undo))

    @work
    async def action_forget(self) -> None:
        if not (chosen := self._chosen()):
            return
        undo = all(each.forgotten for each in chosen)
        pinned = [] if undo else [each for each in chosen if each.pinned]
        question = f"{_named(pinned)} {'is' if len(pinned) == 1 else 'are'} pinned. Forget anyway?"
        if not pinned or await self.browser.confirm(question, [*map(title_of, pinned)]):
            verbs = ("Bring back", "Brought back") if undo else ("Forget", "Forgot")
            method = partial(self.memory.forget_many, undo=undo, force=bool(pinned))
            await self._change(chosen, *verbs, method)

    @work
    async def action_move(self) -> None:
        if chosen := self._chosen():
            options = [("global", None), *((name, name) for name in self.browser.projects())]
            if to := await self.browser.choose(
                f"Move {_named(chosen)} to", options, "a new project"
            ):
                method = partial(self.memory.move, to=to[0])
                await self._change(chosen, "Move", "Moved", method, f" to {place(to[0])}")

    @work
    async def action_merge(self) -> None:
        chosen = list(self.rows.marked.values())
        if len(chosen) < 2:
            self.browser.say("Mark two or more with space, and then merge them.")
            return
        options = [(f"{each.id}  {title_of(each)}", each) for each in chosen]
        if keep := await self.browser.choose(
            f"Merge {_named(chosen)}, and keep the text of", options
        ):
            others = [each for each in chosen if each is not keep[0]]
            did = f"Merged {_named(others)} into {_named(keep)}"
            if await self.browser.change(
                did, partial(self.memory.merge, keep[0], others, **self.private)
            ):
                self.rows.marked.clear()

    def action_edit(self) -> None:
        """Each in its turn. The editor has the terminal, so nothing is gained by a thread."""
        for memory in self._chosen():
            with self.browser.lending_the_terminal():
                edited = attempt(partial(self.memory.edit, memory, undoable=True, **self.private))
            if isinstance(edited, VecmemError):
                self.browser.complain(edited)
                return
            rivals = [f"it may contradict {each.id}" for each in edited.contradiction_warnings]
            self.browser.changed(
                f"Edited {_named([memory])}", edited.batch, [*rivals, *edited.notices]
            )
