package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/web"
)

// A route's pattern is spelled as openapi.json has it, and matches with or without a trailing slash.
type route struct {
	pattern string
	handler http.Handler
}

// polls are the routes that are paced. The Pacer would read a slow upload or search as overload.
func (s *Server) polls() []route {
	return []route{
		{"GET /collections/", &s.collections},
		{"GET /documents/", s.handle(s.listDocuments)},
		{"GET /documents/status", http.HandlerFunc(s.jobs.ServeBatch)},
		{"GET /documents/feed", &s.feed},
		{"GET /documents/{id}", http.HandlerFunc(s.jobs.ServeStatus)},
		{"GET /documents/{id}/result", http.HandlerFunc(s.jobs.ServeResult)},
		{"GET /answers/{id}", &s.answers},
	}
}

func (s *Server) routes() []route {
	call := func(h handler) http.Handler { return s.private(s.checkQuery(s.handle(h))) }
	routes := slices.Concat(s.healthRoutes(), []route{
		{"POST /session", s.limiter.Wrap(s.handle(s.signIn))},
		{"GET /session", call(s.getSession)},
		{"DELETE /session", call(s.signOut)},

		{"POST /collections/", call(s.createCollection)},
		{"GET /collections/{id}", call(s.getCollection)},
		{"DELETE /collections/{id}", call(s.deleteCollection)},

		{"POST /documents/", call(s.upload)},
		{"GET /documents/{id}/file", call(s.getFile)},
		{"POST /documents/{id}/cancel", call(s.cancelDocument)},
		{"POST /documents/{id}/retry", call(s.retryDocument)},
		{"POST /documents/{id}/move", call(s.moveDocument)},
		{"GET /documents/{id}/versions", call(s.listVersions)},
		{"POST /documents/{id}/restore", call(s.restoreDocument)},
		{"DELETE /documents/{id}", call(s.deleteDocument)},

		{"POST /search/", call(s.search)},
		{"GET /documents/{id}/passages", call(s.getPassages)},
		{"POST /answers/", call(s.ask)},
		{"POST /answers/{id}/cancel", call(s.cancelAnswer)},
		{"DELETE /answers/{id}", call(s.deleteAnswer)},

		{"GET /stats", call(s.getStats)},
		{"GET /metrics", s.private(s.meter.Metrics())},
		{"GET /openapi.json", call(getOpenAPI)},
	})
	for _, poll := range s.polls() {
		routes = append(routes, route{poll.pattern, s.private(s.checkQuery(s.pacer.Wrap(poll.handler)))})
	}
	if s.config.BrainDrive {
		routes = append(routes,
			route{"GET /chat/sessions", s.private(s.handle(listChatSessions))},
			route{"GET /api/evaluation/runs", s.private(s.handle(listEvaluations))},
		)
	}
	return routes
}

// private limits the rate first, so that the token cannot be guessed at speed.
func (s *Server) private(h http.Handler) http.Handler {
	return s.limiter.Wrap(s.requireToken(h))
}

// Handler serves the API and the page.
func (s *Server) Handler() http.Handler {
	mux := s.newMux(s.routes())
	page := web.Handler()
	mux.Handle("GET /{$}", page)
	mux.Handle("GET /assets/{name}", page)
	return s.guard(mux)
}

// HealthHandler serves the health checks alone, for a second port.
func (s *Server) HealthHandler() http.Handler { return s.guard(s.newMux(s.healthRoutes())) }

func (s *Server) newMux(routes []route) *http.ServeMux {
	mux := http.NewServeMux()
	for _, r := range routes {
		mux.Handle(bare(r.pattern), r.handler)
		mux.Handle(bare(r.pattern)+"/{$}", r.handler)
	}
	mux.Handle("/", s.private(s.handle(noRoute(mux))))
	return mux
}

// bare returns a pattern without its trailing slash, however that is spelled.
func bare(pattern string) string { return strings.TrimSuffix(strings.TrimSuffix(pattern, "{$}"), "/") }

// noRoute answers as ServeMux would, but with problems.
func noRoute(mux *http.ServeMux) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var allowed []string
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
			if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
				allowed = append(allowed, method)
			}
		}
		if len(allowed) == 0 {
			return problemf(http.StatusNotFound, "no_route", "There is no such route. /openapi.json lists them.")
		}
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		return problemf(http.StatusMethodNotAllowed, "wrong_method",
			"This route takes %s.", strings.Join(allowed, " or "))
	}
}

// guard puts in front of next what every request passes through.
func (s *Server) guard(next http.Handler) http.Handler {
	return limitStall(bidehttp.AllowOrigins(s.handle(func(w http.ResponseWriter, r *http.Request) error {
		r = unwrap(r, s.proxies)
		if err := s.access.checkSite(r); err != nil {
			return err
		}
		next.ServeHTTP(w, r)
		return nil
	}), s.config.AllowOrigins...))
}

func idOf(r *http.Request) string { return r.PathValue("id") }
