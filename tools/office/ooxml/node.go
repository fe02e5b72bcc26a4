package ooxml

import (
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"
)

// Node is an element, named without its namespace. A nil Node is an empty one, so lookups chain.
type Node struct {
	Name     string
	Attrs    []xml.Attr
	text     string
	children []*Node
}

func parse(part io.Reader) (*Node, error) {
	const deepest, most = 200, 600_000
	open := []*Node{{}}
	decoder := xml.NewDecoder(part)
	for count := 0; ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && len(open[0].children) > 0 {
			return open[0].children[0], nil
		} else if err != nil {
			return nil, Damaged(err)
		}
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			count++
			if count > most || len(open) > deepest {
				return nil, errors.New("the file is too large: a part has over 600,000 elements, or nests them 200 deep")
			}
			node := &Node{Name: token.Name.Local, Attrs: token.Attr}
			parent.children = append(parent.children, node)
			open = append(open, node)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if len(parent.children) == 0 {
				parent.text += string(token)
			}
		}
	}
}

// Children returns the elements directly inside.
func (n *Node) Children() []*Node {
	if n == nil {
		return nil
	}
	return n.children
}

// Text returns the characters of an element that holds no others.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.text
}

// Child follows a path of names, taking the first match at each step.
func (n *Node) Child(path ...string) *Node {
	if len(path) == 0 {
		return n
	}
	for _, child := range n.Children() {
		if child.Name == path[0] {
			return child.Child(path[1:]...)
		}
	}
	return nil
}

// All returns the outermost descendants of a name, in order.
func (n *Node) All(name string) (found []*Node) {
	for _, child := range n.Children() {
		if child.Name == name {
			found = append(found, child)
		} else {
			found = append(found, child.All(name)...)
		}
	}
	return found
}

// Attr returns an attribute's value.
func (n *Node) Attr(name string) string { return n.attr(name, "") }

// LinkID returns the r:id attribute, which may stand beside a plain id.
func (n *Node) LinkID() string { return n.attr("id", "relationships") }

// Int returns an attribute as a number, or zero.
func (n *Node) Int(name string) int {
	value, _ := strconv.Atoi(n.Attr(name))
	return value
}

func (n *Node) attr(name, space string) string {
	if n != nil {
		for _, attr := range n.Attrs {
			if attr.Name.Local == name && strings.HasSuffix(attr.Name.Space, space) {
				return attr.Value
			}
		}
	}
	return ""
}
