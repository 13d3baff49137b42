-- The vocabularies and axes behind visual cues. They never change.
CREATE TABLE codebooks (
    name TEXT PRIMARY KEY, -- the cue's
    space TEXT NOT NULL, -- a digest of the rows
    method TEXT NOT NULL,
    row_count BIGINT NOT NULL,
    width BIGINT NOT NULL,
    samples BIGINT NOT NULL,
    maker TEXT NOT NULL,
    created_time BIGINT NOT NULL,
    stream BIGINT NOT NULL
);
