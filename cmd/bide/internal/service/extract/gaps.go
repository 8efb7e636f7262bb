package extract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

// warn names, once, something that holds content and is not read, and says what to do about it.
func (r *reader) warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if len(r.Warnings) < maxWarnings && !slices.Contains(r.Warnings, text) {
		r.Warnings = append(r.Warnings, text)
	}
}

func (r *reader) warnPictures() {
	r.warn("Skipped the pictures in the file. If they hold text, upload them as image files.")
}

func (r *reader) warnObjects() {
	r.warn("Skipped embedded objects, such as other files, recordings or controls. Upload embedded files " +
		"by themselves, or save the whole as PDF.")
}

// warnHidden names the sheets or slides that are hidden.
func (r *reader) warnHidden(kind string, names []string) {
	if len(names) > 0 {
		r.warn("Skipped hidden %s: %s. If they should be found, unhide them.", kind, nameList(names))
	}
}

func (r *reader) warnFormulas() {
	r.warn("Some formulas were saved without their results, and are shown as formulas. Open the file in a " +
		"spreadsheet program and save it again. For XLSX, LibreOffice on the server can work most of them out.")
}

// nameList quotes the first few names.
func nameList(names []string) string {
	const most = 10
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.100q", name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-most)
	}
	return strings.Join(quoted, ", ")
}

// checkGaps fails a file whose content is all of kinds that are not read. A PDF's pages are for [Verdict].
func (r *reader) checkGaps() error {
	whole := r.FirstPage == 0 && r.NextPage == 0
	if whole && len(r.Blocks) == 0 && len(r.Skipped) == 0 && len(r.Warnings) > 0 {
		return nothingRead(r.Warnings)
	}
	return nil
}

func nothingRead(warnings []string) error {
	return document.Fail(document.Unsupported, "Nothing in the file can be read. %s", strings.Join(warnings, " "))
}
