package extract

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/bide/bide/cmd/bide/internal/service/chunk"
	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
)

// Prefixes are left out of the markup below, as the readers ignore them.

func el(name string, content ...string) string {
	closing, _, _ := strings.Cut(name, " ")
	return "<" + name + ">" + strings.Join(content, "") + "</" + closing + ">"
}

func run(text string) string  { return el("r", el("t", text)) }
func para(text string) string { return el("p", run(text)) }

func row(texts ...string) string {
	var cells []string
	for _, text := range texts {
		cells = append(cells, el("tc", para(text)))
	}
	return el("tr", cells...)
}

// links takes pairs of kind and target, and gives each link its target for an id.
func links(pairs ...string) string {
	var all []string
	for i := 0; i < len(pairs); i += 2 {
		all = append(all, fmt.Sprintf(`<Relationship Id=%q Type="http://x/%s" Target=%[1]q/>`,
			pairs[i+1], pairs[i]))
	}
	return el("Relationships", all...)
}

var wordBody = strings.Join([]string{
	el("p", el("pPr", `<pStyle val="Kapitel"/>`), run("Terms")),
	el("p", el("pPr", `<pStyle val="Kapitel"/><outlineLvl val="9"/>`), run("split"), run("marker")),
	el("p", run("Before"), el("r", `<footnoteReference id="2"/>`),
		el("AlternateContent",
			el("Choice", el("txbxContent", para("boxed"))), el("Fallback", el("txbxContent", para("boxed")))),
		run(" after"), el("r", `<endnoteReference id="2"/>`)),
	el("sdt", el("sdtPr", `<alias val="name"/>`), el("sdtContent", para("controlled"))),
	el("p", el("del", el("r", el("delText", "removed"))), el("moveFrom", run("moved away")),
		el("ins", run("added")),
		el("r", el("instrText", "HYPERLINK x"), "<tab/>", el("t", "e"), "<noBreakHyphen/>", el("t", "mail"))),
	el("tbl", row("A", "B", "C"),
		el("tr", el("tc", el("tcPr", `<gridSpan val="2"/>`), para("merged")), el("tc", para("last"))),
		el("sdt", el("sdtContent", el("tr",
			el("tc", para("outer"), el("tbl", row("nested1", "nested2"))), el("tc", para("beside")))))),
}, "")

func TestAllOfADOCXIsReadInOrder(t *testing.T) {
	file := extracttest.Zip(map[string]string{
		"_rels/.rels":     links("officeDocument", "/word/second.xml"),
		"word/second.xml": el("document", el("body", wordBody)),
		"word/_rels/second.xml.rels": links("styles", "s.xml", "footnotes", "f.xml", "endnotes", "e.xml",
			"header", "h1.xml", "header", "h2.xml", "footer", "foot.xml",
			"diagramData", "d.xml", "image", "gone.png"),
		"word/s.xml": el("styles",
			el(`style styleId="Kapitel"`, `<name val="Kapitel"/><basedOn val="berschrift2"/>`),
			el(`style styleId="berschrift2"`, `<name val="heading 2"/>`)),
		"word/f.xml":    el("footnotes", el(`footnote id="2"`, para("footnoted"))),
		"word/e.xml":    el("endnotes", el(`endnote id="2"`, para("endnoted"))),
		"word/h1.xml":   el("hdr", para("header")),
		"word/h2.xml":   el("hdr", para("header")),
		"word/foot.xml": el("ftr", para("footer")),
		"word/d.xml":    el("dataModel", el("pt", el("t", para("diagram")))),
	})
	wantOutline(t, mustRead(t, &shared, upload(t, "a.docx", file)),
		"header", "## Terms", "splitmarker", "Before after", "footnoted", "boxed", "endnoted", "controlled",
		"added e-mail", "A|B|C", "merged||last (under A|B|C)", "outer nested1 nested2|beside (under A|B|C)",
		"diagram", "footer")
}

