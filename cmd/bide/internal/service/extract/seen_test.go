package extract

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
	"github.com/bide/bide/internal/testkit"
)

// A sample is a file, its outline with " ¶ " between blocks, and a word from each of its warnings.
type sample struct {
	filename string
	data     []byte
	want     string
	warnings []string
}

func checkSamples(t *testing.T, samples []sample) {
	for _, s := range samples {
		t.Run(s.filename, func(t *testing.T) {
			result, err := judge(t, &shared, upload(t, s.filename, s.data))
			if s.want == "" {
				wantFailure(t, err, document.Unsupported, s.warnings[0])
				return
			} else if err != nil {
				t.Fatal(err)
			}
			wantOutline(t, result, strings.Split(s.want, " ¶ ")...)
			if !slices.EqualFunc(result.Warnings, s.warnings, strings.Contains) {
				t.Errorf("warnings = %q, want them to mention %q", result.Warnings, s.warnings)
			}
		})
	}
}

func TestFilesAreReadAsTheyAreSeen(t *testing.T) { checkSamples(t, seenSamples()) }

func TestWhatIsNotReadIsNamed(t *testing.T) { checkSamples(t, gapSamples()) }

func TestAnEquationInRTFIsReadOrNamed(t *testing.T) {
	testkit.Program(t, "soffice")
	result := mustRead(t, &shared, upload(t, "a.rtf",
		`{\rtf1 Add {\mmath{\*\moMath{\mf{\mnum{\mr 1}}{\mden{\mr 2}}}}} cup\par}`))
	read, named := strings.Contains(result.Blocks[0].Text, "1/2"), len(result.Warnings) > 0
	if read == named {
		t.Errorf("read %q with the warnings %q", outline(result.Blocks), result.Warnings)
	}
}

func TestFormulasWithNoSavedResultAreWorkedOut(t *testing.T) {
	testkit.Program(t, "soffice")
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a formula has fetched a URL")
	}))
	defer server.Close()
	fetch := `_xlfn.WEBSERVICE("` + server.URL + `")`
	book := builtWorkbook(func(b *excelize.File) []error {
		return []error{
			b.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: new(true)}), // so a saved 0 is a placeholder
			b.SetSheetRow("Sheet1", "A1", &[]any{6, nil, 0, 5}),
			b.SetCellFormula("Sheet1", "B1", "A1*7"), b.SetCellFormula("Sheet1", "C1", "B1+1"),
			b.SetCellFormula("Sheet1", "D1", "A1"), b.SetCellFormula("Sheet1", "E1", fetch),
			b.SetCellFormula("Sheet1", "F1", `"#"&"USA"`), b.SetCellFormula("Sheet1", "G1", `"#"&"GO!"`),
		}
	})
	checkSamples(t, []sample{{"formulas.xlsx", book, "1: # Sheet1 ¶ 1: 6|42|43|5|=" + fetch + "|#USA|#GO!", []string{"formulas"}}})
}

func runIn(settings, text string) string { return el("r", el("rPr", settings), el("t", text)) }

// wordFile takes pairs of a part's kind and its content.
func wordFile(body string, parts ...string) []byte {
	files, pairs := map[string]string{"word/document.xml": el("document", el("body", body))}, []string{}
	for part := range slices.Chunk(parts, 2) {
		files["word/"+part[0]], pairs = part[1], append(pairs, part[0], part[0])
	}
	files["word/_rels/document.xml.rels"] = links(pairs...)
	return extracttest.Zip(files)
}

func slideFile(slides ...string) []byte {
	files, pairs, ids := map[string]string{}, []string{}, ""
	for i, slide := range slides {
		name := fmt.Sprint(i, ".xml")
		files["ppt/"+name], pairs, ids = slide, append(pairs, "slide", name), ids+`<sldId r:id="`+name+`"/>`
	}
	files["ppt/presentation.xml"] = el("presentation", el("sldIdLst", ids))
	files["ppt/_rels/presentation.xml.rels"] = links(pairs...)
	files["ppt/_rels/0.xml.rels"] = links("comments", "comments.xml")
	if len(slides) > 1 {
		files["ppt/comments.xml"] = el("cmLst", el("cm", el("text", "Too long")))
	}
	return extracttest.Zip(files)
}

