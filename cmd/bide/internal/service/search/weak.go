package search

// A match is weak if it falls short both in meaning and in words: meaning alone would reject rare names, and words
// alone would reject paraphrases. The bounds were chosen on the XQuAD questions that bench/retrieval does not report.
const (
	closeEnough   = 0.375 // a cosine of 0.40 under the default model
	coveredEnough = 0.45
	// coveredAlone is lower, since with no vectors the words have no second opinion.
	coveredAlone = 0.35
)

// weak reports whether nothing matches well.
func weak(words wordMatch, meaning meaningMatch) bool {
	switch {
	case len(words.phrase) > 0, len(words.codes) > 0, len(words.named) > 0 && words.named[0].whole:
		return false
	case words.codeMissing:
		return true
	case len(meaning.ranked) == 0:
		return words.coverage < coveredAlone
	}
	return meaning.closeness() < closeEnough && words.coverage < coveredEnough
}
