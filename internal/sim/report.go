package sim

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
)

// A Report compares policies in one scenario. It has either Jobs or Crowds.
type Report struct {
	Scenario, Summary string
	Parameters        string // as flags of bide sim
	Jobs              []JobsResult
	Crowds            []CrowdResult
	Fault             Span
	Watched           time.Duration // how long a crowd was given to recover
}

// WriteJSON writes a line for each policy.
func (r *Report) WriteJSON(w io.Writer) error {
	if err := writeLines(w, r.Jobs); err != nil {
		return err
	}
	return writeLines(w, r.Crowds)
}

func writeLines[T any](w io.Writer, values []T) error {
	for _, v := range values {
		if err := json.NewEncoder(w).Encode(v); err != nil {
			return err
		}
	}
	return nil
}

// WriteTable writes the figures for a terminal.
func (r *Report) WriteTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s\nParameters: %s\n\n", r.Summary, r.Parameters)
	for _, row := range r.rows() {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	fmt.Fprintf(table, "\n%s\n", strings.Join(r.advice(), "\n"))
	return table.Flush()
}

// rows returns the table, its heading first.
func (r *Report) rows() [][]string {
	if r.Jobs != nil {
		rows := [][]string{{"policy", "requests a job", "mean lag", "p99 lag", "false timeouts", "what it is"}}
		for _, j := range r.Jobs {
			rows = append(rows, []string{
				j.Policy, fmt.Sprintf("%.2f", j.RequestsPerJob), secondsOrDash(j.MeanLag), secondsOrDash(j.P99Lag),
				percent(j.FalseTimeouts), j.About,
			})
		}
		return rows
	}
	rows := [][]string{{"policy", "goodput", "failed", "p99 latency", "mean age", "worst age", "recovery", "what it is"}}
	for _, c := range r.Crowds {
		recovery := "over " + seconds(r.Watched.Seconds())
		if c.Recovery != nil {
			recovery = seconds(*c.Recovery)
		}
		rows = append(rows, []string{
			c.Policy, fmt.Sprintf("%.2f", c.Goodput), percent(c.Failed), secondsOrDash(c.P99),
			seconds(c.Staleness), seconds(c.WorstAge), recovery, c.About,
		})
	}
	return rows
}

// number has three significant digits, or as many as it takes to avoid an exponent.
func number(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}

func seconds(s float64) string { return number(s) + " s" }

func secondsOrDash(s *float64) string {
	if s == nil {
		return "-"
	}
	return seconds(*s)
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
