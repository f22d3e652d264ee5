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


def few_segments(part: str) -> str:
    """Each term is looked for in each segment, so two of a size are merged at once, not sixteen."""
    return f"INSERT INTO {part}_words ({part}_words, rank) VALUES ('crisismerge', 2)"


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


_VERSION_2 = f"""
-- `uid` is random, and names a memory or a project on every machine; `id` is what people type.
ALTER TABLE memories ADD uid BLOB;
ALTER TABLE memories ADD title TEXT;  -- only one that was given; otherwise it is made from the text
ALTER TABLE memories ADD cues TEXT NOT NULL DEFAULT '[]';  -- a JSON array
ALTER TABLE memories ADD lessons TEXT NOT NULL DEFAULT '[]';  -- learnt cues: see `Lesson`
ALTER TABLE memories ADD author TEXT;  -- who wrote it, if it came through a team's remote
ALTER TABLE memories ADD batch INTEGER;  -- the import that brought it
ALTER TABLE memories ADD retired_at REAL;  -- when it was found gone from the file that it came from
ALTER TABLE memories ADD given TEXT;  -- what its source last gave, as JSON: see transfer/given.py
ALTER TABLE memories ADD unmasked INTEGER NOT NULL DEFAULT 0;  -- stored with --no-mask
UPDATE memories SET uid = randomblob(16);
CREATE UNIQUE INDEX memories_by_uid ON memories (uid);
CREATE INDEX memories_by_batch ON memories (batch) WHERE batch IS NOT NULL;
CREATE INDEX memories_notes_by_source ON memories (project, source) WHERE thread IS NULL;
CREATE INDEX memories_taught ON memories (project) WHERE lessons != '[]';

ALTER TABLE projects ADD uid BLOB;
ALTER TABLE projects ADD origin TEXT;  -- its git remote, normalised, by which a clone is recognised
ALTER TABLE projects ADD capture INTEGER;  -- NULL: as config.toml says
ALTER TABLE projects ADD inject INTEGER;
UPDATE projects SET uid = iif(key = 0, zeroblob(16), randomblob(16));
CREATE UNIQUE INDEX projects_by_uid ON projects (uid);
ALTER TABLE folders ADD mark TEXT;  -- tells a moved repository from a new one at the same path

-- A scan only suggests a conflict, until a person confirms it. The claims are spans of the texts.
ALTER TABLE conflicts ADD confirmed INTEGER NOT NULL DEFAULT 1;
ALTER TABLE conflicts ADD score REAL;
ALTER TABLE conflicts ADD claims TEXT;

-- For a cue or a lesson, `start` is its place in the memory's list.
ALTER TABLE chunks ADD role TEXT NOT NULL DEFAULT 'passage';
UPDATE chunks SET role = 'turn' WHERE memory IN (SELECT key FROM memories WHERE thread IS NOT NULL);
CREATE INDEX chunks_of_notes ON chunks (place) WHERE role != 'turn';

-- Three keyword indexes, so that injection finds an archived note and never walks archived turns.
DROP TABLE live_words;
DROP TABLE archived_words;
DROP VIEW live_chunks;
DROP VIEW archived_chunks;
CREATE VIEW note_chunks AS SELECT key, terms FROM chunks WHERE role != 'turn' AND place != 'sealed';
CREATE VIEW live_chunks AS
    SELECT key, terms FROM chunks WHERE role = 'turn' AND place IN ('hot', 'pending');
CREATE VIEW archived_chunks AS
    SELECT key, terms FROM chunks WHERE role = 'turn' AND place = 'archived';
{words_table("note")};
{words_table("live")};
{words_table("archived")};
INSERT INTO note_words (note_words) VALUES ('rebuild');
INSERT INTO live_words (live_words) VALUES ('rebuild');
INSERT INTO archived_words (archived_words) VALUES ('rebuild');

-- Memories whose chunks were cut by older rules. They serve until memories/reindexing.py gets to
-- them, which needs the model and perhaps the key, and so cannot be part of a migration.
CREATE TABLE outdated (memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE) STRICT;
INSERT INTO outdated SELECT key FROM memories;

-- The files, commands and errors that a plain note names: see `Trigger`. The notes up to the key
-- in `triggers_due` have none yet, and get them when an action first asks.
CREATE TABLE triggers (
    key TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    kind TEXT NOT NULL,
    pattern TEXT NOT NULL,
    voice TEXT NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL
) STRICT;
CREATE INDEX triggers_by_key ON triggers (key, memory);
CREATE INDEX triggers_of_folders ON triggers (pattern) WHERE kind = 'folder';
CREATE INDEX triggers_by_memory ON triggers (memory);
INSERT INTO meta SELECT 'triggers_due', key FROM memories ORDER BY key DESC LIMIT 1;

-- What of a memory a conversation holds: see `Seen`. Schema 1 counted any of it as all of it.
ALTER TABLE shown ADD parts TEXT NOT NULL DEFAULT 'whole';

-- The log of injection: a row for each prompt, and for each start or action that got a block.
CREATE TABLE injections (
    key INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    session TEXT,
    project INTEGER NOT NULL,
    occasion TEXT NOT NULL,  -- start, prompt or action
    bytes INTEGER NOT NULL,
    prompt TEXT  -- masked and cut; kept only while a cue may be learnt from it
) STRICT;
CREATE INDEX injections_by_time ON injections (at);
CREATE INDEX injections_with_prompt ON injections (at) WHERE prompt IS NOT NULL;
CREATE TABLE injected (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    injection INTEGER NOT NULL REFERENCES injections ON DELETE CASCADE,
    shown INTEGER NOT NULL,  -- 0: only offered
    probability REAL,
    outcome TEXT,  -- opened, used or unhelpful
    PRIMARY KEY (memory, injection)
) STRICT, WITHOUT ROWID;
CREATE INDEX injected_by_injection ON injected (injection);

-- The files of notes that were imported, and the folders that they were looked for in. The columns
-- are those of `Watch`. A path may be imported into several projects, and has a row for each.
CREATE TABLE watches (
    path BLOB NOT NULL,
    project INTEGER NOT NULL REFERENCES projects,
    root BLOB NOT NULL,
    is_folder INTEGER NOT NULL,
    stamp TEXT NOT NULL,
    device TEXT NOT NULL,
    chosen INTEGER NOT NULL,
    discovered INTEGER NOT NULL,
    encoding TEXT,
    source TEXT NOT NULL,  -- the path as its notes have it
    placed INTEGER REFERENCES projects,  -- the project that its notes went to
    PRIMARY KEY (path, project)
) STRICT, WITHOUT ROWID;
CREATE INDEX watches_by_source ON watches (source);
-- Schema 1 kept no such list. transfer/watching.py makes one from the memories up to this key.
INSERT INTO meta SELECT 'unwatched', key FROM memories ORDER BY key DESC LIMIT 1;

-- An import, a scan or a change to many, and what it takes to undo it.
CREATE TABLE batches (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    label TEXT NOT NULL,
    undone_at REAL
) STRICT;
CREATE TABLE undo_steps (
    batch INTEGER NOT NULL REFERENCES batches ON DELETE CASCADE,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    earlier ANY,  -- the fields that it changed, as JSON; a blob when sealed; NULL if it made the memory
    result BLOB NOT NULL,  -- a keyed digest of what it left, by which a later edit is noticed
    PRIMARY KEY (batch, memory)
) STRICT, WITHOUT ROWID;
CREATE INDEX undo_steps_by_memory ON undo_steps (memory);

CREATE TABLE remotes (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    location TEXT NOT NULL,  -- a folder, or a URL with no password
    audience TEXT NOT NULL,  -- mine or team
    project INTEGER REFERENCES projects,  -- a team's remote carries one project
    options TEXT NOT NULL,  -- JSON
    pushed INTEGER NOT NULL DEFAULT 0,  -- the key of the last change sent
    cursor TEXT,  -- how far it has been pulled, in the remote's own terms
    synced_at REAL,
    failure TEXT
) STRICT;
CREATE TABLE shares (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    remote INTEGER NOT NULL REFERENCES remotes ON DELETE CASCADE,
    at REAL NOT NULL,
    PRIMARY KEY (memory, remote)
) STRICT, WITHOUT ROWID;
-- The last change to each field of a memory or a project, by a hybrid logical clock. Values are
-- read from their rows when sent, so this holds no text, and outlives a purge to carry it.
CREATE TABLE changes (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    uid BLOB NOT NULL,
    field TEXT NOT NULL,
    clock INTEGER NOT NULL,
    replica BLOB NOT NULL,
    replaced TEXT,  -- for a text, the changes that it builds on, by which concurrent edits are told
    remote INTEGER REFERENCES remotes ON DELETE SET NULL,  -- where it came from; NULL: made here
    UNIQUE (uid, field)
) STRICT;
"""


