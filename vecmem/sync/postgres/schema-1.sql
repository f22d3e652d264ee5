-- Version 1 of the server's schema. A released step never changes: add one.
-- @vector@ stands for the schema that holds pgvector.
--
-- Every role may name these tables. Row-level security decides which rows it reads and writes, and
-- triggers set what a client must not choose: who wrote what, and the order of changes. Columns
-- that hold text are guarded twice: see `readable_changes`.

CREATE TABLE vecmem.settings (
    version integer NOT NULL,
    model text,  -- the fingerprint of the one model whose vectors are indexed
    model_name text,
    resends integer NOT NULL DEFAULT 0  -- raised to have every client send its memories again
);
INSERT INTO vecmem.settings (version) VALUES (0);

-- A team's project, or one `person`'s own memories.
CREATE TABLE vecmem.projects (
    key integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text CHECK (length(name) <= 512),
    origin text UNIQUE,
    person regrole UNIQUE,
    passages bigint NOT NULL DEFAULT 0,
    CHECK (person IS NULL OR origin IS NULL)
);

-- Each store has its own uid for a project. Once known, it outlasts a change of origin.
CREATE TABLE vecmem.aliases (
    uid bytea PRIMARY KEY CHECK (length(uid) = 16),
    project integer NOT NULL REFERENCES vecmem.projects ON DELETE CASCADE
);

CREATE TYPE vecmem.level AS ENUM ('reader', 'writer', 'owner');

-- A regrole follows a rename, and is not inherited by a new role of the same name.
CREATE TABLE vecmem.members (
    project integer REFERENCES vecmem.projects ON DELETE CASCADE,
    role regrole,
    level vecmem.level NOT NULL,
    PRIMARY KEY (project, role)
);

-- The role in force outside any SECURITY DEFINER function.
CREATE FUNCTION vecmem.caller() RETURNS name LANGUAGE sql STABLE
RETURN coalesce(nullif(current_setting('role'), 'none')::name, session_user);

-- What the caller may do in each project, by itself or through a group.
CREATE VIEW vecmem.access WITH (security_barrier) AS
    SELECT project, max(level) AS level FROM vecmem.members
    WHERE pg_has_role((SELECT vecmem.caller()), role::oid, 'USAGE') GROUP BY project;

-- Who may withdraw each memory, and the epoch before which all of it is erased. A memory keeps the
-- owner that it first came with. That is its sender, unless a teammate's edit was the first to come.
CREATE TABLE vecmem.memories (
    project integer REFERENCES vecmem.projects ON DELETE CASCADE,
    uid bytea CHECK (length(uid) = 16),
    owner text NOT NULL CHECK (length(owner) BETWEEN 1 AND 512),
    epoch bigint NOT NULL,
    gone boolean NOT NULL DEFAULT false,
    PRIMARY KEY (project, uid)
);

CREATE SEQUENCE vecmem.positions;
CREATE TABLE vecmem.changes (
    project integer NOT NULL REFERENCES vecmem.projects ON DELETE CASCADE,
    position bigint NOT NULL,
    received_at timestamptz NOT NULL,
    uid bytea NOT NULL,
    event text NOT NULL,
    epoch bigint NOT NULL CHECK (epoch BETWEEN 0 AND 4611686018427387904),
    format integer NOT NULL,
    writer text NOT NULL,
    owner text NOT NULL,
    by_moderator boolean NOT NULL,
    -- JSON, as text since jsonb cannot hold a NUL. Erasure leaves the row, as a cursor may name it.
    body text CHECK (octet_length(body) <= 67108864),
    PRIMARY KEY (project, position)
);
CREATE INDEX changes_by_memory ON vecmem.changes (project, uid);

