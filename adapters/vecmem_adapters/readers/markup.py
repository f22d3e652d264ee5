"""Files that are text only to a computer, and would make poor memories as they stand."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from vecmem_adapters.readers.reading import unsupported

_SAVE = "save it as plain text or Markdown, and import that"
_OPENINGS = {
    r"\{\\rtf\d": "rich text (RTF)",
    r"(?i)(?:<!--[^>]{0,500}>\s*)?<(?:!doctype\s+html|html[\s>]|head>|body[\s>])": "a web page",
    r"<\?xml\s|<svg\s": "XML",
    r"version https://git-lfs\S+\noid ": "a pointer to a file in Git LFS",
    r"%!PS": "PostScript",
    r"-----BEGIN [A-Z0-9 ]+-----": "a key, a certificate or an encrypted message",
    r"(?i)(?=(?:.+\n){0,100}?mime-version:)(?:[\w-]+:|From )": "an e-mail message in its encoded form",
}
_BY_SUFFIX = dict.fromkeys((".html", ".htm", ".xhtml"), "a web page")
_BY_SUFFIX |= dict.fromkeys((".xml", ".enex", ".opml"), "XML")
_ENCODED = re.compile(r"(?:data:[\w/+.-]+;base64,)?(?:[\w+/-]{60,}+\n?)++[\w+/-]*+=*", re.ASCII)
_EMBEDDED = re.compile(r"(data:[\w/+.-]{1,100};base64,)[A-Za-z0-9+/=]{100,}")
_DRAWING = re.compile(r"(?m)^(?:#+ Drawing\n)?```compressed-json\n[A-Za-z0-9+/=\s]*+```")
_LONGEST_HASH = 128


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return bool(re.match(r"\[?\s*+\{", text)) and bool(json.loads(text))
    return False


def _what(text: str, suffix: str) -> str | None:
    for opening, what in _OPENINGS.items():
        if re.match(opening, text[:20_000]):
            return what
    if len(text) > _LONGEST_HASH and _ENCODED.fullmatch(text) and len(set(text)) > 15:
        return "encoded data"
    return "JSON with no records in it" if _is_json(text) else _BY_SUFFIX.get(suffix)


def refuse_markup(text: str, suffix: str) -> None:
    if what := _what(text.strip(), suffix):
        raise unsupported(f"it is {what}", _SAVE)


def without_embedded_data(text: str) -> str:
    """Editors write a pasted picture into the note in base64, and Excalidraw its drawing."""
    text = _DRAWING.sub("", text) if "```compressed-json" in text else text
    return _EMBEDDED.sub(r"\1…", text) if ";base64," in text else text
