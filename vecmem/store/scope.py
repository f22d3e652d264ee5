"""Which memories a command may see, as a condition on `memories m`."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from vecmem.core import clock
from vecmem.store.database import Sql, keys_json, one


def _dated(name: str, test: str, at: float, values: dict[str, Any]) -> str:
    """At the edge of a local day, a bare day (see core/clock.py) is compared as a day."""
    values[name], wall = at, clock.on_the_wall(at)
    if wall == at or round(wall) % clock.DAY:
        return f"m.created_at {test} :{name}"
    values[f"{name}_day"] = wall
    widest = f"{'min' if name == 'since' else 'max'}(:{name}, :{name}_day)"  # for the index
    is_bare = f"m.created_at = round(m.created_at / {clock.DAY}) * {clock.DAY}"
    own = f"iif({is_bare}, :{name}_day, :{name})"
    return f"m.created_at {test} {widest} AND m.created_at {test} {own}"


class Scope(NamedTuple):
    """Every search goes through one of these, so a filter applies before any top-k."""

    projects: tuple[int, ...] | None = None  # None: all of them
    kinds: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    since: float | None = None
    until: float | None = None
    thread: str | None = None
    speaker: str | None = None
    turns: bool | None = None  # True: only conversation turns. False: none of them.
    pinned: bool = False
    forgotten: bool = False  # True: only the forgotten ones
    superseded: bool = False  # True: the superseded ones as well
    retired: bool = False  # True: also those that are gone from the file that they came from
    used_after: float | None = None
    levels: tuple[str, ...] = ()  # those of P0 and P1 that may be seen
    unsealed: tuple[int, ...] | None = None  # the sealed ones with the tags, speaker and source
    sources: tuple[str, ...] = ()  # any of these, or a file in a folder that is one of these
    batch: int | None = None  # the import that brought them
    changed_by: int | None = None  # a batch that is no import

    @property
    def filtered(self) -> bool:
        """Whether it may leave out much of a project."""
        dated = self.since is not None or self.until is not None
        chosen = self.sources or self.batch or self.changed_by or self.pinned
        return bool(self.kinds or self.tags or dated or self.thread or self.speaker or chosen)

    @property
    def folders(self) -> tuple[str, ...]:
        return tuple(source.rstrip("/" + os.sep) + os.sep for source in self.sources)

    def size(self, sql: Sql) -> int:
        where, values = self.where()
        return int(one(sql, f"SELECT count(*) FROM memories m WHERE {where}", values))

    def where(self) -> tuple[str, dict[str, Any]]:
        """The condition and its named parameters."""
        parts = ["m.forgotten_at IS NOT NULL" if self.forgotten else "m.forgotten_at IS NULL"]
        values: dict[str, Any] = {}
        here = "0, m.project"
        if self.projects is not None:
            here = ",".join(map(str, (0, *self.projects)))
            parts.append(f"m.project IN ({','.join(map(str, self.projects))})")
        if not self.superseded:
            parts.append(
                f"NOT EXISTS (SELECT 1 FROM supersessions s WHERE s.old = m.key AND s.project IN ({here}))"
            )
        if not self.retired:
            parts.append("m.retired_at IS NULL")
        if self.kinds:
            values |= {f"kind{n}": str(kind) for n, kind in enumerate(self.kinds)}
            parts.append(f"m.kind IN ({', '.join(f':kind{n}' for n in range(len(self.kinds)))})")
        for name, test, at in (("since", ">=", self.since), ("until", "<=", self.until)):
            if at is not None:
                parts.append(_dated(name, test, at, values))
        for name, test in (
            ("thread", "m.thread ="),
            ("batch", "m.batch ="),
            ("used_after", "m.last_used_at >"),
        ):
            if getattr(self, name) is not None:
                values[name] = getattr(self, name)
                parts.append(f"{test} :{name}")
        if self.turns is not None:
            parts.append("m.thread IS NOT NULL" if self.turns else "m.thread IS NULL")
        if self.pinned:
            parts.append("m.pinned")
        if self.changed_by:
            parts.append(
                f"m.key IN (SELECT memory FROM undo_steps WHERE batch = {self.changed_by:d})"
            )

        plain = ["m.sealed IS NULL"]
        if self.speaker is not None:
            values["speaker"] = self.speaker
            plain.append("m.speaker = :speaker COLLATE NOCASE")
        for n, tag in enumerate(self.tags):
            values[f"tag{n}"] = tag
            plain.append(
                "m.tags != '[]' AND EXISTS"
                f" (SELECT 1 FROM json_each(m.tags) WHERE value = :tag{n} COLLATE NOCASE)"
            )
        tests = []
        for n, (source, folder) in enumerate(zip(self.sources, self.folders, strict=True)):
            values |= {f"source{n}": source, f"folder{n}": folder}
            tests.append(f"m.source = :source{n} OR instr(m.source, :folder{n}) = 1")
        if tests:
            plain.append(f"({' OR '.join(tests)})")
        readable = " AND ".join(plain)
        if self.levels:
            sealed = f"m.privacy IN ({', '.join(repr(str(level)) for level in self.levels)})"
            if self.unsealed is not None:
                values["unsealed"] = keys_json(self.unsealed)
                sealed += " AND +m.key IN (SELECT value FROM json_each(:unsealed))"
            readable = f"({readable} OR {sealed})"
        return " AND ".join([*parts, readable]), values
