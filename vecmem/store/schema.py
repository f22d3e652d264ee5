"""The schema, as the migrations that build it. A released step never changes: add one."""

from __future__ import annotations

import os
from collections.abc import Callable

import apsw

APPLICATION_ID = 0x76636D6D  # "vcmm"


def words_table(part: str) -> str:
    """Terms arrive already cut and stemmed (text/terms.py); FTS5 only has to split at spaces."""
    return (
        f"CREATE VIRTUAL TABLE {part}_words USING fts5 (terms, content={part}_chunks,"
        " content_rowid=key, detail=none, columnsize=0, tokenize=\"ascii tokenchars '+#.:-'\")"
    )


_VERSION_1 = f"""
CREATE TABLE meta (name TEXT PRIMARY KEY, value ANY) STRICT, WITHOUT ROWID;

-- Project 0 is the global scope: a NULL would let ids repeat under UNIQUE.
CREATE TABLE projects (key INTEGER PRIMARY KEY, name TEXT UNIQUE) STRICT;
INSERT INTO projects VALUES (0, NULL);
CREATE TABLE folders (
    path BLOB PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects
) STRICT, WITHOUT ROWID;

CREATE TABLE memories (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    privacy TEXT NOT NULL,
    created_at REAL NOT NULL,
    entered_at REAL NOT NULL,
    touched_at REAL NOT NULL,
    edited_at REAL,
    forgotten_at REAL,
    last_used_at REAL,
    use_count INTEGER NOT NULL,
    use_weight REAL NOT NULL,
    importance REAL NOT NULL,
    emotion REAL NOT NULL,
    pinned INTEGER NOT NULL,
    protected INTEGER NOT NULL,  -- sealed only: whether a hidden tag guards it from decay
    thread TEXT,
    position INTEGER,
    speaker TEXT,
    source_key TEXT,
    identity BLOB,  -- keyed digest of the first text; only where no id was given
    imported BLOB,  -- keyed digest of the record as an import last brought it
    source TEXT,
    file TEXT,
    file_digest TEXT,
    tags TEXT NOT NULL,  -- a JSON array
    sealed BLOB,  -- P0 and P1: the text, tags, speaker, source and file, encrypted
    text TEXT NOT NULL,  -- last, so that reading the rest never walks a long text
    UNIQUE (project, id)
) STRICT;
CREATE INDEX memories_by_time ON memories (project, created_at);
CREATE INDEX memories_by_thread ON memories (project, thread, position) WHERE thread IS NOT NULL;
CREATE INDEX memories_by_speaker ON memories (project, speaker) WHERE speaker IS NOT NULL;
CREATE INDEX memories_by_source ON memories (source_key) WHERE source_key IS NOT NULL;
CREATE INDEX memories_by_identity ON memories (identity) WHERE identity IS NOT NULL;
CREATE INDEX memories_by_use ON memories (last_used_at) WHERE last_used_at IS NOT NULL;
CREATE INDEX memories_notes ON memories (project) WHERE thread IS NULL;
CREATE INDEX memories_pinned ON memories (project) WHERE pinned;
CREATE INDEX memories_sealed ON memories (project) WHERE sealed IS NOT NULL;

CREATE TABLE revisions (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    replaced_at REAL NOT NULL,
    text ANY NOT NULL  -- a blob when sealed
) STRICT;
CREATE INDEX revisions_by_memory ON revisions (memory);

CREATE TABLE uses (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    at REAL NOT NULL,
    layer TEXT NOT NULL,
    weight REAL NOT NULL
) STRICT;
CREATE INDEX uses_by_memory ON uses (memory, at);

-- `old` is hidden in `project`; in all of them when that is 0.
CREATE TABLE supersessions (
    old INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    project INTEGER NOT NULL,
    new INTEGER REFERENCES memories ON DELETE SET NULL,
    at REAL NOT NULL,
    PRIMARY KEY (old, project)
) STRICT, WITHOUT ROWID;
CREATE INDEX supersessions_by_new ON supersessions (new);

CREATE TABLE conflicts (
    older INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    newer INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    at REAL NOT NULL,
    reason TEXT NOT NULL,
    dismissed INTEGER NOT NULL,
    PRIMARY KEY (older, newer)
) STRICT, WITHOUT ROWID;
CREATE INDEX conflicts_by_newer ON conflicts (newer);

-- What a purge leaves: keyed digests by which an import recognises the memory.
CREATE TABLE tombstones (
    salt BLOB NOT NULL,
    mark BLOB NOT NULL,
    project INTEGER NOT NULL REFERENCES projects,
    at REAL NOT NULL,
    PRIMARY KEY (salt, mark, project)
) STRICT, WITHOUT ROWID;

CREATE TABLE bookmarks (source TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    started_at REAL NOT NULL,
    compacted_at REAL NOT NULL,
    seen_at REAL NOT NULL
) STRICT, WITHOUT ROWID;

-- What each conversation has been shown; `version` changes when the memory does.
CREATE TABLE shown (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    version TEXT NOT NULL,
    PRIMARY KEY (session, memory)
) STRICT, WITHOUT ROWID;
CREATE INDEX shown_by_memory ON shown (memory);

-- Each project's latest handoff, and the conversation that was told of it.
CREATE TABLE handoffs (
    project INTEGER PRIMARY KEY REFERENCES projects,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    at REAL NOT NULL,
    session TEXT
) STRICT;

CREATE TABLE archives (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    rows INTEGER NOT NULL,
    sha256 TEXT NOT NULL
) STRICT;

-- Keys are never reused, so a row left behind in a Parquet file cannot pass for a new chunk.
CREATE TABLE chunks (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    memory INTEGER NOT NULL REFERENCES memories,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    place TEXT NOT NULL,
    archive INTEGER REFERENCES archives,
    terms TEXT NOT NULL,
    sealed BLOB  -- P0 and P1: the terms and the vector, encrypted
) STRICT;
CREATE INDEX chunks_by_memory ON chunks (memory, place);
CREATE INDEX chunks_by_place ON chunks (place);
CREATE INDEX chunks_by_archive ON chunks (archive) WHERE archive IS NOT NULL;

-- Two keyword indexes, so that injection never walks the words of archived memories.
CREATE VIEW live_chunks AS SELECT key, terms FROM chunks WHERE place IN ('hot', 'pending');
CREATE VIEW archived_chunks AS SELECT key, terms FROM chunks WHERE place = 'archived';
{words_table("live")};
{words_table("archived")};

-- The active model's float32 vectors. `hot_index` (store/vectors.py) holds their sign bits.
CREATE TABLE vectors (
    chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
    vector BLOB NOT NULL
) STRICT;
CREATE TABLE staged_vectors (
    chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
    vector BLOB NOT NULL
) STRICT;
"""


def _create(sql: apsw.Connection) -> None:
    sql.execute(_VERSION_1)
    sql.execute("INSERT INTO meta VALUES ('salt', ?)", (os.urandom(16),))
    sql.pragma("application_id", APPLICATION_ID)


MIGRATIONS: list[Callable[[apsw.Connection], None]] = [_create]
"""Step n takes a store from version n to n + 1. All that are due run in one transaction."""
