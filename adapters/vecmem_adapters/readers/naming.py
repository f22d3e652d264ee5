"""The title and cues that a file gives its notes, where it knows better than their text."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from vecmem.core.date_mentions import IN_A_TITLE
from vecmem.formats.labels import split_cues
from vecmem.text.outline import TRAIL
from vecmem.text.speech import keepable
from vecmem.text.terms import index_terms
from vecmem.text.titles import made_title
from vecmem_adapters.readers.markdown import Document

# Names that files have by convention, whatever they are about.
_USUAL = frozenset(
    index_terms(
        "readme claude agents gemini copilot instructions cursorrules rules skill memory memories"
        " user dreams notes index untitled draft misc local copy new text document file md"
    ).split()
)
_POSITION = r"^(?:0\d*|\d{1,2})[-_. ]+(?=[^\W\d])"  # as in 01-setup.md, unlike 1214-login-loop.md
_OPENING = 2_000  # characters; a word that a note has only further down is still worth a title


def _words(text: str) -> set[str]:
    """Split first, since a name with hyphens would also be indexed as one word."""
    return set(index_terms(re.sub(r"[-_.]", " ", text[:_OPENING])).split())


def _telling_name(path: Path, text: str) -> str:
    """A file's name, if it has a word that the text lacks."""
    stem = path.stem.encode(errors="replace").decode()
    stem = re.sub(_POSITION, "", re.sub(IN_A_TITLE, "", stem).strip("-_. "))
    news = {word for word in _words(stem) - _USUAL if len(word) > 1 or not word.isascii()}
    return stem if news and not news <= _words(text) else ""


def _stated(document: Document, name: str) -> str:
    value = document.header.get(name)
    return keepable(value) if isinstance(value, str) else ""


def section_title(path: Path, document: Document, text: str, headings: tuple[str, ...]) -> str:
    """A section's own heading follows the file's title, or all of a file's would be one."""
    if title := _stated(document, "title") or _stated(document, "name"):
        own = [heading for heading in headings[-1:] if heading.casefold() != title.casefold()]
        return TRAIL.join([title, *own])
    name = _telling_name(path, text)
    if not name:
        return ""
    made = made_title(text)
    stands_alone = _words(made) <= _words(name) if headings else len(_words(name)) > 1
    return name if stands_alone else f"{name}{TRAIL}{made}"


def first_line(path: Path, document: Document, text: str) -> str:
    """A name such as `Invoice service`. Editors show it above the note, which does not repeat it."""
    name = "" if not text or document.field("title", "name") else _telling_name(path, text)
    return name if " " in name and len(_words(name) - _USUAL) > 1 else ""


def topic_title(path: Path, document: Document, text: str) -> str:
    """A topic's file is named after its type and subject, so only a number there is news."""
    title = _stated(document, "title") or _stated(document, "description")
    if not title:
        return section_title(path, document, text, ())
    name = _telling_name(path, text) if re.search(r"\d", path.stem) else ""
    has_new_number = name and any(word.isdigit() for word in _words(name) - _words(text))
    return f"{name}{TRAIL}{title}" if has_new_number else title


def _listed(value: Any) -> list[Any]:
    return (
        split_cues(value)
        if isinstance(value, str)
        else value
        if isinstance(value, list)
        else [value]
    )


def _as_typed(cue: Any) -> Any:
    """YAML takes `- error: no space` for a mapping."""
    if isinstance(cue, dict) and len(cue) == 1:
        cue = ": ".join(map(str, *cue.items()))
    return keepable(cue) if isinstance(cue, str) else cue


def cues(path: Path, document: Document) -> list[Any]:
    """Our `cues`, Claude Code's `paths`, Cursor's `globs` and `description`, and Copilot's `applyTo`."""
    header, names = document.header, ("cues", "paths", "globs", "apply_to")
    found = [cue for name in names for cue in _listed(header.get(name, ""))]
    if path.suffix.lower() == ".mdc" or header.keys() & {"globs", "always_apply", "apply_to"}:
        found.append(_stated(document, "description"))
    return [cue for cue in map(_as_typed, found) if cue not in ("", "null", "~")]
