package extract

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// Gaps are the pages, in order, on which something of each kind is not read. They are gathered over a
// document's parts, so that each kind gets one warning.
type Gaps map[string][]int

// The kinds of gap. Their names are stored with unfinished documents.
const (
	damagedPages  = "damaged"
	picturePages  = "pictures"
	overlayPages  = "overlays"
	unmappedPages = "unmapped"
)

var gapWarnings = map[string]string{
	damagedPages: "Skipped %s, which the PDF holds in damaged form. Download or save it again.",
	picturePages: "Skipped the pictures on %s. If they hold text that should be found, upload them as image files.",
	overlayPages: "Skipped the stamps or recordings on %s. If a stamp should be found, print the file to a new PDF.",
	unmappedPages: "Skipped characters on %s, where a font does not say what they are. Each gap is marked by " +
		"\ufffd. If they matter, upload the file that the PDF was made from.",
}

// Then returns g with the gaps of a later part.
func (g Gaps) Then(later Gaps) Gaps {
	if g == nil {
		return later
	}
	for kind, pages := range later {
		g[kind] = append(g[kind], pages...)
	}
	return g
}

// Verdict judges a whole document once all its parts are read, from whether any gave text and from
// all their Skipped pages and Gaps. It returns the warnings to add, or a *[document.Failure].
func Verdict(hasText bool, skipped []int, gaps Gaps) (warnings []string, err error) {
	for _, kind := range slices.Sorted(maps.Keys(gaps)) {
		warnings = append(warnings, fmt.Sprintf(gapWarnings[kind], pageList(gaps[kind])))
	}
	switch {
	case hasText && len(skipped) == 0:
		return warnings, nil
	case hasText:
		return append(warnings, fmt.Sprintf("Skipped %s: %s, then read the document again (bide retry --reread).",
			pageList(skipped), whySkipped())), nil
	case len(skipped) > 0:
		return nil, document.Fail(document.NeedsOCR,
			"The file is a scan or a picture: %s, then retry.", whySkipped())
	case len(warnings) > 0:
		return nil, nothingRead(warnings)
	default:
		return nil, document.Fail(document.Empty,
			"No text was found in the file. Check that it is the right one. Pictures of text are read only "+
				"in a PDF or as image files.")
	}
}

func whySkipped() string {
	if hasOCR() {
		return "OCR could not make out any text. If there is some and it is sharp, install tesseract's data " +
			"for its language and name that in --ocr-languages"
	}
	return "pictures of text need OCR. Install tesseract on the server (apt install tesseract-ocr, or brew " +
		"install tesseract)"
}

// pageList writes ascending pages as "page 3" or "pages 2-10, 14".
func pageList(pages []int) string {
	if len(pages) == 1 {
		return "page " + strconv.Itoa(pages[0])
	}
	var runs []string
	for len(pages) > 0 {
		n := 1
		for n < len(pages) && pages[n] == pages[0]+n {
			n++
		}
		run := strconv.Itoa(pages[0])
		if n > 1 {
			run += "-" + strconv.Itoa(pages[n-1])
		}
		runs, pages = append(runs, run), pages[n:]
	}
	return "pages " + strings.Join(runs, ", ")
}
