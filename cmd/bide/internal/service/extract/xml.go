package extract

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"
)

// A node is an XML element or, with no name, text. Names have no namespace, since the strict and
// transitional forms of Office's formats differ in little else. Methods accept a nil node.
type node struct {
	name     string
	attrs    []xml.Attr
	children []*node
	text     string
}

// xml parses a part, and returns a node whose child is the root element.
func (a *archive) xml(name string) (*node, error) {
	data, err := a.bytes(name)
	if err != nil {
		return nil, err
	}
	open := []*node{{}}
	err = a.scan(bytes.NewReader(withoutBOM(data)), func(token xml.Token) {
		parent := open[len(open)-1]
		switch t := token.(type) {
		case xml.StartElement:
			n := &node{name: t.Name.Local, attrs: t.Attr}
			parent.children, open = append(parent.children, n), append(open, n)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			parent.children = append(parent.children, &node{text: string(t)})
		}
	})
	return open[0], err
}

// scan passes each token to visit, and fails if the XML is malformed or nested too deeply.
func (a *archive) scan(part io.Reader, visit func(xml.Token)) error {
	tokens := xml.NewDecoder(part)
	tokens.CharsetReader = func(label string, in io.Reader) (io.Reader, error) {
		if strings.EqualFold(label, "utf-16") {
			return in, nil // already decoded, or the label could not have been read
		}
		return charset.NewReaderLabel(label, in)
	}
	for depth := 0; depth <= maxNesting; {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return corrupt(a.format, "a part is not well-formed XML")
		}
		switch token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		}
		visit(token)
	}
	return errTooDeep
}

func (n *node) attr(name string) string {
	if n != nil {
		for _, a := range n.attrs {
			if a.Name.Local == name {
				return a.Value
			}
		}
	}
	return ""
}

// ownText returns the text directly inside n.
func (n *node) ownText() string {
	var text strings.Builder
	if n != nil {
		for _, c := range n.children {
			text.WriteString(c.text)
		}
	}
	return text.String()
}

// number returns an attribute as a number, or 0.
func (n *node) number(name string) int {
	i, _ := strconv.Atoi(n.attr(name))
	return i
}

// child follows a path of names down from n, taking the first match at each step.
func (n *node) child(path ...string) *node {
	if n == nil || len(path) == 0 {
		return n
	}
	for _, c := range n.children {
		if c.name == path[0] {
			return c.child(path[1:]...)
		}
	}
	return nil
}

// all yields the elements of a name below n, but none that is inside another.
func (n *node) all(name string) iter.Seq[*node] {
	return func(yield func(*node) bool) { n.search(name, yield) }
}

func (n *node) search(name string, yield func(*node) bool) bool {
	if n == nil {
		return true
	}
	for _, c := range n.children {
		if c.name == name && !yield(c) || c.name != name && !c.search(name, yield) {
			return false
		}
	}
	return true
}
