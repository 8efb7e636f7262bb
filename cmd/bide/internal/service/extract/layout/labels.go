package layout

// Labels returns the text that stands just before each box or, failing that, just above it, or "".
func Labels(page Page, boxes []Box) []string {
	labels := make([]string, len(boxes))
	directions := byDirection(page.Glyphs)
	if len(directions) == 0 {
		return labels
	}
	d := directions[0]
	rules := newRuling(d.turn.boxes(page.Rules))
	fragments := fragmentsOf(wordsOf(d.glyphs, rules), rules)
	sortBy(fragments, baselineOfFragment)
	for i, box := range d.turn.boxes(boxes) {
		if f := labelOf(box, fragments); f != nil {
			labels[i] = join(f.words)
		}
	}
	return labels
}

func labelOf(box Box, fragments []*fragment) (label *fragment) {
	const before, above = 10, 1 // ems at most
	for _, f := range within(fragments, baselineOfFragment, box.Top+slack, box.Bottom+slack) {
		if f.Left < box.Left && box.Left-f.Right < before*f.size && (label == nil || f.Left > label.Left) {
			label = f
		}
	}
	if label != nil {
		return label
	}
	for _, f := range within(fragments, baselineOfFragment, box.Top-largestType, box.Top+slack) {
		if box.Top-f.baseline < above*f.size && f.across().overlaps(span{box.Left, box.Left + f.size}) {
			label = f
		}
	}
	return label
}
