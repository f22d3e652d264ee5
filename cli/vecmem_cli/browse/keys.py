"""The footer and the help, both made from the bindings."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rich.table import Table
from rich.text import Text
from textual.binding import Binding, BindingType

Section = tuple[str, Sequence[tuple[str, str]]]
MOVING = [
    ("↑↓ jk", "move; also g G pgup pgdn"),
    ("enter", "read the page in full"),
    ("tab", "go to the page, and back"),
    ("esc", "back; clear marks, filters"),
]


def _named(bindings: Iterable[BindingType]) -> list[tuple[str, Binding]]:
    return [(b.key_display or b.key, b) for b in bindings if isinstance(b, Binding)]


def described(bindings: Iterable[BindingType]) -> list[tuple[str, str]]:
    return [(key, b.description) for key, b in _named(bindings) if b.description]


def footer(own: Iterable[BindingType], common: Iterable[BindingType], width: int) -> Text:
    """The view's own keys give way where there is no room, since the help has them all."""
    first, last = (
        [(key, b.tooltip) for key, b in _named(each) if b.tooltip] for each in (own, common)
    )
    first.append(("u", "undo"))
    while first and sum(len(key) + len(word) + 3 for key, word in first + last) > width:
        first.pop()
    pairs = (((key, "bold cyan"), (f" {word}  ", "dim")) for key, word in first + last)
    return Text.assemble(*(part for pair in pairs for part in pair))


def help_of(left: Sequence[Section], right: Sequence[Section]) -> Table:
    def column(sections: Sequence[Section]) -> Text:
        lines = []
        for title, keys in sections:
            lines.append(Text(title, "bold"))
            lines += [Text.assemble((f" {key:7}", "cyan"), does) for key, does in keys]
        return Text("\n").join(lines)

    table = Table.grid(padding=(0, 2))
    table.add_row(column(left), column(right))
    return table
