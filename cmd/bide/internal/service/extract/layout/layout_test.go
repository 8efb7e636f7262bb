package layout

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
)

const em, advance, leading = 10, 5, 12

// typeset makes a page of a drawing, stored line by line. Its - and | are rules, and + is both.
func typeset(drawing string) (page Page) {
	for row, line := range strings.Split(drawing, "\n") {
		for column, c := range []rune(strings.TrimLeft(line, "\t")) {
			x, y := float64(column*advance), float64(row*leading)
			if c == '-' || c == '+' {
				page.Rules = append(page.Rules, Box{x, y - 3, x + advance, y - 3})
			}
			if c == '|' || c == '+' {
				page.Rules = append(page.Rules, Box{x + 2.5, y - 9, x + 2.5, y + 3})
			}
			if strings.ContainsRune("-|+", c) {
				c = ' '
			}
			page.Glyphs = append(page.Glyphs, Glyph{Char: c, Box: Box{x, y - 8, x + advance, y + 2}, Origin: Point{x, y}, Size: em})
		}
	}
	return page
}

// byColumn stores a page's text again, one stretch between the given columns of the drawing after another.
func byColumn(page Page, edges ...int) Page {
	page.Glyphs = slices.Clone(page.Glyphs)
	sortBy(page.Glyphs, func(g Glyph) float64 {
		return float64(count(edges, func(edge int) bool { return g.Box.Left >= float64(edge*advance) }))
	})
	return page
}

// byCell is byColumn for only the drawing's lines from first to last.
func byCell(page Page, first, last int, edges ...int) Page {
	line := func(n int) int {
		return slices.IndexFunc(page.Glyphs, func(g Glyph) bool { return g.Origin.Y == float64(n*leading) })
	}
	row := page.Glyphs[line(first):line(last+1)]
	copy(row, byColumn(Page{Glyphs: row}, edges...).Glyphs)
	return page
}

func turned(page Page, degrees float64) (out Page) {
	t := newTurn(-degrees)
	for _, g := range page.Glyphs {
		g.Box, g.Origin, g.Angle = t.box(g.Box), t.point(g.Origin), degrees
		out.Glyphs = append(out.Glyphs, g)
	}
	out.Rules = t.boxes(page.Rules)
	return out
}

// outline writes a table's rows with | between cells, and # before its heads.
func outline(page Page) (lines []string) {
	blocks, _ := Read(page)
	for _, b := range blocks {
		for _, l := range b.Lines {
			lines = append(lines, l.Text)
		}
		for i := 0; b.Table != nil && i < len(b.Table.Rows); i++ {
			text := strings.ReplaceAll(strings.Join(b.Table.Rows[i], "|"), "\n", " ")
			if b.Table.Heads != nil && i == b.Table.Body-1 {
				text = "#" + text
			}
			lines = append(lines, text)
		}
	}
	return lines
}

const newsletter = `
	A title that runs across both columns of the page
	The pond was drained so     The bakery on the square
	that people could dig it    has begun to sell a loaf
	out before the winter.      made with local flour.
	And a closing line that runs across both of them too`

const prices = `
	Fruit         Price   Origin
	Pear           3.10   Kent and the
	                      south coast
	Blood orange  12.00
	Fig            0.50   Izmir`

