ALTER TABLE documents
    DROP CONSTRAINT documents_collection_id_sha256_key,
    ADD COLUMN path        TEXT COLLATE "C" NOT NULL DEFAULT '', -- so that a folder is a range
    ADD COLUMN version     BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN replaced_at BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN reading     BIGINT NOT NULL DEFAULT 0;
DROP INDEX documents_by_model;

-- Chunks may outlive their document, to be cleared in steps.
ALTER TABLE chunks
    DROP CONSTRAINT chunks_document_id_fkey,
    DROP CONSTRAINT chunks_document_id_position_key,
    ADD COLUMN reading BIGINT NOT NULL DEFAULT 0,
    ADD UNIQUE (document_id, reading, position);
