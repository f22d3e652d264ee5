"""Tell whose JSON a file holds, and hand it to that reader."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.formats import aliases, jsonl
from vecmem.formats.items import KNOWN_KEYS, Item, tidy_keys
from vecmem_adapters.readers import json_lines, streamed, transcripts
from vecmem_adapters.readers.programs import (
    chatgpt,
    chats,
    claude_ai,
    claude_mem,
    mem0,
    memory_server,
)
from vecmem_adapters.readers.programs.values import Json
from vecmem_adapters.readers.reading import Reading, Source, unsupported

Reader = Callable[[Reading, Source, Iterable[tuple[int, Json]]], Iterator[Item]]

_OPENING_VALUES = 50
_SERVICES = (chatgpt.SERVICE, claude_ai.SERVICE)
# Each with the test that one of a file's first objects must pass.
_PROGRAMS: tuple[tuple[Callable[[Json], bool], Reader], ...] = (
    (claude_ai.is_memories, claude_ai.read_memories),
    (claude_ai.is_project, claude_ai.read_projects),
    (claude_mem.is_export, claude_mem.read_export),
    (mem0.is_export, mem0.read_export),
    (memory_server.is_graph, memory_server.read),
)


def _opening(source: Source) -> list[Json]:
    with closing(json_lines.values(source, json_lines.Cursor())) as found:
        return [value for _, value in islice(found, _OPENING_VALUES) if isinstance(value, dict)]


def _is_record(value: Any, *, is_alone: bool) -> bool:
    """Settings, translations, logs and tests' data may have a key named `text` or `message` too."""
    if not isinstance(value, dict):
        return False
    given = tidy_keys(value)
    record = aliases.with_usual_names(given)
    if "text" not in record:
        return "tombstone" in record
    if "text" in given and not is_alone:
        return True
    is_a_label = is_alone and re.fullmatch(r"[^\W\d]{1,12}", str(record["text"]))
    is_logged = "message" in given and "message" not in record and "speaker" not in record
    is_mostly_known = 2 * len(KNOWN_KEYS.intersection(record)) > len(record)
    return is_mostly_known and not (is_a_label or is_logged)


def _holds_records(source: Source, opening: list[Json]) -> bool:
    values = [record for value in opening for record in jsonl.unwrapped(value)]
    is_alone = values == opening[:1] and source.path.suffix.lower() == ".json"
    if is_alone:
        with source.open() as file:
            is_alone = b"[" not in file.read(1_000).partition(b"{")[0]
    return any(_is_record(value, is_alone=is_alone) for value in values)


def _service(source: Source) -> chats.Service | None:
    keys = streamed.opening_keys(source)
    return None if "text" in keys else next((s for s in _SERVICES if s.sign in keys), None)


def _program(opening: list[Json]) -> Reader | None:
    return next((read for test, read in _PROGRAMS if any(map(test, opening))), None)


def _read_program(reading: Reading, source: Source, read: Reader) -> Iterator[Item]:
    problems: list[Item] = []

    def objects() -> Iterator[tuple[int, Json]]:
        for line, value in jsonl.file_values(source.open(), source.encoding):
            if isinstance(value, dict):
                yield line, value
            else:
                is_problem = isinstance(value, VecmemError)
                problem = (
                    value if is_problem else invalid(f"expected an object, got {quoted(value)}")
                )
                problems.append(Item(problem, source.name, line))

    yield from read(reading, source, objects())
    yield from problems


def is_known(source: Source) -> bool:
    """For a file whose name does not say that it is JSON."""
    if _service(source) or transcripts.recognise(source):
        return True
    opening = _opening(source)
    return bool(_program(opening)) or _holds_records(source, opening)


def read_export(reading: Reading, source: Source) -> Iterator[Item] | None:
    """None unless it is another program's export."""
    if service := _service(source):
        return chats.read(reading, source, service)
    read = _program(_opening(source))
    return _read_program(reading, source, read) if read else None


def read_json(reading: Reading, source: Source, *, named: bool) -> Iterator[Item]:
    """A chat service's export is tried first, since it alone may be too large to parse whole."""
    if service := _service(source):
        yield from chats.read(reading, source, service)
    elif dialect := transcripts.recognise(source):
        yield from transcripts.read_transcript(reading, source, dialect)
    elif source.path.suffix.lower() == ".zst":
        raise unsupported("it is compressed, and is not a transcript")
    elif read := _program(opening := _opening(source)):
        yield from _read_program(reading, source, read)
    elif any(s.sign in value and "text" not in value for value in opening for s in _SERVICES):
        reason = "it is a chat service's export, with something else before its JSON"
        raise invalid(reason, "import the file as it was downloaded")
    elif named or _holds_records(source, opening):
        with source.open() as file:
            yield from jsonl.read_jsonl(file, source.name, source.encoding)
    else:
        raise unsupported("it holds neither records nor a conversation")