var layouts = []struct {
	name string
	page Page
	want string
}{
	{"columns stored by line", typeset(newsletter), `A title that runs across both columns of the page
		The pond was drained so
		that people could dig it
		out before the winter.
		The bakery on the square
		has begun to sell a loaf
		made with local flour.
		And a closing line that runs across both of them too`},
	{"three columns, the first of which starts lower", typeset(`
		                       The second one starts  The third one is here
		The first one begins   at the top and goes    and also has several
		lower than the others  on for a little while  lines that are just
		and then it ends.      before it ends too.    like those others.`),
		`The first one begins
		lower than the others
		and then it ends.
		The second one starts
		at the top and goes
		on for a little while
		before it ends too.
		The third one is here
		and also has several
		lines that are just
		like those others.`},
	{"two addresses", byColumn(typeset(`
		Bill to          Ship to
		Harbour Office   North Depot
		Quay Street      Mill Lane`), 17), `Bill to
		Harbour Office
		Quay Street
		Ship to
		North Depot
		Mill Lane`},
	{"unruled table", typeset(prices), `#Fruit|Price|Origin
		Pear|3.10|Kent and the south coast
		Blood orange|12.00|
		Fig|0.50|Izmir`},
	{"unruled table stored by column", byColumn(typeset(prices), 14, 22), `#Fruit|Price|Origin
		Pear|3.10|Kent and the south coast
		Blood orange|12.00|
		Fig|0.50|Izmir`},
	{"years as heads, and a section", typeset(`
		             2023    2024
		Assets
		Cash          120     340
		Stock          15      16
		Debts          70      81`), `#|2023|2024
		Assets||
		Cash|120|340
		Stock|15|16
		Debts|70|81`},
	{"short cells centred beside long ones", typeset(`
		Post     Duty                 Office

		         Looks after all the
		Master   moorings and takes   Quay
		         the monthly dues

		Pilot    Guides ships         Tower`), `#Post|Duty|Office
		Master|Looks after all the moorings and takes the monthly dues|Quay
		Pilot|Guides ships|Tower`},
	{"heads at the left of their columns, and figures at the right", typeset(`
		Town    Boats   Nets
		Alta          5      10
		Molde         7      20`), `#Town|Boats|Nets
		Alta|5|10
		Molde|7|20`},
	{"a centred head over a long cell", typeset(`
		           Item         Price   Stock
		Oar                     12.50   4
		Mainsail in tan canvas          17
		Rope                    7.00    2`), `#Item|Price|Stock
		Oar|12.50|4
		Mainsail in tan canvas||17
		Rope|7.00|2`},
	{"a first column that wraps", typeset(`
		Date   Details    Paid

		1      Fuel       5.00
		May

		2      Rope and   20.00
		May    tar

		3      Fish       9.00
		May`), `#Date|Details|Paid
		1 May|Fuel|5.00
		2 May|Rope and tar|20.00
		3 May|Fish|9.00`},
	{"cells in small letters", typeset(`
		Option            Default   Meaning
		timeout           30        how long to wait for any reply at all
		retries           3         how often to try again after a failure
		verbose           no        whether to print each of the requests
		proxy                       the address of a proxy`), `#Option|Default|Meaning
		timeout|30|how long to wait for any reply at all
		retries|3|how often to try again after a failure
		verbose|no|whether to print each of the requests
		proxy||the address of a proxy`},
	{"rules between the cells of every other row", typeset(`
		+------+-----+-----+
		|Town   Cod   Ling |
		+------+-----+-----+
		|Oslo  |12   |7    |
		+------+-----+-----+
		|Molde        9    |
		+------+-----+-----+`), `#Town|Cod|Ling
		Oslo|12|7
		Molde||9`},
	{"a wrapped row between rules", byCell(typeset(`
		Name   Role                     Hours
		-------------------------------------
		Cy     Pilot and also relief    12
		Dow    coxswain of the boat
		-------------------------------------
		Di     Diver                    7
		-------------------------------------
		Ed     Clerk                    9
		-------------------------------------`), 3, 4, 7, 32), `#Name|Role|Hours
		Cy Dow|Pilot and also relief coxswain of the boat|12
		Di|Diver|7
		Ed|Clerk|9`},
	{"lists side by side", byColumn(typeset(`
		• Boats    • Cod     • North
		• Nets     • Ling    • South
		• Oars     • Hake    • West`), 11, 21), `• Boats
		• Nets
		• Oars
		• Cod
		• Ling
		• Hake
		• North
		• South
		• West`},
	{"no heads", typeset(`
		Tea      2.50
		Coffee   3.10
		Milk     1.00`), `Tea|2.50
		Coffee|3.10
		Milk|1.00`},
	{"ruled table with merged and wrapped cells", byColumn(typeset(`
		+-------+-----------+
		|Town   | Catch     |
		|       +-----+-----+
		|       |Cod  |Ling |
		+-------+-----+-----+
		|North  |12   |7    |
		|Haven  |     |     |
		+-------+-----+-----+
		|Oslo   |     |9    |
		+-------+-----+-----+`), 8), `#Town|Catch Cod|Ling
		North Haven|12|7
		Oslo||9`},
	{"rules between columns only", typeset(`
		Town  |Cod |Ling
		------+----+----
		Oslo  |12  |7
		Molde |3   |9`), `#Town|Cod|Ling
		Oslo|12|7
		Molde|3|9`},
	{"a table in one column", byColumn(typeset(`
		The pond was drained so     Town    Cod
		that people could dig it    Oslo     12
		out before the winter.      Molde     3`), 28), `The pond was drained so
		that people could dig it
		out before the winter.
		#Town|Cod
		Oslo|12
		Molde|3`},
	{"a river in justified prose", typeset(`
		When the wind  rose over the
		harbour every  boat was tied
		fast and none  went out that
		day or on the  next one.`), `When the wind rose over the
		harbour every boat was tied
		fast and none went out that
		day or on the next one.`},
	{"numbered lines", typeset(`
		1    The witness said that she had never
		2    seen the boat before that evening and
		3    did not know who had tied it up there.`), `1 The witness said that she had never
		2 seen the boat before that evening and
		3 did not know who had tied it up there.`},
	{"a list", typeset(`
		(a)   Boats
		(b)   Nets
		(c)   Oars`), `(a) Boats
		(b) Nets
		(c) Oars`},
	{"a frame", typeset(`
		+-----------+
		| Take care |
		| on deck   |
		+-----------+`), `Take care
		on deck`},
	{"right to left", typeset("(םלוע) ab cd םולש"), "שלום ab cd (עולם)"},
}

