package extract

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
	"github.com/bide/bide/internal/testkit"
)

func drawn(content string) extracttest.Page {
	const type1 = "<< /Type /Font /Subtype /Type1 /BaseFont "
	return extracttest.Page{Width: 612, Height: 792, Content: content,
		Fonts: "/Mono " + type1 + "/Courier >> /Sym " + type1 + "/Symbol >> /Zapf " + type1 + "/ZapfDingbats >> " +
			"/Wing << /Type /Font /Subtype /TrueType /BaseFont /ABCDEF+Wingdings-Regular /Encoding /WinAnsiEncoding >> " +
			"/Open << /Type /Font /Subtype /TrueType /BaseFont /ABCDEF+OpenSymbol /Encoding /WinAnsiEncoding " +
			"/FirstChar 108 /LastChar 108 /Widths [549] >> /GBK " + chineseFont("GBK-EUC-H", "GB1") + "/Bare " + chineseFont("Identity-H", "Identity")}
}

// chineseFont returns a font that is not embedded, and has no map to Unicode.
func chineseFont(encoding, ordering string) string {
	return fmt.Sprintf("<< /Type /Font /Subtype /Type0 /BaseFont /SimSun /Encoding /%s /DescendantFonts [<< /Type /Font "+
		"/Subtype /CIDFontType2 /BaseFont /SimSun /CIDSystemInfo << /Registry (Adobe) /Ordering (%s) /Supplement 2 >> "+
		"/FontDescriptor << /Type /FontDescriptor /FontName /SimSun /Flags 6 /Ascent 860 /Descent -140 >> >>] >> ",
		encoding, ordering)
}

func circle(x, y, r float64) string {
	const k = 0.55 // how far along a side a quarter circle's control points lie
	path := fmt.Append(nil, x+r, y, " m ")
	for dx, dy, n := r, 0.0, 0; n < 4; dx, dy, n = -dy, dx, n+1 {
		path = fmt.Append(path, x+dx-k*dy, y+dy+k*dx, x-dy+k*dx, y+dx+k*dy, x-dy, y+dx, " c ")
	}
	return string(path)
}

func readPages(t *testing.T, e *Extractor, pages ...extracttest.Page) Result {
	t.Helper()
	return mustRead(t, e, upload(t, "a.pdf", extracttest.Assemble(pages...)))
}

// wantWarned checks that there is one warning for each mention, in order.
func wantWarned(t *testing.T, result Result, mentions ...string) {
	t.Helper()
	if !slices.EqualFunc(result.Warnings, mentions, strings.Contains) {
		t.Errorf("warnings = %q, want them to mention %q", result.Warnings, mentions)
	}
}

