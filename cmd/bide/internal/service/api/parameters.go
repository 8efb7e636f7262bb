package api

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// queryParameters are those that openapi.json gives each route, by its pattern.
var queryParameters = sync.OnceValue(func() map[string][]string {
	var spec struct {
		Paths map[string]map[string]struct {
			Parameters []struct{ Name, In string }
		}
	}
	if err := json.Unmarshal(openAPI, &spec); err != nil {
		panic(err)
	}
	names := map[string][]string{}
	for path, operations := range spec.Paths {
		for method, operation := range operations {
			pattern := bare(strings.ToUpper(method) + " " + path)
			for _, p := range operation.Parameters {
				if p.In == "query" {
					names[pattern] = append(names[pattern], p.Name)
				}
			}
		}
	}
	return names
})

// checkQuery refuses a parameter that the route does not take. To ignore it would pass off an
// unfiltered reply as a filtered one.
func (s *Server) checkQuery(next http.Handler) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		if r.URL.RawQuery != "" {
			query, err := url.ParseQuery(r.URL.RawQuery)
			if err != nil {
				return invalidf("The URL's query cannot be read: %v.", err)
			}
			known := queryParameters()[bare(r.Pattern)]
			for name, values := range query {
				if !slices.Contains(known, name) {
					return invalidf("This route has no parameter %.100q. It takes %s.", name, listOrNone(known))
				} else if len(values) > 1 && name != "ids" {
					return invalidf("The parameter %q is given more than once.", name)
				}
			}
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

func listOrNone(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}
