"""Questions, and the help screen."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from vecmem.text.safe import one_line
from vecmem_cli.screen import styled

_LISTED = 8
_MOST_OPTIONS = 100  # typing finds the others


class Confirm(ModalScreen[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,Y", "dismiss(True)"),
        Binding("n,N,escape,q", "dismiss(False)"),
    ]

    def __init__(self, question: str, subjects: Sequence[str] = ()) -> None:
        super().__init__()
        self._question, self._subjects = question, subjects

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static(styled((one_line(self._question, 300), "bold")))
            for subject in self._subjects[:_LISTED]:
                yield Static(styled(f"  {one_line(subject, 200)}"), classes="line")
            if len(self._subjects) > _LISTED:
                yield Static(styled((f"  and {len(self._subjects) - _LISTED:,} more", "dim")))
            yield Static(styled("\n", ("y", "bold cyan"), " yes  ", ("n", "bold cyan"), " no"))


class Choose(ModalScreen[tuple[Any] | None]):
    """Typing narrows the options. It gives the value in a tuple, since None may be one.

    With `typed`, such as "a new project", the typed words are an option too.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss(None)"),
        Binding("up", "step(-1)"),
        Binding("down", "step(1)"),
    ]

    def __init__(self, question: str, options: Sequence[tuple[str, Any]], typed: str = "") -> None:
        super().__init__()
        self._question, self._options, self._typed = question, options, typed
        self._list = OptionList(markup=False)
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static(styled((one_line(self._question), "bold")))
            yield Input(placeholder="Type, or choose with ↑ and ↓", compact=True)
            yield self._list

    def _matching(self) -> list[tuple[str, Any]]:
        words = self.query_one(Input).value.strip()
        found = [each for each in self._options if words.casefold() in each[0].casefold()]
        found.sort(key=lambda each: not each[0].casefold().startswith(words.casefold()))
        del found[_MOST_OPTIONS:]
        if words and self._typed and all(words != value for _, value in found):
            found.append((f"{words} ({self._typed})", words))
        return found

    def on_mount(self) -> None:
        self.set_focus(self.query_one(Input))
        self.on_input_changed()

    def on_input_changed(self, event: Input.Changed | None = None) -> None:
        if event:
            event.stop()
        self._list.set_options(styled(one_line(label)) for label, _ in self._matching())
        self._list.highlighted = 0

    def action_step(self, by: int) -> None:
        self._list.highlighted = (self._list.highlighted or 0) + by

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self._list.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        for _, value in self._matching()[event.option_index :][:1]:
            self.dismiss((value,))


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark,f1", "dismiss")]

    def __init__(self, keys: RenderableType) -> None:
        super().__init__()
        self._keys = keys

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog wide") as box:
            box.border_title, box.border_subtitle = "Keys", "esc closes"
            yield Static(self._keys)
