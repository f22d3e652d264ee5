"""Lines and tables: styled and wrapped on a terminal, plain in a pipe.

All text passes through here as data. It is never parsed as markup, and loses its control
and invisible characters. What reads a pipe may be an agent, so there it is also defused.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TextIO

from vecmem.text.defusing import defused, without_invisible
from vecmem.text.safe import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

Part = str | tuple[str, str]  # text, or text and its style
MAX_WIDTH = 110
_LEAD = r" *(?:(?:[-*+>]|\d{1,3}[.)]) +)?"  # a line's indent, and its bullet or number


def console(stream: TextIO) -> Console:
    from rich.console import Console

    made = Console(
        file=stream, color_system=None if os.environ.get("NO_COLOR") else "auto", highlight=False
    )
    made.width = min(made.width, MAX_WIDTH)
    return made


def _unbroken(part: Part) -> Part:
    """Spaced as an injected block spells an id, which every command accepts."""
    text, style = (part, "") if isinstance(part, str) else part
    return (" ".join(text.split()), style) if "\n" in text else part


def _plain(*parts: Part) -> str:
    return printable(defused("".join(p if isinstance(p, str) else p[0] for p in parts)))


def styled(*parts: Part) -> Text:
    from rich.text import Text

    pairs = ((part, "") if isinstance(part, str) else part for part in parts)
    return Text.assemble(*((without_invisible(printable(text)), style) for text, style in pairs))


def _hanging(console: Console, line: Text, width: int) -> Iterator[Text]:
    """An item of a list, or an indented line, goes on under its own first word."""
    line.expand_tabs(8)
    lead = re.match(_LEAD, line.plain)
    hang = lead.end() if lead and lead.end() <= width // 2 else 0
    for number, wrapped in enumerate(line[hang:].wrap(console, width - hang)):
        yield (styled(" " * hang) if number else line[:hang]) + wrapped


def _print(console: Console, line: Text, indent: int) -> None:
    line.rstrip()
    line.pad_left(indent)
    console.print(line, soft_wrap=True)


class Screen:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._console = console(stream) if stream.isatty() else None

    @property
    def fancy(self) -> bool:
        """Whether a person is looking."""
        return self._console is not None

    @property
    def width(self) -> int:
        return self._console.width if self._console else 80

    def line(self, *parts: Part, indent: int = 0, hang: int = 0) -> None:
        """One line, whatever an id, a tag or a path in it holds.

        Only a terminal wraps it, and then the rest stands `hang` columns further in.
        """
        parts = tuple(map(_unbroken, parts))
        if self._console is None:
            self.text(*parts, indent=indent)
            return
        room = max(self.width - indent - hang, 10)
        for number, wrapped in enumerate(styled(*parts).wrap(self._console, room)):
            _print(self._console, wrapped, indent + (hang if number else 0))

    def text(self, *parts: Part, indent: int = 0) -> None:
        """With its own line breaks."""
        if self._console is None:
            margin = " " * indent
            print(margin + _plain(*parts).replace("\n", f"\n{margin}"), file=self._stream)
            return
        for line in styled(*parts).split(allow_blank=True):
            for wrapped in _hanging(self._console, line, max(self.width - indent, 10)):
                _print(self._console, wrapped, indent)

    def clipped(self, *parts: Part, indent: int = 0) -> None:
        """One line, which a terminal cuts at its edge."""
        if self._console is None:
            self.line(*parts, indent=indent)
            return
        shown = styled(" " * indent, *map(_unbroken, parts))
        shown.truncate(self.width, overflow="ellipsis")
        self._console.print(shown, soft_wrap=True)

    def gap(self) -> None:
        if self.fancy:
            print(file=self._stream)

    def labelled(self, label: str, style: str, text: str) -> None:
        self.line((f"{label:7}", style), text, hang=7)

    def command(self, purpose: str, line: str) -> None:
        """A command to copy, so it is never wrapped."""
        if self._console is None:
            self.line(f"{purpose} {line}", indent=2)
        else:
            shown = styled((f"  {purpose} ", "dim"), _unbroken((line, "bold")))
            self._console.print(shown, soft_wrap=True)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Part]]) -> None:
        """The last column takes what room is left."""
        if self._console is None:
            for row in rows:
                print(
                    "  ".join(_plain(_unbroken(cell)) for cell in row).rstrip(),
                    file=self._stream,
                )
            return
        from rich.table import Table

        table = Table(
            box=None, pad_edge=False, expand=True, header_style="dim", show_header=any(header)
        )
        for number, title in enumerate(header, 1):
            last = number == len(header)
            table.add_column(
                title,
                no_wrap=last,
                overflow="ellipsis" if last else "fold",
                max_width=None if last else 26,
                ratio=int(last) or None,
            )
        for row in rows:
            table.add_row(*(styled(_unbroken(cell)) for cell in row))
        self._console.print(table)
