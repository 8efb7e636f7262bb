package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// eachSet runs test with each set that this processor has as the active one, and with the same random numbers.
func eachSet(t *testing.T, test func(t *testing.T, r *rand.Rand)) {
	defer func(s *set) { active = s }(active)
	for _, active = range append(native(), plain) {
		t.Run(active.name, func(t *testing.T) {
			if !active.usable {
				t.Skip("this processor cannot run", active.name)
			}
			test(t, rand.New(rand.NewPCG(1, 2)))
		})
	}
}

func random(r *rand.Rand, n int, spread float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(r.NormFloat64() * spread)
	}
	return values
}

// randomMatrix has NaN for padding, which spoils any result that depends on it.
func randomMatrix(r *rand.Rand, rows, cols int, spread float64) (m Matrix) {
	m.Resize(rows, cols)
	poison(m)
	for i := range rows {
		copy(m.Row(i), random(r, cols, spread))
	}
	return m
}

func poison(m Matrix) {
	for i := range m.data {
		m.data[i] = float32(math.NaN())
	}
}

func exactDot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

// expect fails unless got is within tolerance of want: absolutely up to 1, and relatively above.
func expect(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		if near := math.Abs(float64(got[i]-want[i])) <= tolerance*max(1, math.Abs(float64(want[i]))); !near {
			t.Fatalf("%s: value %d is %g, want %g", what, i, got[i], want[i])
		}
	}
}

func TestDot(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		for _, n := range []int{0, 1, 63, 64, 65, 384, 1000} {
			a, b := random(r, n, 1), random(r, n, 0.1)
			expect(t, fmt.Sprint("length ", n), []float32{Dot(a, b)}, []float32{float32(exactDot(a, b))}, 1e-5)
		}
	})
}

func TestGELU(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		for _, spread := range []float64{0, 0.01, 1, 5, 1e4, 1e30} {
			m := randomMatrix(r, 2, 1536, spread)
			want := slices.Clone(m.Row(1))
			plainGELU(want)
			GELU(m)
			expect(t, fmt.Sprint("spread ", spread), m.Row(1), want, 2e-6)
		}
	})
}

func TestSoftmax(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		for _, spread := range []float64{0, 1, 10, 1e3, 1e30} {
			for _, n := range []int{16, 32, 256} {
				got := random(r, n, spread)
				want := slices.Clone(got)
				plainSoftmax(want)
				active.softmax(got)
				expect(t, fmt.Sprintf("spread %g, length %d", spread, n), got, want, 1e-6)
			}
		}
	})
}

// Softmax gives the same for any offset that does not overflow, so only a huge value shows a lane that the
// search for the maximum missed.
func TestSoftmaxFindsTheMaximumInEveryLane(t *testing.T) {
	eachSet(t, func(t *testing.T, _ *rand.Rand) {
		for lane := range 32 {
			got, want := slices.Repeat([]float32{-2000}, 32), make([]float32, 32)
			got[lane], want[lane] = -1000, 1
			active.softmax(got)
			expect(t, fmt.Sprint("lane ", lane), got, want, 1e-6)
		}
	})
}

func TestNorm(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		for _, spread := range []float64{0, 1e-3, 1, 100} {
			for _, n := range []int{32, 384} {
				x, y := randomMatrix(r, 2, n, spread), randomMatrix(r, 2, n, spread)
				norm := Norm{Gain: random(r, n, 1), Shift: random(r, n, 1), Epsilon: 1e-6}
				want := slices.Clone(x.Row(1))
				plainAddNorm(want, y.Row(1), norm.Gain, norm.Shift, float32(n), norm.Epsilon)
				norm.AddTo(x, y)
				expect(t, fmt.Sprintf("spread %g, length %d", spread, n), x.Row(1), want, 1e-5)
			}
		}
	})
}

func TestLinear(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		for _, size := range []struct{ rows, inputs, outputs int }{
			{1, 32, 32}, {5, 384, 96}, {12, 416, 64}, {13, 1536, 32}, {50, 64, 128}, {7, 96, 32},
		} {
			in := randomMatrix(r, size.rows, size.inputs, 1)
			weights, bias := random(r, size.inputs*size.outputs, 0.05), random(r, size.outputs, 1)
			out := randomMatrix(r, size.rows, size.outputs, 1)
			NewLinear(weights, bias).Apply(out, in)
			for i := range size.rows {
				var want []float32
				for j, b := range bias {
					want = append(want, b+float32(exactDot(in.Row(i), weights[j*size.inputs:])))
				}
				expect(t, fmt.Sprintf("%+v, row %d", size, i), out.Row(i), want, 5e-5)
			}
		}
	})
}

func TestAttention(t *testing.T) {
	eachSet(t, func(t *testing.T, r *rand.Rand) {
		var attention Attention
		for _, c := range []struct{ tokens, size int }{{33, 64}, {1, 32}, {3, 32}, {16, 32}, {197, 32}, {17, 32}} {
			all, out := randomMatrix(r, c.tokens, 3*c.size, 0.7), randomMatrix(r, c.tokens, 3*c.size, 1)
			q, k, v := all.Columns(0, c.size), all.Columns(c.size, c.size), all.Columns(2*c.size, c.size)
			want := make([][]float32, c.tokens)
			for i := range want {
				weights := make([]float32, c.tokens)
				for j := range weights {
					weights[j] = float32(exactDot(q.Row(i), k.Row(j)))
				}
				plainSoftmax(weights)
				want[i] = slices.Clone(out.Row(i)) // the heads on either side must stay as they are
				head := want[i][c.size : 2*c.size]
				clear(head)
				for j, weight := range weights {
					for d, value := range v.Row(j) {
						head[d] += weight * value
					}
				}
			}
			poison(attention.scores)
			attention.Apply(out.Columns(c.size, c.size), q, k, v)
			for i := range want {
				expect(t, fmt.Sprintf("%+v, row %d", c, i), out.Row(i), want[i], 1e-5)
			}
		}
	})
}

func BenchmarkLinear(b *testing.B) {
	defer func(s *set) { active = s }(active)
	r := rand.New(rand.NewPCG(1, 2))
	for _, active = range native() {
		for _, size := range [][2]int{{384, 1536}, {1536, 384}} {
			b.Run(fmt.Sprint(active.name, size), func(b *testing.B) {
				if !active.usable {
					b.Skip("this processor cannot run", active.name)
				}
				const rows = 204
				layer := NewLinear(random(r, size[0]*size[1], 0.05), random(r, size[1], 1))
				in := randomMatrix(r, rows, size[0], 1)
				out := randomMatrix(r, rows, size[1], 1)
				for b.Loop() {
					layer.Apply(out, in)
				}
				b.ReportMetric(float64(b.N)*float64(2*rows*size[0]*size[1])/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			})
		}
	}
}
