"""One memory as a replica knows it, and how two such states merge. Nothing here touches a store.

Merging is idempotent, commutative and associative, so changes may come twice, late or out of order.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any, NamedTuple

from vecmem.core.records import MAX_NAME_LENGTH, SEALED, Kind, Privacy
from vecmem.text.secrets import mask_secrets

UNCHANGED = ""  # the stamp of a field that is as it was made, or as it was before the first remote
DEFAULTS: dict[str, Any] = {
    "id": "",
    "project": 0,  # this store's key for it
    "kind": Kind.SEMANTIC.value,
    "privacy": Privacy.P3.value,
    "created_at": 0.0,
    "title": None,
    "cues": (),
    "tags": (),
    "source": None,
    "importance": 0.5,
    "emotion": 0.0,
    "pinned": False,
    "forgotten_at": None,
    "retired_at": None,
    "superseded": (),
    "thread": None,
    "position": None,
    "speaker": None,
    "unmasked": False,
}
NOT_FOR_A_TEAM = ("project", "pinned", "thread", "position", "unmasked")
OWNERS_ALONE = ("privacy", "forgotten_at", "retired_at")


class Successor(NamedTuple):
    """`within` is the project in which a global memory is hidden; None for wherever it is seen."""

    uid: str | None
    at: float
    within: int | None = None


@dataclass(frozen=True)
class Text:
    """`after` has the stamps of the texts that it was edited from. `by` is None for the user."""

    words: str
    stamp: str = UNCHANGED
    after: tuple[str, ...] = ()
    edited_at: float | None = None
    by: str | None = None

    def follows(self, other: Text) -> bool:
        """Whether it is that text, or was written in sight of it."""
        return other.stamp in (UNCHANGED, self.stamp, *self.after)


@dataclass(frozen=True)
class State:
    uid: bytes
    text: Text
    values: dict[str, Any]
    stamps: dict[str, str] = field(default_factory=dict)
    history: tuple[tuple[float, str], ...] = ()
    uses: tuple[tuple[float, str, float], ...] = ()
    origins: tuple[str, ...] = ()
    auto_id: bool = False
    touched_at: float | None = field(default=None, compare=False)

    def stamp(self, name: str) -> str:
        return self.stamps.get(name, UNCHANGED)

    def with_value(self, name: str, value: Any, stamp: str) -> State:
        stamps = {key: each for key, each in (self.stamps | {name: stamp}).items() if each}
        return replace(self, values=self.values | {name: value}, stamps=stamps)

    def without(self, names: tuple[str, ...]) -> State:
        """With no opinion on these fields."""
        stamps = {name: stamp for name, stamp in self.stamps.items() if name not in names}
        return replace(self, values=self.values | {n: DEFAULTS[n] for n in names}, stamps=stamps)

    def knows_more_than(self, other: State) -> bool:
        return (
            not other.text.follows(self.text)
            or any(stamp > other.stamp(name) for name, stamp in self.stamps.items())
            or not set(self.history) <= set(other.history)
            or bool(Counter(self.uses) - Counter(other.uses))
        )


def just_after(stamp: str) -> str:
    """The stamp of a correction that every replica makes alike."""
    return f"{int(stamp[:16] or '0', 16) + 1:016x}"


def other_id(id: str, uid: bytes) -> str:
    return f"{id[: MAX_NAME_LENGTH - 5]}-{uid.hex()[:4]}"


def _wins_tie(name: str, theirs: Any, ours: Any) -> bool:
    """Copies of one store may differ in what neither has logged. Something beats nothing."""
    if name == "project" or (name == "superseded" and ours):  # keys mean nothing elsewhere
        return False
    if name == "privacy":
        return bool(theirs < ours)
    return (theirs != DEFAULTS[name], repr(theirs)) > (ours != DEFAULTS[name], repr(ours))


def _has_read(loose: State, strict: State) -> bool:
    """For an encrypted text a stamp proves nothing: whoever can write to the remote could give it."""
    if not loose.text.follows(strict.text):
        return False
    known = [loose.text.words, *(words for _, words in loose.history)]
    if strict.values["privacy"] not in SEALED or strict.text.words in known:
        return True
    return mask_secrets(strict.text.words)[0] in known  # as lowering it from P0 leaves it


def _guard_level(merged: State, one: State, other: State) -> State:
    """A level is not lowered by someone who had not seen the text that it guards."""
    strict, loose = sorted((one, other), key=lambda state: state.values["privacy"])
    level = strict.values["privacy"]
    if level < min(merged.values["privacy"], Privacy.P3) and not _has_read(loose, strict):
        return merged.with_value("privacy", level, just_after(merged.stamp("privacy")))
    return merged


def _split_off(loser: State, winner: State) -> State:
    """The losing text as a memory of its own. Every replica gives it the same uid."""
    line = (*loser.text.after, loser.text.stamp)
    parting = next(stamp for stamp in line if stamp not in winner.text.after)
    uid = blake2b(loser.uid + parting.encode(), digest_size=16).digest()
    own = {
        "id": other_id(loser.values["id"], uid),
        "privacy": min(loser.values["privacy"], winner.values["privacy"]),
    }
    fresh = loser.without(("pinned", "superseded", "forgotten_at", "retired_at"))
    return replace(
        fresh,
        uid=uid,
        values=fresh.values | own,
        history=(),
        uses=(),
        origins=(*loser.origins, loser.uid.hex()),
    )


def merge(ours: State, theirs: State, *, ties: tuple[str, ...]) -> tuple[State, State | None]:
    """The merged state, and a second memory if two texts were written out of each other's sight.

    `ties` are the fields that both sides hold in the same form, so that values can be compared.
    """
    merged = ours
    for name, value in theirs.values.items():
        stamp, own = theirs.stamp(name), ours.stamp(name)
        is_tie = stamp == own and name in ties and (not stamp or name == "privacy")
        if stamp > own or (is_tie and _wins_tie(name, value, ours.values[name])):
            merged = merged.with_value(name, value, stamp)

    if ours.text.follows(theirs.text) or theirs.text.follows(ours.text):
        winner, loser = (ours, theirs) if ours.text.follows(theirs.text) else (theirs, ours)
    else:
        loser, winner = sorted((ours, theirs), key=lambda state: state.text.stamp)
    history, split = list(dict.fromkeys((*ours.history, *theirs.history))), None
    if loser.text.stamp != winner.text.stamp and loser.text.words != winner.text.words:
        if not winner.text.follows(loser.text):
            split = _split_off(loser, winner)
        elif all(words != loser.text.words for _, words in history):
            history.append((winner.text.edited_at or winner.values["created_at"], loser.text.words))
    is_same_history = set(history) == set(ours.history)
    merged = replace(
        merged,
        text=winner.text,
        history=ours.history if is_same_history else tuple(sorted(history)),
        uses=tuple(sorted((Counter(ours.uses) | Counter(theirs.uses)).elements())),
        touched_at=max(filter(None, (ours.touched_at, theirs.touched_at)), default=None),
    )
    return _guard_level(merged, ours, theirs), split
