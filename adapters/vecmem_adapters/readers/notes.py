"""A file's notes as records that a later import of the same file recognises, edited or not."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from vecmem.core import clock
from vecmem.core.records import Kind, ProjectChoice
from vecmem.formats.items import Item, to_item
from vecmem.text.sameness import comparable, likeness, vocabulary
from vecmem.text.secrets import mask_secrets
from vecmem_adapters.readers.reading import Reading, Source
from vecmem_adapters.readers.speech import parts

if TYPE_CHECKING:
    from vecmem import Memory

_ALIKE = 0.5  # the share of its words that an edited note has in common with the old one
_MOST_COMPARISONS = 250_000


class Note(NamedTuple):
    """`name` tells it from the others in its file; None where the format gives no names."""

    text: str
    name: str | None = None
    at: datetime | None = None
    line: int | None = None


def _pair(notes: list[Note], keys: list[str | None], stored: list[Memory]) -> dict[int, Memory]:
    """The memory that each note already is: by its words, else its name, else its likeness."""
    paired: dict[int, Memory] = {}
    free = {memory.source_key: memory for memory in stored}
    by_words = {comparable(memory.text): memory.source_key for memory in stored}
    same_words = [by_words.get(comparable(note.text)) for note in notes] if stored else []
    for candidates in (same_words, keys):
        for number, key in enumerate(candidates):
            if number not in paired and key in free:
                paired[number] = free.pop(key)
    left = [number for number in range(len(notes)) if number not in paired]
    if not 0 < len(left) * len(free) <= _MOST_COMPARISONS:
        return paired
    old = {key: vocabulary(memory.text) for key, memory in free.items()}
    new = {number: vocabulary(notes[number].text) for number in left}
    scores = [(likeness(new[number], old[key]), number, key) for number in new for key in old]
    for score, number, key in sorted(scores, key=lambda each: -each[0]):
        if score >= _ALIKE and number not in paired and key in free:
            paired[number] = free.pop(key)
    return paired


def _in_parts(notes: Sequence[Note]) -> Iterator[Note]:
    for note in notes:
        for number, text in enumerate(parts(note.text), 1):
            name = note.name if note.name is None or number == 1 else f"{note.name}#{number}"
            if text:
                yield note._replace(text=text, name=name)


def note_items(
    reading: Reading,
    source: Source,
    found: Sequence[Note],
    project: ProjectChoice,
    kind: Kind,
    tags: Any = None,
) -> Iterator[Item]:
    notes = list(_in_parts(found))
    if not notes:
        yield source.skipped("it holds no text to keep")
        return
    names = [None if n.name is None else mask_secrets(n.name)[0][-500:] for n in notes]
    counts = Counter(names)
    keys = [None if n is None or counts[n] > 1 else f"{source.name}#{n}" for n in names]
    paired = _pair(notes, keys, reading.stored_notes(project, kind, source.name))
    taken = {memory.source_key for memory in paired.values()}
    modified = clock.moment(min(int(source.path.stat().st_mtime), int(clock.now())))
    for number, (note, key) in enumerate(zip(notes, keys, strict=True)):
        if known := paired.get(number):
            key = known.source_key
        elif key is None or key in taken:
            key = f"{source.name}#{os.urandom(6).hex()}"
        record = {
            "text": note.text,
            "kind": kind,
            "project": project,
            # Saving a file must not make every note in it new.
            "created_at": note.at or (known.created_at if known else modified),
            "tags": tags or None,
            "source": source.name,
            "source_key": key,
        }
        yield to_item(record, source.name, note.line)