func styledOpenDocument(kind, styles, body string, parts ...string) []byte {
	files := map[string]string{
		"mimetype":    "application/vnd.oasis.opendocument." + kind,
		"content.xml": el("document-content", el("body", body)),
		"styles.xml":  el("document-styles", el("styles", styles)),
	}
	for part := range slices.Chunk(parts, 2) {
		files[part[0]] = part[1]
	}
	return extracttest.Zip(files)
}

// workbookOf returns a workbook whose one sheet has the given rows.
func workbookOf(rows string, parts map[string]string) []byte {
	const office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	const main = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	files := map[string]string{
		"_rels/.rels": strings.ReplaceAll(related("officeDocument", "xl/workbook.xml"), "http://x", office),
		"xl/workbook.xml": el("workbook"+main+` xmlns:r="`+office+`"`,
			el("sheets", `<sheet name="S" sheetId="1" r:id="worksheets/sheet1.xml"/>`), `<calcPr fullCalcOnLoad="1"/>`),
		"xl/_rels/workbook.xml.rels": related("worksheet", "worksheets/sheet1.xml"),
		"xl/worksheets/sheet1.xml":   el("worksheet"+main, el("sheetData", rows)),
	}
	maps.Copy(files, parts)
	return extracttest.Zip(files)
}

// related is links with the namespace that excelize asks for.
func related(pairs ...string) string {
	return strings.Replace(links(pairs...), ">",
		` xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`, 1)
}

// builtWorkbook panics if any step of build fails.
func builtWorkbook(build func(*excelize.File) []error) []byte {
	book := excelize.NewFile()
	steps := build(book)
	file, err := book.WriteToBuffer()
	for _, err := range append(steps, err) {
		if err != nil {
			panic(err)
		}
	}
	return file.Bytes()
}

func styledBook(chapter, sheet string) []byte {
	return extracttest.Zip(map[string]string{
		"META-INF/container.xml": el("container", el("rootfiles", `<rootfile full-path="c.opf"/>`)),
		"c.opf":                  el("package", `<item id="a" href="text/a.xhtml"/><itemref idref="a"/>`),
		"text/a.xhtml":           `<link rel="stylesheet" href="../s.css"/>` + chapter,
		"s.css":                  sheet,
	})
}

func wordLevel(level int, format, text string, more ...string) string {
	return el(fmt.Sprintf(`lvl ilvl="%d"`, level),
		fmt.Sprintf(`<start val="1"/><numFmt val=%q/><lvlText val="%s"/>`, format, text), strings.Join(more, ""))
}

func wordItem(list, level int, text string) string {
	return el("p", el("pPr", el("numPr", fmt.Sprintf(`<ilvl val="%d"/><numId val="%d"/>`, level, list))), run(text))
}

func openRow(first, second string) string {
	return el("table-row", el("table-cell", el("p", first)), el("table-cell", el("p", second)))
}

func openItem(text string, more ...string) string {
	return el("list-item", el("p", text), strings.Join(more, ""))
}

