CREATE EXTENSION IF NOT EXISTS vector;

-- Stemming with no stop list, so that a phrase of common words can be found too.
CREATE TEXT SEARCH DICTIONARY bide_stem (TEMPLATE = snowball, LANGUAGE = english);
CREATE TEXT SEARCH CONFIGURATION bide (COPY = simple);
ALTER TEXT SEARCH CONFIGURATION bide ALTER MAPPING FOR asciiword WITH bide_stem;

CREATE TABLE chunks (
    id          BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    document_id TEXT NOT NULL REFERENCES documents,
    position    BIGINT NOT NULL,
    page        BIGINT NOT NULL,
    content     TEXT NOT NULL,
    UNIQUE (document_id, position)
);

CREATE TABLE terms (
    chunk_id      BIGINT PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
    collection_id TEXT NOT NULL,
    length        INTEGER NOT NULL,
    words         TSVECTOR NOT NULL
);
ALTER TABLE terms ALTER words SET STORAGE MAIN;
-- Each search reads the whole pending list, so keep it short.
CREATE INDEX terms_by_word ON terms USING gin (words) WITH (gin_pending_list_limit = 256);
CREATE INDEX terms_by_collection ON terms (collection_id, length);

-- HNSW needs a fixed size, so each size gets its own partial index when it first appears.
CREATE TABLE vectors (
    chunk_id      BIGINT PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
    collection_id TEXT NOT NULL,
    model         TEXT NOT NULL,
    embedding     HALFVEC NOT NULL
);
CREATE INDEX vectors_by_collection ON vectors (collection_id);