-- What `recall --remote` searches. All of it is derived from the changes.
CREATE TABLE vecmem.notes (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    project integer NOT NULL,
    uid bytea NOT NULL,
    version text COLLATE "C" NOT NULL,
    hidden boolean NOT NULL,
    author text NOT NULL,
    id text NOT NULL CHECK (length(id) <= 512),
    project_name text CHECK (length(project_name) <= 512),  -- only among a person's own
    kind text NOT NULL CHECK (kind IN ('semantic', 'episodic', 'procedural', 'self')),
    privacy text NOT NULL CHECK (privacy IN ('P2', 'P3', 'P4')),
    created_at float8 NOT NULL CHECK (created_at BETWEEN -62135596800 AND 253402300799),
    edited_at float8 CHECK (edited_at BETWEEN -62135596800 AND 253402300799),
    tags text[] NOT NULL,
    cues text[] NOT NULL,
    title text NOT NULL CHECK (length(title) <= 1000),
    text text NOT NULL CHECK (length(text) <= 4194304),
    CHECK (array_position(tags || cues, NULL) IS NULL AND length((tags || cues)::text) <= 200000),
    UNIQUE (project, uid),
    FOREIGN KEY (project, uid) REFERENCES vecmem.memories ON DELETE CASCADE
);

CREATE TABLE vecmem.passages (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    note bigint NOT NULL REFERENCES vecmem.notes ON DELETE CASCADE,
    project integer NOT NULL,
    start integer NOT NULL CHECK (start >= 0),
    stop integer NOT NULL CHECK (stop >= start),
    is_cue boolean NOT NULL,
    terms text NOT NULL,  -- cut by the client, and separated by spaces
    -- Of length 1, so that the inner product is the cosine. `adopt_model` gives it its size.
    vector @vector@.halfvec CHECK (@vector@.l2_norm(vector) < 1.01)
);
CREATE INDEX passages_by_note ON vecmem.passages (note);
CREATE INDEX passages_by_project ON vecmem.passages (project, key);

-- A B-tree, which unlike a GIN index can give a term's newest holders and stop.
CREATE TABLE vecmem.words (
    passage bigint NOT NULL,
    project integer NOT NULL,
    term text COLLATE "C" NOT NULL,
    PRIMARY KEY (term, passage) INCLUDE (project)
) WITH (autovacuum_vacuum_insert_scale_factor = 0.01);  -- so that the index alone can answer

-- ANALYZE would copy samples of these into pg_statistic, where no erasure reaches.
ALTER TABLE vecmem.changes ALTER body SET STATISTICS 0;
ALTER TABLE vecmem.notes ALTER id SET STATISTICS 0, ALTER tags SET STATISTICS 0,
    ALTER cues SET STATISTICS 0, ALTER title SET STATISTICS 0, ALTER text SET STATISTICS 0;
ALTER TABLE vecmem.passages ALTER terms SET STATISTICS 0, ALTER vector SET STATISTICS 0;
ALTER TABLE vecmem.words ALTER term SET STATISTICS 0;


-- A project's key, by a store's uid for it and then by its origin; with no uid, the caller's own.
-- `joining` remembers the uid, and makes a project that is missing, with the caller as its owner.
CREATE FUNCTION vecmem.find_project(its_uid bytea, its_origin text, its_name text, joining boolean)
RETURNS integer LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    me regrole := quote_ident(vecmem.caller())::regrole;
    its_person regrole := CASE WHEN its_uid IS NULL THEN me END;
    its_key integer := coalesce(
        (SELECT project FROM vecmem.aliases WHERE uid = its_uid),
        (SELECT key FROM vecmem.projects WHERE origin = its_origin OR person = its_person));
BEGIN
    IF joining AND its_key IS NULL THEN
        INSERT INTO vecmem.projects (origin, name, person) VALUES (its_origin, its_name, its_person)
        ON CONFLICT DO NOTHING RETURNING key INTO its_key;
        IF its_key IS NULL THEN  -- someone else has just made it
            RETURN vecmem.find_project(its_uid, its_origin, its_name, joining);
        END IF;
        INSERT INTO vecmem.members VALUES (its_key, me, 'owner');
    END IF;
    IF joining AND its_uid IS NOT NULL THEN
        INSERT INTO vecmem.aliases VALUES (its_uid, its_key) ON CONFLICT DO NOTHING;
    END IF;
    RETURN its_key;
END $$;

-- Writers to one project take turns until they commit. So its positions become visible in order,
-- and the last one seen is a cursor that skips nothing. Returns the caller's level.
CREATE FUNCTION vecmem.take_turn(its_project integer) RETURNS vecmem.level
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    held vecmem.level := (SELECT level FROM vecmem.access WHERE project = its_project);
BEGIN
    IF held IS NULL OR held = 'reader' THEN
        RAISE insufficient_privilege USING MESSAGE = 'this role may not write to the project';
    END IF;
    PERFORM FROM vecmem.projects WHERE key = its_project FOR NO KEY UPDATE;
    RETURN held;
