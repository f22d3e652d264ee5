"""A memory as `edit` shows it: its title, tags and cues as front matter, and then its text.

What is written is valid YAML. What is read need not be, since people type `title: Fix: see #12`
and `- *.py`, which YAML refuses or cuts short. A value without quotes is taken as it stands.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

from vecmem.core import fields
from vecmem.core.errors import invalid, quoted
from vecmem.formats.labels import split_cues

_KEYS = ("title", "tags", "cues")
_OPENING = re.compile(r"\s*---[ \t]*\n|(?=title:.*\ntags:)")
_CLOSING = re.compile(r"^---[ \t]*(?:\n|\Z)", re.MULTILINE)
_NEEDS_NO_QUOTES = re.compile(r"[^\W\d](?:[\w ./*+=@()?!-]*[\w./*)?!])?")
_YAML_WORDS = ("null", "true", "false", "yes", "no", "on", "off", "y", "n")
_NOT_IN_YAML = r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"
_LONGEST_QUOTED = 8_192  # characters; a longer value is over every limit


@dataclass(frozen=True)
class Editable:
    """A label is None if there was no front matter to give it."""

    text: str
    title: str | None = None
    tags: tuple[str, ...] | None = None
    cues: tuple[str, ...] | None = None


def _in_quotes(value: str) -> str:
    """As JSON, but for the characters that it leaves bare and YAML refuses or folds."""
    written = json.dumps(value, ensure_ascii=False)
    return re.sub(_NOT_IN_YAML, lambda found: f"\\u{ord(found[0]):04x}", written)


def _written(value: str) -> str:
    is_plain = _NEEDS_NO_QUOTES.fullmatch(value) and value.lower() not in _YAML_WORDS
    return value if is_plain else _in_quotes(value)


def render(memory: Editable) -> str:
    title = f" {_written(memory.title)}" if memory.title else ""
    tags = [_written(tag) for tag in memory.tags or ()]
    if tags != list(memory.tags or ()):
        tags = [_in_quotes(tag) for tag in memory.tags or ()]
    cues = "".join(f"\n  - {_written(cue)}" for cue in memory.cues or ()) or " []"
    return f"---\ntitle:{title}\ntags: [{', '.join(tags)}]\ncues:{cues}\n---\n{memory.text}\n"


def _scalar(lines: list[str]) -> str:
    if re.fullmatch(r"[|>][+-]?|null|~", lines[0]):
        lines = lines[1:]
    value = " ".join(lines).strip()
    if len(value) <= _LONGEST_QUOTED and re.fullmatch(r"""".*"|'.*'""", value):
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        try:
            read = YAML(typ="base", pure=True).load("\n ".join(lines))
        except (YAMLError, RecursionError, ValueError, OverflowError):
            return value
        return read if isinstance(read, str) else value
    return value


def _items(key: str, lines: list[str]) -> list[str]:
    first, *rest = lines
    if first in ("", "[]") and rest and rest[0].startswith("-"):
        items: list[list[str]] = []
        for line in rest:
            if not items or re.match(r"-(\s|$)", line):
                items.append([line[1:].strip()])
            else:
                items[-1].append(line)
        return [_scalar(item) for item in items]
    if first.startswith("["):
        if not lines[-1].endswith("]"):
            raise invalid(f"the list of {key} opens with [ and does not end with ]")
        return split_cues(" ".join(lines))
    return split_cues(
        "\n".join(line for line in lines if not re.fullmatch(r"[|>][+-]?|null|~", line))
    )


def _fields(header: str) -> dict[str, list[str]]:
    """Each field's lines, the first being what follows its colon."""
    found: dict[str, list[str]] = {}
    lines: list[str] | None = None
    for line in header.split("\n"):
        name, colon, value = line.partition(":")
        if re.match(r"\s*$|#|\s+#\s", line):  # blank, or a comment
            continue
        if colon and (key := name.rstrip().lower()) in _KEYS:
            if key in found:
                raise invalid(f"the front matter gives {key} twice")
            lines = found[key] = [value.strip()]
        elif lines is not None and line[0] in " \t-":
            lines.append(line.strip())
        else:
            raise invalid(f"the front matter takes title, tags and cues, but has {quoted(line)}")
    return found


def parse(document: str) -> Editable:
    """A field that the front matter lacks is empty. Line ends become those of Unix."""
    document = document.removeprefix("\ufeff").replace("\r\n", "\n")
    if not (opening := _OPENING.match(document)):
        return Editable(document.strip("\n"))
    if not (closing := _CLOSING.search(document, opening.end())):
        raise invalid("the front matter is not closed by a line of ---")
    found = _fields(document[opening.end() : closing.start()])
    return Editable(
        document[closing.end() :].strip("\n"),
        fields.title("title", _scalar(found.get("title", [""]))),
        fields.tags("tags", _items("tags", found.get("tags", [""]))),
        fields.cues("cues", _items("cues", found.get("cues", [""]))),
    )
