package main

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bide/bide/cmd/bide/internal/folder"
	"github.com/bide/bide/cmd/bide/internal/remote"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

func (u *uploadCommand) carryOut(ctx context.Context, cmd *cobra.Command, plan *folder.Plan, collectionID string) error {
	files := len(plan.Deletions)
	for _, wave := range plan.Waves {
		files += len(wave)
	}
	r := newRunner(u.serviceFlags, newDisplay(cmd, files, u.json, done, duplicate, failed), u.noWait)
	run := func(steps []folder.Step) error {
		tasks := make([]task, len(steps))
		for i, s := range steps {
			tasks[i] = u.taskOf(s, collectionID)
		}
		return r.run(ctx, tasks)
	}
	for _, wave := range plan.Waves {
		if err := run(wave); err != nil {
			return r.finish(err)
		}
	}
	if !u.scanning.NoPaths {
		warnOfPathless(ctx, r, plan, collectionID)
	}
	if r.undelivered > 0 && len(plan.Deletions) > 0 { // one of those may be a gone file under its new name
		return r.finish(fmt.Errorf("nothing was deleted, because %s could not be read or sent",
			plural(r.undelivered, "file")))
	}
	return r.finish(run(plan.Deletions))
}

// warnOfPathless points to documents that may be outdated copies of the files: those left over when
// others have gained paths, as after an upgrade, and those with the name of a file that is new.
func warnOfPathless(ctx context.Context, r *runner, plan *folder.Plan, collectionID string) {
	added := map[string]bool{}
	for _, s := range slices.Concat(plan.Waves...) {
		if s.Action == folder.Add {
			added[path.Base(s.Path)] = true
		}
	}
	if len(added) == 0 {
		return
	}
	left, _ := r.client.Documents(ctx, remote.Filter{CollectionID: collectionID, OnlyNoPath: true}) // it is only advice
	if slices.ContainsFunc(left, func(d document.Document) bool { return r.counts[duplicate] > 0 || added[d.Filename] }) {
		fmt.Fprintf(r.above(r.progress), "The collection still has %s with no path, which no upload replaces or "+
			"deletes. To look for outdated ones, use bide list --no-path.\n", plural(len(left), "document"))
	}
}

func (u *uploadCommand) taskOf(s folder.Step, collectionID string) task {
	t := task{path: s.Local, action: string(s.Action), outcome: done}
	t.hasEarlier = s.Action != folder.Delete &&
		slices.ContainsFunc(s.Docs, func(d document.Document) bool { return d.Status == document.Processed })
	switch s.Action {
	case folder.Rename:
		t.outcome, t.detail = renamed, "was "+s.From
	case folder.Delete:
		t.outcome = deleted
	case folder.Unchanged:
		if s.Docs[0].Status.Ended() {
			t.outcome = unchanged
		}
	}
	t.start = func(ctx context.Context, c *remote.Client, row *row) (document.Document, error) {
		switch s.Action {
		case folder.Fail:
			return document.Document{}, s.Err
		case folder.Unchanged:
			return s.Docs[0], nil
		case folder.Retry:
			return c.Retry(ctx, s.Docs[0].ID, false)
		case folder.Rename:
			return c.Move(ctx, s.Docs[0].ID, s.Path)
		case folder.Delete:
			return s.Docs[0], deleteAll(ctx, c, s.Docs)
		}
		up := remote.Upload{File: s.Local, CollectionID: collectionID, Meter: row.sending}
		if !u.scanning.NoPaths {
			up.Path = s.Path
		}
		return c.Upload(ctx, up)
	}
	return t
}

func deleteAll(ctx context.Context, c *remote.Client, docs []document.Document) error {
	for _, doc := range docs {
		if err := c.Delete(ctx, doc.ID); err != nil {
			return err
		}
	}
	return nil
}

// printPlan shows each step that would do something, and counts them all.
func printPlan(cmd *cobra.Command, plan *folder.Plan, asJSON bool) error {
	counts := map[folder.Action]int{}
	for _, s := range append(slices.Concat(plan.Waves...), plan.Deletions...) {
		counts[s.Action]++
		line := plannedLine{Action: string(s.Action), Path: s.Local, DocumentPath: s.Path, From: s.From}
		if s.Err != nil {
			line.ErrorMessage = s.Err.Error()
		}
		if s.Action == folder.Unchanged && !asJSON {
			continue
		}
		if err := line.print(cmd.OutOrStdout(), asJSON); err != nil {
			return err
		}
	}
	var parts []string
	for _, a := range []folder.Action{folder.Add, folder.Update, folder.Rename, folder.Retry, folder.Delete, folder.Fail} {
		if counts[a] > 0 {
			parts = append(parts, fmt.Sprint(counts[a], " to ", a))
		}
	}
	parts = append(parts, fmt.Sprint(counts[folder.Unchanged], " unchanged"))
	return printDryRunCount(cmd, strings.Join(parts, ", "), asJSON)
}