END $$;

-- Destroys what was sent of a memory before an epoch, if the caller owns it or its project.
CREATE FUNCTION vecmem.erase(its_project integer, its_uid bytea, before bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    moderates boolean := vecmem.take_turn(its_project) = 'owner';
BEGIN
    UPDATE vecmem.memories SET epoch = before, gone = false
    WHERE (project, uid) = (its_project, its_uid) AND epoch < before
        AND before <= 4611686018427387904 AND (moderates OR owner = session_user);
    IF FOUND THEN
        UPDATE vecmem.changes SET body = NULL
        WHERE (project, uid) = (its_project, its_uid) AND epoch < before AND body IS NOT NULL;
        DELETE FROM vecmem.notes WHERE (project, uid) = (its_project, its_uid);
    END IF;
END $$;

CREATE FUNCTION vecmem.receive_change() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    known vecmem.memories;
BEGIN
    NEW.by_moderator := vecmem.take_turn(NEW.project) = 'owner';
    NEW.owner := coalesce(NEW.owner, session_user);
    IF NEW.event = 'memory' OR NEW.by_moderator OR NEW.owner = session_user THEN
        INSERT INTO vecmem.memories VALUES (NEW.project, NEW.uid, NEW.owner, NEW.epoch)
        ON CONFLICT DO NOTHING;
    END IF;
    SELECT * INTO known FROM vecmem.memories WHERE (project, uid) = (NEW.project, NEW.uid);
    IF NOT FOUND OR NEW.epoch < known.epoch THEN
        RETURN NULL;  -- late, and what was erased must not come back
    ELSIF NEW.by_moderator OR known.owner = session_user THEN
        IF NEW.epoch > known.epoch THEN
            PERFORM vecmem.erase(NEW.project, NEW.uid, NEW.epoch);
        END IF;
        IF NEW.event IN ('withdrawn', 'purged') THEN
            UPDATE vecmem.memories SET gone = true WHERE (project, uid) = (NEW.project, NEW.uid);
            DELETE FROM vecmem.notes WHERE (project, uid) = (NEW.project, NEW.uid);
        END IF;
    ELSIF NEW.epoch > known.epoch OR NEW.event <> 'memory' OR known.gone THEN
        RETURN NULL;  -- a teammate may edit a memory, and no more
    END IF;
    NEW.writer := session_user;
    NEW.owner := known.owner;
    NEW.position := nextval('vecmem.positions');
    NEW.received_at := clock_timestamp();
    RETURN NEW;
END $$;
CREATE TRIGGER receive BEFORE INSERT ON vecmem.changes
FOR EACH ROW EXECUTE FUNCTION vecmem.receive_change();

-- A note's author is whoever last changed its words.
CREATE FUNCTION vecmem.receive_note() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    moderates boolean := vecmem.take_turn(NEW.project) = 'owner';
    known vecmem.memories;
BEGIN
    SELECT * INTO known FROM vecmem.memories WHERE (project, uid) = (NEW.project, NEW.uid);
    IF known.gone THEN
        RETURN NULL;
    END IF;
    IF NEW.hidden IS NULL OR NOT (moderates OR known.owner = session_user) THEN
        NEW.hidden := coalesce(OLD.hidden, false);
    END IF;
    NEW.author := CASE WHEN (NEW.text, NEW.title) = (OLD.text, OLD.title)
        THEN OLD.author ELSE session_user END;
    RETURN NEW;
END $$;
CREATE TRIGGER receive BEFORE INSERT OR UPDATE ON vecmem.notes
FOR EACH ROW EXECUTE FUNCTION vecmem.receive_note();

CREATE FUNCTION vecmem.index_words() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        INSERT INTO vecmem.words
        SELECT DISTINCT key, project, unnest(string_to_array(terms, ' ')) FROM changed;
    ELSE
        DELETE FROM vecmem.words USING changed, unnest(string_to_array(terms, ' ')) AS held
        WHERE (term, passage) = (held, key);
    END IF;
    UPDATE vecmem.projects SET passages = passages + CASE TG_OP WHEN 'INSERT' THEN n ELSE -n END
    FROM (SELECT project, count(*) AS n FROM changed GROUP BY project) counted WHERE key = project;
    RETURN NULL;
END $$;
CREATE TRIGGER index_words AFTER INSERT ON vecmem.passages REFERENCING NEW TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION vecmem.index_words();
CREATE TRIGGER unindex_words AFTER DELETE ON vecmem.passages REFERENCING OLD TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION vecmem.index_words();

CREATE FUNCTION vecmem.keep_an_owner() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM FROM vecmem.projects WHERE key = OLD.project FOR NO KEY UPDATE;
    IF FOUND AND NOT EXISTS (
        SELECT FROM vecmem.members JOIN pg_roles ON pg_roles.oid = role
        WHERE project = OLD.project AND level = 'owner'
    ) THEN
        RAISE restrict_violation USING MESSAGE = 'a project must keep an owner';
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER keep_an_owner AFTER UPDATE OR DELETE ON vecmem.members
FOR EACH ROW EXECUTE FUNCTION vecmem.keep_an_owner();

-- For the schema's owner: drops every vector, and indexes those of this model from now on.
CREATE FUNCTION vecmem.switch_model(fingerprint text, its_name text, dimensions integer)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE vecmem.settings
    SET resends = resends + (model IS NOT NULL)::integer, model = fingerprint, model_name = its_name;
    DROP INDEX IF EXISTS vecmem.passages_by_meaning;
    EXECUTE format(
        'ALTER TABLE vecmem.passages ALTER vector TYPE @vector@.halfvec(%s) USING NULL', dimensions);
    CREATE INDEX passages_by_meaning ON vecmem.passages
    USING hnsw (vector @vector@.halfvec_ip_ops) WITH (m = 16, ef_construction = 100);
END $$;

-- The first vectors that a writer brings decide the model.
CREATE FUNCTION vecmem.adopt_model(fingerprint text, its_name text, dimensions integer)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM vecmem.access WHERE level >= 'writer') THEN
        RAISE insufficient_privilege USING MESSAGE = 'this role may not write to any project';
    END IF;
    PERFORM FROM vecmem.settings WHERE model IS NULL FOR UPDATE;
    IF FOUND THEN
        PERFORM vecmem.switch_model(fingerprint, its_name, dimensions);
    END IF;
