// Package syntax parses scripts into plain Go data. It is the only package that
// knows the parser, which needs cgo.
package syntax

import (
	"errors"
	"iter"
)

// ErrUnavailable is what Parse returns in a build without cgo.
var ErrUnavailable = errors.New("this mcpscan was built without cgo, which its parsers need; " +
	"use a build with CGO_ENABLED=1")

// Tree holds a file's named nodes and operators in source order, without comments.
type Tree struct {
	Text []byte
	// Damaged is set when part of the file did not parse.
	Damaged bool
	records []record
	grammar *grammar
}

// record has the layout of its namesake in C.
type record struct {
	symbol, field uint16
	start, end    uint32
	after         uint32 // the index that follows the node's last descendant
}

type grammar struct{ symbols, fields []string }

// Node is a node of a tree. The zero Node is absent: it has no kind, text or children.
type Node struct {
	tree  *Tree
	index uint32
}

// Root returns the node of the whole file.
func (t *Tree) Root() Node { return Node{t, 0} }

// All yields every node, parents first.
func (t *Tree) All() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i := range t.records {
			if !yield(Node{t, uint32(i)}) {
				return
			}
		}
	}
}

// Exists reports whether the node is present.
func (n Node) Exists() bool { return n.tree != nil }

// Kind is the grammar's name for the node.
func (n Node) Kind() string {
	if n.tree == nil {
		return ""
	}
	if symbol := int(n.tree.records[n.index].symbol); symbol < len(n.tree.grammar.symbols) {
		return n.tree.grammar.symbols[symbol]
	}
	return "ERROR"
}

// Role is the name of the parent's field that holds the node.
func (n Node) Role() string { return n.tree.grammar.fields[n.tree.records[n.index].field] }

// Span returns the node's byte offsets.
func (n Node) Span() (start, end int) {
	if n.tree == nil {
		return 0, 0
	}
	r := n.tree.records[n.index]
	return int(r.start), int(r.end)
}

// Bytes returns the node's source without copying it.
func (n Node) Bytes() []byte {
	if n.tree == nil {
		return nil
	}
	start, end := n.Span()
	return n.tree.Text[start:end]
}

// Text returns the node's source.
func (n Node) Text() string { return string(n.Bytes()) }

// Children yields the node's children.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if n.tree == nil {
			return
		}
		records := n.tree.records
		for i := n.index + 1; i < records[n.index].after; i = records[i].after {
			if !yield(Node{n.tree, i}) {
				return
			}
		}
	}
}

// First returns the first child.
func (n Node) First() Node {
	for child := range n.Children() {
		return child
	}
	return Node{}
}

// Last returns the last child.
func (n Node) Last() (last Node) {
	for child := range n.Children() {
		last = child
	}
	return last
}

// Field returns the first child that has the role.
func (n Node) Field(role string) Node {
	for child := range n.Children() {
		if child.Role() == role {
			return child
		}
	}
	return Node{}
}
