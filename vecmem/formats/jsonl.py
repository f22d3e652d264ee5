"""Read records from JSON Lines, a JSON array, or objects laid out over several lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from vecmem.core.errors import VecmemError, from_os_error, invalid
from vecmem.core.records import Record
from vecmem.formats import aliases, labels
from vecmem.formats.items import KNOWN_KEYS, Item, record_items, tidy_keys
from vecmem.text import decoding
from vecmem.text.decoding import Line

MAX_DOCUMENT_CHARACTERS = 256 << 20
_DECODER = json.JSONDecoder(strict=False)  # a raw tab in a string is no reason to lose it
_BETWEEN = re.compile(r"(?:[\s,\[\]\x1a\x1e]++|(?://|#).*|/\*(?s:.*?)(?:\*/|\Z))*+")
_MOST_BROKEN = 1_000  # for each, the JSON library counts the lines from the very start
_MOST_JSON5 = 200_000  # characters in a file, since its library reads only some 50,000 a second
_MOST_JSON5_IN_A_LINE = 5_000
_WRAPPERS = ("memories", "records", "results", "items", "data", "notes", "facts", "entries")
_NAMING = {"id", "source_key", "thread"}

Value = tuple[int, Any]  # a line's number, and what starts there or the error that it gave


def _not_json(error: Exception) -> VecmemError:
    if isinstance(error, json.JSONDecodeError):
        return invalid(f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}")
    return invalid("not valid JSON: nested too deeply, or a number is too long")


def _as_json5(text: str) -> tuple[Any, int] | None:
    """The object that a text starts with, and its length, if only comments or commas spoil it."""
    import json5

    try:
        value, error, length = json5.parse(text, consume_trailing=False, strict=False)
    except RecursionError:
        return None
    return None if error or not isinstance(value, dict) else (value, length)


def _document(
    text: str, first_line: int, unreadable: dict[int, VecmemError], leniency: int
) -> Iterator[Value]:
    """Each value in turn. After a broken one, reading picks up at the next that starts alike.

    `leniency` is how many characters may be read as JSON5.
    """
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
            margin = text[text.rfind("\n", 0, start) + 1 : start]
            at = text.find("\n" + re.sub(r"\S", " ", margin) + "{", start)
            at = len(text) if at < 0 else at
            leniency -= at - start
            if leniency >= 0 and (found := _as_json5(text[start:at])):
                value, at = found[0], start + found[1]
            else:
                value, broken = _not_json(error), broken + 1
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
    yield from _document("\n".join(texts), first_line, unreadable, _MOST_JSON5)


def line_values(line: Line) -> Iterator[Value]:
    if line.problem:
        yield line.number, line.problem
    if not line.text.strip():
        return
    try:
        value = _DECODER.decode(line.text.rstrip(", \t"))
    except (ValueError, RecursionError) as error:
        objects = list(_document(line.text, line.number, {}, _MOST_JSON5_IN_A_LINE))
        if objects and all(isinstance(value, dict) for _, value in objects):
            yield from objects
        elif not line.text.lstrip().startswith(("#", "//")):
            yield line.number, _not_json(error)
    else:
        several = isinstance(value, list) and value and all(isinstance(v, dict) for v in value)
        yield from ((line.number, each) for each in (value if several else [value]))


def _first_line(lines: Iterator[Line]) -> Line | None:
    """Past any comments."""
    in_a_comment = False
    for line in lines:
        text = line.text.strip()
        if in_a_comment or text.startswith("/*"):
            _, closed, text = text.partition("*/")
            in_a_comment, line = not closed, line._replace(text=text)
        if line.problem or (text.strip() and not text.startswith(("//", "#"))):
            return line
    return None


def values(lines: Iterator[Line]) -> Iterator[Value]:
    """The JSON values in a file, each with the line that it starts on."""
    lines = (line for line in lines if not line.text.startswith("```"))  # pasted from a chat
    first = _first_line(lines)
    if first is None:
        return
    ahead = list(islice(lines, 1))
    lines = chain([first], ahead, lines)
    opening, following = first.text.strip(), "".join(line.text for line in ahead).lstrip()
    if re.fullmatch(r"(?:\[\]?|\{)\s*(?:/[/*].*)?", opening) or (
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
        has_text = any(isinstance(value.get(name), str) for name in aliases.OTHER_NAMES["text"])
        for listed in map(value.get, _WRAPPERS):
            if isinstance(listed, list) and (not has_text or dict in map(type, listed[:1])):
                return list(listed)
    return [value]


def _needs_its_title(record: dict[str, Any], titles: dict[int, str]) -> bool:
    """Whether only its title tells it from an earlier record, for which it would be taken."""
    title, text = record.get("title"), record.get("text")
    if not (isinstance(title, str) and isinstance(text, str)) or record.keys() & _NAMING:
        return False
    return titles.setdefault(hash(text), title) != title


def _record_items(
    given: dict[str, Any], source: str, line: int, titles_lead: bool, titles: dict[int, str]
) -> tuple[list[Item], set[str]]:
    """With the keys that were not understood."""
    record = aliases.with_usual_names(given)
    if isinstance(record.get("tags"), str):
        record = record | {"tags": labels.split_tags(record["tags"])}
    is_led = titles_lead or "text" not in given
    is_a_twin = not is_led and _needs_its_title(record, titles)
    whole = aliases.with_its_title(record) if is_led or is_a_twin else record
    *remarks, item = record_items(whole, source, line)
    if not isinstance(item.content, Record):
        return [*remarks, item], set()
    if remark := aliases.unread_date(record):
        remarks.append(Item(f"line {line}: {remark}", source, line))
    if is_led and whole is not record and record["text"]:  # 0.1.0 left its title out
        item = item._replace(content=replace(item.content, other_forms=({"text": record["text"]},)))
    return [*remarks, item], record.keys() - KNOWN_KEYS


def to_items(found: Iterable[Value], source: str, *, titles_lead: bool = False) -> Iterator[Item]:
    """Checked records, then a remark on any keys that were not understood.

    With `titles_lead`, or a text under another name than `text`, a title is the text's first line.
    """
    ignored, titles = set[str](), dict[int, str]()
    for number, value in found:
        if isinstance(value, VecmemError):
            yield Item(value, source, number)
            continue
        for each in unwrapped(value):
            if not isinstance(each, dict):
                yield from record_items(each, source, number)
                continue
            items, unknown = _record_items(tidy_keys(each), source, number, titles_lead, titles)
            yield from items
            if len(ignored) <= 20:
                ignored |= unknown
    if ignored:
        yield Item(
            f"ignored unknown fields: {', '.join(sorted(key[:40] for key in ignored)[:20])}", source
        )


def guessed_encoding(encoding: str, source: str) -> Iterator[Item]:
    if not encoding.startswith("utf-"):
        name = encoding.title()
        yield Item(f"not UTF-8, so it was read as {name}; --encoding names another", source)


def file_values(file: BinaryIO, encoding: str) -> Iterator[Value]:
    with decoding.open_text(file, encoding) as text:
        yield from values(decoding.lines(text))


def read_jsonl(file: BinaryIO, source: str, encoding: str) -> Iterator[Item]:
    return to_items(file_values(file, encoding), source)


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
