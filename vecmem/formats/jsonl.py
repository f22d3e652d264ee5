"""Read records from JSON Lines, a JSON array, or objects laid out over several lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from vecmem.core.errors import VecmemError, from_os_error, invalid
from vecmem.formats.items import KNOWN_KEYS, Item, record_items, tidy_keys
from vecmem.text import decoding
from vecmem.text.decoding import Line

MAX_DOCUMENT_CHARACTERS = 256 << 20
_DECODER = json.JSONDecoder(strict=False)  # a raw tab in a string is no reason to lose it
_BETWEEN = re.compile(r"[\s,\[\]\x1a\x1e]*")
_MOST_BROKEN = 1_000  # for each, the JSON library counts the lines from the very start

Value = tuple[int, Any]  # a line's number, and what starts there or the error that it gave


def _not_json(error: Exception) -> VecmemError:
    if isinstance(error, json.JSONDecodeError):
        return invalid(f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}")
    return invalid("not valid JSON: nested too deeply, or a number is too long")


def _document(text: str, first_line: int, unreadable: dict[int, VecmemError]) -> Iterator[Value]:
    """Each value in turn. After a broken one, reading picks up at the next that starts alike."""
    at, line, broken = 0, first_line, 0
    while True:
        start = _BETWEEN.match(text, at).end()  # type: ignore[union-attr]
        line += text.count("\n", at, start)
        if start == len(text):
            break
        if broken == _MOST_BROKEN:
            message = f"{broken:,} values are not valid JSON, so the rest was not read"
            yield line, invalid(message, "mend them, and import the file again")
            break
        try:
            value, at = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            value, broken = _not_json(error), broken + 1
            margin = text[text.rfind("\n", 0, start) + 1 : start]
            at = text.find("\n" + re.sub(r"\S", " ", margin) + "{", start)
            at = len(text) if at < 0 else at
        last = line + text.count("\n", start, at)
        damaged = [number for number in range(line, last + 1) if number in unreadable]
        yield (damaged[0], unreadable.pop(damaged[0])) if damaged else (line, value)
        line = last
    yield from unreadable.items()


def _laid_out(lines: Iterable[Line], first_line: int) -> Iterator[Value]:
    texts, size, unreadable = [], 0, {}
    for line in lines:
        if line.problem:
            unreadable[line.number] = line.problem
        texts.append(line.text)
        if (size := size + len(line.text)) > MAX_DOCUMENT_CHARACTERS:
            yield (
                first_line,
                VecmemError("too_large", "a JSON array is limited to 256 MB", "use JSON Lines"),
            )
            return
    yield from _document("\n".join(texts), first_line, unreadable)


def line_values(line: Line) -> Iterator[Value]:
    if line.problem:
        yield line.number, line.problem
    if not line.text.strip():
        return
    try:
        value = _DECODER.decode(line.text.rstrip(", \t"))
    except (ValueError, RecursionError) as error:
        run_together = list(_document(line.text, line.number, {}))
        if run_together and all(isinstance(value, dict) for _, value in run_together):
            yield from run_together
        elif not line.text.lstrip().startswith(("#", "//")):
            yield line.number, _not_json(error)
    else:
        several = isinstance(value, list) and value and all(isinstance(v, dict) for v in value)
        yield from ((line.number, each) for each in (value if several else [value]))


def values(lines: Iterator[Line]) -> Iterator[Value]:
    """The JSON values in a file, each with the line that it starts on."""
    lines = (line for line in lines if not line.text.startswith("```"))  # pasted from a chat
    first = next((line for line in lines if line.problem or line.text.strip()), None)
    if first is None:
        return
    ahead = list(islice(lines, 1))
    lines = chain([first], ahead, lines)
    opening, following = first.text.strip(), "".join(line.text for line in ahead).lstrip()
    if opening in ("[", "{", "[]") or (
        re.match(r"\[?\s*\{", opening)
        and not opening.endswith("}]")
        and (opening.startswith("[") or (following.startswith('"') and not opening.endswith("}")))
    ):
        yield from _laid_out(lines, first.number)
        return
    for line in lines:
        yield from line_values(line)


def unwrapped(value: Any) -> list[Any]:
    """The records inside {"memories": [...]}, or else the value itself."""
    if isinstance(value, dict) and "text" not in value:
        for key in ("memories", "records", "results", "items", "data"):
            if isinstance(value.get(key), list):
                return list(value[key])
    return [value]


def to_items(found: Iterable[Value], source: str) -> Iterator[Item]:
    """Checked records, then a remark on any keys that were not understood."""
    ignored: set[str] = set()
    for number, value in found:
        if isinstance(value, VecmemError):
            yield Item(value, source, number)
            continue
        for each in unwrapped(value):
            *remarks, item = record_items(each, source, number)
            yield from remarks
            if not (
                isinstance(item.content, VecmemError)
                or each.keys() <= KNOWN_KEYS
                or len(ignored) > 20
            ):
                ignored |= tidy_keys(each).keys() - KNOWN_KEYS
            yield item
    if ignored:
        yield Item(
            f"ignored unknown fields: {', '.join(sorted(key[:40] for key in ignored)[:20])}", source
        )


def guessed_encoding(encoding: str, source: str) -> Iterator[Item]:
    if not encoding.startswith("utf-"):
        name = encoding.title()
        yield Item(f"not UTF-8, so it was read as {name}; --encoding names another", source)


def read_jsonl(file: BinaryIO, source: str, encoding: str) -> Iterator[Item]:
    with decoding.open_text(file, encoding) as text:
        yield from to_items(values(decoding.lines(text)), source)


def read_file(path: Path, encoding: str | None = None) -> Iterator[Item]:
    try:
        with path.open("rb") as file:
            if encoding is None:
                encoding = decoding.detect_encoding(file.read(decoding.SAMPLE_BYTES))
                file.seek(0)
                yield from guessed_encoding(encoding, str(path))
            yield from read_jsonl(file, str(path), encoding)
    except OSError as error:
        raise from_os_error(error, path) from error
