// Package answer answers questions from the documents: it finds passages, has a language model
// write from them, and saves the text as it grows so that any replica can serve it.
package answer

import (
	"fmt"
	"net/url"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/search"
)

// A Question is what a user asks.
type Question struct {
	Text string `json:"question"`
	search.Filter
	History []Turn `json:"history,omitempty"` // oldest first
}

// A Turn is one earlier message of a conversation.
type Turn struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// The roles of a [Turn].
const (
	User      = "user"
	Assistant = "assistant"
)

// An Answer is a reply as far as it has been written.
type Answer struct {
	ID       string          `json:"id"`
	Status   document.Status `json:"status"`
	Question string          `json:"question"`
	Text     string          `json:"text"`               // refers to citations as [1], [2]
	Thinking bool            `json:"thinking,omitempty"` // the model is reasoning, which is not shown

	// Weak and Warning are those of the search for the citations.
	Weak    bool   `json:"weak"`
	Warning string `json:"warning,omitempty"`

	// Generated is false when no model wrote the text; the citations are then simply the best passages.
	Generated bool       `json:"generated"`
	Citations []Citation `json:"citations"` // never nil

	ErrorCode    string `json:"error_code,omitempty"`
	ErrorMessage string `json:"error_message,omitempty"`
}

// The reasons why an answer fails.
const (
	codeModel       = "model"
	codeInterrupted = "interrupted"
	codeCanceled    = "canceled"
)

func (a *Answer) fail(code, message string) {
	a.Status, a.ErrorCode, a.ErrorMessage = document.Failed, code, message
	a.Thinking = false
}

func (a *Answer) interrupt() {
	a.fail(codeInterrupted, "The server that was writing this answer stopped. Ask again.")
}

// A Citation is a passage that an answer draws on.
type Citation struct {
	Number     int    `json:"number"`
	DocumentID string `json:"document_id"`
	Filename   string `json:"document_filename"`
	Path       string `json:"document_path,omitempty"`
	Page       int    `json:"page,omitempty"`
	Index      int    `json:"chunk_index"`
	Content    string `json:"content"`
	URL        string `json:"url"` // opens the file at the page
}

// cite numbers passages from 1. Their links start with base.
func cite(passages []document.Passage, base string) []Citation {
	citations := make([]Citation, len(passages))
	for i, p := range passages {
		link := base + "/documents/" + url.PathEscape(p.DocumentID) + "/file"
		if p.Metadata.Page > 0 {
			link += fmt.Sprintf("#page=%d", p.Metadata.Page)
		}
		citations[i] = Citation{
			Number:     i + 1,
			DocumentID: p.DocumentID,
			Filename:   p.Metadata.Filename,
			Path:       p.Metadata.Path,
			Page:       p.Metadata.Page,
			Index:      p.Index,
			Content:    p.Content,
			URL:        link,
		}
	}
	return citations
}

// Source names a place as a reader would: "manual.pdf, page 3". Page 0 is no page.
func Source(filename string, page int) string {
	if page == 0 {
		return filename
	}
	return fmt.Sprintf("%s, page %d", filename, page)
}
