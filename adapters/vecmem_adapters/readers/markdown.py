"""The parts of a Markdown file: its front matter, and its sections."""

from __future__ import annotations

import re
from collections.abc import Sized
from itertools import pairwise
from textwrap import dedent
from typing import TYPE_CHECKING, Any, NamedTuple

from vecmem.core.records import MAX_TAGS
from vecmem.formats.items import field_name
from vecmem.formats.labels import split_tags, unquoted
from vecmem.text.secrets import mask_secrets

if TYPE_CHECKING:
    from markdown_it.token import Token

_ABOVE = r"\s*+(?:<!--(?>.*?-->)\s*+)*+"  # a licence, or a linter's setting
_FRONT_MATTER = re.compile(_ABOVE + r"---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_TOML_FRONT_MATTER = re.compile(r"\s*\+\+\+[ \t]*\n(.*?\n)\+\+\+[ \t]*(?:\n|\Z)", re.DOTALL)
_KEY = r"""["']?[$@]?\w[\w./-]*+(?: [\w./()-]++){0,3}["']?[ \t]*:"""
# YAML would take these for a comment: `description: shipped in #882`, and `tags: #ops`.
_UNQUOTED_HASH = re.compile(rf"""(?m)^([ \t]*{_KEY}[ \t]+)(?![\s"'\[{{>|])((?:.*[ \t])?#\S.*)$""")
_NO_SPACE = re.compile(r"(?m)^([A-Za-z_]+:)(?=[^\s/:])")  # as in `project:shop`
_COMMENT = re.compile(r"(?m)^[ \t]*<!--(?:(?!<!--|-->)[\s\S])*+-->[ \t]*$")
_LONGEST_FRONT_MATTER = 20_000
_LARGEST_HEADER = 2 * _LONGEST_FRONT_MATTER  # characters and items, with aliases written out
_DEEPEST_BRACKETS = 50
_DEEPEST_SPLIT = 3
_LONGEST_REPEATED = 300  # characters of a heading, in the sections under it


class Document(NamedTuple):
    """`first_line` is the number of the body's first line in the file."""

    header: dict[str, Any]
    body: str
    first_line: int = 1

    def field(self, *names: str) -> str:
        """The first of these fields that holds text."""
        found = (self.header.get(name) for name in names)
        return next((v.strip() for v in found if isinstance(v, str) and v.strip()), "")

    @property
    def tags(self) -> list[str]:
        given = self.header.get("tags") or self.header.get("tag")
        listed = given if isinstance(given, list) else split_tags(self.field("tags", "tag"))
        tags = (unquoted(tag).removeprefix("#") for tag in listed if isinstance(tag, str))
        return list(filter(None, tags))[:MAX_TAGS]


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
    for field in re.split(rf"\n(?={_KEY})", written):
        name, _, value = field.partition(":")
        items = re.findall(r"(?m)^[ \t]*-[ \t]+(.*?)(?:(?<![ \t])[ \t]++#.*)?$", value)
        if isinstance(valid := _yaml(field), dict):
            header |= valid
        elif re.match(_KEY, field):
            words = re.sub(r"^\[([^][]*)$", r"\1", " ".join(value.split()))  # a list left open
            header[unquoted(name)] = list(map(unquoted, items)) or unquoted(words)
    return header


def _header(header: Any) -> dict[str, Any]:
    if not isinstance(header, dict):
        return {}
    nested = header.get("metadata")
    header = (nested if isinstance(nested, dict) else {}) | header
    return {field_name(key): value for key, value in header.items()}


def _as_yaml_would(value: Any) -> Any:
    """With every value a string."""
    if isinstance(value, dict):
        return {key: _as_yaml_would(inner) for key, inner in value.items()}
    return list(map(_as_yaml_would, value)) if isinstance(value, list) else str(value)


def _toml_header(written: str) -> dict[str, Any]:
    import tomllib

    try:
        return _header(_as_yaml_would(tomllib.loads(written)))
    except (ValueError, RecursionError):
        return {}


def _yaml_header(written: str) -> dict[str, Any]:
    """Prose between two rules is no header, even with a colon in it."""
    written = _NO_SPACE.sub(r"\1 ", dedent(written))
    opening = re.match(rf"(?:\s*#.*\n)*+\s*({_KEY})\s", written)
    if not opening:
        return _header(_yaml(written)) if written.lstrip().startswith("{") else {}
    written = _UNQUOTED_HASH.sub(
        lambda m: "{}'{}'".format(m[1], m[2].rstrip().replace("'", "''")), written
    )
    valid = _yaml(written)
    is_prose = " " in opening[1].strip(": \t") and re.search(r"[.!?]\n|\n\n.", written)
    if is_prose and not (isinstance(valid, dict) and len(valid) > 1):
        return {}
    return _header(_field_by_field(written) if valid is None else valid)


def parse(text: str) -> Document:
    for pattern, read in ((_FRONT_MATTER, _yaml_header), (_TOML_FRONT_MATTER, _toml_header)):
        found = pattern.match(text[:_LONGEST_FRONT_MATTER])
        written = (found[1] or "").replace("\xa0", " ") if found else ""
        if found and ((header := read(written)) or not written.strip()):
            return Document(header, text[found.end() :], found[0].count("\n") + 1)
    return Document({}, text)


def _blocks(text: str) -> list[Token]:
    from markdown_it import MarkdownIt

    text = text.replace("#\xa0", "# ")  # on a Mac, the key that makes `#` also makes that space
    return MarkdownIt("commonmark").disable(["inline", "html_block"]).parse(text)


def code_lines(text: str) -> set[int]:
    """The numbers, from 0, of the lines in blocks of code."""
    blocks = (t.map for t in _blocks(text) if t.map and t.type in ("fence", "code_block"))
    return {number for start, end in blocks for number in range(start, end)}


def without_comments(text: str) -> str:
    """One in a block of code is part of the code."""
    if "<!--" not in text:
        return text
    in_code, kept, at, line, counted = code_lines(text), [], 0, 0, 0
    for comment in _COMMENT.finditer(text):
        line, counted = line + text.count("\n", counted, comment.start()), comment.start()
        if line not in in_code:
            kept.append(text[at : comment.start()])
            at = comment.end()
    return "".join(kept) + text[at:]


def shortened(heading: str) -> str:
    """For repeating. Masked before it is cut, since half a secret would not be recognised."""
    if len(heading) <= _LONGEST_REPEATED:
        return heading
    start = mask_secrets(heading)[0][: _LONGEST_REPEATED - 1]
    return f"{start.rpartition(' ')[0] or start}…"


def sections(body: str, first_line: int = 1) -> list[Section]:
    """Split at headings down to the third level. A `#` in a code block is no heading."""
    tokens, lines, found = _blocks(body), body.split("\n"), []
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
        trail = {level: shortened(text) for level, text in trail.items() if level < depth}
        trail[depth] = title.content.strip()
        heading_line, start = token.map
    close(len(lines))
    # A heading with nothing under it, not even another, is itself the note. So is one that
    # is cut in those under it.
    return [
        section
        for section, after in zip(found, [*found[1:], None], strict=True)
        if section.body.strip("-*_ \t\n")  # a rule alone says nothing
        or (section.headings and not (after and after.headings[:-1] == section.headings))
    ]
