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

// holds reports whether the expression's first result for body is true, as jq counts truth. An
// empty body, and a condition that was not given, are false.
func (c *condition) holds(ctx context.Context, body []byte, warnings io.Writer) (bool, error) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	if !c.given() || len(body) == 0 {
		return false, nil
	}
	var answer any
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber() // long ids must compare exactly
	if err := decoder.Decode(&answer); err != nil {
		return false, fmt.Errorf("%s needs JSON, but the answer is %.60q", c.flag, body)
	}
	result, _ := c.code.RunWithContext(ctx, answer).Next()
	if err, ok := result.(error); ok {
		return false, fmt.Errorf("%s: %w", c.flag, err)
	}
	holds := result != nil && result != false
	if !holds && !c.warned {
		c.warnOfMissingField(answer, warnings)
	}
	return holds, nil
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
	path := "." + q.Term.Index.Name
	for _, suffix := range q.Term.SuffixList {
		if suffix.Index == nil || suffix.Index.Name == "" {
			break
		}
		path += "." + suffix.Index.Name
	}
	return []string{path}
}
