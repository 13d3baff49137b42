CREATE TABLE models (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    owner TEXT NOT NULL,
    version BIGINT NOT NULL, -- rises when the model is replaced
    recipe TEXT NOT NULL, -- a digest of the parameters and the sources' versions
    bytes BIGINT NOT NULL,
    stream BIGINT NOT NULL,
    created_time BIGINT NOT NULL,
    about_json TEXT NOT NULL
);
