package extract

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"iter"
	"slices"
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
	data = withoutBOM(data)
	if bytes.Count(data, []byte("<"))-bytes.Count(data, []byte("</")) > maxElements {
		return nil, tooLarge("A part of the file has more than the limit of %d million elements.",
			maxElements/1_000_000)
	}
	open := branch{{}}
	err = a.scan(bytes.NewReader(data), open.grow)
	return open[0], err
}

// take is xml for a part that many others may link to. It removes the part, so that it is read only once.
func (a *archive) take(name string) (*node, error) {
	defer delete(a.parts, strings.ToLower(name))
	return a.xml(name)
}

// stream passes on the elements of the given names one by one, so the part may be most of the file.
func (a *archive) stream(name string, elements []string, visit func(*node)) error {
	part, err := a.open(name, a.unpacked)
	if err != nil {
		return err
	}
	defer part.Close()
	open := branch{{}}
	return a.scan(part, func(token xml.Token) {
		start, _ := token.(xml.StartElement)
		if len(open) == 1 && !slices.Contains(elements, start.Name.Local) {
			return
		}
		if open.grow(token); len(open) == 1 {
			visit(open[0].children[0])
			open[0].children = open[0].children[:0]
		}
	})
}

// A branch is the open elements of a tree that is being parsed, outermost first.
type branch []*node

func (b *branch) grow(token xml.Token) {
	parent := (*b)[len(*b)-1]
	switch t := token.(type) {
	case xml.StartElement:
		n := &node{name: t.Name.Local, attrs: t.Attr}
		parent.children, *b = append(parent.children, n), append(*b, n)
	case xml.EndElement:
		*b = (*b)[:len(*b)-1]
	case xml.CharData:
		parent.children = append(parent.children, &node{text: string(t)})
	}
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

// first returns the first element of a name below n.
func (n *node) first(name string) *node {
	for found := range n.all(name) {
		return found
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
