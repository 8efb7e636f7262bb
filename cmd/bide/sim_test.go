package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSimPrintsJSONAndWritesAPage(t *testing.T) {
	for scenario, fields := range map[string][]string{
		"jobs":     {"policy", "requests_per_job", "mean_lag_s", "false_timeouts"},
		"slowdown": {"policy", "peak_load", "p99_latency_s", "recovery_s"},
	} {
		page := filepath.Join(t.TempDir(), "page.html")
		r := runAgainst(t.Context(), nil, "sim", scenario, "--clients", "100", "--json", "--html", page)
		if r.code != exitDone {
			t.Fatalf("%s: exit %d: %s", scenario, r.code, r.stderr.String())
		}
		for line := range strings.Lines(r.stdout.String()) {
			var row map[string]any
			err := json.Unmarshal([]byte(line), &row)
			for _, field := range fields {
				if _, ok := row[field]; !ok {
					t.Errorf("%s lacks %s (%v)", line, field, err)
				}
			}
		}
		if html, err := os.ReadFile(page); err != nil || !strings.Contains(string(html), "<svg") {
			t.Errorf("%s: the page has no chart (%v)", scenario, err)
		}
	}
}

func TestSimExplainsWrongUsage(t *testing.T) {
	for want, args := range map[string][]string{
		"choose one of": {"sim", "storm"},
		"clients must":  {"sim", "jobs", "--clients", "0"},
		"rising range":  {"sim", "jobs", "--durations", "30"},
		"a capacity":    {"sim", "slowdown", "--capacity", "NaN"},
		"100ms to 1h":   {"sim", "outage", "--interval", "-1s"},
	} {
		runAgainst(t.Context(), nil, args...).want(t, exitUsage, "", want)
	}
}
