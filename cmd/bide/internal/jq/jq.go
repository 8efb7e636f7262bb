// Package jq applies the jq expressions of the command line to replies.
package jq

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"

	"github.com/itchyny/gojq"
)

// maxOutputs stops an expression that would yield for ever.
const maxOutputs = 1 << 20

// An Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	query  *gojq.Query
	code   *gojq.Code
	values []any // of its variables
}

// Compile compiles an expression, which can read args as $name and the environment as $ENV.name.
func Compile(text string, args map[string]string) (*Expr, error) {
	query, err := gojq.Parse(text)
	if err != nil {
		return nil, err
	}
	e := &Expr{query: query}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		names, e.values = append(names, "$"+name), append(e.values, args[name])
	}
	e.code, err = gojq.Compile(query, gojq.WithVariables(names), gojq.WithEnvironLoader(os.Environ))
	return e, err
}

// Slip returns the mistake, if there is one, that makes a condition true of every input.
func (e *Expr) Slip() error { return slipIn(e.query) }

func slipIn(q *gojq.Query) error {
	switch {
	case q.Op == gojq.OpAnd, q.Op == gojq.OpOr:
		return cmp.Or(slipIn(q.Left), slipIn(q.Right))
	case q.Op == gojq.OpPipe:
		return slipIn(q.Right)
	case q.Op == gojq.OpAssign:
		return fmt.Errorf("%s assigns, and so is always true; to compare, write ==", q)
	case q.Term == nil || len(q.Term.SuffixList) > 0:
		return nil
	case q.Term.Type == gojq.TermTypeQuery:
		return slipIn(q.Term.Query)
	case q.Term.Type == gojq.TermTypeString:
		return fmt.Errorf("%s alone is always true; compare a field with it, as in .state == %[1]s", q)
	default:
		return nil
	}
}

// Parse returns a reply's body as an input for expressions, if it is JSON.
func Parse(body []byte) (input any, ok bool) {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber() // long ids must compare exactly
	ok = json.Valid(body) && decoder.Decode(&input) == nil
	return input, ok
}

// All reports whether the expression has an output, and every output is true.
func (e *Expr) All(ctx context.Context, input any) (bool, error) {
	truths, err := e.truths(ctx, input)
	return err == nil && len(truths) > 0 && !slices.Contains(truths, false), err
}

// Any reports whether any output is true, even if a later one fails.
func (e *Expr) Any(ctx context.Context, input any) (bool, error) {
	truths, err := e.truths(ctx, input)
	return slices.Contains(truths, true), err
}

// truths counts all but false and null as true, as jq does. Unlike jq, it takes an array of nothing
// but truth values, as from map(.ok), for that many outputs; so an empty array is not true.
func (e *Expr) truths(ctx context.Context, input any) (truths []bool, err error) {
	outputs, err := e.run(ctx, input)
	for _, output := range outputs {
		items, isArray := output.([]any)
		if !isArray || slices.ContainsFunc(items, func(item any) bool { return isTrue(item) && item != true }) {
			items = []any{output}
		}
		for _, item := range items {
			truths = append(truths, isTrue(item))
		}
	}
	return truths, err
}

func isTrue(value any) bool { return value != nil && value != false }

// Text returns the first output as jq -r prints it, or "" if it is null or there is none.
func (e *Expr) Text(ctx context.Context, input any) (string, error) {
	outputs, err := e.run(ctx, input)
	if err != nil || len(outputs) == 0 || outputs[0] == nil {
		return "", err
	}
	if text, ok := outputs[0].(string); ok {
		return text, nil
	}
	text, err := gojq.Marshal(outputs[0])
	return string(text), err
}

// Share returns the first output as a number from 0 to 1, or 0 if it is null or there is none.
func (e *Expr) Share(ctx context.Context, input any) (float64, error) {
	text, err := e.Text(ctx, input)
	if text == "" {
		return 0, err
	}
	share, err := strconv.ParseFloat(text, 64)
	switch {
	case err == nil && 0 <= share && share <= 1:
		return share, nil
	case err == nil && 1 < share && share <= 100:
		return 0, fmt.Errorf("it gives %s, not a number from 0 to 1; divide a percentage by 100", text)
	default:
		return 0, fmt.Errorf("it gives %.40s, not a number from 0 to 1", text)
	}
}

func (e *Expr) run(ctx context.Context, input any) (outputs []any, err error) {
	results := e.code.RunWithContext(ctx, input, e.values...)
	for range maxOutputs {
		output, more := results.Next()
		if err, failed := output.(error); failed || !more {
			return outputs, err
		}
		outputs = append(outputs, output)
	}
	return outputs, errors.New("it gives over a million outputs")
}
