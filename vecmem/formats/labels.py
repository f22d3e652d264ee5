"""Titles, tags and cues as files give them. An unfit title or cue never costs the note."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from vecmem.core import fields
from vecmem.core.errors import VecmemError, quoted
from vecmem.core.records import MAX_CUE_LENGTH, MAX_CUES, MAX_TITLE_LENGTH
from vecmem.text.secrets import mask_secrets

_BETWEEN_COMMAS = re.compile(r"""\s*(?:"[^"]*"|'[^']*')\s*(?=,|$)|(?:\{[^{}]*\}|[^,])+""")
_IN_QUOTES = r"""'[^']*'|"[^"]*\""""
_IN_BRACKETS = re.compile(r"\[([^][]*)\]|\(([^()]*)\)|\{([^{}]*)\}|set\(()\)")
_BETWEEN_TAGS = re.compile(r"[,;|\n，；、]|\s(?=#[^\W\d])")


def unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if re.fullmatch(r""""[^"]*"|'[^']*'""", text) else text


def split_tags(written: str) -> list[str]:
    """Tags in one string: typed, as hashtags, or as Python, NumPy and PostgreSQL print a list."""
    if listed := _IN_BRACKETS.fullmatch(written.strip()):
        with suppress(ValueError):
            return [str(tag) for tag in json.loads(written) if type(tag) in (str, int)]
        written = "".join(listed.groups(""))
        if not re.sub(_IN_QUOTES, "", written).strip(", \n"):
            return [tag[1:-1] for tag in re.findall(_IN_QUOTES, written)]
    pieces = fields.written_list(written) or _BETWEEN_TAGS.split(written)
    tags = (re.sub(r"^#(?=[^\W\d])", "", unquoted(piece).strip("“”‘’")) for piece in pieces)
    return list(filter(None, tags))


def split_cues(written: str) -> list[str]:
    """Cues typed as one string: between line breaks, else semicolons, else commas.

    A comma in quotes, or in a glob's braces, is part of its cue.
    """
    written = written.strip()
    if written.startswith("[") and written.endswith("]"):
        with suppress(ValueError, RecursionError):
            return list(json.loads(written))
        written = written[1:-1]
    gap = next((gap for gap in "\n;" if gap in written), None)
    pieces = written.split(gap) if gap else _BETWEEN_COMMAS.findall(written)
    return [cue for cue in map(unquoted, pieces) if cue]


def _cut(what: str, value: Any, limit: int, remarks: list[str]) -> Any:
    if not isinstance(value, str):
        return value
    line = " ".join(value.split())
    if len(line) <= limit:
        return line
    line = mask_secrets(line)[0]  # half a secret would not be recognised
    remarks.append(f"{what} was cut to {limit} characters: {quoted(line)}")
    start = line[: limit - 1]
    return (start.rpartition(" ")[0] if " " in start[limit // 2 :] else start) + "…"


def _is_fit(what: str, value: Any, remarks: list[str]) -> bool:
    try:
        fields.name(what, value)
    except VecmemError as problem:
        remarks.append(f"{mask_secrets(problem.message)[0]}, so it was passed over")
        return False
    return True


def fit_title(value: Any, remarks: list[str]) -> Any:
    title = _cut("the title", value, MAX_TITLE_LENGTH, remarks)
    return title if _is_fit("the title", title, remarks) else None


def fit_cues(value: Any, remarks: list[str]) -> list[str]:
    listed = value.splitlines() if isinstance(value, str) else value
    given = listed if isinstance(listed, list | tuple) else [listed]
    cut = [_cut("a cue", cue, MAX_CUE_LENGTH, remarks) for cue in given if str(cue).strip()]
    cues = list(dict.fromkeys(str(cue) for cue in cut if _is_fit("a cue", cue, remarks)))
    if len(cues) > MAX_CUES:
        remarks.append(f"only the first {MAX_CUES} of {len(cues):,} cues were kept")
    return cues[:MAX_CUES]


def fitted(record: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """A record whose labels pass the checks, and what had to be done to them.

    Other programs' records have an `author` of any shape, which must not cost the note either.
    """
    record, remarks = dict(record), list[str]()
    if record.get("title") is not None:
        record["title"] = fit_title(record["title"], remarks)
    if record.get("cues") is not None:
        record["cues"] = fit_cues(record["cues"], remarks)
    if record.get("author") is not None and not _is_fit("the author", record["author"], remarks):
        del record["author"]
    return record, remarks
