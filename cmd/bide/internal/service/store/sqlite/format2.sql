-- SQLite cannot drop a constraint, so two tables are made anew. Foreign keys must be off meanwhile,
-- or dropping the old ones would take batches and vectors with them.

CREATE TABLE new_documents (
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
    path          TEXT NOT NULL DEFAULT '',
    version       BIGINT NOT NULL DEFAULT 0,
    replaced_at   BIGINT NOT NULL DEFAULT 0,
    reading       BIGINT NOT NULL DEFAULT 0
);
INSERT INTO new_documents SELECT *, '', 0, 0, 0 FROM documents;
DROP TABLE documents;
ALTER TABLE new_documents RENAME TO documents;
CREATE INDEX documents_by_status ON documents (status, ticket);

-- Chunks may outlive their document, to be cleared in steps.
CREATE TABLE new_chunks (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    document_id TEXT NOT NULL,
    reading     INTEGER NOT NULL DEFAULT 0,
    position    INTEGER NOT NULL,
    page        INTEGER NOT NULL,
    content     TEXT NOT NULL,
    UNIQUE (document_id, reading, position)
);
INSERT INTO sqlite_sequence SELECT 'new_chunks', seq FROM sqlite_sequence WHERE name = 'chunks';
INSERT INTO new_chunks SELECT id, document_id, 0, position, page, content FROM chunks;
DROP TABLE chunks;
ALTER TABLE new_chunks RENAME TO chunks;
CREATE TRIGGER chunks_drop_terms AFTER DELETE ON chunks BEGIN
    DELETE FROM terms WHERE rowid = old.id;
END;
