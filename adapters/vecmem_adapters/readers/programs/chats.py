"""What the exports of chat services have in common: an array of conversations, each a tree."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from vecmem.core.errors import invalid
from vecmem.core.records import Record
from vecmem.formats import labels
from vecmem.formats.items import Item
from vecmem.text.speech import keepable
from vecmem_adapters.readers import streamed
from vecmem_adapters.readers.programs.values import Json
from vecmem_adapters.readers.reading import Reading, Source
from vecmem_adapters.readers.turns import Conversation, Turn


@dataclass(frozen=True)
class Chat:
    id: str
    title: str
    turns: list[Turn]
    is_off_the_record: bool = False


@dataclass(frozen=True)
class Service:
    """`sign` is the key that only its conversations have."""

    name: str
    sign: str
    chat: Callable[[Json], Chat]


def branch(last: str, parents: Mapping[str, str]) -> list[str]:
    """The ids from a root down to `last`. A damaged tree may hold a circle."""
    chain: dict[str, None] = {}
    while last in parents and last not in chain:
        chain[last], last = None, parents[last]
    return list(reversed(chain))


def _items(reading: Reading, source: Source, service: Service, chat: Chat) -> Iterator[Item]:
    """The first turn carries the conversation's title."""
    thread = chat.id or chat.turns[0].name
    conversation = Conversation(reading, service.name, thread, reading.unplaced, source.name)
    title = keepable(chat.title)
    for turn in chat.turns:
        for item in conversation.from_transcript(turn):
            if title and isinstance(item.content, Record):
                titled = replace(item.content, title=labels.fit_title(title, []))
                item, title = item._replace(content=titled), ""
            yield item


def read(reading: Reading, source: Source, service: Service) -> Iterator[Item]:
    off_the_record = 0
    with reading.measuring(source.size()) as on_progress:
        for number, value in enumerate(streamed.elements(source, on_progress), 1):
            if not (isinstance(value, dict) and service.sign in value):
                yield Item(invalid(f"conversation {number:,} has no {service.sign}"), source.name)
            elif (chat := service.chat(value)).is_off_the_record:
                off_the_record += 1
            elif chat.turns:
                yield from _items(reading, source, service, chat)
    if off_the_record:
        remark = f'left out the conversations that are marked "do not remember": {off_the_record:,}'
        yield Item(remark, source.name)
