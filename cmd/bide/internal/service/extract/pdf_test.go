package extract

import (
	"bytes"
	"fmt"
	"image/png"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bide/bide/cmd/bide/internal/service/chunk"
	"github.com/bide/bide/cmd/bide/internal/service/document"
	"github.com/bide/bide/cmd/bide/internal/service/extract/extracttest"
	"github.com/bide/bide/internal/testkit"
)

func TestEachMarkerIsCitedOnItsPage(t *testing.T) {
	result := mustRead(t, &shared, upload(t, "a.pdf", extracttest.PDF("zorblat", "", "quenvik", "mirthog")))
	want := []document.Chunk{
		{Content: "zorblat", Page: 1}, {Content: "quenvik", Page: 3}, {Content: "mirthog", Page: 4},
	}
	if got := chunk.Split(result.Blocks, countWords, 100); !slices.Equal(got, want) {
		t.Errorf("chunks = %v, want %v", got, want)
	}
	if result.Pages != 4 || len(result.Warnings) > 0 {
		t.Errorf("%d pages with warnings %q, want 4 with none: a blank page is no gap",
			result.Pages, result.Warnings)
	}
}

func TestPDFStopsAtItsBudgetAndResumes(t *testing.T) {
	req := upload(t, "a.pdf", extracttest.PDF("one", "two", "three"))
	req.Budget = time.Nanosecond
	var progress []string
	req.Progress = func(done, total int) { progress = append(progress, fmt.Sprint(done, "/", total)) }
	for i, want := range []string{"1: one", "2: two", "3: three"} {
		result := mustRead(t, &shared, req)
		wantOutline(t, result, want)
		if req.FirstPage = result.NextPage; result.NextPage != []int{2, 3, 0}[i] {
			t.Fatalf("after page %d, NextPage = %d", i+1, result.NextPage)
		}
	}
	if want := []string{"1/3", "2/3", "3/3"}; !slices.Equal(progress, want) {
		t.Errorf("progress = %q, want %q", progress, want)
	}
}

func TestPDFLinesBecomeParagraphs(t *testing.T) {
	page := extracttest.Page{Width: 612, Height: 792, Content: `BT 72 720 Td 14 TL
		/F1 22 Tf (Yearly report) Tj 0 -40 Td /F1 11 Tf
		(The first paragraph was set by a typesetter us-) Tj T*
		(ing an open-domain method, and it mentions John) Tj T*
		(Smith, who also likes the very latest open-) Tj T*
		(domain methods and the study of COVID-) Tj T*
		(19 in general.) Tj T* T*
		(Tea 2.50) Tj T* (Coffee 3.10) Tj ET`}
	wantOutline(t, mustRead(t, &shared, upload(t, "a.pdf", extracttest.Assemble(page))),
		"1: ### Yearly report",
		"1: The first paragraph was set by a typesetter using an open-domain method, and it mentions John Smith, "+
			"who also likes the very latest open-domain methods and the study of COVID-19 in general.",
		"1: Tea 2.50\nCoffee 3.10")
}

func TestPDFTextIsPlain(t *testing.T) {
	got := clean(plainLetters("o\ufb03ce\f\x1b ﻻ soft\u00adly\u202e x²"))
	if want := "office لا softly x²"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFilledInForm(t *testing.T) {
	page := extracttest.TextPage("Application")
	page.Fields = []string{
		"/FT /Tx /T (f1) /TU (Surname) /V (Zorblat)",
		"/FT /Tx /T (Phone)",
		"/FT /Ch /Ff 131072 /T (City) /Opt [(Oslo) (Rome)] /V (Rome)",
	}
	wantOutline(t, mustRead(t, &shared, upload(t, "a.pdf", extracttest.Assemble(page))),
		"1: Application", "1: Surname: Zorblat", "1: City: Rome")
}

func TestCommentsOnAPDFAreRead(t *testing.T) {
	page := extracttest.TextPage("Draft")
	page.Annotations = []string{
		"/Subtype /Text /Contents (Ask Zorblat)", "/Subtype /Popup /Contents (Ask Zorblat)", "/Subtype /Highlight",
		"/Subtype /Link /Contents (A link)", "/Subtype /FreeText /Contents (Typed over)",
	}
	wantOutline(t, mustRead(t, &shared, upload(t, "a.pdf", extracttest.Assemble(page))),
		"1: Draft", "1: Ask Zorblat", "1: Typed over")
}

func TestDamagedPageIsReported(t *testing.T) {
	file := bytes.Replace(extracttest.PDF("one", "two"), []byte("7 0 obj"), []byte("7 0 xyz"), 1)
	result := mustRead(t, &shared, upload(t, "a.pdf", file))
	wantOutline(t, result, "1: one")
	if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "page 2") {
		t.Errorf("warnings = %q, want one about page 2", result.Warnings)
	}
}

