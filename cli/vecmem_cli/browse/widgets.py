"""A list and a page that draw only the lines in sight."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import ClassVar, Generic, TypeVar

from rich.console import RenderableType
from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from vecmem.core.errors import VecmemError
from vecmem_cli.browse.jobs import Lane
from vecmem_cli.screen import Part, styled

Item = TypeVar("Item")
Drawing = Callable[[int], RenderableType]  # given the width
_ROW_HEIGHT = 2


class Rows(ScrollView, Generic[Item], can_focus=True):
    """Two lines an item. The cursor and the marks are signs in the margin, and need no colour."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "step(-1)"),
        Binding("down,j", "step(1)"),
        Binding("pageup", "leap(-1)"),
        Binding("pagedown", "leap(1)"),
        Binding("home,g", "step(-1000000)"),
        Binding("end,G", "step(1000000)"),
    ]

    class Moved(Message):
        """The cursor is on another item."""

    def __init__(
        self,
        lines: Callable[[Item], tuple[Sequence[Part], Sequence[Part]]],
        key: Callable[[Item], Hashable],
    ) -> None:
        super().__init__()
        self._lines, self._key = lines, key
        self.items: Sequence[Item] = ()
        self.marked: dict[Hashable, Item] = {}
        self.cursor = self._height = 0

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[Item], *, from_top: bool) -> None:
        """The cursor stays on its item, or in its place if that is gone. So do the marks."""
        places = {self._key(item): at for at, item in enumerate(items)}
        held = None if self.current is None else places.get(self._key(self.current))
        self.items = items
        self.marked = {key: items[places[key]] for key in self.marked if key in places}
        self.go_to(0 if from_top else self.cursor if held is None else held)

    def go_to(self, at: int) -> None:
        self.cursor = max(0, min(at, len(self.items) - 1))
        self._settle()

    def on_resize(self, event: events.Resize) -> None:
        if event.size.height != self._height:  # and not only the length of the list
            self._height = event.size.height
            self._settle()

    def _settle(self) -> None:
        """Keep the cursor in sight, and a whole item at the top."""
        in_sight, spare = divmod(max(self.size.height, _ROW_HEIGHT), _ROW_HEIGHT)
        self.virtual_size = Size(0, len(self.items) * _ROW_HEIGHT + spare)
        top = min(max(self.scroll_offset.y // _ROW_HEIGHT, self.cursor - in_sight + 1), self.cursor)
        self.scroll_to(y=top * _ROW_HEIGHT, animate=False, force=True, immediate=True)
        self.refresh()

    def action_step(self, by: int) -> None:
        self.go_to(self.cursor + by)
        self.post_message(self.Moved())

    def action_leap(self, pages: int) -> None:
        self.action_step(pages * max(1, self.size.height // _ROW_HEIGHT))

    def on_click(self, event: events.Click) -> None:
        if at := event.get_content_offset(self):
            self.action_step((at.y + self.scroll_offset.y) // _ROW_HEIGHT - self.cursor)

    def mark(self, items: Sequence[Item]) -> None:
        """Mark them, or unmark them if they all are."""
        chosen = {self._key(item): item for item in items}
        if chosen.keys() <= self.marked.keys():
            self.marked = {key: item for key, item in self.marked.items() if key not in chosen}
        else:
            self.marked |= chosen
        self.refresh()

    def render_line(self, y: int) -> Strip:
        at, line = divmod(y + self.scroll_offset.y, _ROW_HEIGHT)
        width = self.scrollable_content_region.width
        if at >= len(self.items):
            return Strip.blank(width, self.rich_style)
        item, is_current = self.items[at], at == self.cursor
        mark = "✓" if line == 0 and self._key(item) in self.marked else " "
        text = styled(
            ("▌" if is_current else " ", "cyan"), (mark, "bold green"), *self._lines(item)[line]
        )
        if is_current and line == 0:
            text.stylize_before("bold cyan", 2)
        text.truncate(width, overflow="ellipsis", pad=True)
        return Strip(text.render(self.app.console)).apply_style(self.rich_style)


class Page(ScrollView, can_focus=True):
    """It is laid out in a thread, since a conversation may have thousands of lines."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("k", "scroll_up"),
        Binding("j", "scroll_down"),
        Binding("space", "page_down"),
        Binding("g", "scroll_home"),
        Binding("G", "scroll_end"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._lane, self._strips = Lane(self), list[Strip]()
        self._drawing: Drawing | None = None
        self._subject: Hashable = None  # of what is drawn
        self._wanted: Hashable = None
        self._width = 0

    def show(self, drawing: Drawing, subject: Hashable = None) -> None:
        """It keeps its place for as long as it has the same subject."""
        self._drawing, self._width = drawing, self.scrollable_content_region.width
        width = self._width

        def lay_out() -> list[list[Segment]]:
            from vecmem_cli.browse.prose import laid_out

            return laid_out(drawing(width), width)

        def put(lines: list[list[Segment]] | VecmemError) -> None:
            if isinstance(lines, VecmemError):
                lines = [list(styled((lines.message, "red")).render(self.app.console))]
            self._strips = [Strip(line) for line in lines]
            self.virtual_size = Size(0, len(lines))
            if subject != self._subject:
                self.scroll_to(y=0, animate=False, immediate=True)
            self._subject = subject
            self.refresh()

        self._wanted = subject
        if width:
            self._lane.ask(lay_out, put)

    def on_resize(self) -> None:
        if self._drawing and self.scrollable_content_region.width != self._width:
            self.show(self._drawing, self._wanted)

    def render_line(self, y: int) -> Strip:
        at, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        strip = self._strips[at] if at < len(self._strips) else Strip([])
        return strip.adjust_cell_length(width).apply_style(self.rich_style)