var (
	wordLists = el("numbering",
		el(`abstractNum abstractNumId="0"`, wordLevel(0, "upperRoman", "Article %1"),
			wordLevel(1, "decimalZero", "%1.%2", "<isLgl/>"), wordLevel(2, "lowerLetter", "(%3)")),
		el(`abstractNum abstractNumId="1"`, wordLevel(0, "bullet", "\uf0fe", el("rPr", `<rFonts ascii="Wingdings"/>`)),
			wordLevel(1, "bullet", "\uf0b7", el("rPr", `<rFonts ascii="Symbol"/>`))),
		el(`num numId="1"`, `<abstractNumId val="0"/>`), el(`num numId="3"`, `<abstractNumId val="1"/>`),
		el(`num numId="2"`, `<abstractNumId val="0"/>`, el(`lvlOverride ilvl="0"`, `<startOverride val="9"/>`)))
	wordListItems = el("p", el("pPr", `<pStyle val="Heading1"/>`), run("Rent")) + wordItem(1, 1, "Due") +
		wordItem(1, 2, "cash") + el("p", el("pPr", el("numPr", `<ilvl val="2"/><numId val="1"/>`), el("rPr", "<del/>"))) +
		wordItem(1, 2, "card") + wordItem(2, 0, "Pets") + wordItem(2, 2, "dogs") + wordItem(2, 0, "Keys") +
		wordItem(0, 0, "plain") + wordItem(3, 0, "done") + wordItem(3, 1, "dot")

	openListStyles = el(`list-style name="L"`,
		`<list-level-style-number level="1" num-format="1" num-suffix="." start-value="7"/>`,
		`<list-level-style-number level="2" num-format="a" num-suffix=")" display-levels="2"/>`) +
		el("outline-style", `<outline-level-style level="1" num-format="I" num-prefix="Part "/>`)
	openListItems = el(`h outline-level="1"`, "Rules") +
		el(`list style-name="L"`, openItem("Oars", el("list", openItem("long"), openItem("short")))) + el("p", "Then") +
		el(`list style-name="L" continue-numbering="true"`, openItem("Sails"),
			el(`list-item start-value="20"`, el("p", "Ropes")))

	officeEquations = el("p", run("Add 1"), el("oMath", el("f", el("num", run("3")), el("den", run("4")))), run(" cups")) +
		el("p", el("oMath",
			el("f", el("num", el("sSup", el("e", run("x")), el("sup", run("n+1"))), run("-1")),
				el("den", el("rad", "<deg/>", el("e", run("2a"))))),
			run("="), el("nary", el("naryPr", `<chr val="∑"/>`), el("sub", run("i")), el("e", el("d", el("e", run("i")))))))
	mathMLEquations = el("math", el("semantics", el("mrow", el("mn", "2"), el("mfrac", el("mn", "1"), el("mn", "3")),
		el("mo", "+"), el("msup", el("mn", "10"), el("mn", "6"))), el("annotation", "again")))
)

