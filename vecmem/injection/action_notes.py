"""Choose what an action is shown: for each note that it matches, the passage with the lesson."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.injection import actions, fixes
from vecmem.injection.actions import Action, Match
from vecmem.injection.delivery import Conversation, Pick
from vecmem.memories import triggering
from vecmem.store import memories, meta, triggers
from vecmem.store.database import Sql
from vecmem.store.scope import Scope
from vecmem.text.outline import TRAIL
from vecmem.text.terms import index_terms
from vecmem.text.triggers import CUE, ENTRY, QUOTE, Trigger
from vecmem.workspace.workspace import Workspace

_MOST_MATCHES = 20
_LEAST_SHARED = 3  # terms, between an entry of a list and a passage of another section


def checked_action(folder: Path, files: object, command: object, failure: object) -> Action:
    """A caller may give one file by itself."""

    def text(name: str, value: object) -> str:
        if not isinstance(value, str):
            raise invalid(f"{name} must be text, got {quoted(value)}")
        return value.encode(errors="replace").decode()

    several = files if isinstance(files, Iterable) and not isinstance(files, str) else [files or ""]
    paths = [os.fspath(path) if isinstance(path, os.PathLike) else path for path in several]
    return Action(
        folder,
        [text("each of files", path) for path in paths],
        text("command", command or ""),
        text("failure", failure or ""),
    )


def _behind_entry(sql: Sql, key: int, entry: Trigger, scope: Scope) -> Pick | None:
    """A list of files teaches nothing, but what it says of one may lead to the lesson beside it."""
    (row,) = memories.by_keys(sql, [key])
    folders, _, name = entry.pattern.rpartition("/")
    said = row.text[entry.start : entry.stop].replace(f"{folders}/{name}", name)
    wanted = set(index_terms(said.replace(name, name.partition(".")[0])).split())
    passages = triggers.same_document(sql, key, scope)
    # The words of the document's title are in every section, and tell none from another.
    wanted -= set(index_terms(row.text.partition("\n")[0].rpartition(TRAIL)[0]).split())
    shared = [wanted.intersection(terms.split()) for *_, terms in passages]
    holders = Counter(term for terms in shared for term in terms)
    scored = []
    for terms, (memory, start, stop, _) in zip(shared, passages, strict=True):
        rarity = sum(math.log(1 + len(passages) / holders[term]) for term in terms)
        if len(terms) >= (1 if memory == key else _LEAST_SHARED):
            scored.append((memory == key, rarity, memory, start, stop))
    if not scored:
        return None
    *_, memory, start, stop = max(scored)
    return Pick(memory, (start, stop), why=f"its document lists {entry.pattern}")


def _by_triggers(sql: Sql, found: list[Match], scope: Scope) -> Iterator[Pick]:
    is_named = False
    for _, key, trigger in found:
        if trigger.voice == ENTRY and trigger.kind != QUOTE:
            lesson = _behind_entry(sql, key, trigger, scope)
            # Another section is a guess, which is worth making only when nothing else is known.
            if lesson and (lesson.key == key or not is_named):
                yield lesson
            continue
        is_named = True
        if trigger.voice == CUE:
            yield Pick(key, why=f"it has the cue {trigger.pattern}")
        else:
            yield Pick(key, (trigger.start, trigger.stop), why=f"it names {trigger.pattern}")


def _by_errors(sql: Sql, action: Action, conversation: Conversation) -> Iterator[Pick]:
    spans = fixes.quoting(sql, action.errors, conversation.scope)
    rows = [row for row in memories.by_keys(sql, spans) if not conversation.has_said(row)]
    for note in (row for row in rows if row.thread is None):
        yield Pick(note.key, spans[note.key], why="it quotes the error")
    for turn in (row for row in rows if row.thread is not None):
        if fix := fixes.fix_after(sql, turn.key, action.errors, conversation.scope):
            yield Pick(*fix, why="the same error was fixed there")
            return


def choose(sql: Sql, action: Action, conversation: Conversation) -> list[Pick]:
    """The best picks. What is known of an error comes before its command.

    Those that the conversation has been shown keep their places, so that doing the same thing
    again does not bring ever weaker notes.
    """
    scope = conversation.scope
    found = actions.matches(sql, action, scope)[:_MOST_MATCHES]
    chosen: dict[int, Pick] = {}
    for pick in chain(
        _by_triggers(sql, [match for match in found if match[0] >= actions.QUOTED], scope),
        _by_errors(sql, action, conversation),
        _by_triggers(sql, [match for match in found if match[0] < actions.QUOTED], scope),
    ):
        (row,) = memories.by_keys(sql, [pick.key])
        if not conversation.knows(row):
            chosen.setdefault(pick.key, replace(pick, asked=True))
        if len(chosen) == actions.MOST_NOTES:
            break
    return list(chosen.values())


def catch_up(workspace: Workspace) -> None:
    """Index some of the notes that an earlier release stored, unless another process is writing."""
    with workspace.db.read() as sql:
        is_due = meta.get(sql, meta.TRIGGERS_DUE)
    if is_due:
        with suppress(VecmemError), workspace.db.write(short_wait=True, durable=False) as sql:
            triggering.catch_up(sql)
