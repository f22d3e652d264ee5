"""`status`: the whole store at a glance. It loads a model only to say what is wrong with it."""

from __future__ import annotations

from bisect import insort
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from vecmem.archive import folder
from vecmem.core import clock, retention
from vecmem.core.config import Config
from vecmem.core.errors import VecmemError
from vecmem.core.home import ARCHIVE, DATABASE
from vecmem.core.notices import NoticeCode, coded
from vecmem.core.records import Place, Tier
from vecmem.core.retention import Standing
from vecmem.privacy import gate
from vecmem.privacy.keyslot import locked_notice
from vecmem.store import archives, census, extension, links, memories, meta, watches
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.text.safe import one_line
from vecmem.upkeep.usefulness import Usefulness, usefulness
from vecmem.workspace import projects
from vecmem.workspace.model import model_errors, multilingual_advice, require_loadable, stored_model
from vecmem.workspace.remote_states import RemoteState, needing_attention, remote_states
from vecmem.workspace.visibility import locked_count
from vecmem.workspace.workspace import Workspace
from vecmem_models.locate import locate

SOON_DAYS = 14
LISTED = 5


class Cooling(NamedTuple):
    """A memory that is about to go cold."""

    id: str
    project: str | None
    excerpt: str
    goes_cold_at: datetime | None


class ModelState(NamedTuple):
    name: str
    fingerprint: str | None
    available: bool


class Status(NamedTuple):
    """Counts are of memories in every project, the forgotten ones apart. Sizes are in bytes."""

    home: Path
    project: str | None
    total: int
    tiers: dict[Tier, int]
    vectors: dict[Place, int]
    projects: int
    pinned: int
    forgotten: int
    conflicts: int
    locked: int
    dormant: int
    fading: int
    going_cold: int
    next_to_go_cold: list[Cooling]
    sizes: dict[str, int]
    model: ModelState
    pruned_at: datetime | None
    schema_version: int
    attention: list[str]
    retired: int = 0
    injection: Usefulness | None = None
    remotes: Sequence[RemoteState] = ()


def _size(paths: Iterable[Path]) -> int:
    total = 0
    for path in paths:
        with suppress(OSError):
            total += path.stat().st_size
    return total


def _model_state(sql: Sql, workspace: Workspace, attention: list[str]) -> ModelState:
    stored = stored_model(sql)
    name = workspace.models.wanted(stored)
    try:
        extension.require(sql)
        with model_errors():
            model = locate(name)
            found = model.fingerprint
            if stored and stored.fingerprint != found:
                require_loadable(model)
    except VecmemError as error:
        notice = f"recall is keyword-only: {error.message} ({error.hint})"
        attention.append(coded(NoticeCode.KEYWORD_ONLY, notice))
        return ModelState(name, stored and stored.fingerprint, available=False)
    if stored and stored.fingerprint != found:
        attention.append(f"{name} did not make this store's vectors: run `vecmem model use {name}`")
    if stored:
        name, found = stored.name, stored.fingerprint
    return ModelState(name, found, available=True)


def _upkeep(sql: Sql, home: Path, pending: int, unpruned: int) -> list[str]:
    missing = sum(not (home / ARCHIVE / file.name).is_file() for file in archives.every(sql))
    switching, purging = meta.get(sql, meta.STAGED), meta.get(sql, meta.SCRUB_DUE)
    notes = {
        "a switch of models is unfinished: run `vecmem model use` again": switching,
        f"{missing} archive files are missing: run `vecmem check --repair`": missing,
        f"{pending:,} memories wait to be embedded: run `vecmem init`": pending,
        f"{unpruned:,} cold memories are still in the hot index: run `vecmem prune`": unpruned,
        "a purged memory is not yet wiped from disk: close other readers": purging,
    }
    return [note for note, applies in notes.items() if applies]


def _is_second_database(name: str) -> bool:
    """Such as `db (conflicted copy).sqlite`, `db.sync-conflict-….sqlite` or `db-LAPTOP.sqlite`."""
    stem, _, extension = DATABASE.partition(".")
    is_alike = name.startswith(stem) and f".{extension}" in name
    return is_alike and name != DATABASE and not name.endswith(("-wal", "-shm", "-journal"))