func seenSamples() []sample {
	struck := []string{"struck out"}
	openStyle := func(name, properties string) string {
		return el(`style family="text" name="`+name+`"`, "<text-properties "+properties+"/>")
	}
	slideRun := func(settings, text string) string { return el("r", "<rPr "+settings+"/>", el("t", text)) }
	autoNumbered := func(settings, text string) string { return el("p", settings, run(text)) }
	field := func(instructions ...string) string {
		return el("r", `<fldChar fldCharType="begin"/><instrText>`, strings.Join(instructions, "</instrText><instrText>"),
			`</instrText><fldChar fldCharType="end"/>`)
	}
	return []sample{
		{"set.docx", wordFile(
			el("p", el("pPr", `<pStyle val="Gone"/>`), run("Void. "), runIn(`<strike val="0"/>`, "Kept."))+
				el("p", run("10"), runIn(`<rStyle val="Power"/>`, "-"), runIn(`<position val="6"/>`, "12"), run(" H"),
					runIn(`<vertAlign val="subscript"/>`, "2"), run("O log"), runIn(`<vertAlign val="subscript"/>`, "2"),
					run("8 at 5 "), runIn(`<rFonts ascii="Symbol"/>`, "W \uf0b1"), field(` SYMBOL 176 \f "Symbol"`),
					field(` EQ `, `\f(1,8)`)),
			"styles", el("styles", el(`style styleId="Gone"`, el("rPr", "<strike/>")),
				el(`style styleId="Power"`, `<basedOn val="Up"/>`),
				el(`style styleId="Up"`, el("rPr", `<vertAlign val="superscript"/>`)))),
			"Kept. ¶ 10^-12 H2O log2 8 at 5 Ω ±° 1/8", struck},
		{"set.pptx", slideFile(el("sld", el("txBody", el("p", run("Do"), slideRun(`strike="sngStrike"`, " not "),
			slideRun(`strike="noStrike"`, "go 3 "), el("r", el("rPr", `<sym typeface="Symbol"/>`), el("t", "\uf06dm")))))),
			"1: Do go 3 μm", struck},
		{"set.odt", styledOpenDocument("text",
			openStyle("Gone", `text-line-through-style="solid"`)+openStyle("Up", `text-position="33% 58%"`)+
				`<style family="text" name="Power" parent-style-name="Up"/>`+openStyle("Greek", `font-name="Symbol"`),
			el("p", el(`span style-name="Gone"`, "9"), "7 of 10", el(`span style-name="Power"`, "n"), " ",
				el(`span style-name="Greek"`, "m"), "g")),
			"7 of 10^n μg", struck},
		{"set.html", []byte(`<style>/* x */ .a,p.b{text-decoration:line-through} @media print{.up{font-family:Symbol}}
			.up{vertical-align:super}</style><p>$<s>9</s><del>8</del><span class="z a">6</span>7.<span class=up>n</span>
			<font face=Symbol>m</font>g<p class=b>Void<table><tr style="text-decoration: line-through"><td>x<td>y</table>`),
			"$7.^n μg", struck},
		{"set.epub", styledBook(`<p>10<span class="e">3</span> <i class="x">not</i> so`,
			".e { vertical-align: super } .x { text-decoration: line-through }"), "10^3 so", struck},
		{"set.md", []byte("May ~~not~~ stay 5~10 or 20~30 days"), "May stay 5~10 or 20~30 days", struck},
		{"set.xlsx", builtWorkbook(func(b *excelize.File) []error {
			gone, err := b.NewStyle(&excelize.Style{Font: &excelize.Font{Strike: true}})
			return []error{
				err, b.SetSheetRow("Sheet1", "A2", &[]any{"Tea", 9, 7}), b.SetCellStyle("Sheet1", "B2", "B2", gone),
				b.SetCellRichText("Sheet1", "D2", []excelize.RichTextRun{
					{Text: "10"}, {Text: "6", Font: &excelize.Font{VertAlign: "superscript"}},
					{Text: " m", Font: &excelize.Font{Family: "Symbol"}}, {Text: "g"},
				}),
			}
		}), "1: # Sheet1 ¶ 1: Tea||7|10^6 μg", struck},
		{"set.ods", styledOpenDocument("spreadsheet",
			el(`style family="table-cell" name="Gone"`, `<text-properties text-line-through-style="solid"/>`),
			el(`table name="S"`, `<table-column default-cell-style-name="Gone"/>`,
				el("table-row", el("table-cell", el("p", "9")), `<table-cell value="7"/>`))),
			"1: # S ¶ 1: |7", struck},

		{"styles.html", []byte(`<style>.price .old,#gone{text-decoration:line-through} .old{text-decoration:none} ` +
			`a:hover{display:none} .card>span{display:block}</style><p class=price><b class=old>9</b>7<i id=gone>0</i> ` +
			`<p><a class=old>Room</a> <p class=card><span>12</span><span>40</span><p style="display:flex"><b>1</b><b>5</b>` +
			`<p><svg><text>10</text><text>20</text></svg><ol style="list-style:none"><li><select><option>Tea<option>Jam</select></ol>`),
			"7 ¶ Room ¶ 12 40 ¶ 1 5 ¶ 10 20 ¶ Tea", struck},
		{"menus.html", []byte(`<div role=navigation>Go <a href=/>back</a> <script>slide()</script></div>` +
			`<nav><a href=/>Home</a><p>We open at nine`), "Home ¶ We open at nine", nil},
		{"fraction.html", []byte("2<sup>1</sup>/<sub>2</sub> cups in 2<sup>3</sup>/4"), "2 1/2 cups in 2^3/4", nil},
		{"asterisks.md", []byte("2*3*4, 2**8 or 2**16 **in** *all*\n\n| A | B |\n|-|-|\n| 1 | 2 | 3 |"),
			"2*3*4, 2**8 or 2**16 in all ¶ A|B ¶ 1|2 | 3 (under A|B)", nil},
		{"formats.xlsx", builtWorkbook(func(b *excelize.File) (steps []error) {
			for cell, format := range map[string]string{"A1": `[>=1000000]0.0,,"M";0`, "B1": "0;[Red]0", "C1": "0;(0)"} {
				style, err := b.NewStyle(&excelize.Style{CustomNumFmt: &format})
				steps = append(steps, err, b.SetCellStyle("Sheet1", cell, cell, style))
			}
			return append(steps, b.SetSheetRow("Sheet1", "A1", &[]any{1500, -5, -7}))
		}), "1: # Sheet1 ¶ 1: 1500|-5|(7)", nil},
		{"formats.ods", styledOpenDocument("spreadsheet", "", el(`table name="S"`, el("table-row",
			el(`table-cell value="-5"`, el("annotation", el("p", "9 last year")), el("p", "5")),
			el(`table-cell value="-7"`, el("p", "(7)"))))), "1: # S ¶ 1: -5|(7) ¶ 1: 9 last year", nil},
		{"note-in-cell.docx", wordFile(el("tbl", el("tr", el("tc", para("Fee")), el("tc", el("p", run("500"), `<footnoteReference id="1"/>`)))),
			"footnotes", el(`footnote id="1"`, para("20 less in May"))), "Fee|500 ¶ 20 less in May", nil},
		{"chart.docx", wordFile("", "chart", el("ser",
			el("cat", el("formatCode", "d mmm"), el("pt", el("v", "45292"))),
			el("val", el("formatCode", `0% "a day"`), el("pt", el("v", "0.07"))))), "2024-01-01 7%", nil},
		{"chart.odt", styledOpenDocument("text", "", el("p", "See", el("frame", `<object href="c"/>`)), "c/content.xml",
			el("document-content", el("body", el("chart", el("title", el("p", "Catch")), "<date-scale/>",
				openRow("", "Cod"), openRow("45292", "5"), openRow("45293", "NaN"))))), "See ¶ Catch ¶ Cod: 2024-01-01 5", nil},
		{"template.pptx", extracttest.Zip(map[string]string{
			"ppt/presentation.xml":            el("presentation", el("sldIdLst", `<sldId r:id="a"/><sldId r:id="b"/>`)),
			"ppt/_rels/presentation.xml.rels": links("slide", "a", "slide", "b"),
			"ppt/a":                           el("sld", para("One")), "ppt/_rels/a.rels": links("slideLayout", "layout"),
			"ppt/b": el("sld", para("Two")), "ppt/_rels/b.rels": links("slideLayout", "layout"),
			"ppt/layout":            el("sp", el("nvSpPr", el("nvPr", "<ph/>")), el("txBody", para("Click to edit"))),
			"ppt/_rels/layout.rels": links("slideMaster", "master"),
			"ppt/master":            el("sp", el("txBody", para("Draft"))),
		}), "1: One ¶ 1: Draft ¶ 2: Two", nil},
		{"template.odp", styledOpenDocument("presentation",
			el(`master-page name="M"`, el(`frame class="title"`, el("p", "Click to edit")), el("frame", el("p", "Draft"))),
			el(`page master-page-name="M"`, el("p", "One"))+el(`page master-page-name="M"`, el("p", "Two"))),
			"1: One ¶ 1: Draft ¶ 2: Two", nil},

		{"numbers.docx", wordFile(wordListItems, "numbering", wordLists,
			"styles", el("styles", el(`style styleId="Heading1"`, el("pPr", el("numPr", `<numId val="1"/>`))))),
			"# Article I Rent ¶ 1.01 Due ¶ (a) cash ¶ (b) card ¶ Article IX Pets ¶ (a) dogs ¶ Article X Keys ¶ plain ¶ " +
				"☑ done ¶ dot", nil},
		{"numbers.pptx", slideFile(el("sld", el("txBody",
			autoNumbered(el("pPr", `<buAutoNum type="arabicPeriod" startAt="7"/>`), "Oars"),
			autoNumbered(el(`pPr lvl="1"`, `<buAutoNum type="alphaLcParenR"/>`), "long"),
			autoNumbered(el("pPr", `<buAutoNum type="arabicPeriod" startAt="7"/>`), "Sails")))),
			"1: 7. Oars ¶ 1: a) long ¶ 1: 8. Sails", nil},
		{"numbers.odt", styledOpenDocument("text", openListStyles, openListItems),
			"# Part I Rules ¶ 7. Oars ¶ 7.a) long ¶ 7.b) short ¶ Then ¶ 8. Sails ¶ 20. Ropes", nil},
		{"numbers.html", []byte(`<ol start=7><li><p>Oars<ol type=i><li>long<li value=4>short</ol><li>Sails</ol>` +
			`<ol reversed style="list-style: upper-alpha"><li>Set<li>Go</ol>`),
			"7. Oars ¶ i. long ¶ iv. short ¶ 8. Sails ¶ B. Set ¶ A. Go", nil},
		{"numbers.md", []byte("7. Oars\n1. Sails\n\n- [x] done"), "7. Oars ¶ 8. Sails ¶ [x] done", nil},

		{"equations.docx", wordFile(officeEquations), "Add 1 3/4 cups ¶ (x^(n+1) -1)/(√(2a)) =∑_i (i)", nil},
		{"equations.html", []byte("<p>Take " + mathMLEquations + "."), "Take 2 1/3 +10^6.", nil},
		{"equations.odt", styledOpenDocument("text", "",
			el("p", "Take ", el("frame", `<object href="./Object 1"/><image href="x"/>`), "."),
			"Object 1/content.xml", mathMLEquations), "Take 2 1/3 +10^6.", nil},

		{"ticks.docx", wordFile(el("p",
			el("r", el("fldChar", el("ffData", el("checkBox", `<default val="1"/><checked val="0"/>`)))), run("Tea "),
			el("r", el("fldChar", el("ffData", el("checkBox", `<default val="1"/>`)))), run("Jam "),
			el("r", `<sym font="Wingdings 2" char="F052"/>`), run("Egg "),
			el("r", el("fldChar", el("ffData", el("ddList", `<listEntry val="Small"/><listEntry val="Big"/>`)))))),
			"☐Tea ☒Jam ☑Egg Small", nil},
		{"ticks.odt", styledOpenDocument("text", "",
			el("forms", el("form", `<checkbox id="c" label="Jam" current-state="checked"/>`))+
				el("p", `<fieldmark type="vnd.oasis.opendocument.field.FORMCHECKBOX"/>`, " Tea", `<control control="c"/>`)),
			"☐ Tea ☒ Jam", nil},
		{"ticks.html", []byte(`<input type=checkbox>Tea<input type=RADIO checked>Jam<input value=Ann>` +
			`<input type=hidden value=x><select><option>Small<option selected>Big</select>`), "☐ Tea ☒ Jam Ann Big", nil},
		{"ticks.xlsx", builtWorkbook(func(b *excelize.File) []error {
			return []error{b.AddFormControl("Sheet1",
				excelize.FormControl{Cell: "A1", Type: excelize.FormControlCheckBox, Text: "Jam", Checked: true})}
		}), "1: # Sheet1 ¶ 1: ☒ Jam", nil},

		{"shapes.xlsx", workbookOf("", map[string]string{
			"xl/worksheets/_rels/sheet1.xml.rels": related("drawing", "../d.xml"),
			"xl/d.xml":                            el("wsDr", el("txBody", para("boxed"))),
			"xl/_rels/d.xml.rels":                 related("chart", "c.xml"),
			"xl/c.xml":                            el("chartSpace", el("title", para("charted"))),
		}), "1: # S ¶ 1: boxed ¶ 1: charted", nil},
		{"embedded.docx", wordFile(para("Before")+`<altChunk id="a.htm"/><altChunk id="b.docx"/>`+para("After"),
			"a.htm", "<h1>Page</h1>", "b.docx", string(wordFile(para("Inner")))), "Before ¶ # Page ¶ Inner ¶ After", nil},

		{"notes.md", []byte("Slate[^a] and [tile].\n\n[tile]: http://x\n\n[^a]: Welsh\n[^unused]: Cornish"),
			"Slate[^a] and tile. ¶ [^a]: Welsh [^unused]: Cornish", nil},
		{"tags.md", []byte("<style>p{}</style>\n\n<style>\n\n# One\n\nEnd with `</style>`, not <s>.\n\n" +
			"<div>\n<iframe>\n</div>\n\n<!--\n\n# Two"),
			"<style> ¶ # One ¶ End with </style>, not <s>. ¶ <iframe> ¶ <!-- ¶ # Two", nil},
		{"escapes.jsonl", []byte(`{"a":"\u65e5\ud83d\ude00\tb"}` + "\n" + `{"p":"C:\\u00e9\/"}`),
			`{"a":"日😀 b"}` + "\n" + `{"p":"C:\u00e9/"}`, nil},
		{"escapes.xml", []byte(`<?xml version="1.0"?><a>caf&#233;</a>`), `<?xml version="1.0"?><a>café</a>`, nil},
		{"escapes.log", []byte(`[1] C:\new "C:\users\new" {"a":"caf\u00e9",}`), `[1] C:\new "C:\users\new" {"a":"café",}`, nil},
		{"quotes.csv", []byte("A;B\n\"Big\" pan;1,5\n\"a \"b\" c; d\" ;2\n\"open;3\nlast;\n"),
			`A|B ¶ "Big" pan|1,5 (under A|B) ¶ a "b" c; d|2 (under A|B) ¶ "open|3 (under A|B) ¶ last (under A|B)`, nil},
	}
}

