package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// A condition is a flag whose value is a jq expression to test answers with.
type condition struct {
	flag   string
	text   string
	code   *gojq.Code
	fields []string // the plain paths, such as .job.state, that it reads from the top of an answer
	warned bool
}

func (c *condition) Type() string   { return "JQ" }
func (c *condition) String() string { return c.text }
func (c *condition) given() bool    { return c.code != nil }

func (c *condition) Set(text string) error {
	query, err := gojq.Parse(text)
	if err != nil {
		return err
	}
	c.text, c.fields = text, plainPaths(query)
	c.code, err = gojq.Compile(query)
	return err
}

func parseJSON(body []byte) (value any, ok bool) {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber() // long ids must compare exactly
	ok = json.Valid(body) && decoder.Decode(&value) == nil
	return value, ok
}

// holds reports whether the expression's first result for an answer is true, as jq counts truth. It
// is false if it was not given, or cannot be worked out: what it reads may come only later.
func (c *condition) holds(ctx context.Context, answer any, warnings io.Writer) bool {
	if !c.given() {
		return false
	}
	if !c.warned {
		c.warnOfMissingField(answer, warnings)
	}
	result, _ := c.code.RunWithContext(ctx, answer).Next()
	err, failed := result.(error)
	if failed && !c.warned {
		c.warned = true
		fmt.Fprintf(warnings, "warning: %s counts as false while it fails: %.200s\n", c.flag, oneLine(err.Error()))
	}
	return !failed && result != nil && result != false
}

// warnOfMissingField keeps a misspelt name from waiting in silence. It cannot be an error, since
// many a field appears only when the job ends.
func (c *condition) warnOfMissingField(answer any, w io.Writer) {
	for _, path := range c.fields {
		value := answer
		for name := range strings.SplitSeq(path[1:], ".") {
			object, isObject := value.(map[string]any)
			var found bool
			if value, found = object[name]; isObject && !found {
				c.warned = true
				fmt.Fprintf(w, "warning: %s reads %s, which the answer does not have; it has: %.200s\n",
					c.flag, path, oneLine(strings.Join(slices.Sorted(maps.Keys(object)), ", ")))
				return
			}
		}
	}
}

// plainPaths lists the paths of field names that q applies to its own input.
func plainPaths(q *gojq.Query) []string {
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
	return []string{"." + strings.Join(path, ".")}
}
