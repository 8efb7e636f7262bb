CREATE TABLE chunks (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    document_id TEXT NOT NULL REFERENCES documents,
    position    INTEGER NOT NULL,
    page        INTEGER NOT NULL,
    content     TEXT NOT NULL,
    UNIQUE (document_id, position)
);

-- The words arrive split and folded, so the ascii tokenizer, which leaves other scripts alone, is
-- enough. The collection is a token too, so that a filter is part of the match.
CREATE VIRTUAL TABLE terms USING fts5 (
    words, collection, content = '', contentless_delete = 1, tokenize = 'porter ascii'
);
CREATE TRIGGER chunks_drop_terms AFTER DELETE ON chunks BEGIN
    DELETE FROM terms WHERE rowid = old.id;
END;

CREATE TABLE vectors (
    number        INTEGER PRIMARY KEY AUTOINCREMENT, -- in order of commit
    chunk_id      INTEGER NOT NULL UNIQUE REFERENCES chunks ON DELETE CASCADE,
    collection_id TEXT NOT NULL,
    model         TEXT NOT NULL,
    embedding     BLOB NOT NULL -- little-endian float32
);
