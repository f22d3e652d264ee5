"""What a note's front matter says: its date, its marks, and the facts that are its writer's own."""

from __future__ import annotations

import re
from datetime import datetime
from typing import Any

from vecmem.core import fields
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.records import Kind, Privacy
from vecmem.text.speech import keepable
from vecmem_adapters.readers.markdown import Document

_DATES = (
    "created_at created date_created creation_date created_on created_date created_time date"
    " pub_date publish_date published_at modified date_modified last_modified lastmod updated"
    " updated_at last_updated"
).split()
_LEVELS = dict(zip(("secret", "sensitive", "personal", "general", "public"), Privacy, strict=True))
_HUSHING = ("private", "secret", "sensitive", "confidential")
# Keys that are read for another purpose, or that only tell some program how to show the file.
_NO_FACTS = frozenset(
    (
        *_DATES,
        *"title description tags tag project kind privacy importance pinned".split(),
        *"cues paths globs apply_to always_apply trigger exclude_agent".split(),
        *"node_type origin_session_id metadata uid uuid generator".split(),
        *"layout template permalink slug draft publish published toc lang".split(),
        *"cssclass cssclasses image cover banner icon comments hide math".split(),
    )
)
_STANDS_IN_FOR = {"name": "title", "summary": "description"}
_PLACING = ("weight", "order", "position", "url")  # of a page in a site, unless they hold words
# Claude Code's, and those that only choose a site's template.
_PLAIN_TYPES = ("user", "feedback", "project", "reference", "note", "page", "post", "doc", "docs")
_DISPLAY = re.compile(r"(?:sidebar|nav|hide|show|toc|redirect|pagination|og)_")
_LONGEST_STATUS = 300  # since every section repeats it


def date(document: Document, remarks: list[str]) -> datetime | None:
    try:
        return fields.time("its date", written) if (written := document.field(*_DATES)) else None
    except VecmemError as problem:
        remarks.append(f"{problem.message}, so the file's own is used")
        return None


def kind(document: Document) -> Kind | None:
    return next((kind for kind in Kind if kind == document.field("kind").lower()), None)


def _privacy(written: str) -> Privacy:
    """A level that is not understood must not leave the note in plain view."""
    try:
        return _LEVELS.get(written.lower()) or fields.choice("privacy", written, Privacy)
    except VecmemError:
        message = f"privacy must be one of {', '.join(Privacy)}, got {quoted(written)}"
        raise invalid(message, "P0 is secret and P4 is public; correct the front matter") from None


def marks(document: Document, remarks: list[str]) -> dict[str, Any]:
    """The record fields that every note of the file gets."""
    found: dict[str, Any] = {}
    if written := _in_words(document.header.get("privacy")):
        found["privacy"] = _privacy(written)
    elif key := next((k for k in _HUSHING if document.field(k).lower() in ("true", "yes")), None):
        remarks.append(
            f"`{key}` in its front matter was ignored; `privacy: P0` makes a note secret"
        )
    for name, check in (("importance", fields.fraction), ("pinned", fields.flag)):
        try:
            if written := document.field(name):
                found[name] = check(name, written)
        except VecmemError as problem:
            remarks.append(f"{problem.message}, so it was ignored")
    return found


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ((key, _in_words(inner)) for key, inner in value.items())
        return ", ".join(f"{key}: {words}" for key, words in pairs if words)
    if isinstance(value, list):
        return ", ".join(filter(None, map(_in_words, value)))
    return "" if value in (None, "null", "~") else " ".join(str(value).split())


def _is_a_fact(document: Document, key: str) -> bool:
    if key in _STANDS_IN_FOR:
        return document.field(_STANDS_IN_FOR[key]) not in ("", document.field(key))
    if key == "type":
        return document.field(key).lower() not in _PLAIN_TYPES
    if key == "id":  # one that people quote, such as ADR-7
        return bool(re.fullmatch(r"[A-Z]+[- ]?\d+", document.field(key)))
    if key in _PLACING:
        return not re.fullmatch(r"-?\d+|/.*", document.field(key))
    return key not in _NO_FACTS and not _DISPLAY.match(key)


def facts(document: Document) -> str:
    """A line for each, such as `owner: Platform`."""
    own = (key for key in document.header if _is_a_fact(document, key))
    written = ((key.replace("_", " "), _in_words(document.header[key])) for key in own)
    return keepable("\n".join(f"{key}: {words}" for key, words in written if words))


def status(document: Document) -> str:
    """A decision that was superseded must say so in each of its sections."""
    written = keepable(_in_words(document.header.get("status")))
    return f"status: {written}" if 0 < len(written) <= _LONGEST_STATUS else ""
