package sim

import (
	"fmt"
	"html"
	"io"
	"strings"
)

// markup builds HTML or SVG. It is not a template, since executing one makes the linker keep every
// exported method in the program, which adds 10 MB to bide.
type markup struct{ strings.Builder }

// line adds a line, with every string among args escaped.
func (m *markup) line(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = html.EscapeString(text)
		}
	}
	fmt.Fprintf(m, format+"\n", args...)
}

const (
	pageHead = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
  body { font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 880px; margin: 2rem auto; padding: 0 1rem }
  table { border-collapse: collapse; width: 100%; margin-bottom: 1rem; font-variant-numeric: tabular-nums }
  th, td { padding: .3rem .6rem; border-bottom: 1px solid #ddd; text-align: right }
  :is(th, td):is(:first-child, :last-child) { text-align: left }
  .note { color: #555; font-size: 13px }
</style>
`
	jobsNote = "Lag is the time from a job's end until its client knows. A false timeout is a healthy job that " +
		"the client gave up on. The advice ranks the policies that have none by requests times lag."
	crowdsNote = "Every figure counts the onset. Goodput is good answers, as a share of what the server could " +
		"have given. Failed polls were refused or timed out. Age is the time since a client's last good " +
		"answer. Recovery is the time until 95% of clients poll normally again."
)

// WriteHTML writes one page that needs no other file.
func (r *Report) WriteHTML(w io.Writer) error {
	var m markup
	m.WriteString(pageHead)
	m.line("<title>bide sim %s</title>\n<h1>bide sim %[1]s</h1>", r.Scenario)
	m.line("<p>%s</p>", r.Summary)
	m.line(`<p class="note">Parameters: <code>%s</code></p>`, r.Parameters)
	m.line("<h2>Which to choose</h2>\n<ul>")
	for _, sentence := range r.advice() {
		m.line("<li>%s</li>", sentence)
	}
	m.line("</ul>\n<table>")
	tag := "th"
	for _, row := range r.rows() {
		m.line("<tr>")
		for _, cell := range row {
			m.line("<%s>%s</%[1]s>", tag, cell)
		}
		m.line("</tr>")
		tag = "td"
	}
	note := crowdsNote
	if r.Jobs != nil {
		note = jobsNote
	}
	m.line(`</table><p class="note">%s</p>`, note)
	m.figure(r.figure())
	m.line("</html>")
	_, err := io.WriteString(w, m.String())
	return err
}

// WriteSVG writes the page's charts alone.
func (r *Report) WriteSVG(w io.Writer) error {
	var m markup
	m.figure(r.figure())
	_, err := io.WriteString(w, m.String())
	return err
}

func (m *markup) figure(f figure) {
	m.line(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 880 %d" role="img"`, f.Height)
	m.line(`     font-family="system-ui, sans-serif" font-size="13" fill="#222">`)
	m.line(`<title>%s</title>`, f.Title)
	m.line(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	m.line(`<g transform="translate(70 0)">`)
	m.line(`<text y="24" fill="#555">Simulated: %s</text>`, f.Title)
	for _, key := range f.Legend {
		m.line(`<g transform="translate(%d %d)"><path d="M0 44h22" stroke="%s" stroke-width="3"/>`+
			`<text x="28" y="48">%s</text></g>`, key.X, key.Y, key.Color, key.Text)
	}
	for _, c := range f.Charts {
		m.chart(c)
	}
	m.line("</g>\n</svg>")
}

func (m *markup) chart(c chart) {
	const label = `<text x="%d" y="%d" text-anchor="%s" fill="#555">%s</text>`
	m.line(`<g transform="translate(0 %d)">`, c.Top)
	m.line(`<text y="-10" font-weight="600">%s</text>`, c.Title)
	m.line(`<rect x="%d" width="%d" height="%d" fill="#f2f2f2"/>`, c.Shade[0], c.Shade[1], c.Height)
	for _, tick := range c.YTicks {
		m.line(`<path d="M0 %dh%d" stroke="#ddd"/>`+label, tick.Y, plotWidth, -8, tick.Y+4, "end", tick.Text)
	}
	for _, tick := range c.XTicks {
		m.line(`<path d="M%d %dv4" stroke="#999"/>`+label, tick.X, c.Height, tick.X, c.Height+18, "middle", tick.Text)
	}
	m.line(label, plotWidth/2, c.Height+38, "middle", c.XTitle)
	for _, l := range c.Lines {
		dashes := "none"
		if l.Dashed {
			dashes = "5 4"
		}
		m.line(`<polyline fill="none" stroke="%s" stroke-width="1.6" stroke-linejoin="round" stroke-dasharray="%s" `+
			`points="%s"/>`, l.Color, dashes, l.Points)
	}
	for _, dot := range c.Dots {
		offset, anchor := 9, "start"
		if dot.TextOnLeft {
			offset, anchor = -9, "end"
		}
		m.line(`<circle cx="%d" cy="%d" r="5" fill="%s"/>`+label,
			dot.X, dot.Y, dot.Color, dot.X+offset, dot.Y+4, anchor, dot.Text)
	}
	m.line("</g>")
}
