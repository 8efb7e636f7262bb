package jq

import (
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// Missing returns the first path that the expression reads and the input lacks, with the names that
// stand in its place. The path is "" if there is none.
func (e *Expr) Missing(input any) (path string, names []string) {
	for _, path := range plainPaths(e.query) {
		value := input
		for _, name := range path {
			object, isObject := value.(map[string]any)
			var found bool
			if value, found = object[name]; isObject && !found {
				return "." + strings.Join(path, "."), slices.Sorted(maps.Keys(object))
			}
		}
	}
	return "", nil
}

// plainPaths lists the paths of field names that q applies to its own input.
func plainPaths(q *gojq.Query) [][]string {
	switch {
	case q == nil:
		return nil
	case q.Op == gojq.OpPipe:
		return plainPaths(q.Left)
	case q.Term == nil:
		return append(plainPaths(q.Left), plainPaths(q.Right)...)
	case q.Term.Type == gojq.TermTypeQuery:
		return plainPaths(q.Term.Query)
	case q.Term.Type != gojq.TermTypeIndex || q.Term.Index.Name == "":
		return nil
	}
	path := []string{q.Term.Index.Name}
	for _, suffix := range q.Term.SuffixList {
		if suffix.Index == nil || suffix.Index.Name == "" {
			break
		}
		path = append(path, suffix.Index.Name)
	}
	return [][]string{path}
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Leaves yields the path and the JSON of each value in the input that holds no other, the shallowest
// first. Each path is an expression.
func Leaves(input any) iter.Seq2[string, string] {
	type node struct {
		path  string
		value any
	}
	return func(yield func(path, value string) bool) {
		for queue := []node{{"", input}}; len(queue) > 0; queue = queue[1:] {
			n, waiting := queue[0], len(queue)
			switch value := n.value.(type) {
			case map[string]any:
				for _, key := range slices.Sorted(maps.Keys(value)) {
					step := key
					if !identifier.MatchString(key) {
						step = marshal(key)
					}
					queue = append(queue, node{n.path + "." + step, value[key]})
				}
			case []any:
				for i, item := range value {
					queue = append(queue, node{fmt.Sprintf("%s[%d]", n.path, i), item})
				}
			}
			if len(queue) == waiting && !yield("."+strings.TrimPrefix(n.path, "."), marshal(n.value)) {
				return
			}
		}
	}
}

func marshal(value any) string {
	text, _ := gojq.Marshal(value) // it cannot fail on what Parse returns
	return string(text)
}
