package sim

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A figure is charts one above the other, laid out in pixels for writeSVG.
type figure struct {
	Title  string
	Height int
	Legend []mark
	Charts []chart
}

type chart struct {
	Title, XTitle  string
	Top, Height    int
	XTicks, YTicks []mark
	Shade          [2]int // the left edge and width of the fault
	Lines          []line
	Dots           []mark
}

type line struct {
	Points, Color string
	Dashed        bool
}

type mark struct {
	X, Y        int
	Text, Color string
	TextOnLeft  bool
}

const plotWidth = 780

// In the order of the strategies, and told apart also by those who are color-blind.
var colors = []string{"#d55e00", "#cc79a7", "#e69f00", "#0072b2"}

func (r *Report) figure() figure {
	f := figure{Title: r.Summary}
	if r.Jobs != nil {
		f.Charts = []chart{r.costChart()}
	} else {
		for i, c := range r.Crowds {
			f.Legend = append(f.Legend, mark{
				X: i % 2 * plotWidth / 2, Y: i / 2 * 20, Text: c.Policy + ": " + c.About, Color: colors[i],
			})
		}
		f.Charts = []chart{
			r.timeChart("Requests a second, and capacity (dashed)", func(m Moment) float64 { return m.Arrivals }, true),
			r.timeChart("Mean latency, seconds", func(m Moment) float64 { return m.Latency }, false),
			r.timeChart("Mean age of the clients' data, seconds", func(m Moment) float64 { return m.Staleness }, false),
		}
		f.Charts[2].XTitle = "seconds"
	}
	f.Height = 70 + 10*len(f.Legend)
	for i := range f.Charts {
		f.Charts[i].Top = f.Height
		f.Height += f.Charts[i].Height + 58
	}
	return f
}

// timeChart plots one value of each strategy's timeline.
func (r *Report) timeChart(title string, value func(Moment) float64, withCapacity bool) chart {
	c := chart{Title: title, Height: 140}
	first := r.Crowds[0].Timeline
	capacity := func(m Moment) float64 { return m.Capacity }
	var highest float64
	for _, crowd := range r.Crowds {
		for _, m := range crowd.Timeline {
			highest = max(highest, value(m))
			if withCapacity {
				highest = max(highest, capacity(m))
			}
		}
	}
	x, y := linearAxis(first[len(first)-1].At, 8), linearAxis(highest, 4)
	x.high = first[len(first)-1].At
	c.label(x, y)
	left, right := x.place(r.Fault.From.Seconds(), plotWidth), x.place(r.Fault.To.Seconds(), plotWidth)
	c.Shade = [2]int{int(left), int(right - left)}

	points := func(timeline []Moment, value func(Moment) float64) string {
		var s strings.Builder
		for _, m := range timeline {
			fmt.Fprintf(&s, "%.1f,%.1f ", x.place(m.At, plotWidth), float64(c.Height)-y.place(value(m), c.Height))
		}
		return s.String()
	}
	if withCapacity {
		c.Lines = append(c.Lines, line{Points: points(first, capacity), Color: "#222", Dashed: true})
	}
	for i, crowd := range r.Crowds {
		c.Lines = append(c.Lines, line{Points: points(crowd.Timeline, value), Color: colors[i]})
	}
	return c
}

// costChart plots each policy's requests against its lag.
func (r *Report) costChart() chart {
	c := chart{Title: "Mean lag, seconds (lower left is better)", XTitle: "requests a job", Height: 400}
	shown := slices.DeleteFunc(slices.Clone(r.Jobs), func(j JobsResult) bool { return j.MeanLag == nil })
	var requests, lags []float64
	for _, j := range shown {
		requests, lags = append(requests, j.RequestsPerJob), append(lags, *j.MeanLag)
	}
	x, y := logAxis(requests), logAxis(lags)
	c.label(x, y)
	for _, j := range shown {
		dot := mark{
			X: int(x.place(j.RequestsPerJob, plotWidth)), Y: c.Height - int(y.place(*j.MeanLag, c.Height)),
			Text: j.Policy, Color: colors[3],
		}
		// Policies that cost the same share a dot, or their names would overlap.
		near := func(d mark) bool { return math.Hypot(float64(d.X-dot.X), float64(d.Y-dot.Y)) < 12 }
		if i := slices.IndexFunc(c.Dots, near); i >= 0 {
			c.Dots[i].Text += ", " + dot.Text
		} else {
			c.Dots = append(c.Dots, dot)
		}
	}
	for i, dot := range c.Dots {
		inTheWay := func(d mark) bool { return within(d.X-dot.X, 1, 90) && within(d.Y-dot.Y, -12, 12) }
		c.Dots[i].TextOnLeft = dot.X > plotWidth-90 || slices.ContainsFunc(c.Dots, inTheWay)
	}
	return c
}

func (c *chart) label(x, y axis) {
	text := func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 32) }
	for _, v := range x.ticks {
		if v <= x.high {
			c.XTicks = append(c.XTicks, mark{X: int(x.place(v, plotWidth)), Text: text(v)})
		}
	}
	for _, v := range y.ticks {
		c.YTicks = append(c.YTicks, mark{Y: c.Height - int(y.place(v, c.Height)), Text: text(v)})
	}
}

type axis struct {
	low, high float64
	log       bool
	ticks     []float64
}

// place returns where v falls on an axis of the given length.
func (a axis) place(v float64, length int) float64 {
	if a.log {
		return float64(length) * math.Log(v/a.low) / math.Log(a.high/a.low)
	}
	return float64(length) * v / a.high
}

// linearAxis runs from zero to at least highest, in about the given number of round steps.
func linearAxis(highest float64, steps float64) axis {
	rough := max(highest, 1e-3) / steps
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	step *= []float64{1, 2, 2, 5, 5, 5, 5, 10, 10, 10}[int(rough/step+1e-9)-1]
	a := axis{ticks: []float64{0}}
	for a.high == 0 || a.high < highest {
		a.high += step
		a.ticks = append(a.ticks, a.high)
	}
	return a
}

// logAxis spans the values, in whole powers of ten.
func logAxis(values []float64) axis {
	low, high := math.Floor(math.Log10(slices.Min(values))), math.Floor(math.Log10(slices.Max(values)))+1
	a := axis{low: math.Pow(10, low), high: math.Pow(10, high), log: true}
	for power := low; power <= high; power++ {
		a.ticks = append(a.ticks, math.Pow(10, power))
	}
	return a
}
