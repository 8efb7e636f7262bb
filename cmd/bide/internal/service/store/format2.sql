-- Format 2 adds paths and versions, and lets a document have two readings of its file at once.
-- Each backend has altered documents and chunks before this runs.

CREATE INDEX documents_by_model ON documents (status, model, collection_id, replaced_at);
CREATE INDEX documents_by_content ON documents (collection_id, sha256, path);
CREATE INDEX documents_by_path ON documents (collection_id, path, version);

-- The readings whose chunks search must leave out: those not yet finished, and those to be cleared.
CREATE TABLE hidden_readings (
    document_id TEXT NOT NULL,
    reading     BIGINT NOT NULL,
    clear_at    BIGINT, -- NULL while it is not finished
    PRIMARY KEY (document_id, reading)
);

-- The browsers that have signed in. A digest cannot be turned back into its cookie.
CREATE TABLE sessions (
    digest     TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

-- Counts the deletions whose traces are still to be erased.
ALTER TABLE store ADD COLUMN unerased BIGINT NOT NULL DEFAULT 0;
UPDATE store SET unerased = 1 WHERE last_event > 0;