END $$;


-- A policy alone does not keep a text secret. A comparison such as `text < 'm'` may run before the
-- policy does, and EXPLAIN ANALYZE shows any role whether it held: enough to spell the text out.
-- So no role may name those columns. These give them, and in any other project's row they are NULL
-- before anything can be compared with them.
CREATE VIEW vecmem.readable_changes WITH (security_barrier) AS
    SELECT project, position, received_at, uid, event, epoch, format, writer, owner, by_moderator,
        CASE WHEN mine THEN body END AS body
    FROM vecmem.changes, LATERAL (SELECT project IN (SELECT project FROM vecmem.access)) it (mine)
    WHERE mine;

CREATE VIEW vecmem.readable_notes WITH (security_barrier) AS
    SELECT key, project, uid, version, hidden, author, kind, privacy, created_at, edited_at,
        CASE WHEN mine THEN id END AS id, CASE WHEN mine THEN project_name END AS project_name,
        CASE WHEN mine THEN tags END AS tags, CASE WHEN mine THEN cues END AS cues,
        CASE WHEN mine THEN title END AS title, CASE WHEN mine THEN text END AS text
    FROM vecmem.notes, LATERAL (SELECT project IN (SELECT project FROM vecmem.access)) it (mine)
    WHERE mine;

CREATE VIEW vecmem.readable_passages WITH (security_barrier) AS
    SELECT key, note, project, CASE WHEN mine THEN terms END AS terms
    FROM vecmem.passages, LATERAL (SELECT project IN (SELECT project FROM vecmem.access)) it (mine)
    WHERE mine;

-- The newest passages that hold each term, in those of the projects that the caller may read.
CREATE FUNCTION vecmem.holders(terms text[], projects integer[], most integer)
RETURNS TABLE (asked text, passages bigint[]) LANGUAGE plpgsql STABLE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET plan_cache_mode = force_custom_plan AS $$
BEGIN
    projects := ARRAY(SELECT project FROM vecmem.access WHERE project = ANY(projects));
    RETURN QUERY SELECT each, ARRAY(
        SELECT passage FROM vecmem.words WHERE term = each AND project = ANY(projects)
        ORDER BY passage DESC LIMIT most
    ) FROM unnest(terms) each;
