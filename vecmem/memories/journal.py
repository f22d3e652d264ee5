"""Note what a batch changes, so that curation/undoing.py can put it back.

A step holds the earlier value of each field that changed, and a keyed digest of the new values, by
which a later change to any of them is noticed. A step with words in it is encrypted like its memory,
is emptied when that memory's level changes, and goes with it in a purge.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

from vecmem.core.records import SEALED
from vecmem.privacy.digests import digest
from vecmem.privacy.keyslot import locked_error
from vecmem.store import batches, links, meta
from vecmem.store.batches import Step
from vecmem.store.database import Sql
from vecmem.store.memories import Lesson, Row
from vecmem.workspace.workspace import Workspace

if TYPE_CHECKING:
    from vecmem.privacy.vault import Vault

KEPT = 100  # batches; older ones can no longer be undone
Fields = dict[str, Any]

# What a person can see change. `privacy` is not among them, since an undo never lowers a level.
_OPEN = (
    "project", "kind", "created_at", "edited_at", "forgotten_at", "retired_at", "importance",
    "emotion", "pinned", "thread", "position", "author", "unmasked",
)  # fmt: skip
_WORDS = ("text", "title", "tags", "cues", "speaker", "source", "file", "file_digest")
# Put back along with those, though a change to one of these alone counts for nothing.
_BOOKKEEPING = ("source_key", "given", "identity", "imported")
COLUMNS = (*_OPEN, *_WORDS, *_BOOKKEEPING, "touched_at")
_SHOWN = frozenset((*_OPEN, *_WORDS, "supersessions"))
_WORDED = frozenset((*_WORDS, *_BOOKKEEPING, "history", "gained_lessons"))
_BINARY = ("identity", "imported")
# A change to any of these keeps an imported memory when its import is undone.
_OWNED = (
    "project", "kind", "privacy", "edited_at", "forgotten_at", "importance", "emotion", "pinned",
    "text", "title", "tags", "cues",
)  # fmt: skip


class Action(StrEnum):
    """What a batch did."""

    IMPORT = "import"
    SCAN = "scan"
    FORGET = "forget"
    BRING_BACK = "bring_back"
    PIN = "pin"
    UNPIN = "unpin"
    MOVE = "move"
    MERGE = "merge"
    EDIT = "edit"
    PURGE = "purge"  # which leaves no batch


@dataclass
class Reach:
    """What an import did besides change memories: the roots that it began to watch and the
    deleted files that it stopped watching, each with its project, and the bookmarks that it moved."""

    roots: list[tuple[str, int]] = field(default_factory=list)
    lost: list[tuple[list[Any], int]] = field(default_factory=list)  # the fields of `Watch`
    bookmarks: list[str] = field(default_factory=list)
    absorbed: tuple[int, Any] | None = None  # for `project merge`: see store/absorbing.py

    @classmethod
    def of(cls, stored: str | None) -> Reach:
        return cls(**json.loads(stored or "{}"))

    def encoded(self) -> str:
        return json.dumps(asdict(self))


def is_worded(earlier: Fields | None) -> bool:
    return earlier is None or not _WORDED.isdisjoint(earlier)


def supersessions_of(sql: Sql, key: int) -> list[list[Any]]:
    return sorted(
        [mark.project, mark.at, mark.new, mark.took_pin] for mark in links.supersessions(sql, [key])
    )


def lesson_mark(lesson: Lesson) -> list[float]:
    """Tells it from a memory's other learnt cues without holding its prompt, which a purge may wipe."""
    return [lesson.at, len(lesson.text)]


def _comparable(value: Any) -> Any:
    """SQLite gives a flag back as a number, and a whole number as a float."""
    return float(value) if isinstance(value, int) else value


class Steps:
    """Writes and reads steps, within one transaction. Their `earlier` is None for a new memory."""

    def __init__(self, sql: Sql, workspace: Workspace) -> None:
        self._sql, self._keys = sql, workspace.keys
        self._salt: bytes = meta.get(sql, meta.SALT)

    @cached_property
    def _vault(self) -> Vault:
        if vault := self._keys.get(self._sql):
            return vault
        raise locked_error()

    def _result(self, row: Row, earlier: Fields | None) -> bytes:
        names = _OWNED if earlier is None else sorted(_SHOWN.intersection(earlier))
        values = [_comparable(getattr(row, name)) for name in names if name != "supersessions"]
        if "supersessions" in names:  # without the successor, which may be purged meanwhile
            values += [mark[:2] for mark in supersessions_of(self._sql, row.key)]
        plain = digest(self._salt, (json.dumps(values),))
        return self._vault.digest(plain) if row.privacy in SEALED and is_worded(earlier) else plain

    def make(self, row: Row, earlier: Fields | None) -> Step:
        """`row` is as the change left it, and decrypted if the change was to its words."""
        stored: str | bytes | None = None
        if earlier is not None:
            stored = json.dumps(earlier, default=bytes.hex)
            if row.privacy in SEALED and is_worded(earlier):
                stored = self._vault.encrypt(stored.encode(), f"undo of {row.key}")
        return Step(row.key, stored, self._result(row, earlier))

    def read(self, step: Step, stored: Row) -> tuple[Row, Fields | None] | None:
        """The memory and its earlier fields, or None if one of those has changed again since."""
        if not step.result:
            return None
        text = step.earlier
        if isinstance(text, bytes):
            text = self._vault.decrypt(text, f"undo of {step.memory}").decode()
        earlier: Fields | None = None if text is None else json.loads(text)
        for name in _BINARY:
            if earlier and earlier.get(name):
                earlier[name] = bytes.fromhex(earlier[name])
        row = self._vault.open(stored) if stored.sealed and is_worded(earlier) else stored
        return (row, earlier) if self._result(row, earlier) == step.result else None


