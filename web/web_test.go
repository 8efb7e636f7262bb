package web_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/bide/bide/web"
)

func get(target, tag string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, target, nil)
	if tag != "" {
		r.Header.Set("If-None-Match", tag)
	}
	w := httptest.NewRecorder()
	web.Handler().ServeHTTP(w, r)
	return w
}

func TestPageHasStrictPolicy(t *testing.T) {
	policy := get("/", "").Header().Get("Content-Security-Policy")
	if !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") {
		t.Errorf("Content-Security-Policy = %q", policy)
	}
}

func TestEverythingThePageLoadsIsServed(t *testing.T) {
	links := regexp.MustCompile(`(?:src|href)="([^"]+)"`).FindAllStringSubmatch(get("/", "").Body.String(), -1)
	if len(links) == 0 {
		t.Fatal("the page loads nothing")
	}
	for _, link := range links {
		target := "/" + link[1]
		first := get(target, "")
		if first.Code != http.StatusOK {
			t.Errorf("GET %s = %d, want 200", target, first.Code)
		}
		if again := get(target, first.Header().Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("GET %s with its tag = %d, want 304", target, again.Code)
		}
	}
}

func TestNothingElseIsServed(t *testing.T) {
	for _, target := range []string{"/index.html", "/assets/", "/assets/none.js", "/assets/..%2Findex.html"} {
		if got := get(target, "").Code; got != http.StatusNotFound {
			t.Errorf("GET %s = %d, want 404", target, got)
		}
	}
}