func picture(t *testing.T, text string) []byte {
	var file bytes.Buffer
	if err := png.Encode(&file, extracttest.Picture(text)); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestScansWithoutOCR(t *testing.T) {
	e, scan := withoutPrograms(t), extracttest.ScannedPage("Scanned words")
	for name, file := range map[string][]byte{"a.pdf": extracttest.Assemble(scan), "a.png": picture(t, "Words")} {
		_, err := judge(t, e, upload(t, name, file))
		wantFailure(t, err, document.NeedsOCR, "Install tesseract")
	}

	mixed := append([]extracttest.Page{extracttest.TextPage("Typed")},
		slices.Repeat([]extracttest.Page{scan}, 9)...)
	mixed[5].Content += " BT /F1 8 Tf 5 5 Td (Stamp) Tj ET"
	result := mustRead(t, e, upload(t, "a.pdf", extracttest.Assemble(mixed...)))
	wantOutline(t, result, "1: Typed", "6: Stamp")
	if len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "Skipped pages 2-10:") {
		t.Errorf("warnings = %q, want one about pages 2-10", result.Warnings)
	}
}

func TestWhatCountsAsAScan(t *testing.T) {
	figures := extracttest.TextPage(strings.Repeat("12 34\n", 150))
	noUnicode := extracttest.Page{Width: 612, Height: 792,
		Content: "BT /F1 11 Tf 72 720 Td <" + strings.Repeat("0102030405", 20) + "> Tj ET"}
	result, err := withoutPrograms(t).Extract(t.Context(),
		upload(t, "a.pdf", extracttest.Assemble(figures, noUnicode)))
	if err != nil || !slices.Equal(result.Skipped, []int{2}) {
		t.Errorf("skipped %v with error %v, want only the page whose font does not say what it draws",
			result.Skipped, err)
	}
}

func TestScansWithOCR(t *testing.T) {
	testkit.Program(t, "tesseract")
	const long = "The harbour master counted seven green boats before the morning fog had lifted"
	turned := extracttest.ScannedPage(long + " " + long)
	turned.Content = fmt.Sprintf("-1 0 0 -1 %d %d cm %s", turned.Width, turned.Height, turned.Content)
	file := extracttest.Assemble(extracttest.TextPage("Typed"),
		extracttest.ScannedPage("Lighthouse keeper"), turned)
	wantOutline(t, mustRead(t, &shared, upload(t, "a.pdf", file)),
		"1: Typed", "2: Lighthouse keeper", "3: "+long+" "+long)

	photo := picture(t, strings.Replace(long, "counted", "coun-\nted", 1))
	wantOutline(t, mustRead(t, &shared, upload(t, "photo.JPG", photo)), "1: "+long)

	_, err := Verdict(false, []int{1}, nil)
	wantFailure(t, err, document.NeedsOCR, "--ocr-languages")

	_, err = judge(t, &shared, upload(t, "a.png", photo[:len(photo)/2]))
	wantFailure(t, err, document.Corrupt, "PNG")

	_, err = judge(t, own(t, &Extractor{OCRLanguages: "eng+nonesuch"}), upload(t, "a.png", photo))
	wantFailure(t, err, document.NeedsOCR, "nonesuch")
}

func TestIllegiblePagesAreLeftOutAndReported(t *testing.T) {
	const table = "1\t1\t0\t0\t0\t0\t0\t0\t9\t9\t-1\t\n" +
		"4\t1\t1\t1\t1\t0\t0\t0\t9\t9\t-1\t\n" +
		"5\t1\t1\t1\t1\t1\t0\t0\t9\t9\t%d\t%s\n"
	r := reader{order: order{Limits: Limits{}.orDefault()}, Result: Result{Pages: 2}}
	for page := range ocrPages(strings.NewReader(fmt.Sprintf(table+table, 20, "xq~r", 95, "clear"))) {
		r.page++
		r.addRecognized(page)
	}
	wantOutline(t, r.Result, "2: clear")
	if !slices.Equal(r.Skipped, []int{1}) {
		t.Errorf("skipped %v, want page 1", r.Skipped)
	}
}

func TestPageList(t *testing.T) {
	if got, want := pageList([]int{1, 3, 4, 5, 9}), "pages 1, 3-5, 9"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
