"""The parts of a Markdown file: its front matter, and its sections."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sized
from itertools import pairwise
from types import MappingProxyType
from typing import Any, NamedTuple

from vecmem.core.records import MAX_TAGS
from vecmem.formats.labels import unquoted
from vecmem.text.secrets import mask_secrets

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^[ \t]*([\w-]+):(?:[ \t]+(.*))?$", re.MULTILINE)
_LONGEST_FRONT_MATTER = 20_000
_LARGEST_HEADER = 2 * _LONGEST_FRONT_MATTER  # characters and items, with aliases written out
_DEEPEST_BRACKETS = 50
_DEEPEST_SPLIT = 3
_LONGEST_REPEATED = 300  # characters of a heading, in the sections under it


class Document(NamedTuple):
    """`first_line` is the number of the body's first line in the file.

    `labels` is the header with more salvaged from invalid YAML. Texts are made from `header`, so
    that they stay what they were when first imported.
    """

    header: dict[str, Any]
    body: str
    first_line: int = 1
    labels: Mapping[str, Any] = MappingProxyType({})

    def field(self, *names: str) -> str:
        """The first of these fields that holds text."""
        found = (self.header.get(name) for name in names)
        return next((v.strip() for v in found if isinstance(v, str) and v.strip()), "")

    @property
    def tags(self) -> list[str]:
        given = self.header.get("tags")
        listed = given if isinstance(given, list) else self.field("tags").split(",")
        return [tag.strip() for tag in listed if isinstance(tag, str) and tag.strip()][:MAX_TAGS]


class Section(NamedTuple):
    """`headings` are those that it stands under, the outermost first and its own last."""

    headings: tuple[str, ...]
    body: str
    line: int


def _is_in_proportion(loaded: Any) -> bool:
    """By aliases of aliases, a few lines of YAML can stand for gigabytes, or hold themselves."""
    waiting, size = [loaded], 0
    while waiting and size <= _LARGEST_HEADER:
        value = waiting.pop()
        size += len(value) if isinstance(value, Sized) else 0
        if isinstance(value, dict):
            waiting += [*value, *value.values()]
        elif isinstance(value, list | tuple):
            waiting += value
    return size <= _LARGEST_HEADER


def _nests_too_deeply(written: str) -> bool:
    """At each token, the YAML library looks again at every bracket that is still open."""
    depth = 0
    for bracket in re.findall(r"[][{}]", written):
        depth = depth + 1 if bracket in "[{" else max(depth - 1, 0)
        if depth > _DEEPEST_BRACKETS:
            return True
    return False


def _yaml(written: str) -> Any:
    """None if it is not valid: people write `description: "This" and that`, and `globs: *.ts`."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if _nests_too_deeply(written):
        return None
    try:
        # Every value stays a string: `name: no` is no boolean, and a bad date is no crash.
        loaded = YAML(typ="base", pure=True).load(written)
    except (YAMLError, RecursionError, ValueError, OverflowError):  # the last two: "\U99999999"
        return None
    return loaded if _is_in_proportion(loaded) else None


def _field_by_field(written: str) -> dict[str, Any]:
    """Invalid YAML, in which one bad field costs no other its list or its further lines."""
    header: dict[str, Any] = {}
    for field in re.split(r"\n(?=[\w-]+[ \t]*:)", written):
        name, _, value = field.partition(":")
        items = re.findall(r"(?m)^[ \t]*-[ \t]+(.*?)(?:(?<![ \t])[ \t]++#.*)?$", value)
        if isinstance(valid := _yaml(field), dict):
            header |= valid
        else:
            header[name.strip()] = list(map(unquoted, items)) or " ".join(value.split())
    return header


def _header(header: Any) -> dict[str, Any]:
    if not isinstance(header, dict):
        return {}
    nested = header.get("metadata")
    header = (nested if isinstance(nested, dict) else {}) | header
    return {str(key).lower(): value for key, value in header.items()}


def parse(text: str) -> Document:
    found = _FRONT_MATTER.match(text[:_LONGEST_FRONT_MATTER])
    # Prose between two rules is no header, even with a colon in it.
    if found and re.match(r"(?:\s*#.*\n)*\s*[\"']?[\w-]+[\"']?[ \t]*:", found[1] or ""):
        valid = _yaml(found[1])
        if header := _header(dict(_FIELD.findall(found[1])) if valid is None else valid):
            labels = header | _header(_field_by_field(found[1])) if valid is None else header
            return Document(header, text[found.end() :], found[0].count("\n") + 1, labels)
    return Document({}, text)


def without_comments(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*<!--(?:(?!<!--|-->)[\s\S])*+-->[ \t]*$", "", text)


def _repeated(heading: str) -> str:
    """Masked before it is cut, since half a secret would not be recognised."""
    if len(heading) <= _LONGEST_REPEATED:
        return heading
    start = mask_secrets(heading)[0][: _LONGEST_REPEATED - 1]
    return f"{start.rpartition(' ')[0] or start}…"


def sections(body: str, first_line: int = 1) -> list[Section]:
    """Split at headings down to the third level. A `#` in a code block is no heading."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt("commonmark").disable(["inline", "html_block"]).parse(body)
    lines, found = body.split("\n"), []
    trail: dict[int, str] = {}
    start = heading_line = 0

    def close(end: int) -> None:
        text = "\n".join(lines[start:end]).strip("\n").rstrip()
        headings = tuple(filter(None, trail.values()))
        found.append(Section(headings, text, first_line + heading_line))

    for token, title in pairwise(tokens):
        if token.type != "heading_open" or token.level or not token.map:
            continue
        # Lines of prose with a rule right under them are a heading only to a parser.
        if (depth := int(token.tag[1])) > _DEEPEST_SPLIT or "\n" in title.content:
            continue
        close(token.map[0])
        trail = {level: _repeated(text) for level, text in trail.items() if level < depth}
        trail[depth] = title.content.strip()
        heading_line, start = token.map
    close(len(lines))
    # A heading with nothing under it, not even another, is itself the note. So is one that
    # is cut in those under it.
    return [
        section
        for section, after in zip(found, [*found[1:], None], strict=True)
        if section.body.strip()
        or (section.headings and not (after and after.headings[:-1] == section.headings))
    ]