func TestPDFSaysWhatAReaderSees(t *testing.T) {
	const (
		start = "BT /F1 10 Tf 72 700 Td "
		mono  = "BT /Mono 10 Tf 72 700 Td " // each character is 6 points wide
	)
	for _, c := range []struct{ name, content, annotation, want, warning string }{
		{name: "raised", want: "Pay $500^1 by the 3rd for 10^6 cells, or $2.50.^12 Ask.",
			content: start + "(Pay $500) Tj /F1 7 Tf 4 Ts (1) Tj /F1 10 Tf 0 Ts ( by the 3) Tj /F1 7 Tf 4 Ts (rd) Tj " +
				"/F1 10 Tf 0 Ts ( for 10) Tj 4 Ts (6) Tj 0 Ts ( cells, or $2.50.) Tj /F1 7 Tf 4 Ts (12) Tj " +
				"/F1 10 Tf 0 Ts ( Ask.) Tj ET"},
		{name: "raised and stored last", want: "Up to 10^-3 grams",
			content: mono + "(Up to 10) Tj 62 0 Td (grams) Tj 0 -300 Td ( ) Tj ET BT /Mono 6 Tf 120 704 Td (-3) Tj ET"},
		{name: "a note that starts with a number", want: "1 500 people came",
			content: "BT /F1 7 Tf 72 704 Td (1) Tj /F1 10 Tf -4 Ts (500 people came) Tj ET"},
		{name: "lowered", want: "H2O and 101_2",
			content: start + "(H) Tj /F1 7 Tf -2 Ts (2) Tj /F1 10 Tf 0 Ts (O and 101) Tj /F1 7 Tf -2 Ts (2) Tj ET"},
		{name: "stacked", want: "Add 2 1/2 cups",
			content: mono + "(Add 2) Tj /Mono 7 Tf 31 4 Td (1) Tj 0 -7.5 Td (2) Tj /Mono 10 Tf 10 3.5 Td (cups) Tj ET " +
				"103 702.3 4.2 0.4 re f"},
		{name: "stacked sums", want: "x = (a+b)/20",
			content: mono + "(x =) Tj 24 7 Td (a+b) Tj 3 -14 Td (20) Tj ET 0.4 w 96 702.5 m 114 702.5 l S"},
		{name: "a total under a rule", want: "100\n300",
			content: mono + "(100) Tj 0 -13 Td (300) Tj ET 72 697 18 0.5 re f"},
		{name: "struck by a line", want: "You may keep a dog for 7 crowns", warning: "struck out",
			content: mono + "(You may not keep a dog for 97 crowns) Tj ET 0.5 w 120 703 m 138 703 l S 234 702.7 6 0.5 re f"},
		{name: "struck by a reviewer", want: "You may go", warning: "struck out", content: mono + "(You may not go) Tj ET",
			annotation: "/Subtype /StrikeOut /QuadPoints [120 709 138 709 120 697 138 697]"},
		{name: "a stamp", want: "Invoice", warning: "stamps", content: mono + "(Invoice) Tj ET", annotation: "/Subtype /Stamp"},
		{name: "underlined, and crossed by a chart's line", want: "You may not go",
			content: mono + "(You may not go) Tj ET 120 698 18 0.5 re f 10 703 500 0.5 re f"},
		{name: "boxes with a drawn tick", want: "☐ Yes ☒ No",
			content: mono + "(Yes) Tj 60 0 Td (No) Tj ET 58 699 9 9 re 118 699 9 9 re S 119 704 m 122 700 l 126 707 l S"},
		{name: "boxes with a typed cross", want: "Yes ☒ No ☐",
			content: mono + "(Yes) Tj 24 0 Td (X) Tj 36 0 Td (No) Tj ET 94 698 10 10 re S 148 698 10 10 re S"},
		{name: "round buttons", want: "☐ Yes ☒ No",
			content: mono + "(Yes) Tj 60 0 Td (No) Tj ET " + circle(62, 703, 5) + "S " + circle(122, 703, 5) + "S " + circle(122, 703, 3) + "f"},
		{name: "struck between two lines", want: "the one\nto go\nand two", warning: "struck out",
			content: mono + "24 11 Td (the one) Tj -24 -11 Td (to  never a go) Tj 24 -11 Td (and two) Tj ET 96 702.7 42 0.5 re f"},
		{name: "a square bullet", want: "Item", content: mono + "(Item) Tj ET 60 700 6 6 re f"},
		{name: "symbol fonts", want: "50 µg ≥ 2 ✔ ☒ No",
			content: start + `(50 ) Tj /Sym 10 Tf (m) Tj /F1 10 Tf (g ) Tj /Sym 10 Tf (\263) Tj /F1 10 Tf ( 2 ) Tj ` +
				`/Zapf 10 Tf (4) Tj /F1 10 Tf ( ) Tj /Wing 10 Tf (\375) Tj /F1 10 Tf ( No) Tj ET`},
		{name: "LibreOffice's stand-in for Symbol", want: "50 λ",
			content: start + "(50 ) Tj /Open 10 Tf (l) Tj ET"},
		{name: "a typed fraction", want: "Add 2 1/2 cups",
			content: start + "(Add 2) Tj /F1 7 Tf 4 Ts (1) Tj /F1 10 Tf 0 Ts (/) Tj /F1 7 Tf -2 Ts (2) Tj /F1 10 Tf 0 Ts ( cups) Tj ET"},
		{name: "Chinese in a font that is not in the file", want: "中文 2024",
			content: "BT /GBK 10 Tf 72 700 Td <D6D0> Tj 10 0 Td <CEC4> Tj /F1 10 Tf 14 0 Td (2024) Tj ET"},
		{name: "Chinese in a font with no map", want: "Invoice \ufffd paid", warning: "characters on page 1",
			content: start + "(Invoice ) Tj /Bare 10 Tf <0F210A33> Tj /F1 10 Tf ( paid) Tj ET"},
		{name: "Chinese written downward", want: "中文中文中\n文中文中文",
			content: "BT /GBK 10 Tf 11 TL 300 700 Td <D6D0> Tj <CEC4> ' <D6D0> ' <CEC4> ' <D6D0> ' " +
				"-13 55 Td <CEC4> ' <D6D0> ' <CEC4> ' <D6D0> ' <CEC4> ' ET"},
	} {
		t.Run(c.name, func(t *testing.T) {
			page := drawn(c.content)
			if c.annotation != "" {
				page.Annotations = []string{c.annotation}
			}
			result := readPages(t, &shared, page)
			wantOutline(t, result, "1: "+c.want)
			if c.warning == "" {
				wantWarned(t, result)
			} else {
				wantWarned(t, result, c.warning)
			}
		})
	}
}

