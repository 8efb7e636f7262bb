package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bide/bide/bidehttp"
	"github.com/bide/bide/cmd/bide/internal/remote"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// An outcome is the word for how a file ended.
type outcome string

const (
	accepted  outcome = "accepted"
	done      outcome = "done"
	duplicate outcome = "duplicate"
	failed    outcome = "failed"
	unchanged outcome = "unchanged"
	renamed   outcome = "renamed"
	deleted   outcome = "deleted"
)

// end reports how the file ended: as doc says, unless err kept the task from being done.
func (r *row) end(doc document.Document, err error) {
	r.leave()
	if err != nil {
		doc.Filename, doc.Status, doc.ErrorMessage = filepath.Base(r.path), document.Failed, err.Error()
		if p, ok := errors.AsType[*bidehttp.Problem](err); ok {
			doc.ErrorCode, doc.ErrorMessage = document.Code(p.Code), remote.Explain(p)
		}
		doc.Warnings = []string{}
	}
	o, detail := r.judge(doc, err)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts[o]++
	if err != nil && !remote.Refused(err, document.Oversize) && !remote.Refused(err, document.Invalid) {
		r.undelivered++
	}
	if r.all != nil {
		r.all.Increment()
	}

	out := r.above(r.results)
	switch {
	case r.asJSON:
		doc.Duplicate = doc.Duplicate || o == unchanged
		err = printJSON(out, struct {
			Path string `json:"path"`
			document.Document
			DocumentPath string `json:"document_path,omitempty"`
			Action       string `json:"action"`
		}{r.path, doc, doc.Path, r.action})
	case o == unchanged:
		return
	default:
		_, err = io.WriteString(out, fileLine(string(o), r.path, detail)+r.warnings(o, doc))
	}
	if r.writeErr == nil {
		r.writeErr = err
	}
}

func (t *task) judge(doc document.Document, err error) (_ outcome, detail string) {
	switch {
	case t.outcome == deleted && err == nil:
		return deleted, t.detail
	case doc.Status == document.Failed:
		return failed, strings.TrimPrefix(string(doc.ErrorCode)+": "+doc.ErrorMessage, ": ")
	case doc.Duplicate:
		return duplicate, "already there as " + doc.Filename
	case !doc.Status.Ended():
		return accepted, "id " + doc.ID
	case t.detail != "":
		return t.outcome, t.detail
	}
	detail = plural(doc.ChunkCount, "passage")
	if doc.PageCount > 0 {
		detail = plural(doc.PageCount, "page") + ", " + detail
	}
	if doc.Version > 1 {
		detail = fmt.Sprintf("version %d, %s", doc.Version, detail)
	}
	return t.outcome, detail
}

func (t *task) warnings(o outcome, doc document.Document) (lines string) {
	warnings := doc.Warnings
	switch {
	case o == deleted:
		return ""
	case o == failed && t.hasEarlier:
		warnings = []string{"An earlier version of this file stays in search."}
	}
	for _, warning := range warnings {
		lines += fileLine("", "warning", warning)
	}
	return lines
}

func fileLine(word, path, detail string) string {
	if detail != "" {
		detail = ": " + oneLine(detail)
	}
	return fmt.Sprintf("%-9s  %s%s\n", word, oneLine(path), detail)
}

// countWriter is where the closing count goes: never among lines of JSON.
func countWriter(cmd *cobra.Command, asJSON bool) io.Writer {
	if asJSON {
		return cmd.ErrOrStderr()
	}
	return cmd.OutOrStdout()
}

// finish prints the closing count, and returns ending or, failing that, whether any file failed.
func (d *display) finish(ending error) error {
	if d.bars != nil {
		d.all.Abort(true)
		d.bars.Wait()
	}
	var parts []string
	left := d.total
	for _, o := range []outcome{accepted, done, duplicate, failed, unchanged, renamed, deleted} {
		if n, counted := d.counts[o]; counted {
			parts, left = append(parts, fmt.Sprint(n, " ", o)), left-n
		}
	}
	if left > 0 {
		parts = append(parts, fmt.Sprint(left, " unfinished; run this again to go on"))
	}
	fmt.Fprintln(d.count, strings.Join(parts, ", "))
	switch {
	case ending != nil:
		return ending
	case d.counts[failed] > 0:
		return fmt.Errorf("%d of %s failed", d.counts[failed], plural(d.total, "file"))
	default:
		return d.writeErr
	}
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
