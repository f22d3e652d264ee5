"""A JSON array of any size, read one element at a time."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TextIO

import ijson

from vecmem.core.errors import VecmemError, invalid
from vecmem.text import decoding
from vecmem_adapters.readers.reading import Source

_CHUNK = 1 << 18
_LARGEST_ELEMENT = 64 << 20
_DEEPEST = 200
_SAMPLED_ELEMENTS = 3
_STEP = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_ESCAPE = re.compile(r"(?i)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)")
_PAIR_LENGTH = len(r"\ud83d\ude00")


class _Feed:
    """A text as the UTF-8 that the parser takes. It refuses half an emoji, which exports hold."""

    def __init__(self, text: TextIO, on_read: Callable[[], None]) -> None:
        self._text, self._on_read = text, on_read
        self._is_first = True
        self.unclaimed = 0  # characters that were read since the last whole element

    def read(self, size: int) -> bytes:
        if not size:  # the parser asks so, to learn whether we give bytes
            return b""
        chunk = self._text.read(size)
        for _ in range(1_000):  # so that no escape is cut in two
            if "\\" not in chunk[-_PAIR_LENGTH:] or not (more := self._text.read(64)):
                break
            chunk += more
        if self._is_first:
            chunk, self._is_first = chunk.lstrip("\ufeff"), False
        self.unclaimed += len(chunk)
        if self.unclaimed > _LARGEST_ELEMENT:
            raise VecmemError("too_large", "one conversation is over the limit of 64 MB")
        self._on_read()
        if "\\ud" in chunk or "\\uD" in chunk:
            chunk = _ESCAPE.sub(lambda found: r"\ufffd" if found[1] else found[0], chunk)
        return chunk.rstrip("\x1a").encode(errors="surrogatepass")


def _events(feed: _Feed) -> Iterator[tuple[str, Any, int]]:
    """With the depth after each, at which an outermost array does not count.

    The library's own `items` keeps a path for each level, which is quadratic in the depth.
    """
    depth = 0
    for event, value in ijson.basic_parse(
        feed, buf_size=_CHUNK, multiple_values=True, allow_comments=True, use_float=True
    ):
        if depth or event not in ("start_array", "end_array"):
            depth += _STEP.get(event, 0)
            if depth > _DEEPEST:
                raise invalid("not valid JSON: nested too deeply")
            yield event, value, depth


def opening_keys(source: Source) -> set[str]:
    """The keys of a file's first objects, as far as its first megabyte shows them."""
    keys, ended = set[str](), 0
    with (
        decoding.open_text(source.open(), source.encoding) as text,
        suppress(ijson.JSONError, UnicodeError, VecmemError),
    ):
        feed = _Feed(text, lambda: None)
        feed.unclaimed = _LARGEST_ELEMENT - decoding.SAMPLE_BYTES
        for event, value, depth in _events(feed):
            if event == "map_key" and depth == 1:
                keys.add(value)
            elif not depth and (ended := ended + 1) == _SAMPLED_ELEMENTS:
                break
    return keys


def elements(source: Source, on_progress: Callable[[int], None]) -> Iterator[Any]:
    """Those of an array, or a file's objects in turn. `on_progress` hears how far it was read."""
    count, builder = 0, ijson.ObjectBuilder()
    with source.open() as file, decoding.open_text(file, source.encoding) as text:
        feed = _Feed(text, lambda: on_progress(file.tell()))
        try:
            for event, value, depth in _events(feed):
                builder.event(event, value)
                if not depth:
                    yield builder.value
                    count, builder, feed.unclaimed = count + 1, ijson.ObjectBuilder(), 0
        except (ijson.JSONError, UnicodeError) as error:
            cause = str(error).split("\n")[0][:80].rpartition("error: ")[2].rstrip(". ")
            raise invalid(
                f"not valid JSON in conversation {count + 1:,} ({cause}), so the rest was not read",
                "the file may be cut short: download it again, and import that",
            ) from None
