"""Stored text as Markdown. No word of it is hidden, and nothing in it is followed or obeyed."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from itertools import dropwhile
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement, TableElement
from rich.padding import Padding
from rich.segment import Segment
from rich.text import Text
from rich.theme import Theme

from vecmem.text.defusing import without_invisible
from vecmem.text.safe import printable

LONGEST = 50_000  # characters of one text
_DEEPEST = 12  # levels of blocks, of which an item of a list takes two
_THEME = Theme(
    {f"markdown.h{level}": "bold" for level in range(1, 7)}
    | {"markdown.code": "yellow", "markdown.block_quote": "italic", "markdown.item.bullet": "dim"}
)
# Links, images and HTML stay as typed, since they could hide what an agent would read.
# An entity could spell a character that `printable` has taken out.
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable("table")
    .disable(["link", "image", "autolink", "reference", "entity", "escape"])
)


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Padding(Text(self.text.plain.rstrip(), "yellow", overflow="fold"), (0, 0, 0, 2))


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in getattr(table, "columns", ()):
                column.overflow = "fold"
            yield table


class _Prose(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "heading_open": _Heading,
        "table_open": _Table,
        "fence": _Code,
        "code_block": _Code,
    }

    def __init__(self, text: str, keep_breaks: bool) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(text)
        for token in (child for block in self.parsed for child in block.children or ()):
            if keep_breaks and token.type == "softbreak":
                token.type = "hardbreak"
            elif token.tag in ("em", "strong") and token.markup != "**":  # __init__.py, src/*.py
                token.type, token.tag, token.content = "text", "", token.markup

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """Rich puts a blank line before a list, even at the top."""
        yield from dropwhile(
            lambda part: part == Segment.line(), super().__rich_console__(console, options)
        )


def _loses_words(text: str, blocks: Sequence[Token]) -> bool:
    """Markdown drops a row's extra cells, what follows a fence's language, and what is nested deep."""
    kept = " ".join(f"{block.content} {block.info.strip().partition(' ')[0]}" for block in blocks)
    too_deep = any(block.level > _DEEPEST for block in blocks)
    return too_deep or not set(re.findall(r"\w+", text)) <= set(re.findall(r"\w+", kept))


def prose(text: str, *, keep_breaks: bool = False) -> RenderableType:
    """What was typed or pasted into a conversation is best read with its own line breaks."""
    plain = without_invisible(printable(text[:LONGEST].expandtabs(4)))
    rendered = _Prose(plain, keep_breaks)
    shown = Text(plain) if _loses_words(plain, rendered.parsed) else rendered
    if len(text) <= LONGEST:
        return shown
    return Group(
        shown, Text(f"… {len(text) - LONGEST:,} more characters: see `vecmem show`", "dim")
    )


def laid_out(page: RenderableType, width: int) -> list[list[Segment]]:
    console = Console(file=io.StringIO(), width=width, theme=_THEME, markup=False, emoji=False)
    return console.render_lines(page, pad=False)
