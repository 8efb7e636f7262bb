package extract

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for image.DecodeConfig, as are those below
	_ "image/jpeg"
	_ "image/png"
	"io"
	"iter"
	"os"
	"os/exec"
	"strconv"
	"strings"

	_ "golang.org/x/image/bmp" // likewise
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/layout"
)

const (
	// maxPixels is above an A3 page at 600 dpi, and above the photographs of most phones.
	maxPixels = 120_000_000

	// minConfidence, out of 100, is what tesseract falls below on a script that it has no data for.
	minConfidence = 50
)

func hasOCR() bool {
	_, err := exec.LookPath("tesseract")
	return err == nil
}

// readImage reads a picture as one page, or a TIFF as however many it has.
func (r *reader) readImage(format string, src source) error {
	// Tesseract reads more varieties than Go does, so only it can call a picture damaged.
	config, _, _ := image.DecodeConfig(io.NewSectionReader(src, 0, src.Size()))
	if int64(config.Width)*int64(config.Height) > maxPixels {
		return document.Fail(document.TooLarge, "The picture is %d by %d, and the limit is %d million pixels. "+
			"Scale it down.", config.Width, config.Height, maxPixels/1_000_000)
	}
	r.Pages = 1
	if !hasOCR() {
		r.Skipped = []int{1}
		return nil
	}
	err := r.recognize(io.NewSectionReader(src, 0, src.Size()), func(page ocrPage) error {
		r.page++
		r.addRecognized(page)
		err := r.setPages(r.page)
		r.pageDone()
		return err
	})
	if errors.Is(err, errUnreadableImage) {
		return corrupt(format, "OCR cannot open it")
	}
	return err
}

// An ocrPage is what tesseract made of a page.
type ocrPage struct {
	paragraphs        [][]string // of lines
	lines             []ocrLine
	words, confidence float64 // a count and a sum
}

func (r *reader) addRecognized(page ocrPage) {
	if page.confidence < minConfidence*page.words {
		r.Skipped = append(r.Skipped, r.page)
		return
	}
	if blocks := tablesIn(page.lines); blocks != nil {
		r.addAll(pageBlocks(blocks))
		return
	}
	var blocks []document.Block
	for _, lines := range page.paragraphs {
		blocks = append(blocks, document.Block{Text: unwrap(joinAtHyphens(lines))})
	}
	r.addAll(mendHyphens(blocks))
}

var errUnreadableImage = errors.New("tesseract cannot read the picture")

// recognize runs tesseract on a picture and passes each page on as it is finished.
func (r *reader) recognize(picture io.Reader, use func(ocrPage) error) error {
	// Mode 1 turns the page upright first.
	cmd := exec.Command("tesseract", "stdin", "stdout", "-l", cmp.Or(r.OCRLanguages, "eng"), "--psm", "1",
		"-c", "tessedit_create_tsv=1")
	cmd.Env = append(os.Environ(), "OMP_THREAD_LIMIT=1") // its threads spin, and starve the server
	var stderr headWriter
	cmd.Stdin, cmd.Stderr = picture, &stderr
	tether(cmd)
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	pages := 0
	for page := range ocrPages(out) {
		pages++
		if err := use(page); err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			return err
		}
	}
	switch err := cmd.Wait(); {
	case lacksLanguage(string(stderr)):
		return document.Fail(document.NeedsOCR,
			"Tesseract lacks the data for one of the languages %q. Install it on the server (for German, apt "+
				"install tesseract-ocr-deu) and retry.", cmp.Or(r.OCRLanguages, "eng"))
	case pages == 0 && cmd.ProcessState.Exited():
		return errUnreadableImage
	case err != nil:
		return fmt.Errorf("tesseract: %w", err)
	}
	return nil
}

// lacksLanguage overlooks "osd", the data for turning pages upright, which tesseract can do without.
func lacksLanguage(stderr string) bool {
	const complaint = "Failed loading language '"
	return strings.Count(stderr, complaint) > strings.Count(stderr, complaint+"osd'")
}

// ocrPages parses tesseract's table, which has a row for each page, block, paragraph, line and word.
func ocrPages(table io.Reader) iter.Seq[ocrPage] {
	const level, left, top, width, height, confidence, text, columns = 0, 6, 7, 8, 9, 10, 11, 12
	return func(yield func(ocrPage) bool) {
		var page *ocrPage
		for rows := bufio.NewScanner(table); rows.Scan(); {
			row := strings.Split(rows.Text(), "\t")
			switch {
			case len(row) != columns:
			case row[level] == "1":
				if page != nil && !yield(*page) {
					return
				}
				page = &ocrPage{}
			case page != nil:
				number := func(column int) float64 {
					n, _ := strconv.Atoi(strings.Split(row[column], ".")[0])
					return float64(n)
				}
				x, y := number(left), number(top)
				box := layout.Box{Left: x, Top: y, Right: x + number(width), Bottom: y + number(height)}
				page.addRow(row[level], ocrWord{row[text], box}, number(confidence))
			}
		}
		if page != nil {
			yield(*page)
		}
	}
}

func (p *ocrPage) addRow(level string, word ocrWord, confidence float64) {
	if level == "3" || len(p.paragraphs) == 0 {
		p.paragraphs = append(p.paragraphs, nil)
	}
	lines := &p.paragraphs[len(p.paragraphs)-1]
	if level == "4" {
		*lines = append(*lines, "")
	}
	if level != "5" || len(*lines) == 0 || strings.TrimSpace(word.text) == "" {
		return
	}
	line := &(*lines)[len(*lines)-1]
	if *line == "" {
		p.lines = append(p.lines, nil)
	} else if !joinsWithoutSpace(*line, word.text) {
		*line += " "
	}
	*line += word.text
	p.lines[len(p.lines)-1] = append(p.lines[len(p.lines)-1], word)
	p.words, p.confidence = p.words+1, p.confidence+confidence
}