func gapSamples() []sample {
	pictures, objects, hidden := []string{"pictures"}, []string{"embedded objects"}, []string{"hidden text"}
	return []sample{
		{"pictures.docx", wordFile(para("See") + "<blip/><imagedata/>"), "See", pictures},
		{"only-picture.docx", wordFile("<blip/>"), "", pictures},
		{"only-picture.pptx", slideFile(el("sld", "<blip/>")), "", pictures},
		{"only-picture.odt", openDocument("presentation", el("page", el("frame", "<image/>"))), "", pictures},
		{"only-picture.epub", styledBook(`<img src="p.png"/>`, ""), "", pictures},
		{"only-picture.html", []byte(`<img src="data:image/png;base64,AA">`), "", pictures},
		{"linked-picture.html", []byte(`<img src="p.png" alt="A map">`), "A map", nil},
		{"only-struck.html", []byte("<s>All</s>"), "", []string{"struck out"}},
		{"object.docx", wordFile(para("See") + el("object", "<imagedata/><OLEObject/>")), "See", objects},
		{"object.odt", styledOpenDocument("text", "", el("p", "See", el("frame", `<object href="gone"/>`))), "See", objects},
		{"embedded.docx", wordFile(`<altChunk id="a.bin"/>`, "a.bin", "\x00\x01"), "", []string{"another format"}},
		{"chart.docx", wordFile(para("See") + `<graphicData uri="http://x/chartex"/>`), "See", []string{"charts"}},
		{"field.docx", wordFile(para("See") + `<fldSimple instr="EQ \r(3,x)"/>`), "See", []string{"EQ fields"}},
		{"sign.docx", wordFile(el("p", run("See"), `<sym font="Webdings" char="F021"/>`)), "See", []string{"signs"}},
		{"hidden.docx", wordFile(el("p", run("Do "), runIn("<vanish/>", "not "), run("go"))), "Do go", hidden},
		{"hidden.odt", styledOpenDocument("text", el(`style name="H"`, `<text-properties display="none"/>`),
			el("p", "Do ", el(`span style-name="H"`, "not "), "go")+el(`section display="none"`, el("p", "Secret"))), "Do go", hidden},
		{"hidden.html", []byte(`<p><span style="display:none">00045</span>45<b hidden>9</b><div hidden>Second tab</div>`),
			"45 ¶ Second tab", hidden},
		{"added.html", []byte(`<style>.gone::after{content:" (sold out)"}</style><p class=gone>Hall A`), "Hall A", []string{"styles add"}},
		{"icons.html", []byte(`<style>p:before{content:"\f101 "; display:none} .unused:after{content:"New"}</style><p>Hall A`), "Hall A", nil},
		{"hidden.pptx", slideFile(el("sld", para("Shown")), el(`sld show="0"`, para("Secret"))),
			"1: Shown ¶ 1: Too long", []string{`hidden slides: "2"`}},
		{"hidden.xlsx", builtWorkbook(func(b *excelize.File) []error {
			_, err := b.NewSheet("Old")
			return []error{
				err, b.SetCellStr("Old", "A1", "Secret"), b.SetSheetVisible("Old", false),
				b.SetCellFormula("Sheet1", "A1", "NOSUCH(1)"),
				b.SetHeaderFooter("Sheet1", &excelize.HeaderFooterOptions{OddHeader: `&C&"Arial"&12Draft &P`}),
			}
		}), "1: # Sheet1 ¶ 1: =NOSUCH(1) ¶ 1: Draft", []string{"formulas", `hidden sheets: "Old"`}},
		{"hidden.ods", styledOpenDocument("spreadsheet",
			el(`style family="table" name="H"`, `<table-properties display="false"/>`),
			el(`table name="Old" style-name="H"`, el("table-row", el("table-cell", el("p", "Secret"))))+
				el(`table name="S"`, el("table-row", `<table-cell formula="of:=1+1"/>`))),
			"2: # S ¶ 2: =1+1", []string{"formulas", `hidden sheets: "Old"`}},
	}
}
