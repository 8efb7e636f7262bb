package remote

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestDocumentsFollowsPagesAndTrustsNoServerToFilter(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("after") {
			fmt.Fprint(w, `[{"id":"2","path":"team/b"},{"id":"no path"}]`)
			return
		}
		w.Header().Set("Link", `<?after=x>; rel="next"`)
		fmt.Fprint(w, `[{"id":"1","path":"team/a"},{"id":"sibling","path":"team2/a"}]`)
	}))
	defer server.Close()
	docs, err := (&Client{URL: server.URL}).Documents(t.Context(), Filter{Path: "team"})
	if err != nil || len(docs) != 2 || docs[0].ID != "1" || docs[1].ID != "2" {
		t.Errorf("got %+v, %v", docs, err)
	}
}
