"""What the engine asks of a remote, and what travels. docs/remote-format.md describes it in full.

A remote is a bag of changes. It need not keep their order, drop repeats or read their bodies: each
change is the whole of one memory as its writer knew it, and the engine merges them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Final, Protocol, runtime_checkable

from vecmem.core.errors import VecmemError

FORMAT: Final = 1
LAST_EPOCH: Final = 2**62  # that of a purge, which nothing outlives

Json = dict[str, Any]


class Audience(StrEnum):
    """Whom a remote is for: one person's machines, or the people of one project."""

    MINE = "mine"
    TEAM = "team"


class Event(StrEnum):
    """What a change tells."""

    MEMORY = "memory"
    WITHDRAWN = "withdrawn"  # until it is sent again, in a later epoch
    PURGED = "purged"
    PROJECT = "project"  # a project was renamed; only among one's own machines


@dataclass(frozen=True)
class Space:
    """The part of a remote that a store syncs with. Only a team's has a project."""

    audience: Audience
    replica: str  # names this copy of the store
    author: str  # what the user is called, where the remote cannot tell
    project_uid: bytes | None = None
    project_name: str | None = None
    project_origin: str | None = None  # its git remote, normalised


@dataclass(frozen=True)
class Passage:
    """A span of a text, in characters, and its float32 vector."""

    start: int
    stop: int
    vector: bytes


@dataclass(frozen=True)
class Entry:
    """A memory as a remote that searches should find it. Of two, the greater `version` holds.

    `hidden` is true for one that is forgotten, retired or superseded. It is None from a writer who
    does not own the memory, and then stays as it was. `passages` is empty if there is no model.
    """

    version: str
    id: str
    project: str | None
    title: str
    text: str
    kind: str
    tags: tuple[str, ...]
    cues: tuple[str, ...]
    created_at: float
    edited_at: float | None
    author: str
    hidden: bool | None
    model: str | None = None  # the fingerprint of the model that made the vectors
    passages: tuple[Passage, ...] = ()
    model_name: str | None = None
    privacy: str = "P3"


@dataclass(frozen=True)
class Change:
    """One memory as its writer knew it, or word that it is gone.

    A memory's `epoch` rises whenever all that was sent of it before has to be erased. `owner` shared
    it, and alone may withdraw or purge it. A remote that knows who is who sets `writer` itself, keeps
    the `owner` that a uid first came with, and sets `by_moderator` on what a moderator wrote.
    """

    uid: bytes
    event: Event
    epoch: int
    writer: str
    owner: str
    body: Json
    format: int = FORMAT
    by_moderator: bool = False
    entry: Entry | None = None  # only on the way to a remote that searches, and never if sealed
    where: str = ""  # on the way in: a file or a row, for messages


@dataclass(frozen=True)
class Page:
    """Some changes, and the cursor to keep once they are applied.

    `problems` are what could not be read, while the rest went on. `left` is about how many changes
    are still to come, if that is known. `rewound` says that the remote has lost what the cursor
    had seen, so that everything is sent again.
    """

    changes: Sequence[Change]
    cursor: str
    problems: Sequence[VecmemError] = ()
    left: int | None = None
    rewound: bool = False


@dataclass(frozen=True)
class Access:
    """Who the user is to a remote, and what it can do."""

    author: str
    verified: bool = False  # whether the remote vouches for each change's `writer` and `owner`
    may_write: bool = True
    moderator: bool = False  # may withdraw and purge what others own
    searches: bool = False  # wants an `entry` with each memory


class Remote(Protocol):
    """An open remote. Every failure is a `VecmemError` that names its cause."""

    @property
    def access(self) -> Access: ...

    @property
    def notices(self) -> Sequence[str]:
        """What the user should hear of, from its opening until now."""

    def pull(self, cursor: str | None) -> Iterator[Page]:
        """All that came after the cursor, a few hundred changes at a time.

        That includes this store's own, which it needs after a restore. Only what was pushed through
        this very object may be left out.
        """

    def push(self, changes: Sequence[Change]) -> None:
        """Add these for good. After a kill, the same ones may come again."""

    def erase(self, epochs: Mapping[bytes, int]) -> Sequence[str]:
        """Destroy each uid's changes from before the epoch given, and say what is out of reach."""

    def close(self) -> None: ...


@runtime_checkable
class Guarded(Protocol):
    """A remote that decides for itself who may read and write."""

    def members(self) -> Mapping[str, str]:
        """Each role, and whether it is a reader, a writer or an owner."""

    def grant(self, role: str, level: str) -> None: ...

    def revoke(self, role: str) -> None: ...


def newer_format(where: str, version: int) -> VecmemError:
    return VecmemError(
        "newer_format",
        f"{where} is in format {version}, from a newer vecmem; this one reads up to {FORMAT}",
        "upgrade vecmem, and sync again; the rest has synced",
    )
