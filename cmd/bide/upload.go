package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bide/bide/cmd/bide/internal/folder"
	"github.com/bide/bide/cmd/bide/internal/remote"
	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// maxListRequests is how many files and folders are looked up one by one. For more, as from a
// shell's wildcard, it is quicker to list the whole collection.
const maxListRequests = 50

type uploadCommand struct {
	*serviceFlags
	*followFlags
	collection string
	dryRun     bool
	scanning   folder.Options
	planning   folder.PlanOptions
}

func newUploadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "upload PATH...",
		Short: "Upload files and folders, and wait until they are searchable",
		Long: "Upload files and folders, and wait until they are searchable.\n\n" +
			"A file is stored under its path, which starts at the folder's name. Run it again after a change:\n" +
			"an edited file replaces its earlier version, and unchanged files are not sent.\n" +
			"In folders, hidden files and those that a .gitignore names are passed over.",
		Example: "  bide upload ~/team --delete --dry-run",
		Args:    cobra.MinimumNArgs(1),
	}
	u := &uploadCommand{serviceFlags: addServiceFlags(cmd), followFlags: addFollowFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&u.collection, "collection", "", "upload to the collection of this `NAME`, creating it if need be")
	flags.BoolVar(&u.planning.Delete, "delete", false, "also delete the documents of files that have left the folders")
	flags.BoolVar(&u.dryRun, "dry-run", false, "show what would be done, and change nothing")
	flags.BoolVar(&u.scanning.NoPaths, "keep-both", false, "send no paths, so that an edited file replaces nothing")
	flags.BoolVar(&u.scanning.NoIgnore, "no-ignore", false, "also upload what a .gitignore names")
	flags.BoolVar(&u.planning.Resend, "resend", false, "send unchanged files too, to restore lost originals")
	cmd.RunE = u.run
	return cmd
}

func (u *uploadCommand) run(cmd *cobra.Command, args []string) error {
	listing, err := u.scan(cmd, args)
	if err != nil {
		return err
	}
	ctx, cancel := withTimeout(cmd.Context(), u.timeout)
	defer cancel()
	collectionID, err := u.findCollection(ctx)
	if err != nil {
		return err
	}
	stored, err := u.stored(ctx, collectionID, listing.Roots)
	if err != nil {
		return err
	}
	plan, err := listing.Plan(ctx, stored, u.planning)
	if _, wrong := errors.AsType[*folder.WrongFolderError](err); wrong {
		return usageError{err}
	} else if err != nil {
		return err
	}
	for _, s := range plan.Kept {
		fmt.Fprintf(cmd.ErrOrStderr(), "kept %s in the collection: %s. To remove it, use bide delete.\n",
			oneLine(s.Path), s.Why)
	}
	if u.dryRun {
		return printPlan(cmd, plan, u.json)
	}
	return u.carryOut(ctx, cmd, plan, collectionID)
}

// scan finds the files, says what it has passed over, and refuses what makes no sense.
func (u *uploadCommand) scan(cmd *cobra.Command, args []string) (*folder.Listing, error) {
	switch {
	case u.planning.Delete && u.scanning.NoPaths:
		return nil, usagef("--delete goes by paths, which --keep-both does not send")
	case u.planning.Delete && u.noWait:
		return nil, usagef("--delete must wait until the new files are searchable, so leave out --no-wait")
	}
	listing, err := folder.Scan(args, u.scanning)
	if err != nil {
		return nil, usageError{err}
	}
	for _, link := range listing.Links {
		fmt.Fprintf(cmd.ErrOrStderr(), "passed over %s: %s\n", oneLine(link.Local), link.Why)
	}
	var ignored []string
	if listing.IgnoredFiles > 0 {
		ignored = append(ignored, plural(listing.IgnoredFiles, "file"))
	}
	if listing.IgnoredFolders > 0 {
		ignored = append(ignored, plural(listing.IgnoredFolders, "folder"))
	}
	if len(ignored) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "passed over %s ignored by .gitignore; --no-ignore takes all\n",
			strings.Join(ignored, " and "))
	}
	switch {
	case len(listing.Entries) == 0:
		return nil, usagef("there are no files in %s", strings.Join(args, ", "))
	case u.planning.Delete && !slices.ContainsFunc(listing.Roots, func(r folder.Root) bool { return r.IsFolder }):
		return nil, usagef("--delete needs a folder; to delete a file's document, use bide delete")
	}
	return listing, nil
}

// findCollection returns "" for a collection that a dry run would have had to create.
func (u *uploadCommand) findCollection(ctx context.Context) (string, error) {
	name := remote.OrDefault(u.collection)
	if !u.dryRun {
		return u.EnsureCollection(ctx, name)
	}
	id, err := u.CollectionID(ctx, name)
	if _, unknown := errors.AsType[*remote.InvalidError](err); unknown {
		return "", nil
	}
	return id, err
}

// stored returns the documents that the collection lists at the roots, and maybe others.
func (u *uploadCommand) stored(ctx context.Context, collectionID string, roots []folder.Root) ([]document.Document, error) {
	switch {
	case collectionID == "" || u.scanning.NoPaths:
		return nil, nil
	case len(roots) > maxListRequests:
		return u.Documents(ctx, remote.Filter{CollectionID: collectionID})
	}
	var all []document.Document
	listed := map[string]bool{}
	for _, root := range roots {
		if listed[root.Path] {
			continue
		}
		docs, err := u.Documents(ctx, remote.Filter{CollectionID: collectionID, Path: root.Path})
		if err != nil {
			return nil, err
		}
		all, listed[root.Path] = append(all, docs...), true
	}
	return all, nil
}
