package store

import (
	"slices"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// A Record is a document as it is stored, with what the pipeline knows about it. Clients are shown
// [Record.Public].
type Record struct {
	document.Document

	Ticket    int64         // orders the queue: the number of the event that queued it
	Waiting   bool          // its first turn at the embedder is still to come
	Remaining time.Duration // the estimate of its own work left at UpdatedAt
	Model     string        // the model that has embedded all of its chunks, if one has
	Work      Work

	ReadingNumber int // see [Reading]

	storeModel string // the model that it ought to have
}

// Work is the state of one run through the pipeline. A retry starts it afresh.
type Work struct {
	Run      int       `json:"run"` // jobs of other runs do nothing
	QueuedAt time.Time `json:"queued_at"`

	Hidden   bool      `json:"hidden,omitempty"`   // its reading stays out of search until it is processed
	Previous *Previous `json:"previous,omitempty"` // set while a processed document is read again

	Turn      int   `json:"turn,omitempty"`      // counts the saves of parts begun; only the latest may go on
	NextPage  int   `json:"next_page,omitempty"` // where extraction goes on; 0 before it starts
	Skipped   []int `json:"skipped,omitempty"`   // pages that gave no text
	Extracted bool  `json:"extracted,omitempty"`
	Settled   int   `json:"settled,omitempty"` // chunks whose batch is over

	Gaps map[string][]int `json:"gaps,omitempty"` // pages on which something is not read, by its kind

	Extracting time.Duration `json:"extracting,omitempty"` // as in [document.Timing]
	Embedding  time.Duration `json:"embedding,omitempty"`

	// RecentChunks were embedded in RecentTime. Both fade, so their ratio follows the current speed.
	RecentChunks float64       `json:"recent_chunks,omitempty"`
	RecentTime   time.Duration `json:"recent_time,omitempty"`
	SettledAt    time.Time     `json:"settled_at,omitzero"`  // since when the next batch is being timed
	HalfwayETA   time.Time     `json:"halfway_eta,omitzero"` // the end as it was expected halfway
}

// Previous is what a document goes back to if reading it again fails.
type Previous struct {
	Reading  int               `json:"reading"`
	Model    string            `json:"model"`
	Document document.Document `json:"document"`
}

const (
	noModelWarning = "Found by keywords only for now: the server has no embedding model (it was started " +
		"with --model none, or its log says why). It will be embedded once there is one, with no new upload."
	oldModelWarning = "Found by keywords only for now: the embedding model has changed. It is being " +
		"embedded again, with no new upload."
)

// Public returns the document as clients see it, apart from its queue position.
func (r *Record) Public() document.Document {
	d := r.Document
	d.Warnings = append([]string{}, d.Warnings...)
	if d.Status != document.Processed {
		d.ChunkCount = 0
	}
	switch {
	case !d.Status.Ended():
		d.ExpectedAt = new(d.UpdatedAt.Add(r.Remaining))
	case d.Status == document.Failed, d.ReplacedAt != nil:
	case r.Model == "":
		d.Warnings = append(d.Warnings, noModelWarning)
	case r.Model != r.storeModel:
		d.Warnings = append(d.Warnings, oldModelWarning)
	}
	return d
}

// Warn adds warnings that the document does not have yet.
func (r *Record) Warn(warnings ...string) {
	for _, w := range warnings {
		if !slices.Contains(r.Warnings, w) {
			r.Warnings = append(r.Warnings, w)
		}
	}
}

const selectRecords = `SELECT id, collection_id, sha256, size, created_at, filename, type, status, stage,
	progress, attempt, waiting_on, page_count, chunk_count, warnings, error_code, error_message,
	updated_at, processed_at, ticket, in_line, remaining, model, work, path, version, replaced_at, reading,
	(SELECT model FROM store) FROM documents `

func recordFields(r *Record) []any {
	return []any{&r.ID, &r.CollectionID, &r.SHA256, &r.Size, asTime(&r.CreatedAt), &r.Filename, &r.Type,
		&r.Status, &r.Stage, &r.Progress, &r.Attempt, &r.WaitingOn, &r.PageCount, &r.ChunkCount,
		asJSON(&r.Warnings), &r.ErrorCode, &r.ErrorMessage, asTime(&r.UpdatedAt),
		asOptionalTime(&r.ProcessedAt), &r.Ticket, &r.Waiting, asDuration(&r.Remaining), &r.Model,
		asJSON(&r.Work), &r.Path, &r.Version, asOptionalTime(&r.ReplacedAt), &r.ReadingNumber, &r.storeModel}
}

var errNoDocument = document.Refuse(document.NotFound, "There is no such document; it may have been deleted.")

// record returns the one document that the clause selects.
func (c conn) record(clause string, args ...any) (Record, error) {
	found, err := collect(c.rows(selectRecords+clause, args...), recordFields)
	if err != nil {
		return Record{}, err
	}
	if len(found) == 0 {
		return Record{}, errNoDocument
	}
	return found[0], nil
}

func (c conn) save(r *Record) error {
	return c.exec(`UPDATE documents SET filename = $2, type = $3, status = $4, stage = $5, progress = $6,
		attempt = $7, waiting_on = $8, page_count = $9, chunk_count = $10, warnings = $11, error_code = $12,
		error_message = $13, updated_at = $14, processed_at = $15, ticket = $16, in_line = $17,
		remaining = $18, model = $19, work = $20, path = $21, version = $22, replaced_at = $23, reading = $24
		WHERE id = $1`,
		r.ID, r.Filename, r.Type, r.Status, r.Stage, r.Progress, r.Attempt, r.WaitingOn, r.PageCount,
		r.ChunkCount, toJSON(r.Warnings), r.ErrorCode, r.ErrorMessage, r.UpdatedAt, r.ProcessedAt, r.Ticket,
		r.Waiting, r.Remaining, r.Model, toJSON(r.Work), r.Path, r.Version, r.ReplacedAt, r.ReadingNumber)
}