def empty_worded_steps(sql: Sql, key: int) -> None:
    """For a memory whose level changes. Even a digest of its words would confirm a guess at them."""
    for batch, step in batches.steps_of_memory(sql, key):
        if not isinstance(step.earlier, str) or is_worded(json.loads(step.earlier)):
            batches.put_steps(sql, batch, [Step(key, "{}", b"")])


def _begin(sql: Sql, action: Action, now: float) -> int:
    batch = batches.add(sql, action, now)
    batches.expire(sql, batch - KEPT)
    return batch


def record(
    sql: Sql,
    workspace: Workspace,
    action: Action,
    now: float,
    changes: Sequence[tuple[Row, Fields]],
) -> int | None:
    """A whole batch: each memory as it now is, with the fields that it had. None if it is empty."""
    if not changes:
        return None
    batch, steps = _begin(sql, action, now), Steps(sql, workspace)
    batches.put_steps(sql, batch, [steps.make(row, earlier) for row, earlier in changes])
    return batch


def record_scan(sql: Sql, now: float, pairs: Iterable[tuple[int, int]]) -> int | None:
    """The conflicts that a scan has newly found, each as its older and its newer memory."""
    found = defaultdict(list)
    for older, newer in pairs:
        found[newer].append(older)
    if not found:
        return None
    batch, result = _begin(sql, Action.SCAN, now), digest(meta.get(sql, meta.SALT), ("[]",))
    steps = [Step(key, json.dumps({"found": olders}), result) for key, olders in found.items()]
    batches.put_steps(sql, batch, steps)
    return batch


def difference(old: Row, new: Row) -> Fields:
    return {
        name: getattr(old, name) for name in COLUMNS if getattr(old, name) != getattr(new, name)
    }


@dataclass(frozen=True)
class _Before:
    row: Row
    history: list[tuple[float, str]]
    so_far: Fields | None  # from the batch's earlier transactions; None if one of them made it


class Journal:
    """Follows a `Writer`, through any number of transactions, each of which ends with `save`."""

    def __init__(self, workspace: Workspace, action: Action, now: float) -> None:
        self._workspace, self._action, self._now = workspace, action, now
        self._batch: int | None = None
        self._made: dict[int, Row] = {}
        self._before: dict[int, _Before] = {}
        self._after: dict[int, Row] = {}
        self.saved: int | None = None  # the batch, once it has a step

    def batch(self, sql: Sql) -> int:
        self._batch = self._batch or _begin(sql, self._action, self._now)
        return self._batch

    def made(self, row: Row) -> None:
        self._made[row.key] = row

    def _so_far(self, sql: Sql, old: Row) -> Fields | None:
        for step in batches.steps(sql, self._batch, [old.key]) if self._batch else ():
            if standing := Steps(sql, self._workspace).read(step, old):
                return standing[1]
        return {}

    def before(self, sql: Sql, old: Row) -> None:
        if old.key not in self._made and old.key not in self._before:
            history = self._workspace.keys.history(sql, old)
            self._before[old.key] = _Before(old, history, self._so_far(sql, old))

    def after(self, new: Row) -> None:
        (self._made if new.key in self._made else self._after)[new.key] = new

    def save(self, sql: Sql) -> None:
        changes: list[tuple[Row, Fields | None]] = [(row, None) for row in self._made.values()]
        for key, new in self._after.items():
            before = self._before[key]
            earlier = difference(before.row, new)
            if "text" in earlier:
                earlier["history"] = before.history
            if before.so_far is None:
                changes.append((new, None))
            elif before.so_far or not _SHOWN.isdisjoint(earlier):
                changes.append((new, earlier | before.so_far))
        if changes:
            steps, self.saved = Steps(sql, self._workspace), self.batch(sql)
            batches.put_steps(sql, self.saved, [steps.make(*change) for change in changes])
        self._made, self._before, self._after = {}, {}, {}
