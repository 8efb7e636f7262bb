package extract

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"github.com/bide/bide/cmd/bide/internal/service/document"
)

var textSamples = []struct {
	filename, text string
	want           []string
}{
	{
		"notes.txt",
		"Café notes\n\nThis paragraph was wrapped by hand, at John\nSmith's request.\n \n- tea\n- \x1b[32mcake\x1b[0m",
		[]string{"Café notes", "This paragraph was wrapped by hand, at John Smith's request.", "- tea\n- cake"},
	},
	{
		"guide.md",
		"---\ntitle: Café\n---\n# Guide\n\nA [link](http://x) to <b>a</b>\nList<String> or <script>.\n\nMenu\n----\n" +
			"| Item | Price |\n|---|---|\n| Tea | 2 |\n\n```sh\n# no heading\nls\n```\n",
		[]string{"title: Café", "# Guide", "A link to a List<String> or <script>.", "## Menu", "Item|Price",
			"Tea|2 (under Item|Price)", "# no heading\nls"},
	},
	{
		"page.html",
		`<meta charset="utf-8"><title>Café</title><style>p {}</style><nav><a href=/>Home</a></nav><h2><div>Menu</div></h2>` +
			"<p>Fresh <a href=x>br</a>ead\n&amp; jam<br>daily<script>x()</script><ul><li>one<li>two</ul>" +
			"<table><caption>Fees</caption><tr><th>A<th>B<th>C<tr><td colspan=2>wide<td><p>x<p>y</table>" +
			"<table><tr><td><h3>Laid out</h3><p>in a table</table>",
		[]string{"Café", "## Menu", "Fresh bread & jam\ndaily", "one", "two", "Fees", "A|B|C",
			"wide||x y (under A|B|C)", "### Laid out", "in a table"},
	},
	{
		"prices.csv",
		"Item,Note\nCafé,\"hot, \"\"strong\"\"\nand black\"\n",
		[]string{"Item|Note", `Café|hot, "strong" and black (under Item|Note)`},
	},
}

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestTextFormatsHoweverTheyAreSaved(t *testing.T) {
	for _, sample := range textSamples {
		crlf := strings.ReplaceAll(sample.text, "\n", "\r\n")
		for how, data := range map[string]string{
			"clean":      sample.text,
			"CRLF":       crlf,
			"CR":         strings.ReplaceAll(sample.text, "\n", "\r"),
			"decomposed": norm.NFD.String(sample.text),
			"BOM":        encode(t, unicode.UTF8BOM, crlf),
			"UTF-16LE":   encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), crlf),
			"UTF-16BE":   encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), crlf),
		} {
			t.Run(sample.filename+"/"+how, func(t *testing.T) {
				req := upload(t, strings.ToUpper(sample.filename), data)
				wantOutline(t, mustRead(t, &shared, req), sample.want...)
			})
		}
	}
}

func TestUnknownEncodingIsRefused(t *testing.T) {
	unmarked := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	for _, sample := range textSamples {
		for _, e := range []encoding.Encoding{charmap.Windows1252, unmarked} {
			_, err := judge(t, &shared, upload(t, sample.filename, encode(t, e, sample.text)))
			wantFailure(t, err, document.Unsupported, "unknown encoding: line")
		}
	}
}

func TestHTMLMayDeclareItsEncoding(t *testing.T) {
	page := `<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS"><p>日本語`
	wantOutline(t, mustRead(t, &shared, upload(t, "a.htm", encode(t, japanese.ShiftJIS, page))), "日本語")
}

func TestCSVAsSpreadsheetsSaveIt(t *testing.T) {
	const heads, row = "Item|Price|Due", "Tea|2,50|May (under Item|Price|Due)"
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"semicolons": {"Item;Price;Due\nTea;2,50;May\n", []string{heads, row}},
		"tabs":       {"Item\tPrice\tDue\nTea\t2,50\tMay\n", []string{heads, row}},
		"declared":   {"sep=|\nItem|Price|Due\nTea|2,50|May\n", []string{heads, row}},
		"spaces":     {"Item, Price, Due,,\n,,\n\nTea, \"2,50\", May,,\n", []string{heads, row}},
		"titles": {"Report, final;;\nExported:;today;\n;;\nItem;Price;Due\nTea;2,50;May\n",
			[]string{"Report, final", "Exported:|today", heads, row}},
		"blank corner": {",Price,Due\nTea,2,May\n", []string{"|Price|Due", "Tea|2|May (under |Price|Due)"}},
		"heads in two tiers": {"Town,Catch,,Crew\n,2023,2024,\nAlta,5,7,2\n",
			[]string{"Town|Catch 2023|Catch 2024|Crew", "Alta|5|7|2 (under Town|Catch 2023|Catch 2024|Crew)"}},
		"two tables": {"Town,Boats\nAlta,5\n\nOslo,7\n\nStaff\nName,Age\nAnn,41\n", []string{"Town|Boats",
			"Alta|5 (under Town|Boats)", "Oslo|7 (under Town|Boats)", "Staff (under Town|Boats)", "Name|Age", "Ann|41 (under Name|Age)"}},
		"doubled line ends": {"Town,Boats\r\r\nAlta,5\r\r\nOslo,none\r\r\n",
			[]string{"Town|Boats", "Alta|5 (under Town|Boats)", "Oslo|none (under Town|Boats)"}},
		"one column": {"Tea\nCake\n", []string{"Tea", "Cake"}},
	} {
		t.Run(name, func(t *testing.T) {
			wantOutline(t, mustRead(t, &shared, upload(t, "a.csv", c.text)), c.want...)
		})
	}
}

func TestCellsBesideATallOneStayUnderTheirHeads(t *testing.T) {
	page := "<table><tr><th>A<th>B<th>C<tr><td rowspan=2>tall<td>b1<td rowspan=3>taller<tr><td>b2" +
		"<tr><td>a3<td>b3<tr><td>a4<td>b4<td>c4</table>"
	wantOutline(t, mustRead(t, &shared, upload(t, "a.html", page)), "A|B|C",
		"tall|b1|taller (under A|B|C)", "|b2 (under A|B|C)", "a3|b3 (under A|B|C)", "a4|b4|c4 (under A|B|C)")
}

func TestNumberedItemsKeepTheirLines(t *testing.T) {
	const list = "The parties agree on the following:\n1. The supplier shall deliver monthly.\n" +
		"2. The customer shall pay within days;\n(a) unless the supplier is in default."
	wantOutline(t, mustRead(t, &shared, upload(t, "a.txt", list)), list)
}