END $$;


ALTER TABLE vecmem.projects ENABLE ROW LEVEL SECURITY;
ALTER TABLE vecmem.members ENABLE ROW LEVEL SECURITY;
ALTER TABLE vecmem.memories ENABLE ROW LEVEL SECURITY;
ALTER TABLE vecmem.changes ENABLE ROW LEVEL SECURITY;
ALTER TABLE vecmem.notes ENABLE ROW LEVEL SECURITY;
ALTER TABLE vecmem.passages ENABLE ROW LEVEL SECURITY;
ALTER TABLE vecmem.aliases ENABLE ROW LEVEL SECURITY;  -- with no policy, so no row is seen
ALTER TABLE vecmem.words ENABLE ROW LEVEL SECURITY;  -- likewise: `holders` reads it

CREATE POLICY read ON vecmem.projects FOR SELECT USING (key IN (SELECT project FROM vecmem.access));
CREATE POLICY read ON vecmem.members FOR SELECT USING (project IN (SELECT project FROM vecmem.access));
CREATE POLICY read ON vecmem.memories FOR SELECT USING (project IN (SELECT project FROM vecmem.access));
CREATE POLICY read ON vecmem.changes FOR SELECT USING (project IN (SELECT project FROM vecmem.access));
CREATE POLICY read ON vecmem.notes FOR SELECT USING (project IN (SELECT project FROM vecmem.access));
CREATE POLICY read ON vecmem.passages FOR SELECT USING (project IN (SELECT project FROM vecmem.access));

CREATE POLICY manage ON vecmem.members USING (project IN (
    SELECT project FROM vecmem.access JOIN vecmem.projects ON key = project
    WHERE level = 'owner' AND person IS NULL));
CREATE POLICY write ON vecmem.changes FOR INSERT WITH CHECK (
    writer = session_user AND project IN (SELECT project FROM vecmem.access WHERE level >= 'writer'));
CREATE POLICY write ON vecmem.notes FOR INSERT
    WITH CHECK (project IN (SELECT project FROM vecmem.access WHERE level >= 'writer'));
CREATE POLICY edit ON vecmem.notes FOR UPDATE
    USING (project IN (SELECT project FROM vecmem.access WHERE level >= 'writer'));
CREATE POLICY write ON vecmem.passages FOR INSERT WITH CHECK (
    project IN (SELECT project FROM vecmem.access WHERE level >= 'writer')
    AND project = (SELECT notes.project FROM vecmem.notes WHERE notes.key = note));
CREATE POLICY replace ON vecmem.passages FOR DELETE
    USING (project IN (SELECT project FROM vecmem.access WHERE level >= 'writer'));

GRANT USAGE ON SCHEMA vecmem TO PUBLIC;
GRANT SELECT ON vecmem.settings, vecmem.projects, vecmem.members, vecmem.access, vecmem.memories,
    vecmem.readable_changes, vecmem.readable_notes, vecmem.readable_passages TO PUBLIC;
GRANT SELECT (project, position, received_at) ON vecmem.changes TO PUBLIC;
GRANT SELECT (key, project, uid, hidden, kind, created_at) ON vecmem.notes TO PUBLIC;
GRANT SELECT (key, note, project, start, stop, is_cue, vector) ON vecmem.passages TO PUBLIC;
GRANT INSERT, UPDATE (level), DELETE ON vecmem.members TO PUBLIC;
GRANT INSERT (project, uid, event, epoch, format, owner, body) ON vecmem.changes TO PUBLIC;
GRANT
    INSERT (project, uid, version, hidden, id, project_name, kind, privacy, created_at, edited_at,
            tags, cues, title, text),
    UPDATE (version, hidden, id, project_name, kind, privacy, created_at, edited_at,
            tags, cues, title, text)
    ON vecmem.notes TO PUBLIC;
GRANT INSERT (note, project, start, stop, is_cue, terms, vector), DELETE ON vecmem.passages TO PUBLIC;
-- A trigger function that others could run might be hung on a table of their own.
REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA vecmem FROM PUBLIC;
GRANT EXECUTE ON FUNCTION vecmem.caller, vecmem.find_project, vecmem.erase, vecmem.adopt_model,
    vecmem.holders TO PUBLIC;