func TestSuperscriptsDoNotJoinWhatIsBeforeThem(t *testing.T) {
	spell := func(plain, raised func(string) string) string {
		return plain("10") + raised("2") + plain(" eels") + raised("3") + plain(" on the 1") + raised("st")
	}
	within := func(name string) func(string) string {
		return func(text string) string { return el(name, text) }
	}
	runWith := func(settings string) func(string) string {
		return func(text string) string { return el("r", settings, el("t", text)) }
	}
	for name, file := range map[string][]byte{
		"a.html":       []byte(spell(within("span"), within("sup"))),
		"word.docx":    extracttest.DOCX(el("p", spell(run, runWith(el("rPr", `<vertAlign val="superscript"/>`))))),
		"drawing.docx": extracttest.DOCX(el("p", spell(run, runWith(`<rPr baseline="30000"/>`)))),
		"a.odt": extracttest.Zip(map[string]string{
			"mimetype": "application/vnd.oasis.opendocument.text",
			"content.xml": el("document-content",
				el("automatic-styles", el(`style name="T1"`, `<text-properties text-position="super 58%"/>`)),
				el("body", el("p", spell(within("span"), within(`span style-name="T1"`))))),
		}),
	} {
		t.Run(name, func(t *testing.T) {
			wantOutline(t, mustRead(t, &shared, upload(t, name, file)), "10^2 eels^3 on the 1st")
		})
	}
}

func TestAChartGivesItsFigures(t *testing.T) {
	point := func(index, value string) string { return el(`pt idx="`+index+`"`, el("v", value)) }
	file := extracttest.Zip(map[string]string{
		"word/document.xml":            el("document"),
		"word/_rels/document.xml.rels": links("chart", "c.xml"),
		"word/c.xml": el("chartSpace", el("title", para("Exports")), el("ser",
			el("tx", el("strRef", el("f", "Sheet1!$B$1"), point("0", "Widgets"))),
			el("cat", point("0", "Norway"), point("1", "Chad"), point("2", "Peru")),
			el("val", point("0", "19.199999999999999"), point("2", "21")))),
	})
	wantOutline(t, mustRead(t, &shared, upload(t, "a.docx", file)), "Exports", "Widgets: Norway 19.2; Peru 21")
}

func TestPriceTableKeepsRowsWholeUnderTheirHeads(t *testing.T) {
	rows := []string{row("Code", "Item", "Price")}
	for i := range 300 {
		rows = append(rows, row(fmt.Sprint("SKU", i), "a brass widget", fmt.Sprint(i, ".99")))
	}
	result := mustRead(t, &shared, upload(t, "a.docx", extracttest.DOCX(el("tbl", rows...))))
	next := 0
	for _, c := range chunk.Split(result.Blocks, countWords, 64) {
		lines := strings.Split(c.Content, "\n")
		if lines[0] != "Code\tItem\tPrice" {
			t.Fatalf("a chunk begins %q, want the heads", lines[0])
		}
		for _, line := range lines[1:] {
			if want := fmt.Sprintf("SKU%d\ta brass widget\t%[1]d.99", next); line != want {
				t.Fatalf("got row %q, want %q", line, want)
			}
			next++
		}
	}
	if next != 300 {
		t.Errorf("found %d rows, want 300", next)
	}
}

func TestSlidesAreReadInTheOrderShown(t *testing.T) {
	shape := func(role, text string) string {
		return el("sp", el("nvSpPr", el("nvPr", `<ph type="`+role+`"/>`)), el("txBody", para(text)))
	}
	file := extracttest.Zip(map[string]string{
		"ppt/presentation.xml": el(`presentation xmlns:r="r"`,
			el("sldIdLst", `<sldId id="7" r:id="slides/slide2.xml"/><sldId id="5" r:id="slides/slide1.xml"/>`)),
		"ppt/_rels/presentation.xml.rels": links("slide", "slides/slide1.xml", "slide", "slides/slide2.xml"),
		"ppt/slides/slide1.xml":           el("sld", el("tbl", row("Year", "Sales"), row("2020", "9"))),
		"ppt/slides/slide2.xml": el("sld", shape("body", "Point"),
			shape("title", "Opening"), shape("sldNum", "1")),
		"ppt/slides/_rels/slide2.xml.rels": links("notesSlide", "../notes/n.xml"),
		"ppt/notes/n.xml":                  el("notes", shape("body", "Say hello"), shape("sldNum", "1")),
	})
	wantOutline(t, mustRead(t, &shared, upload(t, "a.pptx", file)),
		"1: # Opening", "1: Point", "1: Say hello", "2: Year|Sales", "2: 2020|9 (under Year|Sales)")
}

