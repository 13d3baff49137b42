-- Written in the SQL that SQLite and PostgreSQL share. Times are milliseconds since 1970, flags are
-- 0 or 1, and columns named *_json hold JSON documents.

CREATE TABLE identities (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    quota BIGINT, -- bytes; NULL for the server's default
    created_time BIGINT NOT NULL
);

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    identity TEXT NOT NULL REFERENCES identities (name),
    hash TEXT NOT NULL UNIQUE,
    created_time BIGINT NOT NULL
);

-- What a write with an Idempotency-Key answered.
CREATE TABLE receipts (
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    answer_json TEXT NOT NULL,
    created_time BIGINT NOT NULL,
    PRIMARY KEY (owner, name)
);
CREATE INDEX receipts_by_age ON receipts (created_time);

-- All bulk data is in streams: bytes that only ever grow at the end. One without holders is
-- garbage once it has expired, and has -1 holders while it is being removed.
CREATE TABLE streams (
    id BIGINT PRIMARY KEY,
    size BIGINT NOT NULL,
    holders BIGINT NOT NULL,
    expires BIGINT NOT NULL
);
CREATE INDEX streams_without_holders ON streams (expires) WHERE holders <= 0;

CREATE TABLE holds (
    holder TEXT NOT NULL,
    stream BIGINT NOT NULL,
    PRIMARY KEY (holder, stream)
);

-- Apart from the chunks, so that an append moves no data.
CREATE TABLE extents (
    stream BIGINT NOT NULL,
    start BIGINT NOT NULL,
    chunk BIGINT NOT NULL,
    PRIMARY KEY (stream, start)
);

CREATE TABLE chunks (
    id BIGINT PRIMARY KEY,
    data BYTEA NOT NULL
);

CREATE TABLE sets (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL, -- source or target
    name TEXT NOT NULL,
    owner TEXT NOT NULL,
    version BIGINT NOT NULL, -- rises with every change of rows or labels
    edition BIGINT NOT NULL, -- the last version that did more than append
    stamp TEXT NOT NULL UNIQUE, -- names this version, and no other of any set
    row_count BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    digest TEXT NOT NULL,
    reviewed_flag BIGINT NOT NULL,
    helped BIGINT NOT NULL DEFAULT 0,
    summary_due BIGINT, -- NULL once the version has its summaries
    created_time BIGINT NOT NULL,
    updated_time BIGINT NOT NULL,
    fields_json TEXT NOT NULL, -- the cues, labels and meta columns, each with its stream
    origin_json TEXT, -- of a published source
    site TEXT,
    notes TEXT,
    labels_json TEXT NOT NULL, -- the rows of each class
    terms TEXT NOT NULL, -- lines for the filters to match
    UNIQUE (kind, name)
);
CREATE INDEX sets_by_owner ON sets (owner, bytes);
CREATE INDEX sets_to_summarise ON sets (summary_due) WHERE summary_due IS NOT NULL;

-- The edition of each set that a run, model or published source was built on.
CREATE TABLE lineage (
    heir TEXT NOT NULL,
    set_id TEXT NOT NULL,
    edition BIGINT NOT NULL,
    PRIMARY KEY (heir, set_id, edition)
);

-- A cache of what each cue of a source's version has to teach.
CREATE TABLE summaries (
    stamp TEXT NOT NULL,
    cue TEXT NOT NULL,
    format BIGINT NOT NULL,
    stream BIGINT NOT NULL,
    sketch BYTEA NOT NULL,
    PRIMARY KEY (stamp, cue, format)
);

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    owner TEXT NOT NULL,
    target TEXT,
    state TEXT NOT NULL, -- queued, running, done, failed or cancelled
    stage TEXT,
    progress DOUBLE PRECISION NOT NULL DEFAULT 0,
    pinned_flag BIGINT NOT NULL DEFAULT 0,
    attempts BIGINT NOT NULL DEFAULT 0,
    claim BIGINT NOT NULL DEFAULT 0, -- only the worker that drew this number may finish the run
    lease BIGINT NOT NULL DEFAULT 0, -- after which another worker may take it
    created_time BIGINT NOT NULL,
    finished_time BIGINT,
    rows_stream BIGINT,
    locator_stream BIGINT,
    brief_json TEXT,
    error_json TEXT,
    plan_json TEXT NOT NULL, -- the parameters, and the versions of the sets
    report_json TEXT
);
CREATE INDEX runs_by_age ON runs (created_time, id);
CREATE INDEX runs_open ON runs (created_time) WHERE state IN ('queued', 'running');
