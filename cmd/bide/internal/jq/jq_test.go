package jq_test

import (
	"strings"
	"testing"

	"github.com/bide/bide/cmd/bide/internal/jq"
)

func prepare(t *testing.T, text, body string) (*jq.Expr, any) {
	t.Helper()
	e, err := jq.Compile(text, map[string]string{"want": "done"})
	input, ok := jq.Parse([]byte(body))
	if err != nil || !ok {
		t.Fatalf("%s on %s: %v", text, body, err)
	}
	return e, input
}

func TestAllAndAny(t *testing.T) {
	t.Setenv("STATE", "done")
	for _, tc := range []struct {
		text, body      string
		all, any, fails bool
	}{
		{text: ".[]", body: "[true, true]", all: true, any: true},
		{text: ".[]", body: "[true, false]", any: true},
		{text: ".[]", body: "[false, true]", any: true},
		{text: ".[]", body: "[]"},
		{text: "map(.ok)", body: `[{"ok": true}, {}]`, any: true},
		{text: "map(.ok)", body: `[{"ok": false}]`},
		{text: ".errors", body: `{"errors": []}`},
		{text: ".rows", body: `{"rows": [{"n": 1}, null]}`, all: true, any: true},
		{text: ".n", body: "\uFEFF" + `{"n": 0}`, all: true, any: true},
		{text: ". == $want and . == $ENV.STATE", body: `"done"`, all: true, any: true},
		{text: ".[].ok", body: `[{"ok": true}, 7]`, any: true, fails: true},
	} {
		e, input := prepare(t, tc.text, tc.body)
		all, err := e.All(t.Context(), input)
		some, _ := e.Any(t.Context(), input)
		if all != tc.all || some != tc.any || (err != nil) != tc.fails {
			t.Errorf("%s on %s: all %v, any %v, error %v", tc.text, tc.body, all, some, err)
		}
	}
}

func TestShare(t *testing.T) {
	for body, want := range map[string]struct {
		share float64
		err   string
	}{
		`0.25`: {share: 0.25}, `"0.5"`: {share: 0.5}, `null`: {},
		`40`: {err: "divide a percentage"}, `-1`: {err: "from 0 to 1"}, `"NaN"`: {err: "from 0 to 1"}, `{}`: {err: "gives {}"},
	} {
		e, input := prepare(t, ".", body)
		share, err := e.Share(t.Context(), input)
		if share != want.share || (err == nil) != (want.err == "") || err != nil && !strings.Contains(err.Error(), want.err) {
			t.Errorf("%s: got %v, %v; want %+v", body, share, err, want)
		}
	}
}

func TestEachLeafsPathFindsItsValue(t *testing.T) {
	for body, want := range map[string]int{`{"a": {"b-c": [1, {"$": "x"}]}, "d": {}, "e": null}`: 4, `[[7]]`: 1, `"x"`: 1} {
		_, input := prepare(t, ".", body)
		leaves := 0
		for path, value := range jq.Leaves(input) {
			leaves++
			e, _ := prepare(t, path+" == "+value, body)
			if found, err := e.All(t.Context(), input); !found {
				t.Errorf("%s is not %s in %s: %v", path, value, body, err)
			}
		}
		if leaves != want {
			t.Errorf("%s has %d leaves, want %d", body, leaves, want)
		}
	}
}
