package api

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"
)

// spec is openapi.json made strict: a reply may have no member that it does not describe.
var spec = sync.OnceValues(func() (*openapi3.T, routers.Router) {
	doc, err := openapi3.NewLoader().LoadFromData(openAPI)
	if err != nil {
		panic(err)
	}
	for _, schema := range doc.Components.Schemas {
		closeSchema(schema)
	}
	doc.Servers = nil
	router, err := legacy.NewRouter(doc) // which validates it
	if err != nil {
		panic(err)
	}
	return doc, router
})

func closeSchema(ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	}
	closeSchema(ref.Value.Items)
	for _, property := range ref.Value.Properties {
		ref.Value.WithoutAdditionalProperties()
		closeSchema(property)
	}
}

var anyRouteStatuses = []int{400, 401, 403, 408, 413, 422, 429, 500, 503}

func checkAgainstSpec(req *http.Request, r reply) {
	r.t.Helper()
	_, router := spec()
	route, params, err := router.FindRoute(req)
	if err != nil || r.status == http.StatusMethodNotAllowed {
		return // TestSpecListsExactlyTheRoutes sees to missing ones
	}
	if route.Operation.Responses.Status(r.status) == nil && !slices.Contains(anyRouteStatuses, r.status) {
		r.t.Errorf("%s = %d, which openapi.json does not list", r.what, r.status)
	}
	err = openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: req, PathParams: params, Route: route},
		Status:                 r.status,
		Header:                 r.header,
		Body:                   io.NopCloser(bytes.NewReader(r.body)),
		Options: &openapi3filter.Options{
			ExcludeResponseBody: !strings.Contains(r.header.Get("Content-Type"), "json"),
		},
	})
	if err != nil {
		r.t.Errorf("%s strays from openapi.json: %v", r.what, err)
	}
}

func TestSpecListsExactlyTheRoutes(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{BrainDrive: true}, idle)
	served := []string{"GET /"}
	for _, r := range s.routes() {
		served = append(served, r.pattern)
	}
	var described []string
	for path, item := range as[openapi3.T](s.call("GET /openapi.json", "").is(http.StatusOK)).Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	slices.Sort(served)
	if slices.Sort(described); !slices.Equal(served, described) {
		t.Errorf("served:    %q\ndescribed: %q", served, described)
	}
}

func TestEveryRouteWorksWithAndWithoutASlash(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{BrainDrive: true}, idle)
	for _, r := range s.routes() {
		what := bare(strings.ReplaceAll(r.pattern, "{id}", "none"))
		without, with := s.call(what, "{}"), s.call(what+"/", "{}")
		if with.status != without.status || with.status/100 == 3 || bytes.Contains(with.body, []byte(`"no_route"`)) {
			t.Errorf("%s = %d without a slash, and %d %s with one", what, without.status, with.status, with.body)
		}
	}
}

func TestUnknownRoutesAreProblems(t *testing.T) {
	t.Parallel()
	s := newService(t, Config{}, idle)
	s.call("GET /nowhere", "").is(http.StatusNotFound, "no_route")
	s.call("GET /chat/sessions", "").is(http.StatusNotFound, "no_route")
	s.call("PUT /documents/x", "").is(http.StatusMethodNotAllowed, "wrong_method").hasHeader("Allow", "GET, DELETE")
}