func TestEachSheetIsAPage(t *testing.T) {
	book := excelize.NewFile()
	check := func(_ any, err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(book.NewSheet("Orders"))
	shortDate, err := book.NewStyle(&excelize.Style{NumFmt: 14})
	check(nil, err)
	for cell, values := range map[string][]any{
		"A1": {"Orders this year"},
		"A3": {"Item", "Price", "Due"},
		"A4": {"Tea", 0.1 + 0.2, time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC)},
	} {
		check(nil, book.SetSheetRow("Orders", cell, &values))
	}
	check(nil, book.SetCellStyle("Orders", "C4", "C4", shortDate))
	check(nil, book.AddComment("Orders", excelize.Comment{Cell: "A4", Text: "Ask Zorblat"}))
	file, err := book.WriteToBuffer()
	check(nil, err)
	wantOutline(t, mustRead(t, &shared, upload(t, "a.xlsx", file.Bytes())),
		"2: # Orders", "2: Orders this year", "2: Item|Price|Due", "2: Tea|0.3|2024-02-01 (under Item|Price|Due)",
		"2: Ask Zorblat")
}

func openDocument(kind, body string) []byte {
	return extracttest.Zip(map[string]string{
		"mimetype":    "application/vnd.oasis.opendocument." + kind,
		"content.xml": el("document-content", el("body", body)),
		"styles.xml":  el("document-styles", el("master-styles", el("header", el("p", "header")))),
	})
}

var openTable = el(`table name="Stock"`,
	el("table-header-rows", el("table-row", el("table-cell", el("p", "A")), "<covered-table-cell/>",
		el("table-cell", el("p", "C")))),
	el("table-row", el(`table-cell number-columns-repeated="3"`, el("p", "1")),
		`<table-cell number-columns-repeated="16000"/>`))

var openText = el("tracked-changes", el("p", "removed")) + el(`h outline-level="2"`, "Terms") +
	el("p", "Be", el("span", "fore"), el("note", el("note-citation", "1"), el("note-body", el("p", "noted"))),
		"<s/>after", el("frame", el("text-box", el("p", "boxed"))), el("custom-shape", el("p", "shaped"))) +
	el("list", "\n  ", el("list-item", el("p", "item"))) + openTable

func TestOpenDocument(t *testing.T) {
	wantOutline(t, mustRead(t, &shared, upload(t, "a.odt", openDocument("text", openText))),
		"## Terms", "Before after", "noted", "boxed", "shaped", "item", "A||C", "1|1|1 (under A||C)", "header")
	wantOutline(t, mustRead(t, &shared, upload(t, "a.ods", openDocument("spreadsheet", "<table/>"+openTable))),
		"2: # Stock", "2: A||C", "2: 1|1|1 (under A||C)")
	slides := el("page", el(`frame class="title"`, el("p", "Opening"))) + el("page", el("notes", el("p", "Say")))
	wantOutline(t, mustRead(t, &shared, upload(t, "a.odp", openDocument("presentation", slides))),
		"1: # Opening", "2: Say")
}

func book(encrypted string) []byte {
	return extracttest.Zip(map[string]string{
		"META-INF/container.xml":  el("container", el("rootfiles", `<rootfile full-path="book/content.opf"/>`)),
		"META-INF/encryption.xml": el("encryption", `<CipherReference URI="`+encrypted+`"/>`),
		"book/content.opf": el("package", `<item id="a" href="a%20b.xhtml"/><item id="z" href="z.xhtml"/>`,
			`<itemref idref="z"/><itemref idref="a"/><itemref idref="z"/>`),
		"book/a b.xhtml": `<html><head><title/><script src="x"/></head><body><p>Second</p></body></html>`,
		"book/z.xhtml":   `<h1>First</h1>`,
	})
}

func TestEPUBFollowsItsSpine(t *testing.T) {
	wantOutline(t, mustRead(t, &shared, upload(t, "a.epub", book("book/font.otf"))), "# First", "Second")
}