_VERSION_3 = f"""
{few_segments("note")};
{few_segments("live")};
{few_segments("archived")};
DROP INDEX memories_by_time;
CREATE INDEX memories_by_time ON memories (project, created_at, thread, position);  -- as listed
CREATE INDEX vectors_to_count ON vectors (chunk);  -- the table's own pages hold five rows each

ALTER TABLE supersessions ADD took_pin INTEGER NOT NULL DEFAULT 0;  -- `new` was pinned by it

ALTER TABLE batches ADD reach TEXT;  -- what an import watched and read, as JSON: see `Reach`
-- The projects that a memory was moved out of, so that an import there still knows it.
CREATE TABLE moves (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    PRIMARY KEY (memory, project)
) STRICT, WITHOUT ROWID;

-- A warning of `store` has the time at which one of its memories was written. Scans found the rest.
UPDATE conflicts SET confirmed = EXISTS (
    SELECT 1 FROM memories m WHERE m.key IN (older, newer) AND min(
        abs(at - m.entered_at), abs(at - m.touched_at), abs(at - coalesce(m.edited_at, 0))
    ) < 1e-4
);

-- See store/checksums.py. A memory that has none is only slower to check.
CREATE TABLE checksums (
    memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    checksum INTEGER NOT NULL
) STRICT;

-- What each remote holds of a memory: see `Carried`. Like `changes`, it outlives a purge.
CREATE TABLE carried (
    uid BLOB NOT NULL,
    remote INTEGER NOT NULL REFERENCES remotes ON DELETE CASCADE,
    epoch INTEGER NOT NULL,
    gone INTEGER NOT NULL,
    plain INTEGER NOT NULL,
    since REAL,
    level TEXT,
    due INTEGER NOT NULL,
    erase INTEGER NOT NULL,
    PRIMARY KEY (uid, remote)
) STRICT, WITHOUT ROWID;
CREATE INDEX carried_due ON carried (remote) WHERE due;
CREATE INDEX carried_to_erase ON carried (remote) WHERE erase;
-- What is known only of a memory that came through a remote: see `Arrival`.
CREATE TABLE arrivals (
    uid BLOB PRIMARY KEY,
    owner TEXT,
    origins TEXT NOT NULL,
    sent_id TEXT,
    local_id TEXT,
    unjudged INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX arrivals_unjudged ON arrivals (uid) WHERE unjudged;
-- `waiter` has a link to a memory that has not arrived yet.
CREATE TABLE awaited (
    uid BLOB NOT NULL,
    waiter BLOB NOT NULL,
    PRIMARY KEY (uid, waiter)
) STRICT, WITHOUT ROWID;
-- The uids that a project has on other machines.
CREATE TABLE project_aliases (
    uid BLOB PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
"""


