"""Keep secrets out of a record: its words are masked, and a name that holds one is refused."""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import replace
from typing import Any

from vecmem.core.records import Privacy, Record, Revision
from vecmem.store.memories import Row
from vecmem.text.masking.first import first_masked
from vecmem.text.secrets import mask_secrets, refuse_secret_name, secret_in_name

UNMASKED_NOTICE = (
    "what looks like a secret was kept as typed: it is in plain, and agents may see it"
)
_NEVER_ENCRYPTED = ("id", "thread", "author", "project")
_NAMES = (*_NEVER_ENCRYPTED, "speaker", "source_key", "file")


def _words(record: Record, mask: Callable[[str], str]) -> dict[str, Any]:
    """The fields that are masked, as `mask` leaves them."""
    past = record.past
    if past and past.history:
        history = tuple(Revision(mask(each.text), each.replaced_at) for each in past.history)
        past = past._replace(history=history)
    return {
        "text": mask(record.text),
        "source": record.source and mask(record.source),
        "title": record.title and mask(record.title),
        "tags": record.tags and tuple(dict.fromkeys(map(mask, record.tags))),
        "cues": record.cues and tuple(dict.fromkeys(map(mask, record.cues))),
        "past": past,
    }


def _names(record: Record, fields: tuple[str, ...]) -> dict[str, str]:
    return {field: name for field in fields if isinstance(name := getattr(record, field), str)}


def _masked(record: Record, kept: Container[str | None] = ()) -> tuple[Record, list[str]]:
    kinds: list[str] = []

    def mask(text: str) -> str:
        masked, found = (text, []) if text in kept else mask_secrets(text)
        kinds.extend(found)
        return masked

    words = _words(record, mask)
    return replace(record, **words, vectors=None) if kinds else record, kinds


def secrets_in(record: Record) -> list[str]:
    """The kind of each secret in its words and its names."""
    in_names = map(secret_in_name, _names(record, _NAMES).values())
    return [*_masked(record)[1], *filter(None, in_names)]


def refuse_secret_names(record: Record, old: Row | None = None) -> None:
    """A name that the memory has already is no new leak."""
    if record.unmasked:
        return
    is_secret = (record.privacy or (old and old.privacy)) == Privacy.P0
    for field, name in _names(record, _NEVER_ENCRYPTED if is_secret else _NAMES).items():
        is_in_plain = old and (old.privacy != Privacy.P0 or field in _NEVER_ENCRYPTED)
        if not (is_in_plain and (field == "project" or name == getattr(old, field))):
            refuse_secret_name(field, name)


def without_secrets(record: Record, old: Row | None = None) -> tuple[Record, list[str]]:
    """The record with keys and tokens masked, and their kinds. P0 is the level for keeping one.

    `old` is the memory that it edits. What its owner had kept as typed stays so.
    """
    if (record.privacy or (old and old.privacy)) == Privacy.P0:
        return replace(record, unmasked=None) if record.unmasked else record, []
    if record.unmasked:
        return record if secrets_in(record) else replace(record, unmasked=None), []
    if old and old.unmasked and old.privacy != Privacy.P0:
        return _masked(record, {old.text, old.title, old.source, *old.tag_list, *old.cue_list})
    return _masked(record)


def uncovered(record: Record, old: Row) -> Record:
    """A record that lowers a memory from P0, with all else that this would put in plain."""
    stored = {
        name: getattr(old, name) for name in ("source", "title", "speaker", "source_key", "file")
    }
    stored |= {"tags": old.tag_list, "cues": old.cue_list}
    return replace(record, **{k: v for k, v in stored.items() if getattr(record, k) is None})


def for_import(typed: Record) -> tuple[Record, list[str]]:
    """As `without_secrets`. The record also tells how else its words may have been stored.

    They may have been kept as typed, masked by 0.1.0, or imported from an export of that.
    """
    record, kinds = without_secrets(typed)
    if record.privacy is Privacy.P0:
        return record, kinds
    # 0.1.0 read no titles or cues.
    unlabelled = replace(typed, title=None, cues=None) if typed.title or typed.cues else typed
    first = _words(unlabelled, first_masked)
    as_typed = _words(unlabelled, str)
    if not kinds and first == as_typed:
        return record, kinds
    exported = _words(replace(typed, **first), lambda text: mask_secrets(text)[0])
    return replace(record, other_forms=(first, exported, as_typed)), kinds


def masking_notice(kinds: list[str]) -> list[str]:
    if not kinds:
        return []
    secrets = "a secret was" if len(kinds) == 1 else f"{len(kinds):,} secrets were"
    return [f"{secrets} masked before anything was written: {', '.join(dict.fromkeys(kinds))}"]
