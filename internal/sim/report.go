package sim

import (
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"strings"
	"text/tabwriter"
)

// A Report compares policies in one scenario. It has either Jobs or Crowds.
type Report struct {
	Scenario, Summary string
	Jobs              []JobsResult
	Crowds            []CrowdResult
	Fault             Span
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
	fmt.Fprintf(table, "%s\n\n", r.Summary)
	for _, row := range r.rows() {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

// rows returns the table, its heading first.
func (r *Report) rows() [][]string {
	if r.Jobs != nil {
		rows := [][]string{{"policy", "requests a job", "mean lag", "p99 lag", "false timeouts", "what it is"}}
		for _, j := range r.Jobs {
			rows = append(rows, []string{
				j.Policy, fmt.Sprintf("%.2f", j.RequestsPerJob), seconds(j.MeanLag), seconds(j.P99Lag),
				percent(j.FalseTimeouts), j.About,
			})
		}
		return rows
	}
	rows := [][]string{{"policy", "peak load", "p99 latency", "failed", "staleness", "recovery", "what it is"}}
	for _, c := range r.Crowds {
		recovery := "never"
		if c.Recovery != nil {
			recovery = seconds(*c.Recovery)
		}
		rows = append(rows, []string{
			c.Policy, fmt.Sprintf("%.2f×", c.PeakLoad), seconds(c.P99), percent(c.Failed),
			seconds(c.Staleness), recovery, c.About,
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

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

//go:embed page.html figure.svg
var templateFiles embed.FS

func render(w io.Writer, name string, data any) error {
	templates, err := template.ParseFS(templateFiles, "*")
	if err != nil {
		return err
	}
	return templates.ExecuteTemplate(w, name, data)
}

// WriteHTML writes one page that needs no other file.
func (r *Report) WriteHTML(w io.Writer) error {
	rows := r.rows()
	return render(w, "page.html", map[string]any{
		"Report": r, "Heading": rows[0], "Rows": rows[1:], "Figure": r.figure(),
	})
}

// WriteSVG writes the page's charts alone.
func (r *Report) WriteSVG(w io.Writer) error { return render(w, "figure.svg", r.figure()) }
