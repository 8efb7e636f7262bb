package search

import (
	"context"
	"sync"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/service/store/storetest"
)

// A slowModel lets something happen in the middle of a search.
type slowModel struct {
	topicModel
	meanwhile func()
}

func (m slowModel) EmbedQuery(ctx context.Context, text string) ([]float32, error) {
	m.meanwhile()
	return m.topicModel.EmbedQuery(ctx, text)
}

func TestAVersionThatArrivesDuringASearchIsNotFoundBesideTheOld(t *testing.T) {
	l := newLibrary(t, storetest.SQLite(t), topicModel{}, []string{"limits.md", "hotel: 120", "hotel breakfast: 12"})
	model := slowModel{topicModel{}, sync.OnceFunc(func() {
		l.add("next", "hotel: 150", "hotel breakfast: 15")
		if _, err := l.db.ExecContext(t.Context(), `UPDATE documents SET path = 'limits.md', version = 2 WHERE id = 'next'`); err != nil {
			t.Error(err)
		}
	})}
	result, err := l.Search(t.Context(), model, Query{Text: "accommodation", TopK: 10, Alpha: 1})
	if found := result.Passages; err != nil || len(found) != 2 || found[0].DocumentID != found[1].DocumentID {
		t.Errorf("got %+v, %v", found, err)
	}
}