func TestLayouts(t *testing.T) {
	for _, c := range layouts {
		want := strings.Split(strings.ReplaceAll(c.want, "\t", ""), "\n")
		for _, degrees := range []float64{0, 90, 180, 270} {
			if got := outline(turned(c.page, degrees)); !slices.Equal(got, want) {
				t.Errorf("%s, turned by %v:\n got %q\nwant %q", c.name, degrees, got, want)
				break
			}
		}
	}
}

// justified sets random words in columns of equal width, a line of the page at a time.
func justified(random *rand.Rand, columns, width, lines int) (page Page, want []string) {
	want = make([]string, columns*lines)
	for row := range lines {
		for column := range columns {
			var words []string
			letters := 0
			for {
				n := 1 + random.IntN(8)
				if letters+len(words)+n > width {
					break
				}
				words, letters = append(words, strings.Repeat(string(rune('a'+random.IntN(26))), n)), letters+n
			}
			x, y := float64(column*(width+4)*advance), float64(row*leading)
			for _, c := range strings.Join(words, " ") {
				page.Glyphs = append(page.Glyphs, Glyph{Char: c, Box: Box{x, y - 8, x + advance, y + 2}, Origin: Point{x, y}, Size: em})
				if c == ' ' {
					x += float64((width-letters)*advance) / float64(len(words)-1)
				} else {
					x += advance
				}
			}
			want[column*lines+row] = strings.Join(words, " ")
		}
	}
	return page, want
}

func TestJustifiedProseKeepsItsOrder(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		page, want := justified(random, 1+random.IntN(3), 28+random.IntN(40), 6+random.IntN(20))
		if got := outline(page); !slices.Equal(got, want) {
			t.Fatalf("seed %d:\n got %q\nwant %q", seed, got, want)
		}
	}
}

// wantEveryLetter checks that a page's letters each come out once, unless some are struck out.
func wantEveryLetter(t *testing.T, page Page) {
	if _, struck := Read(page); struck {
		return
	}
	letters := map[rune]int{}
	for _, g := range page.Glyphs {
		letters[g.Char]++
	}
	for _, c := range strings.Join(outline(page), "") {
		letters[c]--
	}
	for c, n := range letters {
		if n != 0 && unicode.IsLetter(c) && unicode.ToLower(c) != 'x' { // a cross may become a ticked box
			t.Errorf("%d of %q are lost", n, c)
		}
	}
}

func FuzzDrawing(f *testing.F) {
	f.Add(newsletter, uint8(28))
	f.Add(prices, uint8(14))
	f.Add("+--+--+\n|a |1 |\n+--+--+\n|b |2 |\n+--+--+", uint8(3))
	f.Fuzz(func(t *testing.T, drawing string, edge uint8) {
		wantEveryLetter(t, byColumn(typeset(drawing), int(edge)))
	})
}

// FuzzScatter puts glyphs and shapes anywhere, with one number that may be anything.
func FuzzScatter(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, odd := range []float64{0, 7, math.NaN(), math.Inf(1), -1e300} {
		var data []byte
		for range 200 {
			data = binary.LittleEndian.AppendUint64(data, random.Uint64())
		}
		f.Add(data, odd)
	}
	chars := []rune("abC12 .xאل中")
	f.Fuzz(func(t *testing.T, data []byte, odd float64) {
		var page Page
		for b := range slices.Chunk(data[:len(data)/5*5], 5) {
			n := func(i int) float64 {
				if b[i] == 255 {
					return odd
				}
				return float64(b[i])
			}
			x, y, w, h := n(1), n(2), n(3)/8, n(4)/8
			switch kind := int(b[0] % 20); kind {
			case 0:
				page.Draw(Shape{Points: []Point{{x, y}, {x + w, y}, {x + w, y + h}, {x, y + h}, {x, y}}, Stroked: true})
			case 1:
				page.Draw(Shape{Points: []Point{{x, y}, {x + 8*w, y}, {x + 8*w, y + 8*h}}, Stroked: true})
			case 2:
				page.Draw(Shape{Points: []Point{{x, y}, {x + w, y + h}}, Stroked: true})
			default:
				page.Glyphs = append(page.Glyphs, Glyph{Char: chars[kind%len(chars)], Box: Box{x, y - h, x + w, y},
					Origin: Point{x, y}, Size: h, Angle: n(0) * float64(b[0]/250)})
			}
		}
		wantEveryLetter(t, page)
	})
}

// BenchmarkRead shows that time grows in step with a page's text.
func BenchmarkRead(b *testing.B) {
	for _, lines := range []int{60, 600, 6000} {
		prose, _ := justified(rand.New(rand.NewPCG(1, 0)), 2, 45, lines)
		for name, page := range map[string]Page{
			"prose":   prose,
			"unruled": typeset(strings.Repeat("Blood orange   12.00   Izmir   7\n", lines)),
			"ruled":   typeset(strings.Repeat("+------+--+\n|Oslo  |12|\n", lines/4)),
		} {
			b.Run(fmt.Sprint(name, "/", lines), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					Read(page)
				}
			})
		}
	}
}
