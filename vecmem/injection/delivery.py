"""Turn picks into a block for one conversation: leave out what it has, and log what it gets."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vecmem.core.errors import VecmemError
from vecmem.core.records import CURRENT, SEALED, Occasion
from vecmem.core.repositories import find_repository
from vecmem.injection import entries
from vecmem.injection.block import Entry, render
from vecmem.injection.repeats import Facts
from vecmem.memories.memory import Memory, load
from vecmem.recall.excerpts import Excerpt, Span, excerpt_at
from vecmem.recall.exchange import partners
from vecmem.store import injections, memories, sessions
from vecmem.store.database import Sql
from vecmem.store.injections import Injection
from vecmem.store.memories import Row
from vecmem.store.projects import GLOBAL
from vecmem.store.scope import Scope
from vecmem.store.sessions import WHOLE, Seen, Session
from vecmem.text.fence import neutralise
from vecmem.workspace import projects
from vecmem.workspace.visibility import visible
from vecmem.workspace.workspace import Workspace


@dataclass(frozen=True)
class Pick:
    """A memory for a block."""

    key: int
    span: Span | None = None  # the part that answers; None: all of it
    shown: bool = True  # False: only offered
    asked: bool = False  # for a prompt or an action, and not for a conversation's start
    probability: float | None = None
    handoff: bool = False
    why: str = ""  # for an action
    also: Span | None = None  # a second part, of a long note


@dataclass(frozen=True)
class Delivered:
    pick: Pick
    memory: Memory
    entry: Entry
    seen: Seen  # what the conversation holds of it from now on


def _version(memory: Memory) -> str:
    return f"{memory.edited_at} {len(memory.conflicts)} {memory.file_state}"


def _still_says(path: str, note: str) -> bool:
    """A note keeps the name of another file that had it, also when that file has changed since."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return (note.partition("\n\n")[2] or note) in file.read()
    except OSError:
        return False


