package api

import (
	"bytes"
	"io"
)

// A formCleaner turns the control characters in the headers of a form's parts into spaces. Browsers
// and curl send a file's name as it is, and mime/multipart would refuse the whole form.
type formCleaner struct {
	form      io.Reader
	delimiter string
	matched   int // bytes of it, which is all of them within a header
	column    int // in the header's current line
}

const newline = "\r\n"

func newFormCleaner(form io.Reader, boundary string) *formCleaner {
	return &formCleaner{form: form, delimiter: newline + "--" + boundary + newline, matched: len(newline)}
}

func (c *formCleaner) Read(p []byte) (int, error) {
	n, err := c.form.Read(p)
	for i := 0; i < n; i++ {
		if c.matched == 0 {
			skip := bytes.IndexByte(p[i:n], '\r')
			if skip < 0 {
				break
			}
			i += skip
		}
		switch b := p[i]; {
		case c.matched == len(c.delimiter):
			p[i] = c.clean(b)
		case b == c.delimiter[c.matched]:
			c.matched++
		case b == '\r':
			c.matched = 1
		default:
			c.matched = 0
		}
	}
	return n, err
}

// clean takes the next byte of a header, which ends with an empty line.
func (c *formCleaner) clean(b byte) byte {
	switch b {
	case '\r':
	case '\n':
		if c.column == 0 {
			c.matched = len(newline)
		}
		c.column = 0
	default:
		c.column++
		if b < ' ' || b == '\x7f' {
			return ' '
		}
	}
	return b
}
