"""What the readers of all hosts' histories have in common."""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from vecmem.core.errors import VecmemError
from vecmem.formats.items import Item
from vecmem.text.sameness import comparable
from vecmem.text.secrets import mask_secrets
from vecmem_adapters.readers.json_lines import Cursor, values
from vecmem_adapters.readers.reading import Source
from vecmem_adapters.readers.speech import said
from vecmem_adapters.readers.turns import Turn, is_unnamed

Json = dict[str, Any]


def object_in(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def objects_in(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def word_in(value: Any) -> str:
    """Without half of a surrogate pair, which no path or query could hold."""
    if not isinstance(value, str) or value.isascii():
        return value if isinstance(value, str) else ""
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def parsed(written: Any) -> Json:
    """A JSON object from a database's cell, as text or bytes. Anything else is empty."""
    with suppress(ValueError, TypeError, RecursionError):
        return object_in(json.loads(written))
    return {}


def by_name(turn: Turn) -> Hashable:
    return turn.name


def by_words(turn: Turn) -> Hashable:
    return turn.speaker, turn.exchange, comparable(mask_secrets(turn.text)[0])


@dataclass
class Context:
    """What earlier lines have established. It is bookmarked, so it holds nothing that was said."""

    thread: str = ""
    folder: str = ""
    remote: str = ""  # these two tell whose worktree the folder was, once it is gone
    branch: str = ""
    parent: str = ""  # the thread that this one was forked from
    exchange: str = ""
    started: str = ""
    messages: int = 0
    has_events: bool = False
    subagent: bool = False
    unattended: bool = False  # whether a timer, and no person, made the last prompt


@dataclass(frozen=True)
class Origin:
    """Where a fork's first turns may have been copied from, and how to tell a copy."""

    mark: Callable[[Turn], Hashable]
    parent: Callable[[], Session | None]


@dataclass
class Session:
    """One conversation. A transcript's context is complete once its first turn has been taken."""

    host: str
    context: Context
    turns: Iterable[Turn | Item]
    origin: Callable[[Turn], Origin | None] = lambda first: None
    is_stray: Callable[[str], bool] = is_unnamed


@dataclass(frozen=True)
class Listed:
    """A conversation in a database, which is loaded only if its `state` has changed."""

    thread: str
    state: Callable[[], Sequence[Any]]
    latest: float
    load: Callable[[], Session]


class Dialect:
    """Reads one transcript, a JSON value at a time."""

    host = ""
    appends = True  # whether a line never changes an earlier one, so that reading can be resumed
    stands_alone = True  # whether the file holds all of its conversation
    has_text = False  # whether its lines have a `text`, as vecmem's own records do
    empty = "it holds no turn between a person and their agent"

    def __init__(self, context: Context, source: Source) -> None:
        self.context, self.source = context, source

    @classmethod
    def wrote(cls, line: Json, path: Path) -> bool:
        raise NotImplementedError

    def read(self, line: Json) -> Iterable[Turn | None]:
        raise NotImplementedError

    def finish(self) -> Iterable[Turn | None]:
        """Turns that could not be judged before the end."""
        return ()

    @property
    def is_settled(self) -> bool:
        """False while it holds words that only a later line can judge, and no bookmark could keep."""
        return True

    def origin(self, first: Turn) -> Origin | None:
        """None unless the conversation may be a fork."""
        return None

    def _turn(self, speaker: str, content: Any, at: Any, name: Any = None) -> Turn | None:
        context = self.context
        context.messages += 1
        text, name = said(speaker, content), word_in(name) or str(context.messages)
        return Turn(speaker, text, at or context.started, context.exchange, name) if text else None

    def _turns(self, cursor: Cursor) -> Iterator[Turn | Item]:
        for number, value in values(self.source, cursor):
            if isinstance(value, VecmemError):
                yield Item(value, self.source.name, number)
            elif isinstance(value, dict):
                yield from (turn._replace(line=number) for turn in self.read(value) if turn)
        yield from filter(None, self.finish())

    def sessions(self, cursor: Cursor) -> Iterator[Session]:
        yield Session(self.host, self.context, self._turns(cursor), self.origin)

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(Context(), Source(path))

    @classmethod
    def whole(cls, paths: Iterable[Path]) -> Session | None:
        """The conversation in the first of these files that can be read."""
        for path in paths:
            with suppress(OSError, ValueError, VecmemError):
                session = next(cls.of(path).sessions(Cursor()))
                session.turns = [turn for turn in session.turns if isinstance(turn, Turn)]
                return session
        return None
