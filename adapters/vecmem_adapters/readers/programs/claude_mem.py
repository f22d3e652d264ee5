"""claude-mem: its database, and the JSON that its export script writes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from vecmem.core.records import Kind, Privacy, ProjectChoice
from vecmem.formats.items import Item
from vecmem.text.speech import keepable
from vecmem_adapters.readers.programs.values import (
    Json,
    as_id,
    as_objects,
    as_tags,
    as_text,
    as_texts,
    first_time,
    text_items,
)
from vecmem_adapters.readers.reading import Reading, Source
from vecmem_adapters.readers.sqlite import Database, columns, select

_NAME = "claude-mem"
_WORK_DONE = ("feature", "refactor", "change", "summary")
_SUMMARY_PARTS = ("request", "investigated", "learned", "completed", "next_steps", "notes")
_MOST_FILES = 5  # a change to more is about none of them in particular


def _project(reading: Reading, row: Json) -> ProjectChoice:
    """A worktree's is written `PARENT/WORKTREE`."""
    written = as_text(row.get("merged_into_project")) or as_text(row.get("project"))
    name = written.partition("/")[0].strip()
    return reading.apart(_NAME) if name in ("", "unknown-project") else reading.inferred(name)


def _record(reading: Reading, table: str, row: Json) -> Json:
    """Rows are numbered from 1 on every machine, so their time is part of their key."""
    at = first_time(row.get("created_at"), row.get("created_at_epoch"))
    id = as_id(row.get("id"))
    return {
        "project": _project(reading, row),
        "created_at": at,
        "source": _NAME,
        "source_key": f"{_NAME}:{table}/{id}/{int(at.timestamp()) if at else ''}" if id else None,
    }


def _observation(reading: Reading, source: Source, table: str, row: Json) -> Iterator[Item]:
    title, subtitle, narrative, text = (
        as_text(row.get(name)) for name in ("title", "subtitle", "narrative", "text")
    )
    facts = "\n".join(f"- {fact}" for fact in as_texts(row.get("facts")))
    words = dict.fromkeys(filter(None, (title, subtitle, narrative, text, facts)))
    category, files = as_text(row.get("type")), as_texts(row.get("files_modified"))
    is_work_done = category in _WORK_DONE or row.get("kind") in _WORK_DONE
    record = _record(reading, table, row) | {
        "kind": Kind.EPISODIC if is_work_done else Kind.SEMANTIC,
        "title": keepable(title) or None,
        "tags": as_tags(category, *as_texts(row.get("concepts"))),
        "cues": files if 0 < len(files) <= _MOST_FILES else None,
        "privacy": Privacy.P1 if category == "sensitive" else None,
    }
    yield from text_items(source, "\n\n".join(words), record)


def _summary(reading: Reading, source: Source, row: Json) -> Iterator[Item]:
    written = {
        name.replace("_", " ").capitalize(): as_text(row.get(name)) for name in _SUMMARY_PARTS
    }
    text = "\n\n".join(f"{name}: {words}" for name, words in written.items() if words)
    record = _record(reading, "summary", row) | {"kind": Kind.EPISODIC, "tags": ["summary"]}
    yield from text_items(source, text, record)


def _prompts_left_out(source: Source, count: int) -> Iterator[Item]:
    if count:
        remark = f"left out the prompts, which the agents' own transcripts hold too: {count:,}"
        yield Item(remark, source.name)


def holds(db: Database) -> bool:
    older = columns(db, "observations") and columns(db, "sdk_sessions")
    return bool(older) or "legacy_observation_id" in columns(db, "memory_items")


def read(reading: Reading, source: Source, db: Database) -> Iterator[Item]:
    def rows(table: str) -> list[Json]:
        return select(db, table, " ".join(columns(db, table)))

    observed, prompts = set(), len(select(db, "user_prompts", "id"))
    for row in rows("observations"):
        observed.add(row.get("id"))
        yield from _observation(reading, source, "observation", row)
    for row in rows("session_summaries"):
        yield from _summary(reading, source, row)
    projects = {row.get("id"): row.get("name") for row in select(db, "projects", "id name")}
    for row in rows("memory_items"):  # the server's newer table, which repeats the older
        if row.get("kind") == "prompt":
            prompts += 1
        elif (legacy := row.get("legacy_observation_id")) is None or legacy not in observed:
            row = {"project": projects.get(row.get("project_id"))} | row
            yield from _observation(reading, source, "item", row)
    yield from _prompts_left_out(source, prompts)


def is_export(value: Json) -> bool:
    return "exportedAt" in value and ("observations" in value or "summaries" in value)


def read_export(
    reading: Reading, source: Source, values: Iterable[tuple[int, Json]]
) -> Iterator[Item]:
    for _, export in values:
        for row in as_objects(export.get("observations")):
            yield from _observation(reading, source, "observation", row)
        for row in as_objects(export.get("summaries")):
            yield from _summary(reading, source, row)
        yield from _prompts_left_out(source, len(as_objects(export.get("prompts"))))
