"""A memory's state as the body of a change, and back. What arrives is checked like any input."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

from vecmem.core import clock, fields
from vecmem.core.errors import invalid, quoted
from vecmem.core.records import MAX_TEXT_BYTES, Past, Record
from vecmem.formats import items
from vecmem.memories import masking
from vecmem.sync.seam import Json
from vecmem.sync.state import DEFAULTS, State, Successor, Text
from vecmem.text.secrets import mask_secrets

MAX_HISTORY_CHARACTERS = 2 * MAX_TEXT_BYTES  # in one change; the newest texts go first
_TIMES = ("created_at", "forgotten_at", "retired_at")
_AS_IN_A_RECORD = (
    "id", "kind", "privacy", "title", "cues", "tags", "source", "importance", "emotion", "pinned",
    "thread", "position", "speaker", "unmasked",
)  # fmt: skip
_READ_AS_A_RECORD = (
    *_AS_IN_A_RECORD, *_TIMES, "text", "author", "edited_at", "touched_at", "auto_id", "history",
    "use_log",
)  # fmt: skip
_STAMP = re.compile(r"(?!0{16})[0-3][0-9a-f]{15}(?:[0-9a-f]{8})?")
_UID = re.compile(r"[0-9a-f]{32}")


def _iso(at: float | None) -> str | None:
    return None if at is None else clock.moment(at).isoformat()


def _seconds(when: datetime | None) -> Any:
    return None if when is None else clock.seconds(when)


def _matching(pattern: re.Pattern[str], what: str, value: object) -> str:
    if not (isinstance(value, str) and pattern.fullmatch(value)):
        raise invalid(f"{quoted(value)} is not a {what}")
    return value


def stamp(value: object) -> str:
    return _matching(_STAMP, "stamp", value)


def uid(value: object) -> bytes:
    return bytes.fromhex(_matching(_UID, "uid", value))


def part(body: Json, name: str, kind: type) -> Any:
    """A list or an object, which is empty if it was left out."""
    value = body.get(name, kind())
    if not isinstance(value, kind):
        raise invalid(f"{name} must be {'a list' if kind is list else 'an object'}")
    return value


def newest_history(state: State) -> State:
    room, kept = MAX_HISTORY_CHARACTERS, []
    for at, words in reversed(state.history):
        if (room := room - len(words)) < 0:
            break
        kept.append((at, words))
    return replace(state, history=tuple(reversed(kept)))


def masked(state: State) -> State:
    """Without secrets, even those that its owner has kept as typed."""

    def mask(text: Any) -> Any:
        return text and mask_secrets(text)[0]

    values = state.values | {name: mask(state.values[name]) for name in ("title", "source")}
    values |= {name: tuple(map(mask, values[name])) for name in ("tags", "cues")}
    return replace(
        state,
        text=replace(state.text, words=mask(state.text.words)),
        values=values,
        history=tuple((at, mask(words)) for at, words in state.history),
    )


def to_body(state: State, describe: Callable[[int], Json | None]) -> Json:
    """What a reader looks for comes first, and a field at its default is left out."""
    text, values = state.text, state.values
    given = {name: value for name, value in values.items() if value != DEFAULTS[name]}
    body = {
        "id": values["id"],
        "text": text.words,
        "author": text.by,
        **{name: given.get(name) for name in _AS_IN_A_RECORD},
        **{name: _iso(values[name]) for name in _TIMES},
        "edited_at": _iso(text.edited_at),
        "touched_at": _iso(state.touched_at),
        "project": describe(values["project"]),
        "superseded": [
            {"by": each.uid, "at": _iso(each.at), "within": describe(each.within or 0)}
            for each in values["superseded"]
        ],
        "history": [{"text": words, "replaced_at": _iso(at)} for at, words in state.history],
        "use_log": [{"at": _iso(at), "layer": by, "weight": n} for at, by, n in state.uses],
        "auto_id": state.auto_id or None,
        "stamps": state.stamps | ({"text": text.stamp} if text.stamp else {}),
        "after": text.after,
        "split_from": state.origins,
    }
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in body.items()
        if value not in (None, (), [], {})
    }


def _record(body: Json, may_be_unmasked: bool) -> Record:
    given = {name: body[name] for name in _READ_AS_A_RECORD if name in body}
    record = items.from_json(given | ({} if may_be_unmasked else {"unmasked": None}))
    assert isinstance(record, Record)
    if record.id is None or record.created_at is None:
        raise invalid("it has no id or no created_at")
    if record.privacy == "P0":
        raise invalid("it says that it is P0, which never travels")
    masking.refuse_secret_names(record)
    return replace(masking.without_secrets(record)[0], unmasked=record.unmasked)


def _successor(given: object, place: Callable[[object], int]) -> Successor:
    if not isinstance(given, dict):
        raise invalid("superseded must be a list of objects")
    by = None if given.get("by") is None else uid(given["by"]).hex()
    at = clock.seconds(fields.time("a supersession's time", given.get("at")))
    return Successor(by, at, place(given.get("within")) or None)


def from_body(
    key: bytes, body: Json, place: Callable[[object], int], *, may_be_unmasked: bool
) -> State:
    """`place` gives this store's key for a project as it travels."""
    record = _record(body, may_be_unmasked)
    past, stamps = record.past or Past(), part(body, "stamps", dict)
    given = {name: getattr(record, name) for name in _AS_IN_A_RECORD}
    given |= {name: str(given[name]) for name in ("kind", "privacy") if given[name]}
    given |= {
        "title": record.title or None,
        "created_at": _seconds(record.created_at),
        "forgotten_at": _seconds(past.forgotten_at),
        "retired_at": _seconds(past.retired_at),
        "superseded": tuple(_successor(each, place) for each in part(body, "superseded", list)),
        "project": place(body.get("project")),
    }
    text = Text(
        record.text,
        stamp(stamps["text"]) if "text" in stamps else "",
        tuple(map(stamp, part(body, "after", list))),
        _seconds(past.edited_at),
        record.author,
    )
    return State(
        key,
        text,
        DEFAULTS | {name: value for name, value in given.items() if value is not None},
        {name: stamp(each) for name, each in stamps.items() if name in DEFAULTS},
        tuple((_seconds(each.replaced_at), each.text) for each in past.history),
        tuple(sorted((_seconds(use.at), str(use.layer), use.weight) for use in past.use_log)),
        tuple(uid(each).hex() for each in part(body, "split_from", list)),
        past.auto_id,
        _seconds(past.touched_at),
    )
