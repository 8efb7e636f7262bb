package document

// A Block is one paragraph, heading or table row of a document, in reading order.
type Block struct {
	Text    string `json:"text"`
	Page    int    `json:"page,omitempty"`    // from 1; 0 where the format has no pages
	Heading int    `json:"heading,omitempty"` // level from 1; 0 for body text
	Row     bool   `json:"row,omitempty"`     // a table's row, to be kept whole
	Columns string `json:"columns,omitempty"` // the column heads of a row's table
}

// A Chunk is a run of text that fits the embedding model and lies on one page.
type Chunk struct {
	Content string
	Page    int // as in [Block]
}

// A Passage is a chunk as search returns it.
type Passage struct {
	ID           string          `json:"id"`
	DocumentID   string          `json:"document_id"`
	CollectionID string          `json:"collection_id"`
	Content      string          `json:"content"`
	Index        int             `json:"chunk_index"`
	Metadata     PassageMetadata `json:"metadata"`
}

// PassageMetadata says where a passage comes from and how well it matched.
type PassageMetadata struct {
	Filename string  `json:"document_filename"`
	Path     string  `json:"document_path,omitempty"`
	Type     string  `json:"document_type"`
	Page     int     `json:"page,omitempty"`
	Score    float64 `json:"score"` // comparable only within one search
}
