"""The vocabulary: what goes into the store, and the limits on it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, StrEnum
from typing import Any, Final, Literal, NamedTuple

MAX_TEXT_BYTES = 1_048_576
MAX_NAME_LENGTH = 512  # ids, threads, speakers, projects and tags
MAX_SOURCE_LENGTH = 4_096
MAX_TAGS = 100
MAX_TITLE_LENGTH = MAX_CUE_LENGTH = 300
MAX_CUES = 50
MAX_LIMIT = 1_000  # hits from one recall
MASK = r"\[masked [A-Za-z ]{1,20}\]"  # what stands in the place of a secret


class Kind(StrEnum):
    """What sort of thing a memory is."""

    SEMANTIC = "semantic"
    EPISODIC = "episodic"
    PROCEDURAL = "procedural"
    SELF = "self"


class Privacy(StrEnum):
    """Where a memory may go: secret, sensitive, personal, general, public."""

    P0 = "P0"
    P1 = "P1"
    P2 = "P2"
    P3 = "P3"
    P4 = "P4"


SEALED: Final = (Privacy.P0, Privacy.P1)


class Layer(StrEnum):
    """How a memory was used: asked for, drawn on in an answer, or credited afterwards."""

    EXPLICIT = "explicit"
    IMPLICIT = "implicit"
    REFLECTION = "reflection"


class Tier(StrEnum):
    """How much a memory is in use. Only cold ones leave the hot index."""

    HOT = "hot"
    WARM_PROCEDURAL = "warm_procedural"
    WARM_SEMANTIC = "warm_semantic"
    WARM_EPISODIC = "warm_episodic"
    COLD = "cold"


class Place(StrEnum):
    """Where a memory's vectors are."""

    HOT = "hot"
    ARCHIVED = "archived"
    PENDING = "pending"
    SEALED = "sealed"


class Role(StrEnum):
    """What a chunk, which is one entry of the indexes, stands for."""

    PASSAGE = "passage"  # of a note
    TURN = "turn"  # a passage of a turn
    CUE = "cue"
    LEARNT = "learnt"  # a prompt that the memory helped with
    UNHELPFUL = "unhelpful"  # a prompt that it did not belong with


TEXT_ROLES: Final = (Role.PASSAGE, Role.TURN)


class Occasion(StrEnum):
    """What a block was made for."""

    START = "start"
    PROMPT = "prompt"
    ACTION = "action"


class Outcome(StrEnum):
    """What became of a memory that was shown or offered."""

    OPENED = "opened"
    USED = "used"
    UNHELPFUL = "unhelpful"


class _Current(Enum):
    CURRENT = "current"


CURRENT: Final = _Current.CURRENT
"""As a `project`: the one that the working folder belongs to. `None` means global."""

ProjectChoice = str | None | Literal[_Current.CURRENT]
Progress = Callable[[str, int, int | None], None]
"""Called with the name of a step, how much of it is done, and its total if that is known."""


class Use(NamedTuple):
    """One use of a memory. `weight` is what it adds to N in the retention formula."""

    at: datetime
    layer: Layer
    weight: float = 1.0


class Revision(NamedTuple):
    """A text that an edit replaced."""

    text: str
    replaced_at: datetime


@dataclass(frozen=True)
class LearntCue:
    """A prompt that brought a memory, and whether the memory then helped."""

    text: str
    helpful: bool
    at: datetime


GONE: Final = "gone"


class Watch(NamedTuple):
    """An imported file of notes, or a folder that was searched for them, and how it was read."""

    path: str
    project: ProjectChoice  # for notes that show none of their own
    root: str  # the path that was given to `import`
    is_folder: bool = False
    stamp: str = ""  # differs whenever the path has changed; empty if it is unread, or else GONE
    device: str = ""
    chosen: bool = False  # whether `project` beats the one that the notes show
    discovered: bool = False
    encoding: str | None = None


class Link(NamedTuple):
    """A mark that ties a memory to another: its successor, or one that it contradicts."""

    id: str | None
    project: ProjectChoice = CURRENT
    at: datetime | None = None
    reason: str = ""
    dismissed: bool = False
    confirmed: bool | None = None  # None: as its time tells


class Past(NamedTuple):
    """What happened to a memory in the store that it comes from."""

    entered_at: datetime | None = None
    edited_at: datetime | None = None
    touched_at: datetime | None = None
    forgotten_at: datetime | None = None
    forgotten: bool = False
    auto_id: bool = False
    use_log: tuple[Use, ...] = ()
    history: tuple[Revision, ...] = ()
    superseded_by: tuple[Link, ...] = ()
    conflicts: tuple[Link, ...] = ()
    retired_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Record:
    """A memory on its way in. A field left at None keeps its stored value, or gets its default."""

    text: str
    id: str | None = None
    kind: Kind | None = None
    project: ProjectChoice = CURRENT
    created_at: datetime | None = None
    thread: str | None = None
    position: int | None = None
    speaker: str | None = None
    source_key: str | None = None
    tags: tuple[str, ...] | None = None
    source: str | None = None
    importance: float | None = None
    emotion: float | None = None
    privacy: Privacy | None = None
    pinned: bool | None = None
    file: str | None = None
    file_digest: str | None = None
    title: str | None = None
    cues: tuple[str, ...] | None = None
    author: str | None = None
    model: str | None = None
    vectors: tuple[bytes, ...] | None = None
    past: Past | None = None
    unmasked: bool | None = None  # its owner has said that it is to be kept as typed
    # The fields that differ where it was masked in another way, or not at all. Never stored.
    other_forms: tuple[dict[str, Any], ...] = field(default=(), repr=False, compare=False)
