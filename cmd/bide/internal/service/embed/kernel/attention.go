package kernel

// Attention holds the working memory of [Attention.Apply]. The zero value is ready to use.
type Attention struct {
	keys, values panels
	scores       Matrix
}

// Apply sets out to softmax(q kᵀ) v for one head. Any scaling must already be in q.
func (a *Attention) Apply(out, q, k, v Matrix) {
	const ignored = -1e30 // a score that gets no weight

	a.keys.packTransposed(active.product, k)
	for j := k.rows; j < a.keys.width; j++ {
		a.keys.bias[j] = ignored
	}
	a.scores.Resize(q.rows, a.keys.width)
	a.keys.multiply(a.scores, q)
	for i := range q.rows {
		active.softmax(a.scores.Row(i))
	}
	a.values.pack(active.product, v)
	a.values.multiply(out, a.scores)
}
