// Package document names the things that the document service deals in. It imports nothing of ours.
package document

import "time"

// Status is the coarse state of a document. Clients stop polling at a word they do not know, so
// there are only these four; anything finer is a [Stage].
type Status string

// The statuses. Processed means searchable, until a later version takes its place.
const (
	Uploaded   Status = "uploaded"
	Processing Status = "processing"
	Processed  Status = "processed"
	Failed     Status = "failed"
)

// Ended reports whether nothing more will happen without a retry.
func (s Status) Ended() bool { return s == Processed || s == Failed }

// Stage is the step of the pipeline that a document has reached.
type Stage string

// The stages, in order.
const (
	Queued     Stage = "queued"
	Extracting Stage = "extracting"
	Chunking   Stage = "chunking"
	Embedding  Stage = "embedding"
	Indexing   Stage = "indexing"
	Done       Stage = "done"
)

// A Document is one uploaded file and the state of the work on it. No field depends on the clock
// at the time of reading, so its encoding changes only when work advances.
type Document struct {
	ID           string `json:"id"`
	CollectionID string `json:"collection_id"`
	Filename     string `json:"original_filename"`
	Type         string `json:"document_type"`
	Size         int64  `json:"file_size"`
	SHA256       string `json:"sha256,omitempty"` // in hex

	// The documents that share a path in a collection are versions of one file.
	Path       string     `json:"path,omitempty"`
	Version    int        `json:"version,omitempty"`     // from 1; the highest is the latest
	ReplacedAt *time.Time `json:"replaced_at,omitempty"` // set on an earlier version, which is not searched

	Status        Status     `json:"status"`
	Stage         Stage      `json:"stage"`
	Progress      float64    `json:"progress"`       // from 0 to 1
	QueuePosition int        `json:"queue_position"` // from 1; 0 once its turn has come
	ExpectedAt    *time.Time `json:"expected_at"`
	Attempt       int        `json:"attempt"`
	WaitingOn     string     `json:"waiting_on,omitempty"` // what holds the work up, if anything does

	PageCount    int      `json:"page_count"`
	ChunkCount   int      `json:"chunk_count"`
	Warnings     []string `json:"warnings"` // never nil
	ErrorCode    Code     `json:"error_code,omitempty"`
	ErrorMessage string   `json:"error_message,omitempty"`

	CreatedAt   time.Time  `json:"created_at"`
	UpdatedAt   time.Time  `json:"updated_at"` // when work last advanced
	ProcessedAt *time.Time `json:"processed_at"`

	// Duplicate is set only in the answer to an upload of bytes that the collection already has.
	Duplicate bool `json:"duplicate,omitempty"`
}

// DefaultCollection is both the name and the id of the collection that always exists.
const DefaultCollection = "default"

// DefaultColor is that of a collection that was given none.
const DefaultColor = "#3B82F6"

// A Collection is a set of documents that are searched together.
type Collection struct {
	ID            string    `json:"id"`
	Name          string    `json:"name"`
	Description   string    `json:"description"`
	Color         string    `json:"color"`
	DocumentCount int       `json:"document_count"` // processed ones
	CreatedAt     time.Time `json:"created_at"`
	UpdatedAt     time.Time `json:"updated_at"`
}

// An Event is one item of the feed.
type Event struct {
	Kind     EventKind `json:"event"`
	Document Document  `json:"document"`
}

// EventKind says what happened to a document.
type EventKind string

// The kinds of event.
const (
	EventAdded     EventKind = "added"
	EventProcessed EventKind = "processed"
	EventFailed    EventKind = "failed"
	EventRetried   EventKind = "retried"
	EventDeleted   EventKind = "deleted"
	EventReplaced  EventKind = "replaced"
	EventRestored  EventKind = "restored"
	EventMoved     EventKind = "moved"
)
