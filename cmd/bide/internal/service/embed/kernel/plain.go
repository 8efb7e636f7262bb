package kernel

import (
	"math"
	"slices"
)

const plainCols = 4

var plain = &set{
	name:    "plain Go",
	usable:  true,
	product: product{rows: 1, cols: plainCols, terms: 1, run: plainProduct},
	dot:     plainDot,
	gelu:    plainGELU,
	softmax: plainSoftmax,
	addNorm: plainAddNorm,
}

func plainProduct(out, start, in, panel, _, _ []float32, rows, outStride, startStride, inStride, _ int) {
	for i := range rows {
		from := start[i*startStride/4:]
		s0, s1, s2, s3 := from[0], from[1], from[2], from[3]
		for k, a := range in[i*inStride/4:][:len(panel)/plainCols] {
			b := (*[plainCols]float32)(panel[k*plainCols:])
			s0, s1, s2, s3 = s0+a*b[0], s1+a*b[1], s2+a*b[2], s3+a*b[3]
		}
		copy(out[i*outStride/4:], []float32{s0, s1, s2, s3})
	}
}

func plainDot(a, b []float32) (sum float32) {
	for i, value := range a {
		sum += value * b[i]
	}
	return sum
}

func plainGELU(x []float32) {
	for i, value := range x {
		x[i] = value / 2 * float32(1+math.Erf(float64(value)/math.Sqrt2))
	}
}

func plainSoftmax(x []float32) {
	top := slices.Max(x)
	var sum float32
	for i, value := range x {
		x[i] = float32(math.Exp(float64(value - top)))
		sum += x[i]
	}
	for i := range x {
		x[i] /= sum
	}
}

// plainAddNorm adds y to x and normalizes it. The count is x's length.
func plainAddNorm(x, y, gain, shift []float32, count, epsilon float32) {
	var mean, variance float32
	for i := range x {
		x[i] += y[i]
		mean += x[i]
	}
	mean /= count
	for _, value := range x {
		variance += (value - mean) * (value - mean)
	}
	scale := float32(1 / math.Sqrt(float64(variance/count+epsilon)))
	for i, value := range x {
		x[i] = (value-mean)*scale*gain[i] + shift[i]
	}
}