def _create(sql: apsw.Connection) -> None:
    sql.execute(_VERSION_1)
    sql.execute("INSERT INTO meta VALUES ('salt', ?)", (os.urandom(16),))
    sql.pragma("application_id", APPLICATION_ID)


def _to_version_2(sql: apsw.Connection) -> None:
    sql.execute(_VERSION_2)


def _to_version_3(sql: apsw.Connection) -> None:
    from hashlib import blake2b

    from vecmem.text.sameness import loose_wording

    sql.execute(_VERSION_3)
    # A note is now known in any case and spacing. This is the digest of memories/identity.py.
    salt = sql.execute("SELECT value FROM meta WHERE name = 'salt'").get
    notes = """SELECT key, text FROM memories
        WHERE identity IS NOT NULL AND thread IS NULL AND sealed IS NULL AND edited_at IS NULL"""
    digests = [
        (blake2b(f"text\0\0\0{loose_wording(text)}".encode(), key=salt, digest_size=16), key)
        for key, text in sql.execute(notes)
    ]
    sql.executemany(
        "UPDATE memories SET identity = ? WHERE key = ?", [(d.digest(), key) for d, key in digests]
    )


MIGRATIONS: list[Callable[[apsw.Connection], None]] = [_create, _to_version_2, _to_version_3]
"""Step n takes a store from version n to n + 1. All that are due run in one transaction."""
