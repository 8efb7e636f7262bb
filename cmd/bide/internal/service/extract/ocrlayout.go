package extract

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/bide/bide/cmd/bide/internal/service/extract/layout"
)

// An ocrLine is a line of words where tesseract saw them, in pixels.
type ocrLine []ocrWord

type ocrWord struct {
	text string
	box  layout.Box
}

// tablesIn lays a scanned page out as a typed one is, and returns nil if that finds no table. Tesseract's own
// order is the better for prose, but it reads a table a column at a time.
func tablesIn(lines []ocrLine) []layout.Block {
	size, slope, upright := measureScan(lines)
	if !upright {
		return nil
	}
	const points = 10 // the size that the type is scaled to
	scale := points / size
	var page layout.Page
	for _, line := range lines {
		// Tesseract takes the rules between cells for signs.
		if line = slices.DeleteFunc(slices.Clone(line), func(w ocrWord) bool { return w.text == "|" }); len(line) == 0 {
			continue
		}
		var feet []float64
		for _, w := range line {
			feet = append(feet, w.box.Bottom-slope*w.box.Left)
		}
		slices.Sort(feet)
		baseline := feet[(len(feet)-1)/3] * scale // most words have no tail below it
		for _, w := range line {
			left := (w.box.Left + slope*w.box.Top) * scale
			step := w.box.Width() * scale / float64(utf8.RuneCountInString(w.text))
			page.Glyphs = append(page.Glyphs, layout.Glyph{Char: ' '})
			for _, c := range w.text {
				box := layout.Box{Left: left, Top: baseline - points, Right: left + step, Bottom: baseline}
				page.Glyphs = append(page.Glyphs, layout.Glyph{Char: c, Box: box, Origin: layout.Point{Y: baseline}, Size: points})
				left += step
			}
		}
	}
	blocks, _ := layout.Read(page)
	if !slices.ContainsFunc(blocks, func(b layout.Block) bool { return b.Table != nil }) {
		return nil
	}
	return blocks
}

// measureScan returns the size of a scan's type and how crooked its lines are. It is upright if they run to
// the right, and not down or backward.
func measureScan(lines []ocrLine) (size, slope float64, upright bool) {
	const capital = 0.75 // of the type size; most words are as high as one
	var heights []float64
	var rise, run, travel float64
	for _, line := range lines {
		for i, w := range line {
			if heights = append(heights, w.box.Height()); i == 0 {
				continue
			}
			last := line[i-1].box
			dx, dy := w.box.Left-last.Left, w.box.Bottom-last.Bottom
			run, travel = run+dx, travel+math.Hypot(dx, dy)
			rise += dy
		}
	}
	if run <= travel/2 {
		return 0, 0, false
	}
	slices.Sort(heights)
	return max(heights[len(heights)/2], 1) / capital, rise / run, true
}
