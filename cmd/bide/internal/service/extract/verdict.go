package extract

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// Verdict judges a whole document once all its parts are read, from whether any gave text and from
// all their Skipped pages, in order. It returns the warnings to add, or a *[document.Failure].
func Verdict(hasText bool, skipped []int) (warnings []string, err error) {
	switch {
	case hasText && len(skipped) == 0:
		return nil, nil
	case hasText:
		return []string{fmt.Sprintf("Skipped %s: %s, then read the document again (bide retry --reread).",
			pageList(skipped), whySkipped())}, nil
	case len(skipped) > 0:
		return nil, document.Fail(document.NeedsOCR,
			"The file is a scan or a picture: %s, then retry.", whySkipped())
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
