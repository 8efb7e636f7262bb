-- The tables that are the same in every database. Times are microseconds since 1970, and so are
-- durations. Each backend adds chunks, terms and vectors.

-- One row. Whoever takes a feed number holds its lock until commit, so numbers commit in order.
CREATE TABLE store (
    id              TEXT NOT NULL,
    last_event      BIGINT NOT NULL DEFAULT 0,
    model           TEXT NOT NULL DEFAULT '',
    peak_unfinished BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE collections (
    id          TEXT PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    description TEXT NOT NULL,
    color       TEXT NOT NULL,
    created_at  BIGINT NOT NULL
);

CREATE TABLE documents (
    id            TEXT PRIMARY KEY,
    collection_id TEXT NOT NULL REFERENCES collections,
    sha256        TEXT NOT NULL,
    size          BIGINT NOT NULL,
    created_at    BIGINT NOT NULL,
    filename      TEXT NOT NULL DEFAULT '',
    type          TEXT NOT NULL DEFAULT '',
    status        TEXT NOT NULL DEFAULT '',
    stage         TEXT NOT NULL DEFAULT '',
    progress      DOUBLE PRECISION NOT NULL DEFAULT 0,
    attempt       BIGINT NOT NULL DEFAULT 0,
    waiting_on    TEXT NOT NULL DEFAULT '',
    page_count    BIGINT NOT NULL DEFAULT 0,
    chunk_count   BIGINT NOT NULL DEFAULT 0,
    warnings      TEXT NOT NULL DEFAULT '[]',
    error_code    TEXT NOT NULL DEFAULT '',
    error_message TEXT NOT NULL DEFAULT '',
    updated_at    BIGINT NOT NULL DEFAULT 0,
    processed_at  BIGINT NOT NULL DEFAULT 0,
    ticket        BIGINT NOT NULL DEFAULT 0,
    in_line       BOOLEAN NOT NULL DEFAULT FALSE,
    remaining     BIGINT NOT NULL DEFAULT 0,
    model         TEXT NOT NULL DEFAULT '',
    work          TEXT NOT NULL DEFAULT '{}',
    UNIQUE (collection_id, sha256)
);
CREATE INDEX documents_by_status ON documents (status, ticket);
CREATE INDEX documents_by_model ON documents (status, model, collection_id);

-- The batches of chunks that are yet to be embedded. Deleting a row is what makes a batch count once.
CREATE TABLE batches (
    document_id TEXT NOT NULL REFERENCES documents ON DELETE CASCADE,
    first_chunk BIGINT NOT NULL,
    PRIMARY KEY (document_id, first_chunk)
);

CREATE TABLE events (
    number   BIGINT PRIMARY KEY,
    kind     TEXT NOT NULL,
    document TEXT NOT NULL
);

CREATE TABLE timings (
    finished_at BIGINT NOT NULL,
    type        TEXT NOT NULL,
    size        BIGINT NOT NULL,
    pages       BIGINT NOT NULL,
    chunks      BIGINT NOT NULL,
    total       BIGINT NOT NULL,
    extracting  BIGINT NOT NULL,
    embedding   BIGINT NOT NULL,
    eta_error   DOUBLE PRECISION
);
CREATE INDEX timings_by_age ON timings (finished_at);

-- Orphaned files, which no document owns: those of uploads under way, and of deleted documents.
CREATE TABLE litter (
    file   TEXT PRIMARY KEY,
    due_at BIGINT NOT NULL
);

CREATE TABLE answers (
    id       TEXT PRIMARY KEY,
    body     TEXT NOT NULL,
    saved_at BIGINT NOT NULL
);
CREATE INDEX answers_by_age ON answers (saved_at);
