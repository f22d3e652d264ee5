"""basic-memory's notes, in which a list item may be a fact or a relation of the note's title."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from vecmem_adapters.readers import markdown
from vecmem_adapters.readers.markdown import Document
from vecmem_adapters.readers.programs import places

_ITEM = re.compile(r"[ \t]*+[-*+]\s++(.*)")
# A checkbox, a time code and a link are no category.
_CATEGORY = re.compile(r"\[(?![xX ?/-]\]|[\d:.,]+\])([^\[\]()]{1,100})\][ \t]+(?=\S)")
_RELATION = re.compile(r'(?:"([^"]{1,100})"|([^\W\d][\w-]*+))[ \t]+\[\[([^\[\]]+)\]\]( +\(.*\))?$')
_TAG = re.compile(r"(?<![^\s])#([^\W\d][\w/-]{0,99})")
_CLOSING_TAGS = re.compile(r"(?: #[^\W\d][\w/-]{0,99}){1,50}+(?= \(|$)")
_HEADING = re.compile(r"(?mi)^#{1,3} +(?:observations|relations)[ \t]*$")


def _items(text: str) -> Iterator[tuple[int, str]]:
    """List items with their lines' numbers. Those in a block of code are only examples."""
    in_code = markdown.code_lines(text)
    for number, line in enumerate(text.split("\n")):
        if number not in in_code and (item := _ITEM.match(line)):
            yield number, item[1].replace("\xa0", " ").strip()


def holds(path: Path, document: Document) -> bool:
    """Static site generators have a `permalink` too, and so the text must show it as well."""
    has_permalink = "permalink" in document.header
    if has_permalink and document.field("type") == "note":
        return True
    is_likely = (
        has_permalink
        or bool(_HEADING.search(document.body))
        or path.is_relative_to(places.basic_memory())
    )
    items = (
        [item for _, item in _items(document.body)] if is_likely or "[[" in document.body else []
    )
    signs = [any(map(pattern.match, items)) for pattern in (_CATEGORY, _RELATION)]
    return any(signs) if is_likely else all(signs)


def _fact(subject: str, item: str) -> tuple[str, list[str]] | None:
    if relation := _RELATION.match(item):
        verb = (relation[1] or relation[2]).replace("_", " ")
        return f"{subject} {verb} {relation[3]}{relation[4] or ''}", []
    category, tags = _CATEGORY.match(item), _TAG.findall(item)
    if not category and (not tags or item.startswith("[")):
        return None
    words = _CLOSING_TAGS.sub("", item[category.end() if category else 0 :])
    return f"{subject}: {words}", [category[1].strip(), *tags] if category else tags


def take_facts(subject: str, body: str) -> tuple[list[tuple[str, list[str], int]], str]:
    """Each fact with its tags and line, and the text with those lines left blank."""
    lines, facts = body.split("\n"), []
    for number, item in _items(body):
        if fact := _fact(subject, item):
            facts.append((*fact, number))
            lines[number] = ""
    return facts, "\n".join(lines)