func TestTickedFieldsStandByTheirLabels(t *testing.T) {
	const box = "/FT /Btn /AP << /N << /Yes 3 0 R >> >> "
	page := drawn("BT /Mono 10 Tf 72 700 Td (Tea) Tj 60 0 Td (Milk) Tj ET")
	page.Fields = []string{box + "/T (a) /Rect [58 699 67 708] /AS /Off", box + "/T (b) /Rect [118 699 127 708] /V /Yes /AS /Yes"}
	wantOutline(t, readPages(t, &shared, page), "1: ☐ Tea ☒ Milk", "1: b: checked")
}

func TestFieldsWithMadeUpNamesTakeTheirLabels(t *testing.T) {
	page := drawn("BT /F1 10 Tf 72 700 Td (Boat:) Tj 0 -100 Td (Home port) Tj ET")
	page.Fields = []string{
		"/FT /Tx /T (Text1) /V (Puffin) /Rect [110 696 200 710]", "/FT /Tx /T (f1_02[0]) /V (Alta) /Rect [72 580 200 595]",
		"/FT /Tx /T (Owner) /V (Ann) /Rect [130 596 200 610]", "/FT /Tx /T (Text4) /V (7) /Rect [72 100 200 115]",
	}
	wantOutline(t, readPages(t, &shared, page), "1: Boat:", "1: Home port", "1: Boat: Puffin", "1: Home port: Alta",
		"1: Owner: Ann", "1: Text4: 7")
}

func TestSmallPrintUnderATableIsNoRow(t *testing.T) {
	page := drawn("BT /Mono 10.5 Tf 20 TL 72 700 Td (Town      Boats) Tj (Alta      5) ' (Molde     7) ' (Oslo      9) ' " +
		"/Mono 8 Tf (boats.html    1/3) ' ET")
	const heads = " (under Town|Boats)"
	wantOutline(t, readPages(t, &shared, page), "1: Town|Boats", "1: Alta|5"+heads, "1: Molde|7"+heads, "1: Oslo|9"+heads,
		"1: boats.html 1/3")
}

func TestHeadsFollowATableOverPagesAndRuns(t *testing.T) {
	page := func(rows ...string) extracttest.Page {
		var content strings.Builder
		for c := range 3 { // stored a column at a time
			for i, row := range rows {
				fmt.Fprintf(&content, "BT /F1 10 Tf %d %d Td (%s) Tj ET\n", 72+120*c, 700-14*i, strings.Split(row, "|")[c])
			}
		}
		return drawn(content.String())
	}
	req := upload(t, "a.pdf", extracttest.Assemble(page("Town|Boats|Nets", "Oslo|1|2", "Bergen|3|4"),
		page("Molde|5|6", "Bodo|7|8"), page("Alta|9|10", "Vardo|11|12")))
	const heads = " (under Town|Boats|Nets)"
	want := []string{"1: Town|Boats|Nets", "1: Oslo|1|2" + heads, "1: Bergen|3|4" + heads, "2: Molde|5|6" + heads,
		"2: Bodo|7|8" + heads, "3: Alta|9|10" + heads, "3: Vardo|11|12" + heads}
	wantOutline(t, mustRead(t, &shared, req), want...)
	req.FirstPage, req.Budget = 3, time.Hour
	wantOutline(t, mustRead(t, &shared, req), want[5:]...)
}

func TestPublicTablesKeepTheirCells(t *testing.T) {
	const heads = "Notice Date\tEffective\tReceived\tCompany\tCity\tNo. Of\tLayoff/Closure"
	notices := 0
	for _, b := range readPublic(t, "table-layoff-notices.pdf").Blocks {
		if b.Columns == heads && strings.Count(b.Text, "\t") == 6 {
			notices++
		}
	}
	if notices != 633 {
		t.Errorf("%d notices have seven cells under the heads, want 633", notices)
	}
	for _, b := range readPublic(t, "two-column-paper.pdf").Blocks {
		if b.Row {
			t.Errorf("prose was taken for the row %q", b.Text)
		}
	}
}