class Conversation:
    """What a conversation already holds. It is read in one transaction, and saved in a later one."""

    def __init__(
        self,
        sql: Sql,
        workspace: Workspace,
        session: str | None,
        now: float,
        notices: list[str],
        *,
        holding: Iterable[str] | None = None,
        lasting: bool = True,
        loaded: Iterable[str | os.PathLike[str]] = (),
    ) -> None:
        self._workspace, self.session, self.now = workspace, session, now
        self._notices, self._loaded, self._lasting = notices, list(loaded), lasting
        here = projects.for_reading(sql, workspace.folder, CURRENT)
        self.project = here[0] if here else GLOBAL
        self.scope = Scope(here)
        if workspace.config.inject_sensitive:
            self.scope = visible(sql, workspace, self.scope, notices)

        self._saved = sessions.find(sql, session) if session else None
        self.state = self._saved or Session(started_at=now, compacted_at=0.0)
        self._seen = sessions.seen(sql, session) if session else {}
        self._lost: set[int] = set()
        self._inherited: dict[int, Seen] = {}
        if holding is not None:
            held = set(map(neutralise, holding))
            if session and held and not self._saved:  # a fork
                self._inherited = self._seen = sessions.seen_by_parent(sql, held)
            self._lost = {
                key for key, seen in self._seen.items() if neutralise(seen.id) not in held
            }
            self._seen = {key: seen for key, seen in self._seen.items() if key not in self._lost}
            if self._saved and (self._lost or not held):
                self.state = self.state._replace(compacted_at=now)

    @cached_property
    def _loaded_files(self) -> set[str]:
        return {os.path.realpath(self._workspace.folder / path) for path in self._loaded}

    def has_loaded(self, source: str | None) -> bool:
        """Whether the host has itself put this file into the conversation."""
        if not (source and self._loaded):
            return False
        repository = find_repository(self._workspace.folder)
        root = repository.root if repository else self._workspace.folder
        return os.path.realpath(root / os.path.expanduser(source)) in self._loaded_files

    def knows(self, row: Row) -> bool:
        """As `has_loaded`, for a note that stands for the same section in several files."""
        others = json.loads(row.given).get("also_in", ()) if isinstance(row.given, str) else ()
        return self.has_loaded(row.source) or any(
            self.has_loaded(other) and _still_says(other, row.text) for other in others
        )

    def has_said(self, row: Row) -> bool:
        """Whether it is one of the conversation's own turns, which it still holds."""
        own = self.session and row.thread and row.thread.endswith(self.session)
        return bool(own) and row.created_at >= self.state.compacted_at

    def _deliverable(self, sql: Sql, pick: Pick, memory: Memory) -> Delivered | None:
        """None if the conversation has that much of it already."""
        known, version = self._seen.get(pick.key), _version(memory)
        held = known.parts if known and known.version == version else None
        if not pick.shown:
            offer = Delivered(pick, memory, entries.offered(memory), Seen(memory.id, version, ()))
            return offer if held is None else None
        part = Excerpt(memory.text, (0, len(memory.text)), whole=True)
        if pick.span:
            part = excerpt_at(memory.text, pick.span, turn=memory.thread is not None)
        span = WHOLE if part.whole else part.span
        if any(start < span[1] and span[0] < stop for start, stop in held or ()):
            return None
        parts = [part]
        if pick.also and not (part.whole or held):
            parts.append(excerpt_at(memory.text, pick.also))
        if memory.thread is None:
            entry = entries.note(memory, parts, handoff=pick.handoff)
        else:
            halves = partners(sql, self._workspace, memories.by_keys(sql, [pick.key]), self.scope)
            entry = entries.turn(memory, part, halves.get(pick.key))
        spans = (*(held or ()), span, *(other.span for other in parts[1:]))
        return Delivered(pick, memory, entry, Seen(memory.id, version, spans))

    def _is_told(self, sql: Sql, facts: Facts, pick: Pick, memory: Memory) -> bool:
        """Whether an earlier pick says the same. A handoff, or one in a conflict, always comes."""
        (row,) = memories.by_keys(sql, [pick.key])
        repeats = facts.told_by(self._workspace.keys.open(sql, row), pick.span) is not None
        return repeats and not (memory.conflicts or pick.handoff)

    def block(
        self, sql: Sql, picks: Sequence[Pick], limit: int, max_bytes: int
    ) -> tuple[str, list[Delivered]]:
        """Earlier picks have the first claim on its room, and a memory's first pick counts."""
        distinct: dict[int, Pick] = {}
        for pick in picks:
            distinct.setdefault(pick.key, pick)
        chosen: list[Delivered] = []
        waiting, facts = list(distinct), Facts(sql)
        while waiting and len(chosen) < limit:
            keys, waiting = waiting[: limit - len(chosen)], waiting[limit - len(chosen) :]
            for key, memory in zip(keys, load(sql, self._workspace, keys, self.now), strict=True):
                if self.has_loaded(memory.source) or self._is_told(
                    sql, facts, distinct[key], memory
                ):
                    continue
                if delivered := self._deliverable(sql, distinct[key], memory):
                    chosen.append(delivered)
        block, fitted = render([each.entry for each in chosen], max_bytes)
        return block, [chosen[at] for at in fitted]

    def save(
        self, occasion: Occasion, block: str, delivered: Sequence[Delivered], prompt: str = ""
    ) -> None:
        """Whatever stops it is only a notice: the block is worth more than its record."""
        if not (delivered or occasion is Occasion.PROMPT or self._has_changed(occasion)):
            return
        try:
            with self._workspace.db.write(short_wait=True, durable=False) as sql:
                # Only what was shown starts its decay afresh, so that noise cannot keep itself hot.
                asked = [each.pick.key for each in delivered if each.pick.asked and each.pick.shown]
                memories.touch(sql, asked, self.now)
                if delivered or occasion is Occasion.PROMPT:
                    self._log(sql, occasion, block, delivered, prompt)
                if self.session and (delivered or self._has_changed(occasion)):
                    self._save_session(sql, self.session, delivered)
        except VecmemError as error:
            if delivered:
                notice = f"this block was not recorded, and may be repeated: {error.message}"
                self._notices.append(notice)

    def _has_changed(self, occasion: Occasion) -> bool:
        begun = self._saved is None and occasion is not Occasion.ACTION
        return bool(self.session and (begun or (self._saved and self.state != self._saved)))

    def _save_session(self, sql: Sql, session: str, delivered: Sequence[Delivered]) -> None:
        sessions.save(sql, session, self.state, self.now)
        given = {each.pick.key: each.seen for each in delivered if self._lasting}
        sessions.note_seen(sql, session, self._inherited | given, self._lost)
        for each in delivered:
            if each.pick.handoff:
                sessions.claim_handoff(sql, each.pick.key, session)

    def _log(
        self, sql: Sql, occasion: Occasion, block: str, delivered: Sequence[Delivered], prompt: str
    ) -> None:
        asked = [each for each in delivered if each.pick.asked]
        cue = None
        # A prompt that brought an encrypted memory says something of what that holds.
        secret = any(each.memory.privacy in SEALED for each in asked)
        if prompt and asked and self._workspace.config.learn_cues and not secret:
            from vecmem.memories.learning import as_cue

            cue = as_cue(prompt)
        entry = Injection(self.now, self.session, self.project, occasion, len(block.encode()), cue)
        at_start = [(each.pick.key, True, None) for each in delivered if not each.pick.asked]
        if occasion is Occasion.START:
            injections.add(sql, entry, at_start)
            return
        if at_start:  # apart, so that a credit for one of these teaches nothing of the prompt
            injections.add(
                sql, replace(entry, occasion=Occasion.START, size=0, prompt=None), at_start
            )
        injections.add(sql, entry, [(e.pick.key, e.pick.shown, e.pick.probability) for e in asked])
