// Layout compares how bide reads PDFs with two other programs: the rows of tables with pdfplumber, and the
// words and their order with pdftotext. Neither is always right, so the figures show agreement and not accuracy.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/bide/bide/cmd/bide/bench/internal/python"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract"
)

//go:embed plumber.py
var plumber string

var (
	folder = flag.String("documents", "", "the folder that holds the PDFs")
	tables = flag.String("tables", "table-layoff-notices.pdf,chinese-table.pdf", "PDFs with a rule around each cell")
	prose  = flag.String("prose", "two-column-paper.pdf,three-column-register.pdf,ligatures.pdf,owner-password-only.pdf,"+
		"german-maths-117-pages.pdf,manual-400-pages.pdf", "PDFs to compare with pdftotext")
	verbose = flag.Bool("v", false, "print the rows on which bide and pdfplumber differ")
)

func main() {
	extract.RunChild()
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if *folder == "" {
		return errors.New("name the folder of PDFs with -documents")
	}
	var extractor extract.Extractor
	defer extractor.Close()
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer out.Flush()
	fmt.Fprintln(out, "file\tmeasure\tthe peer's\talso bide's\tshare")
	for _, c := range []struct {
		files   string
		compare func(context.Context, string, []document.Block) ([]score, error)
	}{{*tables, compareRows}, {*prose, compareWords}} {
		for name := range strings.FieldsFuncSeq(c.files, func(c rune) bool { return c == ',' }) {
			path := filepath.Join(*folder, name)
			result, err := extractor.Extract(ctx, extract.Request{Path: path, Filename: name})
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			scores, err := c.compare(ctx, path, result.Blocks)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			for _, s := range scores {
				fmt.Fprintf(out, "%s\t%s\t%d\t%d\t%.1f%%\n", name, s.measure, s.theirs, s.theirs-len(s.missed),
					100-100*float64(len(s.missed))/float64(s.theirs))
			}
		}
	}
	return nil
}

// A score says how many of a peer's findings bide does not have.
type score struct {
	measure string
	theirs  int
	missed  []string
}

func compare(measure string, theirs, ours []string) score {
	s, have := score{measure: measure, theirs: len(theirs)}, map[string]int{}
	for _, item := range ours {
		have[item]++
	}
	for _, item := range theirs {
		if have[item]--; have[item] < 0 {
			s.missed = append(s.missed, item)
		}
	}
	return s
}

// compareRows counts a row as the same if it is on the same page with the same cells, white space aside.
func compareRows(ctx context.Context, path string, blocks []document.Block) ([]score, error) {
	data, err := output(python.Command(ctx, plumber, path))
	if err != nil {
		return nil, err
	}
	var pages [][][]string
	if err := json.Unmarshal(data, &pages); err != nil {
		return nil, err
	}
	key := func(page int, cells []string) string {
		text := strings.Join(strings.Fields(norm.NFKC.String(strings.Join(cells, "|"))), "")
		return fmt.Sprint(page, ": ", strings.TrimRight(text, "|"))
	}
	var theirs, ours []string
	for i, rows := range pages {
		for _, cells := range rows {
			theirs = append(theirs, key(i+1, cells))
		}
	}
	for _, b := range blocks {
		if b.Row {
			ours = append(ours, key(b.Page, strings.Split(b.Text, "\t")))
		}
	}
	s := compare("rows, pdfplumber", theirs, ours)
	if *verbose {
		log.Printf("only pdfplumber:\n%s\nonly bide:\n%s", strings.Join(s.missed, "\n"),
			strings.Join(compare("", ours, theirs).missed, "\n"))
	}
	return []score{s}, nil
}

func compareWords(ctx context.Context, path string, blocks []document.Block) ([]score, error) {
	theirs, err := output(exec.CommandContext(ctx, "pdftotext", path, "-"))
	if err != nil {
		return nil, err
	}
	var ours strings.Builder
	for _, b := range blocks {
		ours.WriteString(b.Text + "\n")
	}
	return []score{
		compare("words, pdftotext", runsOf(1, string(theirs)), runsOf(1, ours.String())),
		compare("runs of 3 words, pdftotext", runsOf(3, string(theirs)), runsOf(3, ours.String())),
	}, nil
}

// runsOf returns each run of n words in a text.
func runsOf(n int, text string) (runs []string) {
	words := strings.FieldsFunc(norm.NFKC.String(text), func(c rune) bool { return !unicode.IsLetter(c) })
	for i := n; i <= len(words); i++ {
		runs = append(runs, strings.Join(words[i-n:i], " "))
	}
	return runs
}

func output(cmd *exec.Cmd) ([]byte, error) {
	cmd.Stderr = os.Stderr
	return cmd.Output()
}