func TestFilesInAPDFAreReadOrNamed(t *testing.T) {
	cover := []extracttest.Page{extracttest.TextPage("Cover")}
	inner := extracttest.File{Pages: []extracttest.Page{extracttest.TextPage("Minutes")},
		Attachments: [][2]string{{"deep.txt", "Deep"}}}
	result := mustRead(t, &shared, upload(t, "a.pdf", extracttest.File{Pages: cover, Attachments: [][2]string{
		{"a.pdf", string(inner.Bytes())}, {"b.csv", "Fruit,Price\nPear,3\n"}, {"c.dwg", "\x00\x01"}, {"d.pdf", "%PDF-1.4 cut"},
	}}.Bytes()))
	wantOutline(t, result, "1: Cover", "# a.pdf", "Minutes", "# b.csv", "Fruit|Price", "Pear|3 (under Fruit|Price)")
	wantWarned(t, result, "deep.txt", "c.dwg", "d.pdf")
}

const xfaSample = `<xdp xmlns:x="http://www.w3.org/1999/xhtml"><template><subform>
	<draw><value><exData><x:body><x:p>Boat <x:b>permit</x:b></x:p></x:body></exData></value></draw>
	<draw><value><image contentType="image/png">AAAA</image></value></draw>
	<field name="n"><caption><value><text>Name:</text></value></caption><calculate><script>x()</script></calculate></field>
	</subform></template><datasets><data><form><n>Zorblat</n><crew><age>31</age><age/></crew></form></data></datasets></xdp>`

func TestXFAFormIsReadOrNamed(t *testing.T) {
	file := extracttest.File{Pages: []extracttest.Page{extracttest.TextPage("Please wait")}, XFA: xfaSample}
	wantOutline(t, mustRead(t, &shared, upload(t, "a.pdf", file.Bytes())),
		"1: Please wait", "Boat permit", "Name: Zorblat", "age: 31")
	file.XFA = "<xdp><template>"
	wantWarned(t, mustRead(t, &shared, upload(t, "a.pdf", file.Bytes())), "XFA")
}

func FuzzXFA(f *testing.F) {
	f.Add(xfaSample)
	f.Fuzz(func(t *testing.T, form string) {
		r := reader{order: order{Limits: Limits{}.orDefault()}}
		if r.readXFA([]byte(form)); form != "" && len(r.Blocks)+len(r.Warnings) == 0 {
			t.Error("the form gave neither text nor a warning")
		}
	})
}

func TestPicturesOnTypedPagesAreNamed(t *testing.T) {
	const stamp = " BT /F1 4 Tf 5 5 Td (Filed with the harbour office on 3 May, as number 17 of that year, by the clerk) Tj ET"
	scan := extracttest.ScannedPage("Scanned words")
	stamped, recognized, figure, logo := scan, scan, extracttest.TextPage("Figure"), extracttest.TextPage("Logo")
	stamped.Content += stamp
	recognized.Content += " BT /F1 12 Tf 3 Tr 18 18 Td (Scanned words) Tj ET"
	figure.Content += " 1 0 0 2 0 0 cm " + scan.Content
	logo.Content += " 0.2 0 0 0.2 0 0 cm " + scan.Content
	slide := extracttest.TextPage("Slide")
	slide.Content = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID C0> EI Q " + slide.Content
	wantWarned(t, readPages(t, withoutPrograms(t), stamped, recognized, figure, logo, slide, stamped),
		"pictures on page 3.", "Skipped pages 1, 6:")
}

func TestScannedTableUnderAStamp(t *testing.T) {
	testkit.Program(t, "tesseract")
	page := extracttest.ScannedPage("Harbour town\tBoats\tNets\nNorth Haven\t120\t45\nSouth Haven\t380\t72\nWest Haven\t560\t98")
	page.Content += " BT /F1 6 Tf 5 5 Td (Filed with the harbour office on 3 May, as number 17 of that year) Tj ET"
	const heads = " (under Harbour town|Boats|Nets)"
	wantOutline(t, readPages(t, &shared, page), "1: Filed with the harbour office on 3 May, as number 17 of that year",
		"1: Harbour town|Boats|Nets", "1: North Haven|120|45"+heads, "1: South Haven|380|72"+heads, "1: West Haven|560|98"+heads)
}
