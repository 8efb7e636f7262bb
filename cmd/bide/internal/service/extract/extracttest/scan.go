package extracttest

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"image"
	"image/draw"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

const scanDPI = 200

// Picture draws a few lines of text as a scanner would see them. A text with tabs is a table, and is not wrapped.
func Picture(text string) *image.Gray {
	const margin, leading, cellWidth = 50, 45, 350
	lines := wrap(text, 45)
	if strings.Contains(text, "\t") {
		lines = strings.Split(text, "\n")
	}
	picture := image.NewGray(image.Rect(0, 0, 1000, 2*margin+leading*len(lines)))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	typeface := must(opentype.Parse(goregular.TTF))
	face := must(opentype.NewFace(typeface, &opentype.FaceOptions{Size: 12, DPI: scanDPI}))
	for i, line := range lines {
		for c, cell := range strings.Split(line, "\t") {
			at := fixed.P(margin+c*cellWidth, margin+leading*(i+1))
			(&font.Drawer{Dst: picture, Src: image.Black, Face: face, Dot: at}).DrawString(cell)
		}
	}
	return picture
}

// ScannedPage returns a page that has text only as a [Picture].
func ScannedPage(text string) Page {
	picture := Picture(text)
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	must(w.Write(picture.Pix))
	w.Close()
	size := picture.Rect.Size()
	points := size.Mul(72).Div(scanDPI)
	return Page{Width: points.X, Height: points.Y, Content: fmt.Sprintf(
		"q %d 0 0 %d 0 0 cm BI /W %d /H %d /BPC 8 /CS /G /F [/AHx /Fl] ID %x> EI Q",
		points.X, points.Y, size.X, size.Y, packed.Bytes())}
}

// must is for calls that work on memory and cannot fail.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
