"""The app: its views, the bars above and below them, and the keys that hold everywhere."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Horizontal
from textual.widgets import Static

from vecmem.text.safe import one_line
from vecmem_cli.browse import keys
from vecmem_cli.browse.jobs import attempt
from vecmem_cli.browse.memories import Memories
from vecmem_cli.browse.session import Session
from vecmem_cli.browse.view import View
from vecmem_cli.screen import styled

if TYPE_CHECKING:
    from concurrent.futures import Future

    from vecmem import Listing, Monitor, Vecmem

# Each view's class and module. Only the first is imported before it is asked for.
VIEWS = {
    "Memories": "memories",
    "Conversations": "history",
    "Injections": "history",
    "Conflicts": "pairs",
    "Repeats": "pairs",
}
POLL_SECONDS = 0.5


def _view_class(name: str) -> Any:
    return getattr(import_module(f"vecmem_cli.browse.{VIEWS[name]}"), name)


class _Tab(Static):
    async def on_click(self) -> None:
        await self.run_action(f"app.show({self.name!r})")


class Browser(Session):
    CSS_PATH = "browse.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = "Rows"
    TITLE = "vecmem"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(number), f"show({name!r})") for number, name in enumerate(VIEWS, 1)),
        Binding("P", "project", "choose the project"),
        Binding("u", "undo", "undo the last change"),
        Binding("question_mark,f1", "help", key_display="?", tooltip="help"),
        Binding("q", "quit", "quit", tooltip="quit"),
        Binding("ctrl+c", "quit", priority=True),
    ]

    def __init__(
        self,
        memory: Vecmem,
        monitor: Monitor,
        where: dict[str, Any],
        *,
        words: str = "",
        filters: dict[str, Any] | None = None,
        private: bool = False,
        first: Future[Listing] | None = None,
    ) -> None:
        """`first` is the first view's listing, if that is already being fetched."""
        super().__init__(memory, where, private)
        self._monitor = monitor
        self.view: View[Any] = Memories(words, filters or {}, first)
        self._views = {"Memories": self.view}
        self._body, self._place = Container(self.view), Static(id="place")
        self._footer = Static(id="footer")
        self._tabs = [_Tab(f"{n} {name}", name=name) for n, name in enumerate(VIEWS, 1)]

    def compose(self) -> ComposeResult:
        yield Horizontal(*self._tabs, self._place, id="tabs")
        yield self._body
        yield self.message_line
        yield self._footer

    def on_mount(self) -> None:
        self.set_interval(POLL_SECONDS, self.follow)
        self._frame()

    def on_resize(self) -> None:
        self.call_later(self._frame)

    def _frame(self) -> None:
        for tab in self._tabs:
            tab.set_class(tab.name == self.view.TITLE, "current")
        self._place.update(styled(one_line(self.place or "all")))
        self._footer.update(keys.footer(self.view.BINDINGS, self.BINDINGS, self.size.width))

    def follow(self) -> None:
        """Show what other processes have written."""
        if attempt(self._monitor.changed) is True:
            for view in self._views.values():
                view.is_stale = True
        self.view.catch_up()

    def reload(self, *, from_top: bool = False) -> None:
        attempt(self._monitor.changed)
        for view in self._views.values():
            view.is_stale = True
        self.view.reload(from_top=from_top)

    async def action_show(self, name: str) -> None:
        self.view.display = False
        if name not in self._views:
            self._views[name] = _view_class(name)()
            await self._body.mount(self._views[name])
        self.view = self._views[name]
        self.view.display = True
        self.view.enter()
        self._frame()

    @work
    async def action_help(self) -> None:
        from vecmem_cli.browse.dialogs import Help

        views = [(name, keys.described(_view_class(name).BINDINGS)) for name in VIEWS]
        common = [(f"1-{len(VIEWS)}", "go to a view"), *keys.MOVING, *keys.described(self.BINDINGS)]
        await self.ask(
            Help(keys.help_of([("Everywhere", common), *views[1:4]], [views[0], views[4]]))
        )

    @work
    async def action_project(self) -> None:
        options: list[tuple[str, dict[str, Any]]] = [
            *([(f"here: {self.here} and global", {})] if self.here else []),
            ("all projects", {"all_projects": True}),
            ("global", {"project": None}),
            *((name, {"project": name}) for name in self.projects()),
        ]
        if chosen := await self.choose("Show", options):
            self.where = chosen[0]
            for view in self._views.values():
                view.clear()
            self._frame()
            self.reload(from_top=True)
