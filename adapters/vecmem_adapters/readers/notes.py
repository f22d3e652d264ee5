"""A file's notes as one item, by which a later import of the file recognises each, edited or not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from vecmem.core import clock
from vecmem.core.records import MAX_TAGS, Kind, ProjectChoice, Record
from vecmem.formats import labels
from vecmem.formats.items import Item, NoteFile, source_of, to_item
from vecmem.text.secrets import mask_secrets, refuse_secret_name
from vecmem_adapters.readers.reading import Source
from vecmem_adapters.readers.speech import parts


class Note(NamedTuple):
    """`name` tells it from the others in its file; None where the format gives no names."""

    text: str
    name: str | None = None
    at: datetime | None = None
    line: int | None = None
    title: str = ""
    tags: Sequence[str] = ()


def _in_parts(notes: Sequence[Note]) -> Iterator[Note]:
    for note in notes:
        for number, text in enumerate(parts(note.text), 1):
            name = note.name if note.name is None or number == 1 else f"{note.name}#{number}"
            if text:
                yield note._replace(text=text, name=name)


def note_items(
    source: Source,
    found: Sequence[Note],
    project: ProjectChoice,
    kind: Kind,
    tags: Sequence[str] = (),
    cues: Sequence[Any] = (),
    marks: Mapping[str, Any] | None = None,
) -> Iterator[Item]:
    """The tags, the cues and the other fields in `marks` are the file's, and go to each of its notes."""
    notes = list(_in_parts(found))
    if not notes:
        yield source.skipped("it holds no text to keep")
        return
    refuse_secret_name("path", source.name)
    refuse_secret_name("project", project if isinstance(project, str) else None)
    names = [None if n.name is None else mask_secrets(n.name)[0][-500:] for n in notes]
    counts, remarks = Counter(names), list[str]()
    shared = {"kind": kind, "project": project, "source": source.name, **(marks or {})}
    shared["cues"] = labels.fit_cues(cues, remarks) or None
    records: list[tuple[Record, int | None]] = []
    for note, name in zip(notes, names, strict=True):
        own = {
            "text": note.text,
            "created_at": note.at,
            "tags": [*tags, *note.tags][:MAX_TAGS] or None,
            "source_key": None if name is None or counts[name] > 1 else f"{source.name}#{name}",
            "title": labels.fit_title(note.title, remarks) if note.title else None,
        }
        item = to_item(shared | own, source.name, note.line)
        if isinstance(item.content, Record):
            records.append((item.content, note.line))
        else:
            yield item
    yield from (Item(remark, source.name) for remark in dict.fromkeys(remarks))
    if records:
        modified = clock.moment(min(int(source.path.stat().st_mtime), int(clock.now())))
        checked_project, is_whole = records[0][0].project, len(records) == len(notes)
        file = NoteFile(source_of(source.name), checked_project, records, modified, is_whole)
        yield Item(file, source.name)
