"""The links and the prose of a Markdown text, by line. Code and comments hold neither."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

# Not a shell test `[[ -f x ]]`, a class `[[:alpha:]]`, a list `[[1, 2]]` or a link `[[1]](x)`.
_WIKI = re.compile(r"\[\[(?![\s:$\"']|[\d.]+,)([^\[\]\n]{1,300})\]\](?!\()")
# CommonMark allows no space in a bare target, but people write one and agents follow it.
_SPACED = re.compile(r"\[([^\[\]\n]{0,300})\]\(([^()<>\"\s][^()<>\"\n]{0,300}\.md)\)")


class Link(NamedTuple):
    line: int
    target: str
    wiki: bool


class Block(NamedTuple):
    """A paragraph, list item, heading or table cell; `kind` is its HTML tag."""

    line: int
    kind: str
    text: str  # with inline code, but without the names in wiki links
    prose: str  # without the code, and with a newline wherever the source has one
    links: list[Link]


def _brackets(state: StateInline, silent: bool) -> bool:
    """Read the links that the parser does not know, and note the line of those that it does."""
    if silent or not state.src.startswith(("[", "!["), state.pos):
        return False
    state.push("line", "", 0).meta["down"] = state.src.count("\n", 0, state.pos)
    if found := _WIKI.match(state.src, state.pos, state.posMax):
        state.push("wiki", "", 0).content = found[1]
    elif (found := _SPACED.match(state.src, state.pos, state.posMax)) and " " in found[2]:
        state.push("link_open", "", 0).attrs["href"] = found[2]
        state.push("text", "", 0).content = found[1]
    else:
        return False
    state.pos = found.end()
    return True


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable("table")
    parser.inline.ruler.before("link", "brackets", _brackets)
    return parser


def _block(line: int, kind: str, tokens: list[Token]) -> Block:
    text, prose, links, down = [], [], [], 0
    for token in tokens:
        if token.type == "line":
            down = token.meta["down"]
        elif token.type in ("link_open", "image"):
            target = token.attrs.get("href") or token.attrs.get("src") or ""
            links.append(Link(line + down, str(target), wiki=False))
        elif token.type == "wiki":
            links.append(Link(line + down, token.content, wiki=True))
        elif token.type == "code_inline":
            text.append(token.content)
            prose.append(" ")
        elif token.type in ("text", "softbreak", "hardbreak"):
            words = token.content if token.type == "text" else "\n"
            text.append(words)
            prose.append(words)
    return Block(line, kind, "".join(text), "".join(prose), links)


def blocks(text: str) -> Iterator[Block]:
    line, kind = 1, ""
    for token in _parser().parse(text):
        line = token.map[0] + 1 if token.map else line
        if token.type == "inline":
            yield _block(line, kind, token.children or [])
        kind = token.tag
