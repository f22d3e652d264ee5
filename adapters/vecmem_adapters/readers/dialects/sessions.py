"""A host's conversation as records, in the project where it was held."""

from __future__ import annotations

import os
from collections.abc import Generator
from dataclasses import dataclass, field

from vecmem.core.records import CURRENT, ProjectChoice
from vecmem.formats.items import Item
from vecmem_adapters.readers.dialects.base import Session
from vecmem_adapters.readers.dialects.forks import Inheritance
from vecmem_adapters.readers.dialects.workspaces import workspace_project
from vecmem_adapters.readers.reading import Reading, Source
from vecmem_adapters.readers.speech import parts
from vecmem_adapters.readers.turns import Conversation

_MOST_ANCESTORS = 100


@dataclass
class Reached:
    """How far a thread has been stored, for a later reading to carry on from."""

    position: int = 0
    matched: list[str] = field(default_factory=list)


def _project(reading: Reading, session: Session) -> ProjectChoice:
    context = session.context
    # Capture may have known a folder that is gone, and OpenClaw's threads were once global.
    may_differ = session.host == "openclaw" or not os.path.isdir(context.folder)
    if reading.project is CURRENT and context.thread and may_differ:
        begun = reading.memory.list(thread=context.thread[:400], all_projects=True, limit=1)
        if begun and begun[0].source == session.host:
            return begun[0].project
    if session.host == "openclaw" and (own := workspace_project(reading, context.folder)):
        return own
    return reading.project_at(context.folder, context.remote, context.branch)


def session_items(
    reading: Reading,
    source: Source,
    session: Session,
    reached: Reached,
    descendants: tuple[str, ...] = (),
) -> Generator[Item, None, bool]:
    """Returns False if the conversation was left out for its project, and may be wanted later."""
    context, conversation, inheritance = session.context, None, None
    for turn in session.turns:
        if isinstance(turn, Item):
            yield turn
            continue
        if context.subagent:
            break
        if conversation is None:
            project = _project(reading, session)
            if reading.leaves_out(project, context.folder):
                return False
            conversation = Conversation(
                reading,
                session.host,
                context.thread or _unnamed_thread(source),
                project,
                source.name,
                position=reached.position,
                matched=reached.matched,
                is_stray=session.is_stray,
            )
            is_circle = context.thread in descendants or len(descendants) > _MOST_ANCESTORS
            if not (reached.position or is_circle) and (origin := session.origin(turn)):
                inheritance = Inheritance(reading, project, session, origin)
        if inheritance and inheritance.takes(turn):
            conversation.position += len(parts(turn.text))
            continue
        yield from _inherited(reading, source, inheritance, (*descendants, context.thread))
        inheritance = None
        yield from conversation.from_transcript(turn)
    yield from _inherited(reading, source, inheritance, (*descendants, context.thread))
    if conversation:
        reached.position, reached.matched = conversation.position, conversation.matched
    return True


def _unnamed_thread(source: Source) -> str:
    return source.path.name.partition(".")[0]


def _inherited(
    reading: Reading, source: Source, inheritance: Inheritance | None, descendants: tuple[str, ...]
) -> Generator[Item, None, None]:
    if inheritance and (parent := inheritance.missing()):
        yield from session_items(reading, source, parent, Reached(), descendants)