def _foreign_files(workspace: Workspace) -> list[str]:
    notes = [
        f"{path} looks like a conflicted copy of the database, and may hold memories that this"
        f" one lacks: move it into an empty folder as {DATABASE}, `vecmem export --home` that, and"
        " import the result. Keep the data folder out of file syncing"
        for path in sorted(workspace.home.iterdir())
        if _is_second_database(path.name)
    ]
    if strays := folder.strays(workspace):
        notes.append(
            f"{folder.stray_files(strays)}: restore a backup, or recover their texts with"
            " `vecmem check --repair`"
        )
    return notes


class _Tally:
    """Every memory that is not forgotten, counted."""

    def __init__(self, sql: Sql, config: Config, now: float) -> None:
        self.tiers, self.places = dict.fromkeys(Tier, 0), dict.fromkeys(Place, 0)
        self.counts, self._config, self._now = Counter[str](), config, now
        self.forgotten = memories.forgotten_keys(sql)
        self._hidden = memories.at_levels(sql, gate.hidden_levels(private=False))
        self._weakest: list[tuple[float, int, Standing]] = []
        for key, standing, place in chain.from_iterable(census.pages(sql, now, config)):
            if key not in self.forgotten:
                self._count(key, standing, place)

    def _count(self, key: int, standing: Standing, place: Place) -> None:
        counts, config, now = self.counts, self._config, self._now
        tier = retention.tier(standing, now, config)
        self.tiers[tier] += 1
        self.places[place] += 1
        counts["ahead"] += clock.is_ahead(standing.touched_at, now)
        counts["pinned"] += standing.pinned
        counts["dormant"] += retention.idle_days(standing, now) >= config.dormant_days
        if tier is Tier.COLD:
            counts["unpruned"] += place is Place.HOT
            return
        kept = retention.retention(standing, now, config)
        counts["fading"] += tier is Tier.WARM_EPISODIC and kept < config.fading_below
        if retention.tier(standing, now + SOON_DAYS * clock.DAY, config) is Tier.COLD:
            counts["going_cold"] += 1
            if key not in self._hidden:
                insort(self._weakest, (kept, key, standing))
                del self._weakest[LISTED:]

    def next_to_go_cold(self, sql: Sql) -> list[Cooling]:
        names, standings = project_table.names(sql), {key: s for _, key, s in self._weakest}
        return [
            Cooling(
                row.id,
                names[row.project],
                "(encrypted)" if row.sealed else one_line(row.text, 80),
                clock.moment(retention.goes_cold_at(standings[row.key], self._config)),
            )
            for row in memories.by_keys(sql, standings)
        ]


def status(workspace: Workspace) -> Status:
    now, home = clock.now(), workspace.home
    with workspace.db.read() as sql:
        tally = _Tally(sql, workspace.config, now)
        tiers, places, counts = tally.tiers, tally.places, tally.counts
        attention = _upkeep(sql, home, places[Place.PENDING], counts["unpruned"])
        attention += _foreign_files(workspace)
        if counts["ahead"]:
            attention.append(
                f"the clock says {clock.today(now)}, and {counts['ahead']:,} memories were"
                " written later than that: it is wrong now, or was then"
            )
        conflicts, locked = len(links.clashes(sql)), locked_count(sql, workspace)
        if conflicts:
            attention.append(
                f"open conflicts: {conflicts:,}; see `vecmem conflicts --all-projects`"
            )
        if locked:
            attention.append(locked_notice(locked))
        attention += multilingual_advice(sql)
        remotes = remote_states(sql)
        attention += needing_attention(sql)
        return Status(
            home=home,
            project=projects.current_name(sql, workspace.folder),
            total=sum(tiers.values()),
            tiers=tiers,
            vectors=places,
            projects=len(project_table.names(sql)) - 1,
            pinned=counts["pinned"],
            forgotten=len(tally.forgotten),
            retired=watches.retired_count(sql),
            conflicts=conflicts,
            locked=locked,
            dormant=counts["dormant"],
            fading=counts["fading"],
            going_cold=counts["going_cold"],
            next_to_go_cold=tally.next_to_go_cold(sql),
            sizes={
                "database": _size([home / DATABASE, home / f"{DATABASE}-wal"]),
                "archive": _size((home / ARCHIVE).glob("*.parquet")),
            },
            model=_model_state(sql, workspace, attention),
            pruned_at=clock.moment(meta.get(sql, meta.PRUNED_AT)),
            schema_version=sql.pragma("user_version"),
            attention=attention,
            injection=usefulness(sql, now),
            remotes=remotes,
        )
