"""`duplicates`: groups of notes that say the same."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from vecmem.conflicts.scanning import repeated
from vecmem.core import clock
from vecmem.core.records import SEALED, Progress
from vecmem.judge.repeats import is_repeat
from vecmem.memories.browsing import Selection, matching
from vecmem.memories.memory import Memory, load
from vecmem.memories.selecting import Selector
from vecmem.store import memories
from vecmem.workspace.workspace import Workspace


@dataclass(frozen=True)
class Group:
    """Notes that say the same, with the best one to keep first. `project` is that of the others."""

    ids: list[str]
    project: str | None
    memories: list[Memory]


@dataclass(frozen=True)
class Duplicates:
    """The largest groups come first."""

    groups: list[Group]
    notices: list[str]


def grouped(
    pairs: Iterable[tuple[int, int]], repeats: Callable[[int, int], bool]
) -> Iterator[list[int]]:
    """Each member of a group repeats its centre, since a chain of near repeats drifts in meaning.

    Only near neighbours are paired, so those further out are asked about as they are reached.
    """
    near = defaultdict(set)
    for one, other in pairs:
        near[one].add(other)
        near[other].add(one)
    taken: set[int] = set()
    for centre in sorted(near, key=lambda key: (-len(near[key]), key)):
        if centre in taken:
            continue
        group, asked = [centre], {centre}
        for member in group:  # which grows
            for key in sorted(near[member] - asked - taken):
                asked.add(key)
                if member == centre or repeats(centre, key):
                    group.append(key)
        if len(group) > 1:
            taken.update(group)
            yield group


def _worth(memory: Memory) -> tuple[object, ...]:
    """First what `merge` demands of the one that is kept, and then what a person has shown for it."""
    secrecy = len(SEALED) - SEALED.index(memory.privacy) if memory.privacy in SEALED else 0
    stated = memory.edited_at or memory.created_at
    return memory.project is None, secrecy, memory.pinned, memory.uses, len(memory.text), stated


def _group(found: list[Memory]) -> Group:
    found.sort(key=_worth, reverse=True)
    return Group([memory.id for memory in found], found[-1].project, found)


def duplicates(workspace: Workspace, selector: Selector, progress: Progress | None) -> Duplicates:
    now, notices, private = clock.now(), list[str](), selector.private
    listed = Selection("newest", None, selector.tier, selector.pinned, selector.forgotten)
    with workspace.db.read() as sql:
        scope, keys = matching(sql, workspace, selector.filters, listed, now, notices)
    scope = scope._replace(retired=selector.filters.history)
    pairs = repeated(workspace, scope, notices, private=private, progress=progress)
    with workspace.db.read() as sql:
        wanted = {key for pair in pairs for key in pair}.intersection(keys)
        present = memories.among(sql, scope, wanted)
        found = dict(zip(present, load(sql, workspace, present, now, private=private), strict=True))
    groups = [
        _group([found[key] for key in group])
        for group in grouped(
            (pair for pair in pairs if all(key in found for key in pair)),
            lambda one, other: is_repeat(found[one].text, found[other].text),
        )
    ]
    groups.sort(key=lambda group: -len(group.ids))
    return Duplicates(groups, list(dict.fromkeys(notices)))
