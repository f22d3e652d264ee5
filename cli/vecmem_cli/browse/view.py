"""What the views share: a list that follows the store, and a page about the item at its cursor."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, cast

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.widget import Widget

from vecmem.core.errors import VecmemError
from vecmem.text.outline import TRAIL
from vecmem.text.safe import one_line
from vecmem_cli.browse.jobs import Lane
from vecmem_cli.browse.session import Session
from vecmem_cli.browse.widgets import Drawing, Item, Page, Rows
from vecmem_cli.screen import Part, styled

if TYPE_CHECKING:
    from vecmem import Vecmem

_WAITING = "Looking…"
_NEAR_THE_END = 5
_REST = 3  # times as long as a fetch took, before another process's write causes the next


def own_heading_first(title: str) -> list[tuple[str, str]]:
    """In a narrow list, the sections of one file would all look alike."""
    above, _, own = one_line(title).rpartition(TRAIL)
    return [(own, ""), (f" ‹ {above}", "dim")] if above else [(own, "")]


@dataclass(frozen=True)
class Found(Generic[Item]):
    items: Sequence[Item]
    summary: str
    has_more: bool = False
    notices: Sequence[str] = ()


class View(Widget, Generic[Item]):
    """A binding's description is its line in the help, and its tooltip its word in the footer."""

    TITLE: ClassVar[str]
    NOTHING: ClassVar[str]
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "zoom"),
        Binding("escape", "back"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows: Rows[Item] = Rows(self.lines, self.key)
        self.page = Page()
        self.pages = 1  # how many times its usual number of items the list is to have
        self.is_stale = False
        self._lane, self._rested_at, self._from_top = Lane(self), 0.0, True
        self._found: Found[Item] | None = None

    @property
    def browser(self) -> Session:
        return cast(Session, self.app)

    @property
    def memory(self) -> Vecmem:
        return self.browser.memory

    @property
    def private(self) -> dict[str, Any]:
        return {"private": self.browser.private}

    def elsewhere(self, project: str | None) -> list[str]:
        """A row names its project only if the bar above does not."""
        name = project or "global"
        return [] if name == self.browser.place else [one_line(name)]

    def fetching(self) -> Callable[[], Found[Item]]:
        """The call that gets the items, which is made in another thread."""
        raise NotImplementedError

    def key(self, item: Item) -> Hashable:
        raise NotImplementedError

    def lines(self, item: Item) -> tuple[Sequence[Part], Sequence[Part]]:
        raise NotImplementedError

    def drawing(self, item: Item) -> Drawing:
        raise NotImplementedError

    def may_keep_page(self, before: Item | None, now: Item | None) -> bool:
        """Whether a page that is being read can be spared a new layout when the store changes."""
        return before == now

    def compose(self) -> ComposeResult:
        yield Container(self.rows, self.page)

    def on_mount(self) -> None:
        self.rows.border_title = _WAITING
        self.reload()

    def clear(self) -> None:
        self.rows.show((), from_top=True)
        self.rows.border_title = _WAITING
        self.page.show(lambda width: "")

    def reload(self, *, from_top: bool = False) -> None:
        if from_top:
            self.pages, self._from_top = 1, True
        self.is_stale, began = False, time.monotonic()

        def put(found: Found[Item] | VecmemError) -> None:
            self._rested_at = time.monotonic() + _REST * (time.monotonic() - began)
            self._put(
                Found([], "", notices=[found.message, *filter(None, [found.hint])])
                if isinstance(found, VecmemError)
                else found
            )

        self._lane.ask(self.fetching(), put)

    def _put(self, found: Found[Item]) -> None:
        known, self._found = self._found.notices if self._found else (), found
        before = self.rows.current
        self.rows.show(found.items, from_top=self._from_top)
        self._from_top = self._from_top and self._lane.is_overtaken
        self.retitle()
        if not (self.has_class("zoomed") and self.may_keep_page(before, self.rows.current)):
            self.turn_page()
        if news := [notice for notice in found.notices if notice not in known]:
            self.browser.say(("; ".join(news), "yellow"))

    def catch_up(self) -> None:
        """With what others have written, but without ever keeping a core busy."""
        if self.is_stale and not self._lane.is_busy and time.monotonic() >= self._rested_at:
            self.reload()

    def retitle(self) -> None:
        marked = f" · {len(self.rows.marked):,} marked" if self.rows.marked else ""
        self.rows.border_title = Content((self._found.summary if self._found else "") + marked)

    def turn_page(self) -> None:
        if (item := self.rows.current) is None:
            self.page.show(lambda width: styled((self.NOTHING, "dim")))
        else:
            self.page.show(self.drawing(item), self.key(item))

    def on_rows_moved(self) -> None:
        self.turn_page()
        is_near = self.rows.cursor >= len(self.rows.items) - _NEAR_THE_END
        if is_near and self._found and self._found.has_more and not self._lane.is_busy:
            self.pages *= 2
            self.reload()

    def action_zoom(self) -> None:
        if self.has_class("zoomed"):
            self.action_back()
        elif self.rows.items:
            self.add_class("zoomed")
            self.screen.set_focus(self.page)
            self.turn_page()

    def action_back(self) -> None:
        self.remove_class("zoomed")
        self.screen.set_focus(self.rows)
        self.turn_page()

    def enter(self) -> None:
        """Take the keys, when the view comes to the front."""
        self.screen.set_focus(self.page if self.has_class("zoomed") else self.rows)
        if self.is_stale:
            self.reload()
